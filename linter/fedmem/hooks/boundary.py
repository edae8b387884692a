"""The one boundary that turns a failure into a short message and an exit code."""

import io
import os
import sys
from collections.abc import Callable

from fedmem.errors import FedmemError

INTERRUPTED = 130


def guarded(command: Callable[[list[str]], int], arguments: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Notes are UTF-8 whatever the locale, and a file name that is not must still be printable.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        try:
            return command(arguments)
        finally:
            sys.stdout.flush()
    except FedmemError as error:
        _say(str(error))
        return error.exit_code
    except KeyboardInterrupt:
        _say("interrupted")
        return INTERRUPTED
    except OSError as error:
        # Python flushes stdout again at exit, which must not fail a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if not isinstance(error, BrokenPipeError):
            _say(f"{error.filename}: {error.strerror}" if error.filename else str(error.strerror or error))
        return FedmemError.exit_code


def _say(message: str) -> None:
    from fedmem.guards.display import clean

    print(f"fedmem: {clean(message)}", file=sys.stderr)
