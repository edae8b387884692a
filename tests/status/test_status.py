import json
import os
import re
from html.parser import HTMLParser

import pytest

from fedmem.session import log
from fedmem.vault import logs
from tests.harvest.machine import SECRET
from tests.support import AGENT, Folder, decision

TITLE = "<img src=x onerror=alert(1)> & </svg><script>"


def checks(vault, **options):
    return {check["name"]: check for check in vault.json("status", **options)["signs"]}


@pytest.fixture
def busy(vault):
    vault.write("70-decisions/a.md", decision("a", "superseded", title=f'"{TITLE}"'))
    vault.write("70-decisions/b.md", decision("b", supersedes="[a]", next_review="2020-01-01"))
    vault.write("00-global/USER.md", "x" * 1200)
    vault.commit()
    for number in range(3):
        vault.fedmem(
            "propose", f"Queue {number} drains {'slowly ' * number}at night.", "--domain", "engineering", env=AGENT
        )
    first, second, _ = (row["id"] for row in vault.json("review", "--list")["suggestions"])
    assert vault.fedmem("review", "--approve", first).returncode == 0
    assert vault.fedmem("review", "--reject", second).returncode == 0
    vault.write("30-clients/acme/<b>draft.md" if os.name == "posix" else "30-clients/acme/draft.md", "Draft.\n")
    log.take(vault.root, "site", log.Lock("codex", "laptop", "me", logs.now(), "s1"))
    return vault


def test_a_new_vault_asks_only_for_its_set_up_and_fits_a_screen(vault):
    assert {name for name, check in checks(vault).items() if not check["ok"]} == {"sync", "git hooks", "agents"}
    rows = vault.fedmem("status", "--all").stdout.splitlines()
    assert len(rows) <= 24
    assert max(map(len, rows)) <= 100


@pytest.mark.slow
def test_only_what_needs_attention_is_shown_unless_all_is_asked_for(vault):
    def names(*options):
        return re.findall(r"(?m)^(?:ok  |look)  (.{14})", vault.fedmem("status", *options).stdout)

    assert [name.strip() for name in names()] == ["sync", "git hooks", "agents"]
    assert [name.strip() for name in names("--all")] == list(checks(vault))


@pytest.mark.slow
def test_a_sound_vault_takes_one_line(vault, home):
    Folder(home).git("init", "-q", "--bare", "remote.git")
    Folder(home).git("init", "-q", "site")
    code = Folder(home / "site")
    vault.fedmem("init", ".")
    code.fedmem("connect", "claude", "--vault", vault.root, "--project", "site", "--yes")
    start = {"hook_event_name": "SessionStart", "session_id": "s1", "cwd": str(code.root)}
    code.fedmem("hook", "claude", stdin=json.dumps(start))
    vault.git("remote", "add", "origin", home / "remote.git")
    vault.fedmem("sync")
    expected = f"Nothing needs attention. `fedmem status --all` shows the {len(checks(vault))} checks.\n"
    assert vault.fedmem("status").stdout == expected


@pytest.mark.slow
def test_each_thing_that_needs_a_look_has_its_figures_and_its_command(busy):
    found = checks(busy)
    assert found["inbox"]["figures"]["waiting"] == 1
    assert found["uncommitted"]["figures"] == {"files": 1}
    assert found["reviews"]["details"] == ["70-decisions/b.md (since 2020-01-01)"]
    assert "USER.md 87% full" in found["core memory"]["summary"]
    assert found["approved"]["summary"] == "claude 50% of 2"
    assert found["locks"]["details"] == ["site: codex on laptop, just now"]
    assert all(check["command"] for check in found.values() if not check["ok"])


@pytest.mark.slow
def test_an_agent_sees_counts_but_no_names(busy):
    assert "acme" in busy.fedmem("status").stdout
    assert "acme" not in busy.fedmem("status", "--all", env=AGENT).stdout
    assert busy.fedmem("status", "--html", "page.html", env=AGENT).returncode == 1


@pytest.mark.slow
def test_the_git_hooks_are_seen_to_be_installed_and_to_fire(vault):
    hook = {"id": "fedmem-lint", "name": "fedmem-policy", "entry": "fedmem lint --staged", "language": "system"}
    hook |= {"pass_filenames": False, "stages": ["pre-commit"]}
    vault.write(".pre-commit-config.yaml", str({"repos": [{"repo": "local", "hooks": [hook]}]}))
    vault.commit()
    assert vault.fedmem("init", ".").returncode == 0
    assert checks(vault)["git hooks"]["figures"] == {"installed": True, "fired": False}
    vault.git("add", vault.write("40-workflows/release.md", "# Release\n"))
    vault.git("commit", "-m", "Add a workflow")
    assert checks(vault)["git hooks"]["figures"] == {"installed": True, "fired": True}


@pytest.mark.slow
def test_the_page_is_self_contained_and_titles_stay_text(busy, tmp_path):
    page = tmp_path / "health.html"
    assert busy.fedmem("status", "--html", page).returncode == 0
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.extend([tag, *dict(attributes)])
    parser.handle_data = texts.append
    parser.feed(page.read_text("utf-8"))
    assert {"svg", "rect", "table"} <= set(tags)
    assert not {"script", "img", "b", "link", "src", "href", "onerror"} & set(tags)
    assert f"a: {TITLE}" in texts
    assert "1 approved" in texts
    assert "1 waiting" in texts


@pytest.mark.slow
def test_a_secret_reaches_neither_the_output_nor_the_page(vault, tmp_path):
    vault.write("70-decisions/a.md", decision("a", "superseded", title=f'"Use {SECRET}"'))
    vault.write("70-decisions/b.md", decision("b", supersedes="[a]"))
    vault.commit()
    vault.write(f"40-workflows/{SECRET}.md", "# Draft\n")
    page = tmp_path / "health.html"
    text = vault.fedmem("status", "--html", page).stdout
    data = vault.fedmem("status", "--format", "json").stdout
    for output in (text, data, page.read_text("utf-8")):
        assert "40-workflows/" in output
        assert SECRET[:16] not in output


@pytest.mark.slow
def test_a_review_date_is_followed_from_one_run_to_the_next(vault):
    due = []
    for fields in ({}, {"next_review": "2020-01-01"}, {"next_review": "2020-01-01"}, {"next_review": "2099-01-01"}):
        vault.write("70-decisions/a.md", decision("a", **fields))
        due.append(checks(vault)["reviews"]["figures"]["due"])
    assert due == [0, 1, 1, 0]


def test_the_page_is_never_written_over_a_note(vault):
    before = vault.read("00-global/USER.md")
    assert vault.fedmem("status", "--html", "00-global/USER.md").returncode == 2
    assert vault.read("00-global/USER.md") == before
