"""MEMORY.md and USER.md: the few entries that every session loads."""

import re

from fedmem.vault import layout
from fedmem.vault.note import Note

LIMITS = {layout.MEMORY: 2200, layout.USER: 1375}  # characters
WARN_SHARE = 0.8

_BULLET = re.compile(r"(?:[-*+]|\d+[.)]) +")


def size(text: str) -> int:
    """The characters that count against the limit: all of the file, with one for each line end."""
    return len(text)


def entries(note: Note) -> list[tuple[int, str]]:
    """Each entry's line and text: a bullet or a paragraph, or what stands between `§` lines."""
    found: list[tuple[int, str]] = []
    continues = False
    rows = zip(note.body.split("\n"), note.outline.source.split("\n"), note.outline.prose.split("\n"), strict=True)
    for line, (written, source, prose) in enumerate(rows, note.body_line):
        text = written.strip()
        if not text or text == "§" or text.startswith("#") or (source.strip() and not prose.strip()):
            continues = False
        elif (bullet := _BULLET.match(written)) or not continues:
            found.append((line, text[bullet.end() :] if bullet else text))
            continues = True
        else:
            found[-1] = (found[-1][0], f"{found[-1][1]} {text}")
    return found
