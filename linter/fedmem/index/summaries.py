"""Shorter forms of a note: its one-line abstract, its outline, and its last entries."""

import re
from itertools import pairwise

from fedmem.markdown.blocks import line_item
from fedmem.vault.note import Note

_MAX_LINE_CHARACTERS = 160
_MAX_HEADINGS = 40
_TEXT_LINE = re.compile(r"^[ \t]*[^\s|=#].*", re.MULTILINE)
_METADATA_LINE = re.compile(
    r"[-*+ \t_]*(?:date|data|created|updated|status|authors?|owner|deciders|tags|supersedes)[*_]*:"
    r"|[-*+ \t_]*supersedes[*_]* +\[",
    re.IGNORECASE,
)
_BEFORE_PARAGRAPH = r"(?:\A|\n\s*\n)(?=[^\s#])"
_UNFINISHED_LINK = r"(?:\[\[[^\]]*|\[[^\]]*(?:\]\([^)]*)?)$"


def abstract(note: Note) -> str:
    """Return the summary in a note's fields, or else its first line of prose."""
    stated = note.get("description") or note.get("summary") or note.get("symptom")
    if stated:
        return _shorten(stated)
    line = _first_prose_line(note, 0, len(note.body))
    item = line_item(line[:_MAX_LINE_CHARACTERS])
    if item:
        return _shorten(line[item.content_start :])
    return _shorten(line.removeprefix("> "))


def outline(note: Note) -> str:
    """Return each heading of a note, with the first line under it."""
    headings = note.outline.headings
    starts = [heading.start for heading in headings] + [len(note.body)]
    lines = [_first_prose_line(note, 0, starts[0])]
    for heading, end in zip(headings[:_MAX_HEADINGS], starts[1:], strict=False):
        lines.append(f"{'#' * heading.level} {heading.text}")
        lines.append(_first_prose_line(note, heading.start, end))
    return "\n".join(_shorten(line) for line in lines if line)


def last_entries(note: Note, count: int) -> Note:
    """Return a note that holds only the newest entries of a log.

    These are the last in the file, unless their dates show that it runs from new to old.
    """
    boundaries = [*_entry_starts(note), len(note.body)]
    entries = [note.body[start:end] for start, end in pairwise(boundaries)]
    if not entries:
        return Note.from_parts(note.path, {}, note.body)
    if _is_newest_first(entries):
        kept = entries[:count]
    else:
        kept = entries[max(len(entries) - count, 0) :]
    return Note.from_parts(note.path, {}, "".join(kept).strip("\n"))


def _entry_starts(note: Note) -> list[int]:
    """Entries are the sections at the first repeated heading level, or else the list items, or else the paragraphs."""
    for level in range(1, 7):
        starts = [heading.start for heading in note.outline.headings if heading.level == level]
        if len(starts) > 1:
            return starts
    items = [item for item in note.outline.items if item.depth == 0]
    if items:
        return [note.body.rfind("\n", 0, item.start) + 1 for item in items]
    return [match.end() for match in re.finditer(_BEFORE_PARAGRAPH, note.outline.prose)]


def _is_newest_first(entries: list[str]) -> bool:
    days = []
    for entry in entries:
        first_line = entry.partition("\n")[0]
        day = re.search(r"\d{4}-\d\d-\d\d", first_line)
        if day is None:
            return False
        days.append(day[0])
    return days[0] > days[-1]


def _first_prose_line(note: Note, start: int, end: int) -> str:
    """Return the first line in a span that is not a heading, a rule, a table, code, a comment or metadata."""
    heading_starts = {heading.start for heading in note.outline.headings[:_MAX_HEADINGS]}
    for match in _TEXT_LINE.finditer(note.outline.prose, start, end):
        line = match[0]
        if match.start() in heading_starts or not re.search(r"\w", line) or _METADATA_LINE.match(line):
            continue
        # Inline code is blank in both `source` and `prose`, and a comment only in `prose`.
        has_comment = note.outline.source[match.start() : match.end()] != line
        if has_comment:
            return line.strip()
        return note.body[match.start() : match.end()].strip()
    return ""


def _shorten(text: str) -> str:
    """Fit a text on one short line. A link is never cut in two, since half of one could not be screened."""
    line = " ".join(text[: 4 * _MAX_LINE_CHARACTERS].split())
    if len(line) <= _MAX_LINE_CHARACTERS:
        return line
    whole_words = line[:_MAX_LINE_CHARACTERS].rsplit(" ", 1)[0]
    return re.sub(_UNFINISHED_LINK, "", whole_words).rstrip() + " …"
