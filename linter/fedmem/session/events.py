"""One event of an agent's session in a connected repository or a vault, and the bookkeeping that goes with it."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from fedmem.agents.model import Event, load_agent
from fedmem.capture import privacy, unread
from fedmem.capture.cues import find_statements
from fedmem.errors import FedmemError
from fedmem.paths import checkout_around, file_version, head_version, state_name
from fedmem.session import activity
from fedmem.session.context import SessionContext
from fedmem.session.state import SessionState
from fedmem.vault import layout
from fedmem.vault.config import Config

if TYPE_CHECKING:
    from fedmem.index.reader import Reader
    from fedmem.session.log import SessionLog
    from fedmem.vault.vault import Vault

_LOCK_RENEWAL_SECONDS = 600  # The lock lasts an hour, and renewing it at every turn would be most of the hook's time.


class Session:
    """The end of a turn seldom needs the vault, its log or its index, so each is loaded when it is first used."""

    def __init__(self, context: SessionContext, event: Event) -> None:
        assert context.vault
        self.context = context
        self.event = event
        self.profile = load_agent(context.agent).PROFILE
        self.root = context.vault
        if not os.path.isdir(os.path.join(self.root, layout.GLOBAL)):
            remedy = "Run `fedmem connect` again, or `fedmem disconnect`."
            raise FedmemError(f"the vault {context.vault} is gone", remedy)
        self.project = context.connection.project if context.connection else ""
        self.state = SessionState(context.agent, event.session, context.vault, self.project)

    @cached_property
    def vault(self) -> "Vault":
        from fedmem.vault.vault import Vault

        return Vault(self.root)

    @cached_property
    def log(self) -> "SessionLog":
        from fedmem.session.log import SessionLog

        return SessionLog(self.vault.root, self.project, self.context.agent, self.event.session, self.state)

    @cached_property
    def reader(self) -> "Reader":
        """What this session's agent may be served."""
        from fedmem.access import Access
        from fedmem.actor import AGENT
        from fedmem.index.reader import reader_for

        return reader_for(self.vault, Access(AGENT, connection=self.context.connection))

    @contextmanager
    def logging_errors(self) -> Iterator[None]:
        """Run a step whose failure should not cost the agent the rest of its answer."""
        try:
            yield
        except Exception as error:
            activity.record_error(self.context.agent, self.event.name, error)

    @cached_property
    def config(self) -> Config:
        """The settings in force. Finding them runs git, so the end of a turn uses the copy that an earlier hook saved.

        The copy counts only while the settings file and the vault's HEAD are unchanged.
        """
        checkout = checkout_around(self.root)
        head = head_version(checkout) if checkout else None
        version = state_name((file_version(os.path.join(self.root, layout.CONFIG)), head))
        saved = SessionState("settings", self.root)
        copy = saved.get("copy") or ""
        if self.event.kind == "reply":
            with suppress(ValueError, KeyError, TypeError):  # The copy is missing, out of date or another release's.
                return Config(json.loads(copy)[version])

        from fedmem.policy.config_in_force import config_in_force

        config = config_in_force(self.vault)
        current = json.dumps({version: config.values})
        if current != copy:
            with suppress(OSError):
                saved.put("copy", current)
        return config

    @property
    def may_capture(self) -> bool:
        """Whether this event's words are a person's, and nothing keeps them out of capture."""
        if self.event.from_subagent or privacy.mark_from_environment() == "off" or not self.config.capture.enabled:
            return False
        return privacy.may_suggest_from(self.context.agent, self.event.session, scripted=self.event.scripted)

    @property
    def should_check_own_memory(self) -> bool:
        """Whether to look at agents' own memory now, which is done when a session starts and ends.

        With capture off it is done after every turn, since what such a session writes must be withheld even if the
        session is killed.
        """
        if self.event.kind == "reply":
            return privacy.has_mark(self.context.agent, self.event.session, "off")
        return self.event.kind in ("start", "end")

    def sign_in(self) -> str:
        """Take or renew the project's lock. If another session holds it, return what to tell the agent."""
        self.state.put("renewed", "")
        return self.log.sign_in()

    def note_proposal(self) -> None:
        """Record that the agent has proposed in this turn, so that capture does not add a second wording."""
        self.state.put("proposed", "")

    def begin_turn(self, prompt: str | None) -> None:
        """Save a turn's prompt for capture, since most agents do not repeat it at the end of the turn.

        The turn before may have had no end, if the person interrupted it or typed ahead. Its prompt is kept too.
        """
        earlier = self.state.take("prompt")
        if earlier and earlier != prompt and self.state.get("proposed") is None:
            self.state.add("unfinished", earlier)
        self.state.forget("proposed")
        if prompt is not None:
            self.state.put("prompt", prompt)

    def end_turn(self) -> None:
        """Renew the session's lock, and record that there is a conversation to harvest."""
        with self.logging_errors():
            if self.state.claim("renewed", "", again_after=_LOCK_RENEWAL_SECONDS):
                self.sign_in()
        if self.may_capture and self.project and hasattr(load_agent(self.context.agent), "transcripts"):
            unread.mark(self.root, self.context.agent)

    def take_prompts(self) -> list[str]:
        """Remove the saved prompts, and return those that have something to capture."""
        if self.event.from_subagent:
            return []
        kept = self.state.take("prompt")
        prompts = self.state.items("unfinished")
        if prompts:
            self.state.forget("unfinished")
        if self.state.get("proposed") is None:
            prompts.append(self.event.prompt or kept or "")
        if not any(prompts) or not self.may_capture:
            return []
        return [prompt for prompt in prompts if find_statements(prompt, self.config.capture)]

    def record_suggestions(self, ids: Iterable[str]) -> None:
        """Keep the ids of new suggestions for the session's report."""
        for suggestion_id in ids:
            self.state.add("suggested", suggestion_id)

    def close(self) -> None:
        """Release the lock and write the session's report."""
        self.state.forget("opened", "prompt", "renewed")  # a resumed session still knows the notes that it was shown
        self.log.sign_out()
