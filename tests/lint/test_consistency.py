"""Cached, parallel and plain runs agree, and no input crashes a parser."""

import os
import random
import sys
from datetime import date
from multiprocessing.process import BaseProcess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fedmem import workers
from fedmem.access import Access
from fedmem.actor import PERSON
from fedmem.git.trees import Listing
from fedmem.lint import engine, view
from fedmem.lint.inspection import inspect
from fedmem.lint.rules.examples import pack
from fedmem.policy.staged import lint_staged
from fedmem.vault import cache, core_memory, rules
from fedmem.vault.note import Note
from fedmem.vault.packs import read_pack
from fedmem.vault.snapshot import Overlay, Snapshot
from fedmem.vault.vault import Vault
from tests.support import decision, made_up_token

FOLDERS = ["20-domains/writing", "20-domains/research", "30-clients/acme", "10-projects/app/notes", "90-inbox", "Daily"]
SETTINGS = ["", '[lint]\nexclude = ["Daily"]\n', '[lint.severity]\nlink = "error"\n', "[packs]\nmax_age_days = 1\n"]


def change_something(vault, chance):
    """Delete, move or write one random note, decision, pack or setting."""
    name, other = chance.sample("abcd", 2)
    path = f"{chance.choice(FOLDERS)}/{name}.md"
    ours = []
    for folder in (*FOLDERS, "70-decisions"):
        ours += sorted((vault.root / folder).glob("?.md"))
    match chance.randrange(8):
        case 0 if ours:
            chance.choice(ours).unlink()
        case 1 if ours:
            chance.choice(ours).replace(vault.write(path, ""))
        case 2:
            status = chance.choice(["approved", "superseded", "pending"])
            vault.write(f"70-decisions/{name}.md", decision(name, status, supersedes=chance.choice([other, "[]"])))
        case 3:
            vault.write(".fedmem.toml", "format = 1\n" + chance.choice(SETTINGS))
        case 4:
            vault.write(*pack(f"/{path}", validity="next_review: 2099-01-01").popitem())
        case _:
            head = chance.choice(["", "---\nclient: globex\n---\n", "---\na: b: c\n---\n", "---\nstatus: wrong\n---\n"])
            rows = [f"[[{other}]]", f"[[{other}#Top]]", "# Top", made_up_token(), "Words."]
            vault.write(path, head + "\n\n".join(chance.sample(rows, 2)) + "\n")


def lint_in_workers(vault, monkeypatch):
    """Lint with no cache, sharing even this small vault among three processes on any machine."""
    started = []
    start = BaseProcess.start

    def record_and_start(process):
        started.append(process)
        start(process)

    with monkeypatch.context() as patch:
        patch.setattr(os, "cpu_count", lambda: 3)
        patch.setattr(workers, "MIN_ITEMS_PER_PROCESS", 5)
        patch.setattr(workers, "_ITEMS_PER_PART", 5)
        patch.setattr(BaseProcess, "start", record_and_start)
        findings = engine.lint_tree(Vault(vault.root, cached=False))
    assert len(started) >= 2
    return findings


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_cached_parallel_and_plain_runs_agree_after_any_change(vault, seed, monkeypatch):
    chance = random.Random(seed)

    class Calendar(date):
        now = date(2030, 1, 1)
        today = classmethod(lambda cls: cls.now)

    monkeypatch.setattr(view, "date", Calendar)
    monkeypatch.setattr(engine, "date", Calendar)
    seen = set()
    for step in range(25):
        change_something(vault, chance)
        if chance.random() < 0.3:
            vault.commit(date="2030-01-01")
        if chance.random() < 0.3:
            Calendar.now = chance.choice([date(2030, 1, 1), date(2030, 6, 1), date(2100, 1, 1)])
        if chance.random() < 0.1:
            monkeypatch.setattr(cache, "code_version", lambda step=step: f"upgrade-{step}")
        plain = engine.lint_tree(Vault(vault.root, cached=False))
        assert engine.lint_tree(Vault(vault.root)) == plain
        if step % 8 == 0:
            assert lint_in_workers(vault, monkeypatch) == plain
        seen.update(finding.rule for finding in plain)
    assert len(seen) > 4


def test_a_warm_lint_notices_that_a_linked_heading_was_renamed(found):
    # An edit of a file at the vault's root never takes the shortcut for prose edits, so these are in a domain.
    source, target = "20-domains/writing/a.md", "20-domains/writing/b.md"
    assert found({source: "[[b#Plan]]\n", target: "# Plan\n"}) == []
    assert found({target: "# Schedule\n"}) == [("link/fragment", 1)]
    assert found({target: "# Plan\n"}) == []


def test_a_warm_lint_loads_no_parser(vault):
    vault.fedmem("lint")
    result = vault.run(sys.executable, "-X", "importtime", "-m", "fedmem", "lint")
    assert result.stdout == "No findings.\n"
    loaded = set(result.stderr.split())
    assert "fedmem.lint.facts" in loaded
    assert loaded.isdisjoint({"yaml", "jsonschema", "re2", "pyromark"})


def identity(finding):
    return (finding.rule, finding.severity, finding.path, finding.line, finding.column, finding.message)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_staged_reports_every_error_that_a_change_causes_and_no_old_one(vault, seed):
    chance = random.Random(seed)
    before = []
    for _ in range(25):
        change_something(vault, chance)
        vault.git("add", "-A")
        changed = set(vault.git("diff", "--cached", "--name-only", "--no-renames").split("\n"))
        after = engine.lint_tree(Vault(vault.root))
        staged = set(lint_staged(Vault(vault.root), Access(PERSON)))
        old = set(map(identity, before))
        relevant = {finding for finding in after if finding.path in changed or identity(finding) not in old}
        errors = {finding for finding in relevant if finding.severity == "error"}
        assert errors <= staged <= relevant
        vault.commit()
        before = after


@pytest.mark.parametrize("damage", [lambda data: data[: len(data) // 2], lambda data: data.replace(b"gone", b"lost")])
def test_a_damaged_cache_changes_nothing(vault, damage):
    vault.write("a.md", "[[gone]]\n")
    expected = engine.lint_tree(Vault(vault.root))
    for file in (vault.root / ".git/fedmem").glob("cache-*"):
        file.write_bytes(damage(file.read_bytes()))
    assert engine.lint_tree(Vault(vault.root)) == expected


class EmptySnapshot(Snapshot):
    def read(self, path, limit=0):
        raise AssertionError


PIECES = [
    *"\n\n\n \t\r:#-[]{}()<>|\\\"'`*&!%$^é中\0\ufeff\x85\u2028\u2028\x0c",
    *("---\n", "---\n", "status: ", "id: ", "- ", "[[", "]]", "](", "```\n", "<!--", "-->", "%%", "a", "b.md", "? "),
    *("Use:\n- ", "## Avoid\n", "/70-decisions/", "Status: ", "## Dev Rules\n", "<!-- fedmem: allow ", "metadata:\n  "),
]
PATHS = ["a.md", "70-decisions/a.md", "60-context-packs/a.md", "50-skills/published/a/SKILL.md", "90-inbox/a.md"]


@settings(max_examples=600)
@given(st.sampled_from(PATHS), st.sampled_from(["", "---\na: "]), st.lists(st.sampled_from(PIECES), max_size=30))
def test_no_text_crashes_a_parser_or_yields_a_position_outside_it(path, opening, pieces):
    text = opening + "".join(pieces) + ("\n---\n" if opening else "")
    snapshot = Overlay(EmptySnapshot(Listing({}, {})), {path: text.encode()})
    [facts] = inspect(snapshot, [path])
    lines = len(text.replace("\r", "\n").split("\n"))
    assert all(1 <= finding.line <= lines and finding.column >= 1 for finding in facts.findings)
    note = Note(path, text.replace("\r", "\n"))
    assert all(item.line <= lines for item in read_pack(note).use)
    assert all(rule.line <= lines for rule in rules.read_rules(note))
    assert all(line <= lines for line, _ in core_memory.entries(note))
