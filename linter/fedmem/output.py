"""Colour on the terminal."""

import io
import os
import sys
from collections.abc import Callable

import click

from fedmem.errors import FedmemError


def echo_styled(text: str) -> None:
    """Print text with `click.style`s, which show on a terminal or with FORCE_COLOR, and never with NO_COLOR."""
    forced = True if os.environ.get("FORCE_COLOR") else None
    click.echo(text, color=False if os.environ.get("NO_COLOR") else forced)


INTERRUPTED = 130

_STREAMS = (("stdin", "r", "surrogateescape"), ("stdout", "w", "backslashreplace"), ("stderr", "w", "backslashreplace"))


def run_with_error_handler(command: Callable[[list[str]], int], arguments: list[str]) -> int:
    _prepare_streams()
    try:
        try:
            _require_current_folder()
            return command(arguments)
        finally:
            sys.stdout.flush()
            sys.stderr.flush()
    except FedmemError as error:
        _say(str(error))
        return error.exit_code
    except KeyboardInterrupt:
        _print("interrupted")  # not cleaned: the Ctrl-C may have left the scanner half imported
        return INTERRUPTED
    except OSError as error:
        _silence(1)
        if isinstance(error, BrokenPipeError):
            _silence(2)
        else:
            _say(f"{error.filename}: {error.strerror}" if error.filename else str(error.strerror or error))
        return FedmemError.exit_code


def _prepare_streams() -> None:
    """Notes are UTF-8 whatever the locale. A name or an answer that is not must still be printed, or read."""
    for name, mode, errors in _STREAMS:
        if (stream := getattr(sys, name)) is None:  # closed by whoever started fedmem
            setattr(sys, name, stream := open(os.devnull, mode))  # noqa: SIM115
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


def _say(message: str) -> None:
    from fedmem.scan.sanitize import sanitize

    _print(sanitize(message))


def _print(message: str) -> None:
    try:
        print(f"fedmem: {message}", file=sys.stderr, flush=True)
    except OSError:
        _silence(2)
