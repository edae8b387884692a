"""The guard, when the vault is a folder of the connected repository."""

import shutil

import pytest

from tests.support import Folder

REACH_OTHER_CLIENTS = [
    "rg x",
    "rg x .",
    "rg x -g '*.md'",
    "rg x -g '!src'",
    "grep -r x *",
    "grep -rn x .",
    "git grep x",
    "find . -type f | xargs grep x",
    "cd src && rg x ..",
]
CHANGE_THE_VAULT = ["prettier -w .", "prettier --write '**/*.md'", "prettier -w *", "markdownlint --fix ."]
OTHER_WORK = [
    "rg x src",
    "cd src && rg x",
    "rg x -g '*.py'",
    "rg x -g '!memory'",
    "rg x --glob '!memory/**'",
    "grep -r --exclude-dir=memory x .",
    "git grep x -- src",
    "git grep x -- '*.py'",
    "find . -name '*.py' | xargs grep x",
    "prettier -w src",
    "prettier -w '**/*.py'",
    "ls; ls *.py; pytest -q; npm test; make",
    "git status; git diff; git diff .; git log; git add -A; git commit -m x",
]


@pytest.fixture
def code(machine, vault):
    code = machine.repository("code")
    code.write("src/app.py", "x = 1\n")
    inner = Folder(shutil.copytree(vault.root, code.root / "memory", ignore=shutil.ignore_patterns(".git")))
    code.commit()
    machine.connect(code, "site", "claude", vault=inner)
    return code


def refused(machine, code, lines):
    return [line for line in lines if machine.refusal(code, "Bash", {"command": line})]


def test_a_command_on_the_whole_repository_does_not_reach_the_vault(machine, code):
    assert refused(machine, code, REACH_OTHER_CLIENTS + CHANGE_THE_VAULT) == REACH_OTHER_CLIENTS + CHANGE_THE_VAULT
    assert "name only the folders" in machine.refusal(code, "Grep", {"pattern": "x"})
    assert refused(machine, code, OTHER_WORK) == []


def test_a_search_goes_ahead_if_the_vault_hides_nothing(machine, code):
    code.git("rm", "-rq", "memory/30-clients/globex", "memory/10-projects/app")
    code.commit()
    assert refused(machine, code, REACH_OTHER_CLIENTS + CHANGE_THE_VAULT) == CHANGE_THE_VAULT


OTHER_CLIENTS_NOTE = "memory/30-clients/globex/pricing.md"
SHOW_CHANGES = ["git diff", "git diff HEAD", "git diff --stat", "git diff .", "cd src && git diff", "git -C src diff"]
DISCARD_CHANGES = [
    "git reset --hard",
    "git reset --hard HEAD",
    "git checkout .",
    "git checkout -- .",
    "git checkout HEAD -- .",
    "git checkout -f main",
    "git switch --discard-changes main",
    "git restore .",
    "cd src && git restore :/",
]
KEEP_CLEAR_OF_THE_VAULT = [
    "git diff src; git diff -- . ':!memory'; git diff --cached; git diff --quiet",
    "git reset; git reset src/app.py; git restore --staged .; git restore src; git checkout -- src",
    "git checkout -b next; git checkout main; git restore . ':!memory'; git clean -fd",
]


def test_git_neither_shows_nor_discards_an_uncommitted_note(machine, code):
    code.write(OTHER_CLIENTS_NOTE, "# Pricing\n")
    code.commit()
    code.write("src/app.py", "x = 2\n")
    assert refused(machine, code, SHOW_CHANGES + DISCARD_CHANGES) == []
    code.append(OTHER_CLIENTS_NOTE, "Doubled.\n")
    assert refused(machine, code, SHOW_CHANGES + DISCARD_CHANGES) == SHOW_CHANGES + DISCARD_CHANGES
    assert refused(machine, code, KEEP_CLEAR_OF_THE_VAULT) == []
    assert "-- . ':!memory'" in machine.refusal(code, "Bash", {"command": "git diff"})


def test_git_neither_shows_nor_undoes_a_commit_to_the_vault(machine, code):
    code.write(OTHER_CLIENTS_NOTE, "# Pricing\n")
    code.commit()
    code.write("src/app.py", "x = 2\n")
    code.commit()
    reach = ["git log -p", "git log -p -2", "git log --stat -n 2", "git show HEAD~1", "git diff HEAD~2..HEAD"]
    reach += ["git reset HEAD~2", "git reset --hard HEAD~2", "git reset --soft HEAD~2", "git checkout HEAD~2 ."]
    assert refused(machine, code, reach) == reach
    ordinary = ["git log -p -1", "git log -p src", "git log -p -- . ':!memory'", "git log --oneline", "git show"]
    ordinary += ["git show HEAD~1:src/app.py", "git show -s HEAD~1", "git diff HEAD~1", "git diff no-such-branch"]
    ordinary += ["git reset --hard HEAD~1", "git reset --soft HEAD~1", "git reset HEAD~2 -- src", "git checkout HEAD~2"]
    assert refused(machine, code, ordinary) == []


def test_git_clean_keeps_suggestions_but_does_not_stop_for_a_report(machine, code):
    code.write("memory/90-inbox/reports/session-1.log", "")
    assert refused(machine, code, ["git clean -fd"]) == []
    code.write("memory/90-inbox/idea.md", "An idea.\n")
    assert refused(machine, code, ["git clean -fd", "git clean -n", "git clean -fd src"]) == ["git clean -fd"]


def test_checking_a_git_command_does_not_carry_out_its_options(machine, code):
    refused(machine, code, ["git log -p --output=made.txt", "git diff -- --output=made.txt"])
    assert not (code.root / "made.txt").exists()
