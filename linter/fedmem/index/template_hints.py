"""Removing what the template leaves in a new note, so that it is neither searched nor served."""

import re
from itertools import pairwise

from fedmem.markdown.blocks import Heading, Span
from fedmem.vault.note import Note

# Only a closed comment on lines of its own is a hint. One within a line may be part of what the line says.
_COMMENT = re.compile(r"^ {0,3}<!--(?:(?!<!--|-->).)*-->[ \t]*(?:\n|\Z)", re.MULTILINE | re.DOTALL)
# Any other heading may say something even if there is no text under it.
_TEMPLATE_HEADINGS = frozenset(
    {
        "Company Rules",
        "Consequences",
        "Constraints",
        "Context",
        "Decision",
        "Dev Rules",
        "Goal",
        "How they work",
        "Limits",
        "Open questions",
        "Reason",
        "Scope",
        "Stack and constraints",
        "Status",
        "Steps",
        "When to use it",
        "Who they are",
    }
)


def without_hints(note: Note) -> Note:
    """Return a note without its HTML comments, and without the template's sections that are still empty."""
    if "<!--" in note.body:
        comments = [match.span() for match in _COMMENT.finditer(note.outline.source)]
        note = _remove(note, comments)
    return _remove(note, _empty_sections(note))


def _empty_sections(note: Note) -> list[Span]:
    end_of_note = Heading(start=len(note.body), level=0, text="")
    spans = []
    for heading, following in pairwise([*note.outline.headings, end_of_note]):
        has_subsection = following.level > heading.level
        if heading.text not in _TEMPLATE_HEADINGS or has_subsection:
            continue
        if note.body[heading.start : following.start].strip() == f"## {heading.text}":
            spans.append((heading.start, following.start))
    return spans


def _remove(note: Note, spans: list[Span]) -> Note:
    """Cut spans out of a note's body, without leaving a run of blank lines where each one was."""
    if not spans:
        return note
    parts: list[str] = []
    done = 0
    for start, end in [*spans, (len(note.body), len(note.body))]:
        part = note.body[done:start]
        if "".join(parts[-2:]).endswith("\n\n"):
            part = part.lstrip("\n")
        if part:
            parts.append(part)
        done = end
    return Note.from_parts(note.path, note.fields, "".join(parts))
