"""Sharing a job among processes, and Ctrl-C while that happens."""

import os
import signal
import sys
import time
from functools import partial

import pytest

from fedmem import workers
from fedmem.errors import FedmemError, TooLarge
from tests.stress import conditions
from tests.stress.world import COMMANDS

pytestmark = pytest.mark.skipif(sys.platform != "linux" or os.cpu_count() == 1, reason="no worker is forked here")


def with_process_id(items):
    return [(item, os.getpid()) for item in items]


def in_worker_only(action, parent, items):
    """The caller's own share is slow, so that it cannot finish the job before a worker answers."""
    if os.getpid() == parent:
        time.sleep(0.2)
        return with_process_id(items)
    return action(items)


def fail(items):
    raise TooLarge(2, 1, "big.md")


def die(items):
    os.kill(os.getpid(), signal.SIGKILL)


def record_progress(folder, items):
    (folder / str(items[0])).touch()
    return ["x" * 10_000 + str(item) for item in items]


def results_of(action, count):
    with workers.share(partial(in_worker_only, action, os.getpid()), range(count)) as results:
        return sorted(results)


def test_a_small_job_is_done_in_this_process():
    with workers.share(with_process_id, range(799)) as results:
        assert list(results) == [(item, (item, os.getpid())) for item in range(799)]


def test_a_large_job_is_shared_and_each_result_comes_once_with_its_index():
    results = results_of(with_process_id, 800)
    assert [(index, item) for index, (item, _) in results] == [(item, item) for item in range(800)]
    assert {process for _, (_, process) in results} - {os.getpid()}


def test_an_error_in_a_worker_is_raised_in_the_caller():
    with pytest.raises(TooLarge, match=r"big\.md is 2 bytes"):
        results_of(fail, 800)


def test_a_killed_worker_is_reported():
    with pytest.raises(FedmemError, match="a worker process was killed"):
        results_of(die, 800)


def test_workers_go_on_while_the_caller_does_other_work(tmp_path):
    # Each part's results are far larger than a pipe's buffer.
    with workers.share(partial(record_progress, tmp_path), range(960)) as results:
        deadline = time.monotonic() + 30
        while len(list(tmp_path.iterdir())) < 10:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        assert sorted(index for index, _ in results) == list(range(960))


@pytest.mark.parametrize("name", ["lint", "search"])
def test_ctrl_c_as_a_worker_starts_ends_a_first_run_and_spoils_no_later_one(world, name):
    for number in range(900):
        world.vault.write(f"20-domains/engineering/note-{number}.md", f"# Note {number}\n")
    done = conditions.interrupted_as_a_worker_starts(world, COMMANDS[name])
    assert (done.returncode, done.stderr.strip()) == (130, "fedmem: interrupted")
    world.succeed(COMMANDS[name])


def count_items_of_an_inner_job(items):
    with workers.share(with_process_id, range(800)) as results:
        return [len(list(results))] * len(items)


def test_a_worker_does_a_large_job_of_its_own_by_itself():
    results = dict(results_of(count_items_of_an_inner_job, 800))
    assert results[0] == 800
