"""Searching past conversations, through a private index that is refreshed first."""

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from fedmem.agents.records import Skipped
from fedmem.capture.conversations import ConnectedRepositories, Conversation, throttled_progress
from fedmem.index.conversations import ConversationIndex, ConversationRow, MessageMatch, MessageRow, with_index
from fedmem.index.query import parse
from fedmem.index.reader import Reader
from fedmem.index.term_positions import TextToMark, find_terms, mark_terms
from fedmem.recall.snippets import remove_marks, snippet
from fedmem.vault.cache import code_version, digest
from fedmem.vault.layout import name_key
from fedmem.vault.vault import Vault

_KEY_DIGITS = 24
_SNIPPET_CHARACTERS = 300


def refresh(index: ConversationIndex, vault: Vault, projects: Collection[str], progress: Callable[[str], None]) -> None:
    """Forget every conversation that is gone, and read the new or changed ones of these projects."""
    connected = ConnectedRepositories(vault)
    present = {_key(conversation): conversation for conversation in connected.conversations(Skipped())}
    stored_versions = index.versions()
    index.forget(stored_versions.keys() - present.keys())

    connections = digest(connected.projects)  # They decide which of a conversation's messages are read.
    outdated = []
    for key, conversation in present.items():
        version = f"{conversation.transcript.version}/{connections}"
        if name_key(conversation.project) in projects and stored_versions.get(key) != version:
            outdated.append((conversation, version))

    for number, (conversation, version) in enumerate(outdated, 1):
        progress(f"Indexing conversation {number:,} of {len(outdated):,}")
        index.store(_conversation_row(conversation, version), _message_rows(connected, conversation))


def _key(conversation: Conversation) -> str:
    """Return a conversation's key. It includes fedmem's version, since newer code may find more secrets to redact."""
    return digest((conversation.transcript.key, conversation.project, code_version()))[:_KEY_DIGITS]


def _conversation_row(conversation: Conversation, version: str) -> ConversationRow:
    transcript = conversation.transcript
    return ConversationRow(
        key=_key(conversation),
        version=version,
        project=name_key(conversation.project),
        agent=transcript.agent,
        session=str(transcript.session),
        path=transcript.path,
    )


def _message_rows(connected: ConnectedRepositories, conversation: Conversation) -> Iterator[MessageRow]:
    for message in connected.messages(conversation, Skipped()):
        if message.text:
            yield MessageRow(speaker=message.speaker, date=message.date, text=message.text)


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

    matches = with_index(reader.vault, refresh_and_search)
    texts = [match.text for match in matches]
    first_offsets = [min(map(min, offsets.values()), default=0) for offsets in find_terms(texts, terms)]
    marked_texts = mark_terms(list(map(TextToMark, texts, first_offsets)), terms)
    return list(map(_result, matches, marked_texts))


def _result(match: MessageMatch, marked: str) -> SessionHit:
    who = f"you, to {match.agent}" if match.speaker == "person" else match.agent
    return SessionHit(
        path=match.path,
        title=f"{match.date} {match.project}: {who}".strip(),
        snippet=remove_marks(snippet(marked, _SNIPPET_CHARACTERS)),
        score=round(match.score, 4),
        status="session",
        project=match.project,
        agent=match.agent,
        session=match.session,
        speaker=match.speaker,
        date=match.date,
    )
