"""MEMORY.md and USER.md: the few entries that every session loads."""

from typing import NamedTuple

from fedmem.markdown.text import Lines
from fedmem.vault import layout
from fedmem.vault.note import Note

LIMITS = {layout.MEMORY: 2200, layout.USER: 1375}  # characters
WARN_SHARE = 0.8


class Entry(NamedTuple):
    line: int
    text: str


def size(text: str) -> int:
    """Return the characters that count against the limit: all of the file, with one for each line end."""
    return len(text)


def entries(note: Note) -> list[Entry]:
    """Return each entry: a list item or a paragraph. A blank line, a heading, a comment or a `§` line ends one."""
    item_lines = _top_level_item_lines(note)
    lines = zip(note.body.split("\n"), note.outline.source.split("\n"), note.outline.prose.split("\n"), strict=True)

    parts_by_line: dict[int, list[str]] = {}
    current: list[str] | None = None
    for number, (written, source, prose) in enumerate(lines, note.body_line):
        text = written.strip()
        is_comment = bool(source.strip()) and not prose.strip()
        if not text or text == "§" or text.startswith("#") or is_comment:
            current = None
            continue
        if number in item_lines:
            marker = text.split()[0]
            text = text.removeprefix(marker).lstrip()  # a task box stays, since it is part of what the entry says
            current = None
        if current is None:
            current = parts_by_line.setdefault(number, [])
        current.append(text)
    return [Entry(line, " ".join(parts).strip()) for line, parts in parts_by_line.items()]


def _top_level_item_lines(note: Note) -> set[int]:
    """Return the lines that open a list item which is inside no other item and no quote."""
    lines = Lines(note.body)
    found = set()
    for item in note.outline.items:
        line, column = lines.position(item.start)
        line_start = item.start - (column - 1)
        if item.depth == 0 and not note.body[line_start : item.start].strip():
            found.add(note.body_line + line - 1)
    return found
