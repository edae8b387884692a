"""Printing. All text goes through here, which redacts secrets and spells out what would steer a terminal."""

import json
import os
import sys
from collections.abc import Callable
from typing import Any

from fedmem.scan.sanitize import sanitize

# JSON lets these control characters stand unescaped, and a terminal acts on them.
_C1_ESCAPES = {code: f"\\u{code:04x}" for code in range(0x80, 0xA0)}


class Safe(str):
    """Text that is printed as it is, because it is fedmem's own or has been sanitised already."""


def styled(text: str, **style: Any) -> Safe:
    """Return text in one of `click.style`'s styles."""
    import click

    return Safe(click.style(sanitized(text), **style))


def echo(*parts: str, err: bool = False, newline: bool = True) -> None:
    """Print the parts with nothing between them. Styles show on a terminal or with FORCE_COLOR, never with NO_COLOR."""
    import click  # An agent's hook uses this module only for `plural`.

    color = None
    if os.environ.get("NO_COLOR"):
        color = False
    elif os.environ.get("FORCE_COLOR"):
        color = True
    click.echo("".join(map(sanitized, parts)), err=err, nl=newline, color=color)


def echo_notice(text: str) -> None:
    """Print progress or a warning to standard error, apart from the command's result."""
    echo(text, err=True)


def progress_line(verb: str, noun: str) -> Callable[[int, int], None]:
    """Return a function that shows "Indexing 480 of 1,000 files" on one line, if standard error is a terminal."""

    def show(done: int, total: int) -> None:
        if sys.stderr.isatty():
            echo(Safe(f"\r{verb} {done:,} of {total:,} {noun}"), err=True, newline=done == total)

    return show


def echo_json(payload: dict[str, Any], *, safe: bool = False) -> None:
    """Print a command's result as JSON. With `safe`, its texts have been sanitised already."""
    if not safe:
        payload = _sanitized_data(payload)
    text = json.dumps({"version": 1, **payload}, ensure_ascii=False, indent=2)
    echo(Safe(text if text.isascii() else text.translate(_C1_ESCAPES)))


def plural(count: int, noun: str) -> str:
    """Return "1 file" or "2,000 files"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def sanitized(text: str) -> str:
    return text if isinstance(text, Safe) else sanitize(text)


def _sanitized_data(value: Any) -> Any:
    if isinstance(value, str):
        return sanitized(value)
    if isinstance(value, dict):
        return {_sanitized_data(key): _sanitized_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_sanitized_data(item) for item in value]
    return value
