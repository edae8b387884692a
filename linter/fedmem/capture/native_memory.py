"""The memory files that agents write for themselves."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from fedmem import limits
from fedmem.agents.transcripts import claude, gemini
from fedmem.agents.transcripts.model import Skipped, home
from fedmem.capture.conversations import Connected
from fedmem.markdown.text import decode
from fedmem.vault import core_memory
from fedmem.vault.note import Note

_ABOUT_THE_PERSON = ("user", "feedback")  # the `type` of a Claude topic file
_INDEX_LINE = re.compile(r"\[[^\]]*\]\([^):]*\.md\)")  # points at a topic file, which is read itself
_GEMINI_SECTION = re.compile(r"^## Gemini Added Memories\n(.*?)(?=^##? |\Z)", re.DOTALL | re.MULTILINE)


class NativeMemory(NamedTuple):
    client: str
    text: str
    type: str  # fact or preference


def general_memories(skipped: Skipped) -> Iterator[NativeMemory]:
    """What agents keep for every folder alike."""
    for name, kind in (("MEMORY.md", "fact"), ("USER.md", "preference")):
        for entry in re.split(r"(?m)^[ \t]*§[ \t]*$", _read(home("hermes") / "memories" / name, skipped)):
            if entry.strip():
                yield NativeMemory("hermes", entry.strip(), kind)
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


def memories_in(client: str, folder: Path, skipped: Skipped) -> Iterator[NativeMemory]:
    """MEMORY.md is a list of entries, and any other file is one memory on a topic."""
    for file in sorted(folder.glob("*.md")):
        note = Note(file.name, _read(file, skipped))
        if file.name == "MEMORY.md":
            yield from _entries(client, note)
        elif note.body.strip():
            yield NativeMemory(
                client, note.body.strip(), "preference" if note.get("type") in _ABOUT_THE_PERSON else "fact"
            )


def _entries(client: str, note: Note) -> Iterator[NativeMemory]:
    """An entry keeps its subheading: under `Avoid` it means the opposite."""
    lines, read, heading = note.text.split("\n"), 0, ""
    for line, text in core_memory.entries(note):
        for row in lines[read:line]:
            if row.startswith("#"):
                heading = row.lstrip("#").strip(" :") if row.startswith("##") else ""
        read = line
        if not _INDEX_LINE.match(text):
            yield NativeMemory(client, f"{heading}: {text}" if heading else text, "fact")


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


def native_memories(
    connected: Connected, skipped: Skipped, *, general: bool
) -> Iterator[tuple[NativeMemory, str | None]]:
    """A folder whose project is in doubt is not read. `general` adds the memories that belong to no folder."""
    for client, folder, candidates in memory_folders(connected.roots):
        projects = set(map(connected.project_of, candidates))
        if len(projects) == 1 and (project := projects.pop()):
            yield from ((memory, project) for memory in memories_in(client, folder, skipped))
    if general:
        yield from ((memory, None) for memory in general_memories(skipped))
