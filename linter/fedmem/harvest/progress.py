"""Progress that stays silent unless a run turns out long."""

import time
from collections.abc import Callable

_SECONDS = 2


def occasionally(say: Callable[[str], None] | None) -> Callable[[str], None]:
    last = time.monotonic()

    def progress(message: str) -> None:
        nonlocal last
        if say and time.monotonic() - last >= _SECONDS:
            say(message)
            last = time.monotonic()

    return progress
