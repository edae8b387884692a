"""Sharing a large job among processes."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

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
    try:
        pool = ProcessPoolExecutor(
            count - 1, multiprocessing.get_context(method), signal.signal, (signal.SIGINT, signal.SIG_DFL)
        )
    except OSError:  # a sandbox without shared memory
        return job(items)
    with pool:
        others = [pool.submit(job, items[number::count]) for number in range(1, count)]
        shares = [job(items[::count]), *(future.result() for future in others)]
    return [shares[index % count][index // count] for index in range(len(items))]
