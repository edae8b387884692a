"""Finding which stored conversations belong to a vault, and to which of its projects."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from fedmem.agents.records import Message, Skipped, Transcript
from fedmem.agents.transcripts import AGENTS_WITH_TRANSCRIPTS, reader
from fedmem.capture import privacy
from fedmem.capture.folder_history import FolderHistory
from fedmem.capture.prose import spoken
from fedmem.paths import real_path
from fedmem.vault.connections import located_connections, repository_key
from fedmem.vault.places import folder_of, possible_keys
from fedmem.vault.vault import Vault

_PROGRESS_INTERVAL_SECONDS = 2


class Conversation(NamedTuple):
    transcript: Transcript
    project: str

    @property
    def may_suggest_from(self) -> bool:
        transcript = self.transcript
        return privacy.may_suggest_from(transcript.agent, transcript.session, scripted=transcript.scripted)


class ConnectedRepositories:
    """The repositories that are connected to one vault, or with `only_project` to one of its projects."""

    def __init__(self, vault: Vault, only_project: str | None = None) -> None:
        self.projects: dict[str, str] = {}  # each repository's project, by the repository's git folder
        self._vacated: dict[str, str] = {}  # the project of each git folder that a repository has moved away from
        self._vault = str(vault.root)
        known = located_connections()
        self._history = FolderHistory(known)
        for connection in known:
            if only_project and connection.project != only_project:
                continue
            if Path(connection.vault) == vault.root and connection.applies_to(connection.repository):
                self.projects[connection.repository] = connection.project
                for git_dir in connection.former:
                    if not Path(folder_of(git_dir)).exists():  # whatever is there now may be other work
                        self._vacated[git_dir] = connection.project
        self._git_dir_of = cache(self._find_git_dir)

    @property
    def roots(self) -> list[str]:
        """The root folder of each repository."""
        return [folder_of(git_dir) for git_dir in self.projects]

    def conversations(
        self, skipped: Skipped, agents: Sequence[str] = AGENTS_WITH_TRANSCRIPTS
    ) -> Iterator[Conversation]:
        """Yield these agents' conversations that began in a connected repository, except those with capture off."""
        if not self.projects:
            return
        for agent in agents:
            for transcript in reader(agent).transcripts(skipped):
                conversation = self.conversation(transcript)
                if conversation:
                    yield conversation

    def conversation(self, transcript: Transcript) -> Conversation | None:
        """Return a transcript with its project, unless it has none, may be another's, or capture was off for it."""
        project = self.project_of(transcript.folder)
        if not project or privacy.has_mark(transcript.agent, transcript.session, "off"):
            return None
        if not self._is_in_project(transcript.folder, project, transcript):
            return None
        return Conversation(transcript, project)

    def messages(self, conversation: Conversation, skipped: Skipped) -> Iterator[Message]:
        """Yield what was said while the agent was in the project. What was said elsewhere may be another client's.

        The reply to a prompt with a private passage is left out too, because it may repeat the passage.
        """
        transcript = conversation.transcript
        turn_is_private = False
        for message in reader(transcript.agent).messages(transcript, skipped):
            if message.proposes:
                yield message
                continue
            if message.speaker == "person":
                turn_is_private = privacy.has_private(message.text) or (turn_is_private and not spoken(message.text))
            elif turn_is_private:
                continue
            if message.folder and not self._is_in_project(message.folder, conversation.project, transcript):
                continue
            text = spoken(message.text)
            if text:
                yield message._replace(text=text)

    def project_of(self, folder: str) -> str | None:
        """Return the project that a folder is connected to now."""
        git_dir = self._git_dir_of(folder) or ""
        return self._vacated.get(git_dir) or self.projects.get(git_dir)

    def _is_in_project(self, folder: str, project: str, transcript: Transcript) -> bool:
        """Return whether a folder is the project's, and was no other's while this conversation went on."""
        if self.project_of(folder) != project:
            return False
        return self._history.is_only_for(self._vault, project, self._git_dir_of(folder) or "", transcript)

    def _find_git_dir(self, folder: object) -> str | None:
        """Return the `repository_key` for a folder. `folder` comes from a transcript, so it may be anything."""
        if not isinstance(folder, str) or not Path(folder).is_absolute():
            return None
        if Path(folder).name.startswith(privacy.JUDGE_FOLDER_PREFIX):
            return None
        for git_dir in self._vacated:
            if Path(folder).is_relative_to(Path(folder_of(git_dir))):
                return git_dir
        try:
            key = repository_key(folder)
            return None if key and self._was_split_off(folder, key) else key
        except (OSError, ValueError):
            return None

    def _was_split_off(self, folder: str, key: str) -> bool:
        """Return whether a folder was once another project's by itself, so that its past is not this place's."""
        project = self.projects.get(key)
        if project is None:
            return False
        inner_keys = takewhile(lambda possible: possible != key, possible_keys(real_path(folder)))
        return any(self._history.was_other_work(self._vault, project, inner) for inner in inner_keys)


def throttled_progress(say: Callable[[str], None] | None) -> Callable[[str], None]:
    """Return a progress function that passes a message on to `say` at most once every two seconds."""
    last_said = time.monotonic()

    def progress(message: str) -> None:
        nonlocal last_said
        if say and time.monotonic() - last_said >= _PROGRESS_INTERVAL_SECONDS:
            say(message)
            last_said = time.monotonic()

    return progress
