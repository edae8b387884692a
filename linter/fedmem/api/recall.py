"""Reading memory in ways that `Memory` lacks: past conversations, advice after a search, and pack feedback."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from fedmem.api.memory import Memory, Notify, ignore_message

if TYPE_CHECKING:
    from fedmem.capture.session_search import SessionHit


def search_sessions(
    memory: Memory, query: str, *, limit: int = 10, notify: Notify = ignore_message
) -> list[SessionHit]:
    """Return the messages in agents' past conversations that match."""
    from fedmem.capture.session_search import search_sessions

    return search_sessions(memory.reader(), query, limit, notify)


def scope_hint(memory: Memory) -> str:
    """Return advice on looking further, for a person who named no scope and found nothing."""
    return memory.reader().scope_hint


def unplaced_hint(memory: Memory, query: str, types: Sequence[str] = (), tags: Sequence[str] = ()) -> str:
    """Return why a person's search left out notes that match, if they are outside the numbered folders."""
    from fedmem.index.filters import Filter
    from fedmem.index.query import parse

    if memory.access.is_agent:
        return ""
    paths = memory.reader().words.unplaced_paths(parse(query), Filter(types=types, tags=tags))
    if not paths:
        return ""
    return (
        f"Notes outside the numbered folders were left out, and {paths[0]} matches. Add --all to search them. "
        "Agents are served them only once you move them in, or list them under [scope.places] in .fedmem.toml."
    )


def meaning_hint(memory: Memory) -> str:
    """Return advice on search by meaning, for someone whose search by words found nothing."""
    from fedmem.index.embedding_model import INSTALL_COMMAND, usable_model

    if usable_model():
        return ""
    who = "the vault's owner can run" if memory.access.is_agent else "run"
    return f"Only words were compared. To search by meaning too, {who} `{INSTALL_COMMAND}`."


def mark_pack(memory: Memory, pack: str, mark: str) -> tuple[str, bool]:
    """Record how useful a pack was. Return its path, and whether it is now flagged for review."""
    from fedmem.recall.feedback import mark_pack
    from fedmem.recall.pack_resolver import find_pack

    reader = memory.reader()
    path = find_pack(reader, pack).path
    return path, mark_pack(reader, path, mark)


def mcp_tools(memory: Memory) -> list[str]:
    """Return the MCP tools that the committed settings offer in this scope."""
    from fedmem.access import mcp_tools

    reader = memory.reader()
    return mcp_tools(reader.config.mcp, reader.scope)
