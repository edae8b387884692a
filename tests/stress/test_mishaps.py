"""Mishaps that need a setting of their own."""

import sys

import pytest

from tests.stress import conditions as on
from tests.stress.world import COMMANDS, Command
from tests.support import Folder

posix = pytest.mark.skipif(sys.platform == "win32", reason="arguments are not bytes there")
LATIN_1 = b"caf\xe9".decode(errors="surrogateescape")


@posix
@pytest.mark.parametrize(
    ("line", "code", "says"),
    [
        ("new decision {}", 2, "visible characters"),
        ("lint {}", 2, "is not in the vault"),
        ("propose {}", 2, "is not UTF-8"),
        ("propose -", 2, "is not UTF-8"),
        ("search {} --format json", 0, '"results": []'),
        ("rules --project {}", 2, "there is no project"),
        ("ratify origin/main", 1, "nothing was changed"),
        ("hook claude", 0, "not JSON"),
    ],
)
def test_bytes_that_are_not_utf8_in_an_argument_or_on_standard_input(world, line, code, says):
    command = Command(tuple(line.format(LATIN_1).split(" ")), says)
    done = world.run(command, input=f"{LATIN_1}\n", env={"PYTHONIOENCODING": "utf-8:strict"})  # as in en_US.UTF-8
    assert "Traceback" not in done.stderr
    assert done.returncode == code and says in done.stdout + done.stderr, done.stderr


@pytest.mark.slow
def test_init_that_runs_out_of_space_leaves_no_half_vault(world, bubblewrap):
    done = on.nearly_full_disk(world, COMMANDS["init"])
    assert done.returncode == 2 and "No space left on device" in done.stderr
    assert not (world.root / "nova memória").exists()


def test_init_in_a_clone_with_nothing_checked_out_names_the_branch(vault, tmp_path):
    here = Folder(tmp_path)
    here.git("init", "-q", "--bare", "-b", "master", "remote.git")
    vault.git("push", "-q", tmp_path / "remote.git", "main")
    here.git("clone", "-q", "remote.git", "clone")
    clone = Folder(tmp_path / "clone")

    refused = clone.fedmem("init", ".", "--defaults")
    assert refused.returncode == 2 and "`git switch main`" in refused.stderr
    assert [each.name for each in clone.root.iterdir()] == [".git"]

    clone.git("switch", "main")
    assert clone.fedmem("init", ".").returncode == 0
    assert clone.git("rev-parse", "HEAD") == vault.git("rev-parse", "HEAD")


def test_status_says_that_the_connections_are_damaged(world):
    assert "connections.json is damaged" in on.damaged_connections(world, COMMANDS["status"]).stdout
