"""Agents' own memory files, each under the project that it was written in."""

from collections.abc import Iterator

from fedmem.clients.transcripts.memories import Memory, general_memories, memories_in, memory_folders
from fedmem.clients.transcripts.model import Skipped
from fedmem.harvest.conversations import Connected


def native_memories(connected: Connected, skipped: Skipped, *, general: bool) -> Iterator[tuple[Memory, str | None]]:
    """A folder whose project is in doubt is not read. `general` adds the memories that belong to no folder."""
    for client, folder, candidates in memory_folders(connected.roots):
        projects = set(map(connected.project_of, candidates))
        if len(projects) == 1 and (project := projects.pop()):
            yield from ((memory, project) for memory in memories_in(client, folder, skipped))
    if general:
        yield from ((memory, None) for memory in general_memories(skipped))
