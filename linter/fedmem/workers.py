"""Sharing a large job among processes.

The standard library's pools are not used, because they can hang when Ctrl-C arrives as a worker starts or answers.
"""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, NamedTuple, TypeVar

from fedmem.errors import FedmemError

Item = TypeVar("Item")
Result = TypeVar("Result")
Job = Callable[[Sequence[Item]], list[Result]]  # It gives one result for each item.

MIN_ITEMS_PER_PROCESS = 400  # With fewer, starting a process costs more time than it saves.
_MAX_PROCESSES = 8
_ITEMS_PER_PART = 96  # A worker sends back the results of one part at a time.
_MAX_UNSENT_PARTS = 64  # This bounds the memory of a worker that is ahead of its parent.


class _Part(NamedTuple):
    start: int  # the index of its first item
    items: Sequence[Any]


class _Worker(NamedTuple):
    process: Any
    pipe: Any  # Its results come through this.


@contextmanager
def share(
    job: Job[Item, Result], items: Sequence[Item], *, min_items_per_process: int | None = None
) -> Iterator[Iterator[tuple[int, Result]]]:
    """Start calling `job` on parts of `items`. Give an iterator of each item's index and result, in no fixed order.

    A large job is shared with other processes, so `job`, the items and the results must be picklable. They start at
    once, so the caller can do other work before it uses the iterator. This process then does its share of what is left.
    Give a lower `min_items_per_process` if each item takes milliseconds.
    """
    min_items = min_items_per_process or MIN_ITEMS_PER_PROCESS
    size = min(_ITEMS_PER_PART, min_items)
    parts = [_Part(start, items[start : start + size]) for start in range(0, len(items), size)]
    worker_count = min(os.cpu_count() or 1, _MAX_PROCESSES, len(items) // min_items) - 1
    with ExitStack() as cleanup:
        workers = []
        if worker_count > 0 and _may_start_workers():
            for number in range(worker_count):
                workers.append(_start_worker(job, parts[number::worker_count], cleanup))
        yield _results(job, deque(parts), workers)


def _results(job: Job[Any, Result], parts: deque[_Part], workers: Sequence[_Worker]) -> Iterator[tuple[int, Result]]:
    """The workers take the parts in turn, from the front. Whenever the next is not ready, do one from the back."""
    pipes = deque(worker.pipe for worker in workers)
    received = 0
    while parts:
        # A worker that has answered before is already busy with the last part, and would finish it first.
        is_worth_waiting = len(parts) == 1 and received >= len(pipes)
        if pipes and (is_worth_waiting or _has_answer(pipes[0])):
            part = parts.popleft()
            results = _receive(pipes[0])
            received += 1
            pipes.rotate(-1)
        else:
            part = parts.pop() if pipes else parts.popleft()
            results = job(part.items)
        yield from enumerate(results, part.start)
    for worker in workers:
        worker.process.kill()  # It has gone on to parts that were done here.


def _may_start_workers() -> bool:
    """A worker, whether fedmem's own or one of a caller's pool, cannot start others."""
    import multiprocessing

    return not multiprocessing.current_process().daemon


def _start_worker(job: Job[Any, Any], parts: Sequence[_Part], cleanup: ExitStack) -> _Worker:
    """Start a process that `cleanup` will end."""
    import multiprocessing
    import pickle

    # Forking saves importing everything again, but is safe only on Linux and without threads.
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    context: Any = multiprocessing.get_context("fork" if can_fork else "spawn")
    # The job is pickled even for a fork, so that a worker never shares the parent's pipe to git.
    pickled_job = pickle.dumps(job)
    receiver, sender = context.Pipe(duplex=False)
    cleanup.enter_context(receiver)
    worker = context.Process(target=_work, args=(pickled_job, parts, receiver, sender), daemon=True)
    with _delay_interrupts(), sender:
        worker.start()
        cleanup.callback(worker.join)
        cleanup.callback(worker.kill)
    return _Worker(worker, receiver)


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


def _work(pickled_job: bytes, parts: Sequence[_Part], receiver: Any, sender: Any) -> None:
    """Send the results of each part. A thread computes them, so that the work goes on while the parent is busy."""
    import pickle
    from queue import Queue

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Ctrl-C, the parent ends its workers.
    receiver.close()  # Otherwise a worker whose parent has died would wait for ever for a reader.
    job = pickle.loads(pickled_job)
    answers: Queue[object] = Queue(_MAX_UNSENT_PARTS)

    def compute() -> None:
        for part in parts:
            try:
                answers.put(job(part.items))
            except Exception as error:
                answers.put(error)

    threading.Thread(target=compute, daemon=True).start()
    with suppress(BrokenPipeError):
        for _ in parts:
            sender.send(answers.get())


def _has_answer(pipe: Any) -> bool:
    try:
        return bool(pipe.poll())
    except OSError:  # Windows reports a killed worker here, and `_receive` explains it.
        return True


def _receive(pipe: Any) -> Any:
    """Return the results of a worker's next part, or raise the exception that the job raised there."""
    try:
        answer = pipe.recv()
    except (EOFError, OSError):
        raise FedmemError("a worker process was killed", "Check that there is memory free, and run it again.") from None
    if isinstance(answer, Exception):
        raise answer
    return answer
