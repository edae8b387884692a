"""Searching past conversations, within a reader's scope."""

from collections.abc import Callable
from typing import NamedTuple

from fedmem.capture.conversations import throttled_progress
from fedmem.capture.session_index import refresh
from fedmem.index.conversations import ConversationIndex, MessageMatch, with_index
from fedmem.index.query import parse
from fedmem.index.reader import Reader


class SessionHit(NamedTuple):
    """A message that matches a query. Its texts hold no secret or control character. The fields are the JSON keys."""

    path: str  # The transcript's file on this machine.
    title: str
    snippet: str
    score: float
    status: str  # This is always "session", since nobody has approved it.
    project: str
    agent: str
    session: str
    speaker: str
    date: str


def search_sessions(
    reader: Reader, query: str, limit: int, progress: Callable[[str], None] | None = None
) -> list[SessionHit]:
    """Return the best messages from the conversations of the projects in scope, after indexing any new ones."""
    terms = parse(query)
    projects = set(reader.scope_index.names["project"])
    if not reader.scope.everything:
        projects &= reader.scope.projects

    def refresh_and_search(index: ConversationIndex) -> list[MessageMatch]:
        refresh(index, reader.vault, projects, throttled_progress(progress))
        return index.search(terms, projects, limit)

    return [_result(match) for match in with_index(reader.vault, refresh_and_search)]


def _result(match: MessageMatch) -> SessionHit:
    who = f"you, to {match.agent}" if match.speaker == "person" else match.agent
    return SessionHit(
        path=match.path,
        title=f"{match.date} {match.project}: {who}".strip(),
        snippet=match.snippet,
        score=round(match.score, 4),
        status="session",
        project=match.project,
        agent=match.agent,
        session=match.session,
        speaker=match.speaker,
        date=match.date,
    )
