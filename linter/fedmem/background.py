"""Waiting for git in a thread, while the caller goes on with other work such as importing modules."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

Result = TypeVar("Result")


class Background(Generic[Result]):
    """A call that starts at once. `concurrent.futures` would take much of the saved time to import."""

    def __init__(self, job: Callable[[], Result]) -> None:
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._run, args=(job,), daemon=True)
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def result(self) -> Result:
        """Wait for the call to end, and return what it returned or raise what it raised."""
        self._thread.join()
        if self._error:
            raise self._error
        return self._result

    def _run(self, job: Callable[[], Result]) -> None:
        try:
            self._result = job()
        except Exception as error:
            self._error = error
