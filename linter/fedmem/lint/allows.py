"""Inline exceptions: `<!-- fedmem: allow RULE -- reason -->`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from fedmem.lint.view import File

_MARKER = re.compile(r"(?:<!--|%%|#|//) *fedmem: *allow\b([^\n]*?)(?:-->|%%|$)", re.MULTILINE | re.IGNORECASE)
_LONGEST_NAMES = 500
_FENCE = r"\s*(```+|~~~+)"


class Allow(NamedTuple):
    rules: tuple[str, ...]  # ids or families
    has_reason: bool
    line: int
    column: int
    first: int  # the lines that it covers
    last: int
    in_code: bool  # it may be an example, so it is never reported


def allows_in(file: File) -> Iterator[Allow]:
    """A marker after text covers its line. One alone covers the next line or fenced block.

    Alone at the top of the body it covers the frontmatter too, and findings about the whole file.
    """
    if "fedmem:" not in file.text:
        return
    rows = ["", *file.text.split("\n")]
    note = file.note
    shift = len(file.text) - len(note.body) if note else 0
    top = next((line for line in range(note.body_line if note else 1, len(rows)) if rows[line].strip()), 0)
    for match in _MARKER.finditer(file.text):
        line, column = file.lines.place(match.start())
        names, *reason = re.split(r"\s(?:--|—|–)(?:\s|$)", match[1], maxsplit=1)
        first = last = line
        if not rows[line][: column - 1].strip(" \t>"):
            first, last = 1 if line == top else line, _end_of_next(rows, line)
        in_code = bool(note and match.start() >= shift and note.outline.source[match.start() - shift] == " ")
        rules = tuple(names[:_LONGEST_NAMES].lower().replace(",", " ").split())
        yield Allow(rules, bool("".join(reason).strip()), line, column, first, last, in_code)


def _end_of_next(rows: list[str], line: int) -> int:
    ahead = range(line + 1, min(line + 20, len(rows)))
    following = next((at for at in ahead if rows[at].strip() and not _MARKER.match(rows[at].lstrip())), line)
    fence = re.match(_FENCE, rows[following])
    if fence is None:
        return following
    return next((at for at in range(following + 1, len(rows)) if rows[at].strip().startswith(fence[1])), len(rows))
