"""Progress that stays silent unless a run turns out long."""

import time
from collections.abc import Callable

_SECONDS = 2


def occasionally(say: Callable[[str], None] | None, doing: str) -> Callable[[int, int], None]:
    last = time.monotonic()

    def progress(done: int, total: int) -> None:
        nonlocal last
        if say and time.monotonic() - last >= _SECONDS:
            say(f"{doing} conversation {done + 1:,} of {total:,}")
            last = time.monotonic()

    return progress
