"""The folders of a connected repository that a project serves in place."""

import json
import os
from pathlib import Path

import pytest

from fedmem.index.embedding_model import load_model
from fedmem.index.filters import Filter
from fedmem.vault.connections import Connection, registry_file, repository_key
from tests.support import Folder, made_up_token, needs_symlinks

OLD = "docs/adr/0001-mysql.md"
NEW = "docs/adr/0002-postgres.md"
RECORDS = {
    OLD: "# 1. Use MySQL\n\nDate: 2026-01-05\n\n## Status\n\nAccepted\n\n## Decision\n\nOrders live in MySQL.\n",
    NEW: "# 2. Use Postgres\n\n## Status\n\nAccepted\n\nSupersedes ADR-1\n\n## Decision\n\nOrders live in zebrafish.\n",
    "docs/adr/template.md": "# Title\n",
    "docs/other.md": "# Not a source\n",
}


def set_sources(memory, sources, project="site", client="acme"):
    memory.add({f"10-projects/{project}/PROJECT.md": f"---\nclient: {client}\nsources: {sources}\n---\n# {project}\n"})


def commit(code, files):
    for path, text in files.items():
        code.write(path, text)
    code.commit(date="2026-02-07")


def in_place(reader):
    return sorted(path for path in reader.paths() if path.startswith("repo:"))


def index_bytes(memory):
    return b"".join(file.read_bytes() for file in (memory.root / ".git/fedmem").glob("recall-*"))


@pytest.fixture
def code(memory, code_repository):
    code = Folder(code_repository)
    commit(code, RECORDS)
    set_sources(memory, "[docs/adr]")
    return code


def test_an_agent_gets_the_records_in_force_from_every_command(code, run):
    def ask(*arguments):
        result = run(*arguments, agent=True, cwd=code.root)
        assert result.code == 0, result.err
        assert "Orders live in MySQL" not in result.out
        return result.out

    assert "2026-02-07 2. Use Postgres: Orders live in zebrafish." in ask("brief")
    assert f"repo:{NEW}" in ask("search", "orders")
    assert f"repo:{NEW}" in ask("list", "--type", "decision")
    assert "zebrafish" in ask("show", f"repo:{NEW}")
    assert "zebrafish" in ask("show", NEW)
    assert "0001-mysql" in ask("history", "2")
    assert "Vault Owner" in ask("history", f"repo:{NEW}")
    assert run("show", f"repo:{OLD}", agent=True, cwd=code.root).code != 0
    assert code.git("status", "--porcelain") == ""


def test_only_this_project_is_served_them(memory, code):
    assert in_place(memory.person()) == [f"repo:{NEW}"]
    assert in_place(memory.reader("app")) == []
    assert in_place(memory.reader(None)) == []
    assert in_place(memory.person(None, client="acme")) == []
    assert in_place(memory.person(None, everything=True)) == []


def test_two_projects_may_use_the_same_path(memory, code, tmp_path):
    other = Folder(tmp_path / "other")
    other.write(NEW, "# Theirs\n")
    other.git("init", "-q")
    other.commit(date="2026-03-09")
    known = [(code, "site"), (other, "app")]
    rows = [Connection(repository_key(str(folder.root)), str(memory.root), name)._asdict() for folder, name in known]
    Path(registry_file()).write_text(json.dumps({"connections": rows}))
    set_sources(memory, "docs/adr", "app", "globex")
    expected = [("app", "Theirs", "2026-03-09"), ("site", "2. Use Postgres", "2026-02-07")]
    for project, title, day in expected * 2:
        reader = memory.reader(project)
        document = reader.read(f"repo:{NEW}")
        assert (document.title, reader.dates([document.header])) == (title, {document.path: day})


def test_a_commit_is_served_at_once_and_an_edit_is_not(memory, code):
    assert in_place(memory.reader()) == [f"repo:{NEW}"]
    code.write("docs/adr/0003-c.md", "# C\n\nSupersedes: ADR-2\n")
    assert in_place(memory.person()) == [f"repo:{NEW}"]
    code.commit()
    assert in_place(memory.reader()) == ["repo:docs/adr/0003-c.md"]


def test_they_stay_while_the_vault_changes(memory, code):
    assert in_place(memory.reader()) == [f"repo:{NEW}"]
    memory.add({"30-clients/initech/CONTEXT.md": "# Initech\n", "70-decisions/0009-a.md": "Supersedes: ADR-2\n"})
    memory.write("20-domains/engineering/a.md", "# Not committed\n")
    assert in_place(memory.person()) == in_place(memory.reader()) == [f"repo:{NEW}"]
    assert in_place(memory.reader("app")) == []


def test_a_worktree_is_served_its_own_branch(memory, code, tmp_path, monkeypatch):
    code.git("worktree", "add", "-q", tmp_path / "branch")
    commit(Folder(tmp_path / "branch"), {"docs/adr/0003-c.md": "# C\n"})
    assert in_place(memory.reader()) == [f"repo:{NEW}"]
    monkeypatch.chdir(tmp_path / "branch")
    assert in_place(memory.reader()) == [f"repo:{NEW}", "repo:docs/adr/0003-c.md"]


def test_other_docs_are_plain_notes_that_pass_the_guards_and_set_no_rule(memory, code):
    token = made_up_token()
    fields = "type: preference\nrule-override: company/stack\nclient: globex"
    commit(code, {"guides/setup.md": f"---\n{fields}\n---\n# Setup\n\nUse {token} he\U000e0041re.\n"})
    set_sources(memory, "[./guides/]")
    [document] = memory.reader().documents(Filter(kinds=["note"]))
    assert document.path == "repo:guides/setup.md"
    assert token not in document.text and "\U000e0041" not in document.text
    assert token.encode() not in index_bytes(memory)
    assert memory.reader().paths(Filter(types=["preference", "override"])) == []
    assert in_place(memory.reader("app")) == []


@needs_symlinks
def test_no_path_leaves_the_repository_and_status_says_what_is_not_served(memory, code, run, tmp_path):
    Folder(tmp_path).write("outside/a.md", "# Outside\n")
    os.symlink(tmp_path / "outside", code.root / "link")
    os.symlink(tmp_path / "outside/a.md", code.root / "docs/adr/0005-link.md")
    commit(code, {"docs/adr/0003-c.rst": "C\n=\n", "docs/adr/0004-d.md": "Status: Flibbered\n"})
    set_sources(memory, f"[docs/adr, ../outside, docs/../../outside, '{tmp_path / 'outside'}', link]")
    assert in_place(memory.reader()) == [f"repo:{NEW}"]
    [check] = [check for check in run("status", "--format", "json").json()["signs"] if check["name"] == "unreadable"]
    assert check["figures"] == {"withheld": 6}


@pytest.mark.parametrize("what_goes", ["source", "connection", "record"])
def test_the_text_is_erased_from_the_index(memory, code, what_goes):
    memory.reader()
    assert b"zebrafish" in index_bytes(memory)
    if what_goes == "source":
        set_sources(memory, "[]")
    elif what_goes == "connection":
        os.remove(registry_file())
    else:
        code.git("rm", "-q", NEW)
        code.commit()
    memory.reader("site" if what_goes == "record" else "app")
    assert b"zebrafish" not in index_bytes(memory)


@pytest.mark.slow
def test_disconnecting_erases_the_text_at_once(memory, code, run):
    memory.reader()
    assert b"zebrafish" in index_bytes(memory)
    assert run("disconnect", "--yes", cwd=code.root).code == 0
    assert b"zebrafish" not in index_bytes(memory)


@pytest.mark.slow
def test_they_are_found_by_meaning(memory, code, run, model):
    commit(code, {"docs/adr/0003-c.md": "# Hosting\n\nWe moved the site to Postgres 16.\n"})
    from fedmem.recall.meaning import Vectors  # It needs the `semantic` extra.

    assert run("embeddings", "install").code == 0
    assert Vectors(memory.reader(), load_model()).missing() == []
    assert "repo:docs/adr/0003-c.md" in run("search", "database", agent=True, cwd=code.root).out
