"""The version of the code, which names each cache file."""

import functools
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from fedmem.vault import cache


def test_two_threads_that_ask_for_the_version_at_once_look_at_the_files_once(monkeypatch):
    modification_times = cache._modification_times
    readers = set()

    def slow_modification_times(folder):
        readers.add(threading.get_ident())
        time.sleep(0.002)  # This lets the other thread run.
        return modification_times(folder)

    monkeypatch.setattr(cache, "_modification_times", slow_modification_times)
    monkeypatch.setattr(cache, "_find_code_version", functools.cache(cache._find_code_version.__wrapped__))
    with ThreadPoolExecutor(2) as pool:
        versions = [pool.submit(cache.code_version) for _ in range(2)]

    assert versions[0].result() == versions[1].result()
    assert len(readers) == 1
