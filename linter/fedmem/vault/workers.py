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

_MOST_WORKERS = 8


def map_shares(job: Callable[[Sequence[Item]], list[Result]], items: Sequence[Item], least: int) -> list[Result]:
    """`job(items)`, with at least `least` items to a process. This process takes a share too."""
    count = min(os.cpu_count() or 1, _MOST_WORKERS, len(items) // least)
    if count < 2:
        return job(items)
    # Forking saves importing everything again, but is safe only on Linux and without threads.
    method = "fork" if sys.platform == "linux" and threading.active_count() == 1 else "spawn"
    context: Any = multiprocessing.get_context(method)
    with ExitStack() as cleanup:
        pipes = []
        for number in range(1, count):
            pipe, far_end = context.Pipe(duplex=False)
            pipes.append(cleanup.enter_context(pipe))
            task = pickle.dumps((job, items[number::count]))  # even for a fork, which must not share a pipe to git
            worker = context.Process(target=_work, args=(task, pipe, far_end))
            with _interrupts_held(), far_end:
                worker.start()
                cleanup.callback(worker.join)
                cleanup.callback(worker.kill)
        shares = [job(items[::count]), *map(_answer, pipes)]
    return [shares[index % count][index // count] for index in range(len(items))]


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


def _work(task: bytes, parents_end: Any, pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends its workers
    parents_end.close()  # or an orphan would wait for ever to be read
    try:
        job, items = pickle.loads(task)
        answer = job(items)
    except Exception as error:
        answer = error
    with suppress(BrokenPipeError):
        pipe.send(answer)


def _answer(pipe: Any) -> Any:
    try:
        answer = pipe.recv()
    except (EOFError, OSError):
        raise FedmemError("a worker process was killed", "Check that there is memory free, and run it again.") from None
    if isinstance(answer, Exception):
        raise answer
    return answer
