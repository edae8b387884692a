"""On a machine with something wrong, a command does its job or says why not. It never loses anything.

Each condition is tried on the commands that meet it in different ways. FEDMEM_TEST_STRESS=all tries every pair.
"""

import os
import sys

import pytest

from tests.stress import conditions as on
from tests.stress.world import COMMANDS

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform == "win32", reason="the conditions are made with POSIX tools"),
]

WORKS = None
FULL, READ_ONLY = "No space left on device", "Read-only file system"
INTERRUPTED = (130, "fedmem: interrupted")
# For each condition, the commands that end in each way: (exit code, part of the message).
OUTCOMES = {
    on.nothing_wrong: {WORKS: " ".join(COMMANDS)},
    on.full_disk: {
        WORKS: "lint search",
        (0, FULL): "hook-reply",
        (1, FULL): "init-again",
        (2, FULL): "new propose connect",
        (2, "can be written"): "harvest",
    },
    on.nearly_full_disk: {(2, "space"): "review"},
    on.full_temporary_folder: {(2, "TMPDIR"): "init"},
    on.read_only_vault: {WORKS: "status context hook-start", (2, READ_ONLY): "propose review"},
    on.read_only_home: {WORKS: "status hook-tool init-again", (2, READ_ONLY): "disconnect"},
    on.damaged_state: {WORKS: "status search hook-start", (2, "elete "): "disconnect harvest"},
    on.misshapen_state: {WORKS: "status review"},
    on.damaged_connections: {WORKS: "status hook-tool", (2, "connections.json is damaged"): "search"},
    on.no_git: {WORKS: "propose hook-tool", (2, "git was not found"): "init lint", (0, "not found"): "hook-start"},
    on.no_identity: {(2, "git config --global user.name"): "review sync ratify"},
    on.no_repository: {WORKS: "search status", (2, "Run `fedmem init` there"): "review sync"},
    on.no_commit: {WORKS: "lint history", (1, "no commit yet"): "sync", (2, "not committed yet"): "connect"},
    on.closed_pipe: {(2, ""): "lint review", (0, ""): "hook-start"},
    on.closed_streams: {(0, ""): "checklist propose"},
    on.interrupted: {INTERRUPTED: "search"},
    on.interrupted_later: {INTERRUPTED: "review sync"},
    on.interrupted_at_start: {INTERRUPTED: "rules"},
    on.ascii_locale: {WORKS: "init-again new search hook-start"},
    on.deleted_folder: {WORKS: "hook-start", (2, "the current folder no longer exists"): "status"},
}
NEED_BUBBLEWRAP = (on.full_disk, on.nearly_full_disk, on.full_temporary_folder, on.read_only_vault, on.read_only_home)
PASSING = (on.full_disk, on.nearly_full_disk, on.interrupted, on.interrupted_later)  # tried again afterwards
ANY = "any"


def cases():
    for condition, outcomes in OUTCOMES.items():
        expected = dict.fromkeys(COMMANDS if os.environ.get("FEDMEM_TEST_STRESS") == "all" else (), ANY)
        expected |= {name: outcome for outcome, names in outcomes.items() for name in names.split()}
        for name, outcome in expected.items():
            yield pytest.param(condition, COMMANDS[name], outcome, id=f"{condition.__name__}-{name}")


@pytest.mark.parametrize(("condition", "command", "outcome"), list(cases()))
def test_a_command_does_its_job_or_says_why_not(request, world, condition, command, outcome):
    if condition in NEED_BUBBLEWRAP:
        request.getfixturevalue("bubblewrap")
    done = condition(world, command)
    said = done.stderr or ""
    assert "Traceback" not in said and "Exception" not in said and done.returncode in (0, 1, 2, 130), said
    if outcome is WORKS:
        assert done.returncode == 0 and command.says in done.stdout, done.stdout + said
    elif outcome != ANY:
        assert done.returncode == outcome[0] and outcome[1] in said, said
    assert world.losses() == []
    if done.returncode and condition in PASSING and outcome != ANY:
        world.succeed(command)
