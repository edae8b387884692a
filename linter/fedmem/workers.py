"""Sharing a large job among processes. The standard pools can hang when Ctrl-C lands as a worker starts or answers."""

import multiprocessing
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

_MAX_WORKERS = 8
_PART_ITEMS = 96  # that a worker sends at once


def in_workers(job: Callable[[Sequence[Item]], list[Result]], items: Sequence[Item], least: int) -> Iterator[Result]:
    """What `job(items)` gives, in order, with at least `least` items to a process.

    Results come while the workers go on, so the caller's own work on them overlaps with theirs.
    """
    count = min(os.cpu_count() or 1, _MAX_WORKERS, len(items) // least)
    parts = [items[start : start + _PART_ITEMS] for start in range(0, len(items), _PART_ITEMS)]
    if count < 2:
        yield from (result for part in parts for result in job(part))
        return
    # Forking saves importing everything again, but is safe only on Linux and without threads.
    method = "fork" if sys.platform == "linux" and threading.active_count() == 1 else "spawn"
    context: Any = multiprocessing.get_context(method)
    with ExitStack() as cleanup:
        pipes = []
        pickled = pickle.dumps(job)  # even for a fork, which must not share a pipe to git
        for number in range(count):
            pipe, far_end = context.Pipe(duplex=False)
            pipes.append(cleanup.enter_context(pipe))
            worker = context.Process(target=_work, args=(pickled, parts[number::count], pipe, far_end), daemon=True)
            with _interrupts_held(), far_end:
                worker.start()
                cleanup.callback(worker.join)
                cleanup.callback(worker.kill)
        for number in range(len(parts)):
            yield from _answer(pipes[number % count])


@contextmanager
def _interrupts_held() -> Iterator[None]:
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _work(pickled: bytes, parts: list[Any], parents_end: Any, pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends its workers
    parents_end.close()  # or an orphan would wait for ever to be read
    with suppress(BrokenPipeError):
        try:
            job = pickle.loads(pickled)
            for part in parts:
                pipe.send(job(part))
        except Exception as error:
            pipe.send(error)


def _answer(pipe: Any) -> Any:
    try:
        answer = pipe.recv()
    except (EOFError, OSError):
        raise FedmemError("a worker process was killed", "Check that there is memory free, and run it again.") from None
    if isinstance(answer, Exception):
        raise answer
    return answer
