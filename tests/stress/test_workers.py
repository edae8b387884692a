"""Sharing a job among processes, and Ctrl-C while that happens."""

import os
import sys

import pytest

from fedmem import workers
from fedmem.errors import TooLarge
from tests.stress import conditions
from tests.stress.world import COMMANDS

pytestmark = pytest.mark.skipif(sys.platform != "linux" or os.cpu_count() == 1, reason="no worker is forked here")


def with_process_id(items):
    return [(item, os.getpid()) for item in items]


def fail(items):
    raise TooLarge(2, 1, "big.md")


@pytest.mark.parametrize(("count", "in_this_process"), [(799, True), (800, False)])
def test_only_a_large_job_uses_other_processes_and_results_keep_their_order(count, in_this_process):
    results = list(workers.map_in_parts(with_process_id, range(count)))
    assert [item for item, _ in results] == list(range(count))
    assert {process == os.getpid() for _, process in results} == {in_this_process}


def test_an_error_in_a_worker_is_raised_in_the_caller():
    with pytest.raises(TooLarge, match=r"big\.md is 2 bytes"):
        list(workers.map_in_parts(fail, range(800)))


@pytest.mark.parametrize("name", ["lint", "search"])
def test_ctrl_c_as_a_worker_starts_ends_a_first_run_and_spoils_no_later_one(world, name):
    for number in range(900):
        world.vault.write(f"20-domains/engineering/note-{number}.md", f"# Note {number}\n")
    done = conditions.interrupted_as_a_worker_starts(world, COMMANDS[name])
    assert (done.returncode, done.stderr.strip()) == (130, "fedmem: interrupted")
    world.succeed(COMMANDS[name])


def count_items_of_an_inner_job(items):
    return [len(list(workers.map_in_parts(with_process_id, range(800)))) for _ in items]


def test_a_worker_does_a_large_job_of_its_own_by_itself():
    assert list(workers.map_in_parts(count_items_of_an_inner_job, range(2), min_items_per_worker=1)) == [800, 800]
