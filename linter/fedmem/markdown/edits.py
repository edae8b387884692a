"""Writing new notes, and changing existing ones without touching their other bytes."""

import re
from collections.abc import Iterable, Mapping

from fedmem.markdown.text import Position, newline_of
from fedmem.markdown.yaml_writer import date_if_iso, render_fields


def render_note(fields: Mapping[str, object], body: str) -> bytes:
    """Return a new note. Fields keep their order, and those that are None or an empty list are left out."""
    if not body.endswith("\n"):
        body += "\n"
    frontmatter = render_fields({name: date_if_iso(value) for name, value in fields.items()})
    if not frontmatter:
        return body.encode()
    return f"---\n{frontmatter}---\n{body}".encode()


def replace_span(data: bytes, start: Position, end: Position, text: str) -> bytes:
    return replace_spans(data, [(start, end, text)])


def replace_spans(data: bytes, spans: Iterable[tuple[Position, Position, str]]) -> bytes:
    """Replace each span with its text, keeping the file's BOM and line ends. The spans must be in order."""
    original = data.decode()
    newline = newline_of(data).decode()
    line_starts = [1 if original.startswith("\ufeff") else 0]
    line_starts += [match.end() for match in re.finditer(r"\r\n?|\n", original)]

    def offset(position: Position) -> int:
        line, column = position
        if line > len(line_starts):
            return len(original)
        return line_starts[line - 1] + column - 1

    pieces = []
    done = 0
    for start, end, text in spans:
        pieces.append(original[done : offset(start)])
        pieces.append(text.replace("\n", newline))
        done = offset(end)
    pieces.append(original[done:])
    return "".join(pieces).encode()


def append_text(data: bytes, text: str) -> bytes:
    """Add whole lines at the end of a file, with the file's own line ends."""
    newline = newline_of(data)
    if data and not data.endswith(b"\n"):
        data += newline
    if not text.endswith("\n"):
        text += "\n"
    return data + text.encode().replace(b"\n", newline)
