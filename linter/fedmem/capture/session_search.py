"""Searching past conversations, within a reader's scope."""

import sqlite3
from collections.abc import Callable
from typing import NamedTuple

from fedmem.capture.conversations import occasionally
from fedmem.capture.session_index import index_file, open_index, refresh
from fedmem.errors import FedmemError
from fedmem.index.query import expression, parse, plain
from fedmem.index.reader import Reader
from fedmem.index.store import marks

_SNIPPET_WORDS = 40
_SNIPPET_CHARACTERS = 400
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_CORRUPT_VTAB, sqlite3.SQLITE_NOTADB)


class Said(NamedTuple):
    """A message that matches. Its texts hold no secret or control character."""

    path: str  # the transcript, on this machine
    title: str
    snippet: str
    score: float
    status: str  # always "session": nobody has approved it
    project: str
    agent: str
    session: str
    speaker: str
    date: str


def search_sessions(
    reader: Reader, query: str, limit: int, progress: Callable[[str], None] | None = None
) -> list[Said]:
    match = expression(parse(query))
    try:
        try:
            return _search(reader, match, limit, progress)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode not in _DAMAGED:
                raise
        index_file(reader.vault).unlink()
        return _search(reader, match, limit, progress)
    except sqlite3.Error as error:
        remedy = f"Check that {index_file(reader.vault)} can be written, or delete it."
        raise FedmemError(f"the conversations could not be indexed: {error}", remedy) from None


def _search(reader: Reader, match: str, limit: int, progress: Callable[[str], None] | None) -> list[Said]:
    projects = [
        key for key in reader.owners.names["project"] if reader.scope.everything or key in reader.scope.projects
    ]
    query = f"""
        SELECT hash, path, snippet(words, 0, '', '', '…', {_SNIPPET_WORDS}),
            -rank, project, client, session, speaker, date
        FROM words CROSS JOIN messages ON messages.id = words.rowid CROSS JOIN conversations USING (key)
        WHERE words MATCH ? AND project IN ({marks(projects)}) ORDER BY rank
    """
    found: dict[str, Said] = {}  # by content: a resumed session repeats the one before it
    with open_index(reader.vault) as database:
        refresh(database, reader.vault, projects.__contains__, occasionally(progress))
        for content, path, snippet, score, *about in database.execute(query, (match, *projects)):
            if len(found) >= limit:
                break
            project, agent, _, speaker, date = about
            title = f"{date} {project}: {'you, to ' if speaker == 'person' else ''}{agent}".strip()
            snippet = " ".join(plain(snippet).split())[:_SNIPPET_CHARACTERS]
            found.setdefault(content, Said(path, title, snippet, round(score, 4), "session", *about))
    return list(found.values())
