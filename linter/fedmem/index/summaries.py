"""Shorter forms of a note: its outline, its one-line abstract, and its last entries."""

import re

from fedmem.vault.note import Note

_LINE_CHARACTERS = 160
_OUTLINE_LINES = 40
_MARKER = r"^(?:[-*+>]|\d+[.)]) +"
_ROW = re.compile(r"^[ \t]*[^\s|=#].*", re.MULTILINE)


def abstract(note: Note) -> str:
    """Its own summary, or else its first line of prose."""
    stated = note.get("description") or note.get("summary") or note.get("symptom")
    return _shortened(stated or re.sub(_MARKER, "", _lead(note, 0, len(note.body))))


def outline(note: Note) -> str:
    """Each heading, with the first line under it."""
    headings = note.outline.headings[:_OUTLINE_LINES]
    starts = [*(start for start, _, _ in note.outline.headings), len(note.body)]
    rows = [_lead(note, 0, starts[0])]
    for (start, level, text), end in zip(headings, starts[1:], strict=False):
        rows += f"{'#' * level} {text}", _lead(note, start, end)
    return "\n".join(_shortened(row) for row in rows if row)


def last_entries(note: Note, count: int) -> Note:
    """Entries are the sections at the first repeated heading level, or else bullets, or else paragraphs.

    They are the last in the file, unless their dates show that it runs from new to old.
    """
    levels = [level for _, level, _ in note.outline.headings]
    repeated = min((level for level in set(levels) if levels.count(level) > 1), default=None)
    starts = (
        [start for start, level, _ in note.outline.headings if level == repeated]
        or [match.start() for match in re.finditer(_MARKER, note.outline.prose, re.MULTILINE)]
        or [match.end() for match in re.finditer(r"(?:\A|\n\s*\n)(?=[^\s#])", note.outline.prose)]
    )
    entries = [note.body[start:end] for start, end in zip(starts, [*starts[1:], None], strict=False)]
    days = [day[0] for entry in entries if (day := re.search(r"\d{4}-\d\d-\d\d", entry.partition("\n")[0]))]
    newest_first = len(days) == len(entries) > 1 and days[0] > days[-1]
    kept = entries[:count] if newest_first else entries[max(len(entries) - count, 0) :]
    excerpt = Note(note.path, "")
    excerpt.text = excerpt.body = "".join(kept).strip("\n") if entries else note.body
    return excerpt


def _lead(note: Note, start: int, end: int) -> str:
    """The first line of prose in a span: not a heading, a rule, a table, code or a comment."""
    underlined = {offset for offset, _, _ in note.outline.headings[:_OUTLINE_LINES]}
    for row in _ROW.finditer(note.outline.prose, start, end):
        if row.start() not in underlined and re.search(r"\w", row[0]):
            # Inline code is blank in both copies, and a comment only in the second.
            same = note.outline.source[row.start() : row.end()] == row[0]
            return (note.body[row.start() : row.end()] if same else row[0]).strip()
    return ""


def _shortened(text: str) -> str:
    """A link is never cut in two, since half of one could not be screened."""
    line = " ".join(text[: 4 * _LINE_CHARACTERS].split())
    if len(line) <= _LINE_CHARACTERS:
        return line
    cut = line[:_LINE_CHARACTERS].rsplit(" ", 1)[0]
    return re.sub(r"(?:\[\[[^\]]*|\[[^\]]*(?:\]\([^)]*)?)$", "", cut).rstrip() + " …"
