"""Sharing a large job among processes.

The standard library's pools are not used, because they can hang when Ctrl-C arrives as a worker starts or answers.
"""

import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TypeVar

from fedmem.errors import FedmemError

Item = TypeVar("Item")
Result = TypeVar("Result")

MIN_ITEMS_PER_WORKER = 400  # With fewer, starting a process costs more time than it saves.
_MAX_WORKERS = 8
_ITEMS_PER_PART = 96  # A worker sends back the results of one part at a time.


def map_in_parts(
    job: Callable[[Sequence[Item]], list[Result]], items: Sequence[Item], *, min_items_per_worker: int | None = None
) -> Iterator[Result]:
    """Call `job` on consecutive parts of `items`, and yield the results in order.

    A large job is shared among processes, so `job`, the items and the results must be picklable.
    Results arrive while the workers go on, so the caller's own work on them overlaps with theirs.
    Give a lower `min_items_per_worker` if each item takes milliseconds.
    """
    min_items = min_items_per_worker or MIN_ITEMS_PER_WORKER
    part_size = min(_ITEMS_PER_PART, min_items)
    parts = [items[start : start + part_size] for start in range(0, len(items), part_size)]
    worker_count = min(os.cpu_count() or 1, _MAX_WORKERS, len(items) // min_items)
    if worker_count < 2 or not _may_start_workers():
        for part in parts:
            yield from job(part)
        return

    # The job is pickled even for a fork, so that a worker never shares the parent's pipe to git.
    pickled_job = pickle.dumps(job)
    with ExitStack() as cleanup:
        pipes = []
        for number in range(worker_count):
            pipes.append(_start_worker(pickled_job, parts[number::worker_count], cleanup))
        for number in range(len(parts)):
            yield from _receive(pipes[number % worker_count])


def _may_start_workers() -> bool:
    """A worker, whether fedmem's own or one of a caller's pool, cannot start others."""
    import multiprocessing

    return not multiprocessing.current_process().daemon


def _start_worker(pickled_job: bytes, parts: Sequence[Any], cleanup: ExitStack) -> Any:
    """Start a process that `cleanup` will end, and return the pipe that its results come through."""
    import multiprocessing

    # Forking saves importing everything again, but is safe only on Linux and without threads.
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    context: Any = multiprocessing.get_context("fork" if can_fork else "spawn")
    receiver, sender = context.Pipe(duplex=False)
    cleanup.enter_context(receiver)
    worker = context.Process(target=_work, args=(pickled_job, parts, receiver, sender), daemon=True)
    with _delay_interrupts(), sender:
        worker.start()
        cleanup.callback(worker.join)
        cleanup.callback(worker.kill)
    return receiver


@contextmanager
def _delay_interrupts() -> Iterator[None]:
    if sys.platform == "win32":
        yield
        return
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)


def _work(pickled_job: bytes, parts: Sequence[Any], receiver: Any, sender: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Ctrl-C, the parent ends its workers.
    receiver.close()  # Otherwise a worker whose parent has died would wait for ever for a reader.
    with suppress(BrokenPipeError):
        try:
            job = pickle.loads(pickled_job)
            for part in parts:
                sender.send(job(part))
        except Exception as error:
            sender.send(error)


def _receive(pipe: Any) -> Any:
    """Return the results of a worker's next part, or raise the exception that the job raised there."""
    try:
        answer = pipe.recv()
    except (EOFError, OSError):
        raise FedmemError("a worker process was killed", "Check that there is memory free, and run it again.") from None
    if isinstance(answer, Exception):
        raise answer
    return answer
