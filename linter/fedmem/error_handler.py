"""Turning a failure into a short message and an exit code."""

import io
import os
import sys
from collections.abc import Callable

from fedmem.errors import FedmemError

INTERRUPTED = 130
_STDOUT = 1
_STDERR = 2


def run_with_error_handler(command: Callable[[list[str]], int], arguments: list[str]) -> int:
    """Run a command and return its exit code. A failure is printed as one message, with no traceback."""
    _prepare_stream("stdin", "r", "surrogateescape")
    _prepare_stream("stdout", "w", "backslashreplace")
    _prepare_stream("stderr", "w", "backslashreplace")
    try:
        try:
            _require_current_folder()
            return command(arguments)
        finally:
            sys.stdout.flush()
            sys.stderr.flush()
    except FedmemError as error:
        print_error(str(error))
        return error.exit_code
    except KeyboardInterrupt:
        _print("fedmem: interrupted")  # not sanitised, since the Ctrl-C may have left the scanner half imported
        return INTERRUPTED
    except BrokenPipeError:
        _silence(_STDOUT)
        _silence(_STDERR)
        return FedmemError.exit_code
    except OSError as error:
        _silence(_STDOUT)
        if error.filename:
            print_error(f"{error.filename}: {error.strerror}")
        else:
            print_error(str(error.strerror or error))
        return FedmemError.exit_code


def print_error(message: str, program: str = "fedmem") -> None:
    """Print a message to standard error, if that is still open."""
    from fedmem.scan.sanitize import sanitize  # the hooks start here, and seldom fail

    _print(f"{program}: {sanitize(message)}")


def _print(line: str) -> None:
    try:
        print(line, file=sys.stderr, flush=True)
    except OSError:
        _silence(_STDERR)


def _prepare_stream(name: str, mode: str, errors: str) -> None:
    """Notes are UTF-8 whatever the locale. A name or an answer that is not UTF-8 must still be printed or read."""
    stream = getattr(sys, name)
    if stream is None:  # whoever started fedmem closed it
        stream = open(os.devnull, mode)  # noqa: SIM115
        setattr(sys, name, stream)
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(encoding="utf-8", errors=errors)


def _require_current_folder() -> None:
    try:
        os.getcwd()
    except FileNotFoundError:
        raise FedmemError("the current folder no longer exists", "Change to one that does.") from None


def _silence(descriptor: int) -> None:
    """Python flushes its streams again at exit, which must not fail a second time."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
