"""One event of an agent's session in a connected repository or a vault, and the bookkeeping that goes with it."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from fedmem.agents.model import Event, load_agent
from fedmem.agents.transcripts import last_reply
from fedmem.errors import FedmemError
from fedmem.session import activity
from fedmem.session.context import SessionContext
from fedmem.session.log import SessionLog
from fedmem.session.state import SessionState
from fedmem.vault import layout
from fedmem.vault.vault import Vault

_REPLY_WAIT_SECONDS = 1.0
_LOCK_RENEWAL_SECONDS = 120  # the lock lasts an hour, and reading it at every turn would be most of the hook's time


class Session:
    def __init__(self, context: SessionContext, event: Event) -> None:
        assert context.vault
        self.context = context
        self.event = event
        self.profile = load_agent(context.agent).PROFILE
        self.vault = Vault(Path(context.vault))
        if not (self.vault.root / layout.GLOBAL).is_dir():
            remedy = "Run `fedmem connect` again, or `fedmem disconnect`."
            raise FedmemError(f"the vault {context.vault} is gone", remedy)
        self.project = context.connection.project if context.connection else ""
        self.state = SessionState(context.agent, event.session, context.vault, self.project)
        self.log = SessionLog(self.vault.root, self.project, context.agent, event.session, self.state)

    @contextmanager
    def logging_errors(self) -> Iterator[None]:
        """Run a step whose failure should not cost the agent the rest of its answer."""
        try:
            yield
        except Exception as error:
            activity.record_error(self.context.agent, self.event.name, error)

    def end_turn(self) -> tuple[str, str]:
        """Renew the session's lock, and return the turn's prompt and reply."""
        prompt = self.event.prompt or self.state.get("prompt") or ""
        reply = self.event.reply or self._wait_for_reply()
        with self.logging_errors():
            if self.state.claim("renewed", "", again_after=_LOCK_RENEWAL_SECONDS):
                self.log.sign_in()
        return prompt, reply

    def record_suggestions(self, ids: Iterable[str]) -> None:
        """Keep the ids of new suggestions for the session's report."""
        for suggestion_id in ids:
            self.state.add("suggested", suggestion_id)

    def close(self) -> None:
        """Release the lock and write the session's report."""
        self.state.forget("opened", "prompt", "renewed")  # a resumed session still knows the notes that it was shown
        self.log.sign_out()

    def _wait_for_reply(self) -> str:
        """An agent may write the reply to its transcript only after it has called the hook."""
        if not self.event.transcript:
            return ""
        deadline = time.monotonic() + _REPLY_WAIT_SECONDS
        while True:
            reply = last_reply(self.context.agent, self.event.transcript)
            if reply or time.monotonic() >= deadline:
                return reply
            time.sleep(0.05)
