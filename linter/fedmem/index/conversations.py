"""The private index of agents' conversations. It is disposable, holds only sanitised text, and is outside the vault."""

import sqlite3
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

from fedmem import db
from fedmem.errors import FedmemError
from fedmem.index.folding import TOKENIZER, indexed
from fedmem.index.query import Term, expression
from fedmem.scan.sanitize import sanitize
from fedmem.vault.cache import digest
from fedmem.vault.vault import Vault

_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS conversations (key PRIMARY KEY, version, project, agent, session, path);
CREATE TABLE IF NOT EXISTS messages (id INTEGER PRIMARY KEY, key, hash, speaker, date, UNIQUE (key, hash));
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (text, written UNINDEXED, tokenize = '{TOKENIZER}');
"""
_WAIT_SECONDS = 120  # Another process may be indexing a long transcript.
_HASH_DIGITS = 24


class ConversationRow(NamedTuple):
    key: str
    version: str  # This changes whenever the conversation must be read again.
    project: str  # The project's `name_key`.
    agent: str
    session: str
    path: str


class MessageRow(NamedTuple):
    speaker: str
    date: str
    text: str


class MessageMatch(NamedTuple):
    text: str
    score: float
    speaker: str
    date: str
    project: str
    agent: str
    session: str
    path: str


class ConversationIndex:
    """An open index of conversations. Get one from `with_index`."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def versions(self) -> dict[str, str]:
        """Return the version of each stored conversation, by its key."""
        return dict(self._database.execute("SELECT key, version FROM conversations"))

    def store(self, conversation: ConversationRow, messages: Iterable[MessageRow]) -> None:
        """Store a conversation with exactly these messages. Only the new ones are sanitised and indexed."""
        conversation = conversation._replace(session=sanitize(conversation.session), path=sanitize(conversation.path))
        with db.transaction(self._database):
            gone = dict(self._database.execute("SELECT hash, id FROM messages WHERE key = ?", (conversation.key,)))
            for message in messages:
                content_hash = digest((message.speaker, message.text))[:_HASH_DIGITS]
                gone.pop(content_hash, None)
                self._add_message(conversation.key, content_hash, message)
            self._delete_messages(gone.values())
            self._database.execute(
                "REPLACE INTO conversations (key, version, project, agent, session, path)"
                " VALUES (:key, :version, :project, :agent, :session, :path)",
                conversation._asdict(),
            )

    def forget(self, keys: Collection[str]) -> None:
        """Erase conversations and their messages."""
        if not keys:
            return
        with db.transaction(self._database):
            self._database.executemany("DELETE FROM conversations WHERE key = ?", [(key,) for key in keys])
            orphans = self._database.execute("SELECT id FROM messages WHERE key NOT IN (SELECT key FROM conversations)")
            self._delete_messages([message_id for (message_id,) in orphans])

    def search(self, terms: Sequence[Term], projects: Collection[str], limit: int) -> list[MessageMatch]:
        """Return the best messages of these projects. One that a resumed session repeats is returned once."""
        query = f"""
            SELECT hash, coalesce(written, text), -rank,
                speaker, date, project, agent, session, path
            FROM words CROSS JOIN messages ON messages.id = words.rowid CROSS JOIN conversations USING (key)
            WHERE words MATCH ? AND project IN ({db.placeholders(projects)}) ORDER BY rank
        """
        rows = self._database.execute(query, (expression(terms), *projects))
        matches: dict[str, MessageMatch] = {}
        for content_hash, text, score, speaker, date, project, agent, session, path in rows:
            if len(matches) >= limit:
                break
            matches.setdefault(content_hash, MessageMatch(text, score, speaker, date, project, agent, session, path))
        return list(matches.values())

    def _add_message(self, key: str, content_hash: str, message: MessageRow) -> None:
        row = (key, content_hash, message.speaker, sanitize(message.date))
        inserted = self._database.execute("INSERT OR IGNORE INTO messages VALUES (NULL, ?, ?, ?, ?)", row)
        if inserted.rowcount:
            written = sanitize(message.text)
            statement = "INSERT INTO words (rowid, text, written) VALUES (?1, ?2, nullif(?3, ?2))"
            self._database.execute(statement, (inserted.lastrowid, indexed(written), written))

    def _delete_messages(self, message_ids: Collection[int]) -> None:
        if not message_ids:
            return
        rows = [(message_id,) for message_id in message_ids]
        self._database.executemany("DELETE FROM messages WHERE id = ?", rows)
        self._database.executemany("DELETE FROM words WHERE rowid = ?", rows)
        # Until its segments are merged, FTS5 keeps the words of deleted rows.
        self._database.execute("INSERT INTO words (words) VALUES ('optimize')")


def index_file(vault: Vault) -> Path:
    return user_cache_path("fedmem") / "sessions" / f"{digest(str(vault.root))[:16]}.sqlite"


def with_index(vault: Vault, job: Callable[[ConversationIndex], db.Result]) -> db.Result:
    """Run `job` on a vault's index of conversations. If the index is damaged, run it again on an empty one."""
    file = index_file(vault)
    try:
        return db.run(file, _SCHEMA, lambda database: job(ConversationIndex(database)), timeout=_WAIT_SECONDS)
    except sqlite3.Error as error:
        remedy = f"Check that {file} can be written, or delete it."
        raise FedmemError(f"the conversations could not be indexed: {error}", remedy) from None
