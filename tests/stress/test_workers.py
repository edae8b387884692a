"""Ctrl-C while a job is shared among processes."""

import os
import sys

import pytest

from tests.stress import conditions as on
from tests.stress.world import COMMANDS

pytestmark = pytest.mark.skipif(sys.platform != "linux" or os.cpu_count() == 1, reason="no worker is forked here")


@pytest.mark.parametrize("name", ["lint", "search"])
def test_ctrl_c_as_a_worker_starts_ends_a_first_run_and_spoils_no_later_one(world, name):
    for number in range(900):
        world.vault.write(f"20-domains/engineering/note-{number}.md", f"# Note {number}\n")
    done = on.interrupted_as_a_worker_starts(world, COMMANDS[name])
    assert (done.returncode, done.stderr.strip()) == (130, "fedmem: interrupted")
    world.succeed(COMMANDS[name])
