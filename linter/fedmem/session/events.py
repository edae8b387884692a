"""A session in a connected repository or a vault: the brief, matches for a prompt, capture, and the record of it."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from fedmem.agents.model import Answer, Event, load_agent
from fedmem.errors import FedmemError
from fedmem.recall.brief import fenced
from fedmem.session import activity
from fedmem.session.context import SessionContext
from fedmem.session.state import SessionState
from fedmem.vault import layout
from fedmem.vault.vault import Vault

if TYPE_CHECKING:
    from fedmem.index.reader import Reader
    from fedmem.session.log import SessionLog

MATCH_CHARACTERS = 1_800
PROMPT_CHARACTERS = 100_000  # of a longer prompt, capture hears nothing
_TASK_CHARACTERS = 100
_SAME_START_SECONDS = 10
_REPLY_SECONDS = 1.0
_RENEW_SECONDS = 120  # the lock lasts an hour, and reading it at every turn would be most of the hook's time


class Session:
    def __init__(self, site: SessionContext, event: Event) -> None:
        assert site.vault
        self.site, self.event, self.profile = site, event, load_agent(site.client).PROFILE
        self.vault = Vault(Path(site.vault))
        if not (self.vault.root / layout.GLOBAL).is_dir():
            raise FedmemError(f"the vault {site.vault} is gone", "Run `fedmem connect` again, or `fedmem disconnect`.")
        self.project = site.connection.project if site.connection else ""
        self.kept = SessionState(site.client, event.session, site.vault, self.project)

    def answer(self) -> Answer:
        return {"start": self._start, "prompt": self._prompt, "reply": self._reply, "end": self._end}[self.event.kind]()

    def _start(self) -> Answer:
        held, changed = "", False
        with self._aside():
            if not self.kept.claim("opened", self.event.cause, again_after=self._echo_seconds()):
                return Answer()
            if self.event.cause in ("compact", "clear"):
                self.kept.forget("shown")  # the model no longer has them
            self.kept.sweep()
            held = self._attendance.sign_in()
        with self._aside():
            changed = self._share_skills()
        if "start" in self.profile.deaf_to:
            return Answer()
        from fedmem.connect.copies import briefing

        reserved = MATCH_CHARACTERS if self.event.opens else 0
        notices = "\n".join(filter(None, (held, self._skills_notice())))
        notice = notices and fenced("notice", notices)
        return Answer(context=briefing(self._reader, self.profile, notice, reserved), skills_changed=changed)

    def _prompt(self) -> Answer:
        with self._aside():
            self._keep_prompt()
        opening = self._start().context if self.event.opens and self.kept.get("opened") is None else ""
        with self._aside():
            self._share_skills()
        return Answer(context="\n".join(filter(None, (opening, self._matches()))))

    def _reply(self) -> Answer:
        from fedmem.capture.turn import capture_turn

        person = self.event.prompt or self.kept.get("prompt") or ""
        agent = self.event.reply or self._awaited_reply()
        with self._aside():
            if self.kept.claim("renewed", "", again_after=_RENEW_SECONDS):
                self._attendance.sign_in()
        source, model = self.site.client, self.event.model or None
        for made in capture_turn(
            self.vault, person=person, agent=agent, source=source, project=self.project, model=model
        ):
            if made.is_new:
                self.kept.add("suggested", made.id)
        return Answer()

    def _end(self) -> Answer:
        self.kept.forget("opened", "prompt", "renewed")  # a resumed session still knows the notes that it was shown
        self._attendance.sign_out()
        return Answer()

    @cached_property
    def _attendance(self) -> SessionLog:
        from fedmem.session.log import SessionLog

        return SessionLog(self.vault.root, self.project, self.site.client, self.event.session, self.kept)

    @cached_property
    def _reader(self) -> Reader:
        from fedmem.index.reader import reader_for

        return reader_for(self.vault, agent=True, connection=self.site.connection)

    @contextmanager
    def _aside(self) -> Iterator[None]:
        """For a step whose fault should not cost the agent the rest."""
        try:
            yield
        except Exception as error:
            activity.record_error(self.site.client, self.event.name, error)

    def _echo_seconds(self) -> float:
        """How long a start counts as a second copy of the one before. One with another cause never does."""
        has_copies = self.site.in_vault or self.profile.runs_claudes_hooks
        return _SAME_START_SECONDS if has_copies and self.kept.get("opened") in (None, "", self.event.cause) else -1

    def _share_skills(self) -> bool:
        """For every client of this repository, since some also look in another's folder."""
        if not (self.site.connection and self.site.checkout):
            return False
        from fedmem.connect import copies

        names = {self.site.client, *(name for name, _ in self.site.connection.agents)}
        return copies.refresh(self.site.checkout, [load_agent(name).PROFILE for name in names], self._reader)

    def _skills_notice(self) -> str:
        checkout, folder = self.site.connection and self.site.checkout, self.profile.skills
        unseen = checkout and not self.profile.finds_skills and Path(checkout.top, folder).is_dir()
        return f"The skills for this project are in {folder}/." if unseen else ""

    def _keep_prompt(self) -> None:
        """Most clients do not repeat the prompt at the end of the turn, where capture needs it."""
        heard = self._reader.config.capture.enabled and len(self.event.prompt) <= PROMPT_CHARACTERS
        prompt = _without_secrets(self.event.prompt) if heard else ""
        self.kept.put("prompt", prompt)
        if self.kept.get("task") is None:
            self.kept.claim("task", self._task(prompt))

    def _task(self, prompt: str) -> str:
        """What the session's report quotes. It enters the vault unreviewed, so it must be this project's alone."""
        from fedmem.access import mentions, others

        first_line = " ".join(prompt.strip().partition("\n")[0].split())
        if not self.project or mentions(first_line, others(self._reader.owners, self._reader.scope)):
            return ""
        return first_line[:_TASK_CHARACTERS]

    def _matches(self) -> str:
        if "prompt" in self.profile.deaf_to:
            return ""
        from fedmem.recall.prompt_matches import clear_matches

        shown = self.kept.items("shown")
        text, paths = clear_matches(self._reader, self.event.prompt, exclude=shown, max_characters=MATCH_CHARACTERS)
        return text if all(self.kept.add("shown", path) for path in paths) else ""

    def _awaited_reply(self) -> str:
        """A client may write the reply to its transcript only after it has called the hook."""
        if not self.event.transcript:
            return ""
        from fedmem.agents.transcripts import last_reply

        deadline = time.monotonic() + _REPLY_SECONDS
        while not (reply := last_reply(self.site.client, self.event.transcript)) and time.monotonic() < deadline:
            time.sleep(0.05)
        return reply


def _without_secrets(text: str) -> str:
    """Whole lines go, so that every sentence that is left is verbatim."""
    from fedmem.scan.secrets import find_secrets, mask

    text = text.encode(errors="replace").decode()
    masked = mask(text, find_secrets(text))
    return "\n".join(line for line, seen in zip(text.split("\n"), masked.split("\n"), strict=True) if line == seen)
