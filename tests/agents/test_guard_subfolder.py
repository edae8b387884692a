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
