"""Keeping the index of conversations up to date with the agents' transcripts."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator

from fedmem.capture.conversations import ConnectedRepositories, Conversation
from fedmem.index.conversations import ConversationIndex, ConversationRow, MessageRow
from fedmem.vault.cache import code_version, digest
from fedmem.vault.layout import name_key
from fedmem.vault.vault import Vault

_KEY_DIGITS = 24


def refresh(index: ConversationIndex, vault: Vault, projects: Collection[str], progress: Callable[[str], None]) -> None:
    """Forget every conversation that is gone, and read the new or changed ones of these projects."""
    connected = ConnectedRepositories(vault)
    present = {_key(conversation): conversation for conversation in connected.conversations(Counter())}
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
    """The key includes fedmem's version, because newer code may find secrets that older code did not redact."""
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
    for message in connected.messages(conversation, Counter()):
        yield MessageRow(speaker=message.speaker, date=message.date, text=message.text)
