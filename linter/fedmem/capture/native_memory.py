"""Reading the memory that agents write for themselves. Each agent's file says where that memory is."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fedmem import limits
from fedmem.agents.model import AGENT_NAMES, load_agent
from fedmem.agents.records import MemoryFile, MemoryFolder, Skipped
from fedmem.capture.conversations import ConnectedRepositories
from fedmem.capture.privacy import without_private
from fedmem.markdown.blocks import line_item
from fedmem.markdown.statements import split_statements
from fedmem.markdown.text import decode
from fedmem.vault.cache import digest
from fedmem.vault.note import Note

# The type of suggestion for each `type` that a topic file may have. Any other, such as `project`, makes a fact.
_TYPES = {
    "user": "preference",
    "feedback": "preference",
    "preference": "preference",
    "decision": "decision",
    "workflow": "workflow",
    "risk": "risk",
}
_LINK_TO_TOPIC_FILE = re.compile(r"\[[^\]]*\]\([^):]*\.md\)")


class NativeMemory(NamedTuple):
    agent: str  # the agent's name
    text: str
    type: str  # the type of suggestion that it makes
    path: Path  # the file that holds it
    imported_from: str = "memory"  # or "instructions", if a person wrote it for the agent


def native_memories(
    connected: ConnectedRepositories, skipped: Skipped, *, general: bool
) -> Iterator[tuple[NativeMemory, str | None]]:
    """Yield each memory about a connected repository, with its project.

    With `general`, also yield the memories that apply everywhere, with None for their project.
    """
    for agent, folder in memory_folders(connected.roots):
        project = project_of_folder(connected, folder)
        if project:
            for memory in read_folder(agent, folder, skipped):
                yield memory, project
    if general:
        for agent, file in memory_files():
            for memory in _read_file(agent, file, skipped):
                yield memory, None


def memory_folders(repositories: list[str]) -> Iterator[tuple[str, MemoryFolder]]:
    """Yield each folder of memory on this machine, with its agent's name."""
    for name in AGENT_NAMES:
        agent = load_agent(name)
        if hasattr(agent, "memory_folders"):
            for folder in agent.memory_folders(repositories):
                yield name, folder


def memory_files() -> Iterator[tuple[str, MemoryFile]]:
    for name in AGENT_NAMES:
        agent = load_agent(name)
        if hasattr(agent, "memory_files"):
            for file in agent.memory_files():
                yield name, file


def project_of_folder(connected: ConnectedRepositories, folder: MemoryFolder) -> str | None:
    """Return the project that a folder's memory is about, or None if there is any doubt."""
    projects = {connected.project_of(working_folder) for working_folder in folder.working_folders()}
    if len(projects) != 1:
        return None
    return projects.pop()


def read_folder(agent: str, folder: MemoryFolder, skipped: Skipped, *, since: float = 0) -> Iterator[NativeMemory]:
    """Yield each entry of the folder's MEMORY.md. Every other file is one memory on a topic.

    Files that last changed before `since` are left out.
    """
    for path, status in _files_in(folder).items():
        if status.st_mtime < since:
            continue
        note = Note(path.name, read_text(path, skipped))
        if path.name == "MEMORY.md":
            for text in _list_entries(note):
                yield NativeMemory(agent, text, "fact", path)
        elif note.body.strip():
            yield NativeMemory(agent, note.body.strip(), _type_of(note), path)


def folder_version(folder: MemoryFolder) -> str:
    """Return a text that changes whenever a folder's memory does. No file is opened."""
    return digest([(path.name, status.st_mtime_ns, status.st_size) for path, status in _files_in(folder).items()])


def _files_in(folder: MemoryFolder) -> dict[Path, os.stat_result]:
    files = {}
    for path in sorted(Path(folder.path).glob("*.md")):
        with suppress(OSError):  # the agent has just removed it
            files[path] = path.stat()
    return files


def _type_of(note: Note) -> str:
    """Return the type of suggestion for a topic file, whose `type` is in its frontmatter or under `metadata`."""
    metadata = note.fields.get("metadata")
    stated = note.get("type")
    if not stated and isinstance(metadata, dict):
        stated = metadata.get("type")
    return _TYPES.get(str(stated).lower(), "fact")


def _read_file(agent: str, file: MemoryFile, skipped: Skipped) -> Iterator[NativeMemory]:
    path = Path(file.path)
    for passage in file.split(read_text(path, skipped)):
        if file.has_lists:
            for text in _list_entries(Note(path.name, passage)):
                yield NativeMemory(agent, text, file.type, path)
        elif passage.strip():
            yield NativeMemory(agent, passage.strip(), file.type, path)


def _list_entries(note: Note) -> list[str]:
    """Return a list's entries, without those that link to a topic file, since that file is read itself."""
    lines = []
    for line in note.body.split("\n"):
        item = line_item(line)
        if not _LINK_TO_TOPIC_FILE.match(line[item.content_start :] if item else line):
            lines.append(line)
    return split_statements("\n".join(lines))


def read_text(path: Path, skipped: Skipped) -> str:
    """Return a file's text. A missing file is empty. So is one that is unreadable or too large, which is counted."""
    try:
        if path.stat().st_size <= limits.MAX_NOTE_BYTES:
            return without_private(decode(path.read_bytes()))
    except FileNotFoundError:
        return ""
    except (OSError, UnicodeDecodeError):
        pass
    skipped.add_unreadable(str(path))
    return ""
