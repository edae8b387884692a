"""What an agent is told: the brief when its session starts, and the notes that match each prompt."""

from functools import cached_property
from pathlib import Path

from fedmem.access import Access
from fedmem.actor import AGENT
from fedmem.agents.model import Answer, load_agent
from fedmem.capture.privacy import without_private
from fedmem.connect import copies
from fedmem.index.reader import Reader, reader_for
from fedmem.recall.brief import fenced
from fedmem.recall.prompt_matches import clear_matches
from fedmem.scan.secrets import mask_secrets
from fedmem.session.events import Session

MATCH_CHARACTERS = 1_800
MAX_PROMPT_CHARACTERS = 100_000  # nothing is captured from a longer prompt
_DUPLICATE_START_SECONDS = 10


def inject(session: Session) -> Answer:
    """Return the answer to a session's start, or to a prompt."""
    injection = _Injection(session)
    return injection.on_start() if session.event.kind == "start" else injection.on_prompt()


class _Injection:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._context = session.context
        self._event = session.event
        self._profile = session.profile
        self._state = session.state

    @cached_property
    def _reader(self) -> Reader:
        return reader_for(self._session.vault, Access(AGENT, connection=self._context.connection))

    def on_start(self) -> Answer:
        lock_notice = ""
        skills_changed = False
        with self._session.logging_errors():
            if not self._state.claim("opened", self._event.cause, again_after=self._duplicate_window()):
                return Answer()
            if self._event.cause in ("compact", "clear"):
                self._state.forget("shown")  # the model no longer has those notes
            self._state.sweep()
            lock_notice = self._session.log.sign_in()
        with self._session.logging_errors():
            skills_changed = self._refresh_copies()
        if "start" in self._profile.ignores_answers_to:
            return Answer()

        notices = "\n".join(filter(None, (lock_notice, self._skills_notice())))
        notice = fenced("notice", notices) if notices else ""
        reserved = MATCH_CHARACTERS if self._event.starts_session else 0
        brief = copies.fit_brief(self._reader, self._profile, notice, reserved)
        return Answer(context=brief, skills_changed=skills_changed)

    def on_prompt(self) -> Answer:
        with self._session.logging_errors():
            self._keep_prompt()
        brief = ""
        if self._event.starts_session and self._state.get("opened") is None:
            brief = self.on_start().context
        with self._session.logging_errors():
            self._refresh_copies()
        return Answer(context="\n".join(filter(None, (brief, self._matching_notes()))))

    def _duplicate_window(self) -> float:
        """Return for how many seconds a start counts as a second copy of the one before it."""
        may_run_twice = self._context.in_vault or self._profile.runs_claudes_hooks
        same_cause = self._state.get("opened") in (None, "", self._event.cause)
        return _DUPLICATE_START_SECONDS if may_run_twice and same_cause else -1

    def _refresh_copies(self) -> bool:
        """Update the skills of every agent in this repository, since some also look in another's folder."""
        connection = self._context.connection
        if not connection or not self._context.checkout:
            return False
        agents = {self._context.agent, *(name for name, _ in connection.agents)}
        profiles = [load_agent(name).PROFILE for name in agents]
        return copies.refresh(self._context.checkout, profiles, self._reader)

    def _skills_notice(self) -> str:
        """Tell an agent that does not find skills by itself where they are."""
        checkout = self._context.checkout
        if self._profile.finds_skills or not self._context.connection or not checkout:
            return ""
        if not Path(checkout.top, self._profile.skills_folder).is_dir():
            return ""
        return f"The skills for this project are in {self._profile.skills_folder}/."

    def _keep_prompt(self) -> None:
        """Most agents do not repeat the prompt at the end of the turn, where capture needs it."""
        if self._event.from_subagent:
            return  # the person's turn is still going on
        self._state.forget("prompt", "proposed")
        if self._session.may_capture and len(self._event.prompt) <= MAX_PROMPT_CHARACTERS:
            self._state.put("prompt", _without_secrets(without_private(self._event.prompt)))

    def _matching_notes(self) -> str:
        if "prompt" in self._profile.ignores_answers_to:
            return ""
        shown = self._state.items("shown")
        text, paths = clear_matches(self._reader, self._event.prompt, exclude=shown, max_characters=MATCH_CHARACTERS)
        # If a path is not new, a second copy of this hook is giving the same notes.
        return text if all(self._state.add("shown", path) for path in paths) else ""


def _without_secrets(text: str) -> str:
    """Drop each line that holds a secret, so that every sentence that is left is verbatim."""
    text = text.encode(errors="replace").decode()
    masked = mask_secrets(text)
    pairs = zip(text.split("\n"), masked.split("\n"), strict=True)
    return "\n".join(line for line, masked_line in pairs if line == masked_line)
