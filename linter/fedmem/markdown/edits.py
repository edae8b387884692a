"""Writing new notes and their frontmatter, and changing existing ones without touching other bytes."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date

from fedmem.markdown.text import Position, newline_of

_SAFE_WITHOUT_QUOTES = r"(?ai)(?!(?:y|n|yes|no|on|off|true|false|null)$)[a-z][\w./-]*(?: [\w./-]+)*"


def render_fields(fields: Mapping[str, object], indent: str = "") -> str:
    """Return the fields as YAML lines, in order. Those that are None or an empty list are left out."""
    lines = []
    for name, value in fields.items():
        if value is None or value == []:
            continue
        if isinstance(value, dict) and value:
            lines.append(f"{indent}{name}:\n")
            lines.append(render_fields(value, indent + "  "))
        else:
            lines.append(f"{indent}{name}: {render_value(value)}\n")
    return "".join(lines)


def render_value(value: object) -> str:
    """Return a value as YAML on one line. A text always reads back as the same text."""
    if isinstance(value, list):
        items = ", ".join(render_value(item) for item in value)
        return f"[{items}]"
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, str) and re.fullmatch(_SAFE_WITHOUT_QUOTES, value):
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    return "".join(map(_escape_unprintable, quoted))


def date_if_iso(value: object) -> object:
    """Turn a text such as `2026-03-15` into a date, which is written without quotes, as Obsidian needs it."""
    if isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value):
        with suppress(ValueError):
            return date.fromisoformat(value)
    return value


def _escape_unprintable(character: str) -> str:
    return character if character.isprintable() else f"\\U{ord(character):08x}"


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
