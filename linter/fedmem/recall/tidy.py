"""A note without what is only there for the person who fills it in."""

import re
from itertools import pairwise

from fedmem.vault.note import Note

# A comment within a line may be part of what the line says, and one that is never closed may hide nothing.
_COMMENT = re.compile(r"^ {0,3}<!--(?:(?!<!--|-->).)*-->[ \t]*(?:\n|\Z)", re.MULTILINE | re.DOTALL)
# The sections of a new file. Any other heading may say something though nothing stands under it.
_PROMPTS = frozenset(
    {
        *("Company Rules", "Dev Rules", "Who they are", "How they work", "Constraints"),
        *("Goal", "Status", "Stack and constraints", "Open questions", "When to use it", "Steps", "Limits"),
        *("Context", "Decision", "Consequences", "Reason", "Scope"),
    }
)


def tidied(note: Note) -> Note:
    """Less the HTML comments that have lines of their own, and the template's sections that are still empty."""
    if "<!--" in note.body:
        note = _without(note, [match.span() for match in _COMMENT.finditer(note.outline.source)])
    headings = [*note.outline.headings, (len(note.body), 0, "")]
    empty = [
        (start, end)
        for (start, level, text), (end, following, _) in pairwise(headings)
        if text in _PROMPTS and following <= level == 2 and note.body[start:end].strip() == f"## {text}"
    ]
    return _without(note, empty)


def _without(note: Note, spans: list[tuple[int, int]]) -> Note:
    if not spans:
        return note
    starts, ends = zip(*spans, strict=True)
    parts: list[str] = []
    for start, end in zip((0, *ends), (*starts, None), strict=True):
        after_a_gap = parts and "".join(parts[-2:]).endswith("\n\n")
        if part := note.body[start:end].lstrip("\n") if after_a_gap else note.body[start:end]:
            parts.append(part)
    shorter = Note(note.path, "")
    shorter.fields = note.fields
    shorter.text = shorter.body = "".join(parts)
    return shorter
