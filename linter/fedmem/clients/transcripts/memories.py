"""The memory files that agents write for themselves."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from fedmem.clients.transcripts import claude, gemini
from fedmem.clients.transcripts.model import Skipped
from fedmem.clients.transcripts.records import home
from fedmem.vault import core, limits
from fedmem.vault.note import Note
from fedmem.vault.text import decode

_ABOUT_THE_PERSON = ("user", "feedback")  # the `type` of a Claude topic file
_INDEX_LINE = re.compile(r"\[[^\]]*\]\([^):]*\.md\)")  # points at a topic file, which is read itself
_GEMINI_SECTION = re.compile(r"^## Gemini Added Memories\n(.*?)(?=^##? |\Z)", re.DOTALL | re.MULTILINE)


class Memory(NamedTuple):
    client: str
    text: str
    type: str  # fact or preference


def general_memories(skipped: Skipped) -> Iterator[Memory]:
    """What agents keep for every folder alike."""
    for name, kind in (("MEMORY.md", "fact"), ("USER.md", "preference")):
        for entry in re.split(r"(?m)^[ \t]*§[ \t]*$", _read(home("hermes") / "memories" / name, skipped)):
            if entry.strip():
                yield Memory("hermes", entry.strip(), kind)
    # The rest of this file is the person's own instructions.
    for section in _GEMINI_SECTION.findall(_read(home("gemini") / "GEMINI.md", skipped)):
        yield from _entries("gemini", Note("GEMINI.md", section))


def memory_folders(repositories: Sequence[str]) -> Iterator[tuple[str, Path, set[str]]]:
    """Each client's memory folders, with the working folders that each may belong to.

    Claude names one after its working folder with all punctuation as dashes, so `a/b` and `a-b` share it. Its
    transcripts tell which it was; once they have expired, the name is matched against `repositories`.
    """
    for folder in sorted(home("claude").glob("projects/*/memory")):
        seen = {transcript.folder for transcript in claude.transcripts_in(folder.parent, Counter())} - {""}
        named = {root for root in repositories if re.sub(r"[^a-zA-Z0-9]", "-", root) == folder.parent.name}
        yield "claude", folder, seen or named
    for folder in sorted(home("gemini").glob("tmp/*/memory")):
        yield "gemini", folder, {gemini.project_root(folder.parent)}


def memories_in(client: str, folder: Path, skipped: Skipped) -> Iterator[Memory]:
    """MEMORY.md is a list of entries, and any other file is one memory on a topic."""
    for file in sorted(folder.glob("*.md")):
        note = Note(file.name, _read(file, skipped))
        if file.name == "MEMORY.md":
            yield from _entries(client, note)
        elif note.body.strip():
            yield Memory(client, note.body.strip(), "preference" if note.get("type") in _ABOUT_THE_PERSON else "fact")


def _entries(client: str, note: Note) -> Iterator[Memory]:
    """An entry keeps its subheading: under `Avoid` it means the opposite."""
    lines, read, heading = note.text.split("\n"), 0, ""
    for line, text in core.entries(note):
        for row in lines[read:line]:
            if row.startswith("#"):
                heading = row.lstrip("#").strip(" :") if row.startswith("##") else ""
        read = line
        if not _INDEX_LINE.match(text):
            yield Memory(client, f"{heading}: {text}" if heading else text, "fact")


def _read(file: Path, skipped: Skipped) -> str:
    try:
        if file.stat().st_size <= limits.NOTE_BYTES:
            return decode(file.read_bytes())
    except FileNotFoundError:
        return ""
    except (OSError, UnicodeDecodeError):
        pass
    skipped["unreadable"] += 1
    return ""
