"""The private index of conversations. It is disposable, holds only redacted text, and lies outside the vault."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from fedmem.capture.conversations import Connected, Conversation
from fedmem.index.query import TOKENIZER, indexed
from fedmem.index.store import transaction
from fedmem.scan.sanitize import sanitize
from fedmem.vault.cache import code_version, digest
from fedmem.vault.layout import name_key
from fedmem.vault.vault import Vault

_SCHEMA = f"""
PRAGMA synchronous = OFF;
PRAGMA secure_delete = ON;
PRAGMA temp_store = MEMORY;
CREATE TABLE IF NOT EXISTS conversations (key PRIMARY KEY, version, project, client, session, path);
CREATE TABLE IF NOT EXISTS messages (id INTEGER PRIMARY KEY, key, hash, speaker, date, UNIQUE (key, hash));
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (text, tokenize = '{TOKENIZER}');
"""
_WAIT_SECONDS = 120  # for another process that is indexing a long transcript


def index_file(vault: Vault) -> Path:
    return user_cache_path("fedmem") / "sessions" / f"{digest(str(vault.root))[:16]}.sqlite"


@contextmanager
def open_index(vault: Vault) -> Iterator[sqlite3.Connection]:
    file = index_file(vault)
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    file.touch(mode=0o600)
    with closing(sqlite3.connect(file, timeout=_WAIT_SECONDS, isolation_level=None)) as database:
        database.executescript(_SCHEMA)
        yield database


def refresh(
    database: sqlite3.Connection, vault: Vault, wanted: Callable[[str], bool], progress: Callable[[str], None]
) -> None:
    """Forget every conversation that is gone, and read those of the wanted projects that are new or changed."""
    connected = Connected(vault)
    present = {_key(each): each for each in connected.conversations(Counter())}
    known = dict(database.execute("SELECT key, version FROM conversations"))
    _forget(database, [key for key in known if key not in present])
    connections = digest(connected.projects)  # they decide which of a conversation's messages are read
    changed = [
        (each, version)
        for key, each in present.items()
        if wanted(name_key(each.project)) and known.get(key) != (version := f"{each.transcript.version}/{connections}")
    ]
    for done, (conversation, version) in enumerate(changed, 1):
        progress(f"Indexing conversation {done:,} of {len(changed):,}")
        with transaction(database):
            _read(database, connected, conversation, version)


def _key(conversation: Conversation) -> str:
    """Newer code may find more secrets, so what older code redacted is read again."""
    return digest((conversation.transcript.key, conversation.project, code_version()))[:24]


def _read(database: sqlite3.Connection, connected: Connected, conversation: Conversation, version: str) -> None:
    key, transcript = _key(conversation), conversation.transcript
    gone = dict(database.execute("SELECT hash, id FROM messages WHERE key = ?", (key,)))
    for message in connected.messages(conversation, Counter()):
        content = digest((message.speaker, message.text))[:24]
        gone.pop(content, None)
        row = (key, content, message.speaker, sanitize(message.date))
        added = database.execute("INSERT OR IGNORE INTO messages VALUES (NULL, ?, ?, ?, ?)", row)
        if added.rowcount:
            text = indexed(sanitize(message.text))
            database.execute("INSERT INTO words (rowid, text) VALUES (?, ?)", (added.lastrowid, text))
    _delete(database, list(gone.values()))
    about = (transcript.client, sanitize(str(transcript.session)), sanitize(transcript.path))
    project = name_key(conversation.project)
    database.execute("REPLACE INTO conversations VALUES (?, ?, ?, ?, ?, ?)", (key, version, project, *about))


def _forget(database: sqlite3.Connection, keys: Sequence[str]) -> None:
    if keys:
        with transaction(database):
            database.executemany("DELETE FROM conversations WHERE key = ?", zip(keys))
            orphans = database.execute("SELECT id FROM messages WHERE key NOT IN (SELECT key FROM conversations)")
            _delete(database, [number for (number,) in orphans])


def _delete(database: sqlite3.Connection, messages: Sequence[int]) -> None:
    if messages:
        database.executemany("DELETE FROM messages WHERE id = ?", zip(messages))
        database.executemany("DELETE FROM words WHERE rowid = ?", zip(messages))
        # Until its segments are merged, FTS5 keeps the words of deleted rows.
        database.execute("INSERT INTO words (words) VALUES ('optimize')")
