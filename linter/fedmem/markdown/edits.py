"""New notes, and changes to existing ones that touch only their own bytes."""

import re
from collections.abc import Iterable, Mapping

from fedmem.markdown.frontmatter import HANDLER
from fedmem.markdown.text import newline_of

Position = tuple[int, int]  # line and column, from 1, in characters


def render_note(fields: Mapping[str, object], body: str) -> bytes:
    """A new note. Fields keep their order and stay text; those that are None or an empty list are left out."""
    present = {name: value for name, value in fields.items() if value is not None and value != []}
    head = f"---\n{HANDLER.export(present)}\n---\n" if present else ""
    return (head + body + ("" if body.endswith("\n") else "\n")).encode()


def replace_span(data: bytes, start: Position, end: Position, text: str) -> bytes:
    return replace_spans(data, [(start, end, text)])


def replace_spans(data: bytes, spans: Iterable[tuple[Position, Position, str]]) -> bytes:
    """Put each text in place of its span, keeping the file's BOM and line ends. The spans are in order."""
    whole, newline = data.decode(), newline_of(data).decode()
    starts = [int(whole.startswith("\ufeff")), *(match.end() for match in re.finditer(r"\r\n?|\n", whole))]

    def offset(line: int, column: int) -> int:
        return starts[line - 1] + column - 1 if line <= len(starts) else len(whole)

    pieces, done = [], 0
    for start, end, text in spans:
        pieces += [whole[done : offset(*start)], text.replace("\n", newline)]
        done = offset(*end)
    return "".join([*pieces, whole[done:]]).encode()


def append_text(data: bytes, text: str) -> bytes:
    """Add whole lines at the end of a file."""
    newline = newline_of(data)
    gap = b"" if not data or data.endswith(b"\n") else newline
    return data + gap + (text.removesuffix("\n") + "\n").encode().replace(b"\n", newline)
