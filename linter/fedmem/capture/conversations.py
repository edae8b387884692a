"""Which conversations belong to a vault, and to which of its projects."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from fedmem.agents.records import Message, Skipped, Transcript
from fedmem.agents.transcripts import AGENTS_WITH_TRANSCRIPTS, reader
from fedmem.capture.prose import spoken
from fedmem.vault.connections import connections, repository_key
from fedmem.vault.vault import Vault


class Conversation(NamedTuple):
    transcript: Transcript
    project: str


class Connected:
    """The repositories that are connected to one vault."""

    def __init__(self, vault: Vault) -> None:
        own = (each for each in connections() if Path(each.vault) == vault.root and each.binds(each.repository))
        self.projects = {each.repository: each.project for each in own}
        self.project_of = cache(self._project_of)

    @property
    def roots(self) -> list[str]:
        return [str(Path(git_dir).parent) for git_dir in self.projects]

    def conversations(
        self, skipped: Skipped, clients: Sequence[str] = AGENTS_WITH_TRANSCRIPTS
    ) -> Iterator[Conversation]:
        for client in clients if self.projects else ():
            for transcript in reader(client).transcripts(skipped):
                if project := self.project_of(transcript.folder):
                    yield Conversation(transcript, project)

    def messages(self, conversation: Conversation, skipped: Skipped) -> Iterator[Message]:
        """What was said while the agent was in the project: elsewhere, the talk may be another client's."""
        for message in reader(conversation.transcript.client).messages(conversation.transcript, skipped):
            at_home = not message.folder or self.project_of(message.folder) == conversation.project
            if at_home and (text := spoken(message.text)):
                yield message._replace(text=text)

    def _project_of(self, folder: object) -> str | None:
        """`folder` is whatever a transcript holds."""
        try:
            key = repository_key(folder) if isinstance(folder, str) and Path(folder).is_absolute() else None
        except (OSError, ValueError):
            return None
        return self.projects.get(key) if key else None


_SECONDS = 2


def occasionally(say: Callable[[str], None] | None) -> Callable[[str], None]:
    last = time.monotonic()

    def progress(message: str) -> None:
        nonlocal last
        if say and time.monotonic() - last >= _SECONDS:
            say(message)
            last = time.monotonic()

    return progress
