"""What an agent is told: the brief at its start, the notes that match a prompt, and the fix for a tool that fails."""

from pathlib import Path

from fedmem.agents.model import BRIEF_TAG, Answer, load_agent
from fedmem.agents.records import last_line_with
from fedmem.capture.privacy import without_private
from fedmem.connect import copies
from fedmem.recall.brief import Brief, brief, fenced, rules_brief
from fedmem.recall.prompt_matches import clear_matches
from fedmem.scan.secrets import mask_secrets
from fedmem.session import last_work, reminders, tool_fixes
from fedmem.session.events import Session

MATCH_CHARACTERS = 1_800
MAX_PROMPT_CHARACTERS = 100_000  # nothing is captured from a longer prompt
_DUPLICATE_START_SECONDS = 10


def inject(session: Session) -> Answer:
    """Return the answer to a session's start, a sub-agent's start, a prompt, or a tool's failure."""
    injection = _Injection(session)
    match session.event.kind:
        case "start":
            return injection.on_start()
        case "subagent":
            return injection.on_subagent()
        case "failure":
            return injection.on_failure()
    return injection.on_prompt()


class _Injection:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._context = session.context
        self._event = session.event
        self._profile = session.profile
        self._state = session.state

    def on_start(self) -> Answer:
        lock_notice = ""
        skills_changed = False
        reminder = reminders.Reminder(self._session)
        with self._session.logging_errors():
            if not self._state.claim("opened", self._event.cause, again_after=self._duplicate_window()):
                return Answer()
            if self._event.cause in ("compact", "clear") or not self._profile.keeps_context_on_resume:
                self._state.forget("shown", "fixed")  # the model no longer has those notes and fixes
            self._state.sweep()
            lock_notice = self._session.sign_in()
        with self._session.logging_errors():
            skills_changed = self._refresh_copies()
        earlier_work = ""
        with self._session.logging_errors():
            earlier_work = last_work.describe(self._session)
        if "start" in self._profile.ignores_answers_to:
            return Answer()

        if self._still_has_brief():
            answer = reminder.answer(cut={})
            return answer._replace(
                context=_join([answer.context, _notice([lock_notice])]), skills_changed=skills_changed
            )

        optional = [_notice([lock_notice, self._skills_notice()]), earlier_work]
        page = self._brief_with("", optional)
        answer = Answer() if self._event.cause == "compact" else reminder.answer(page.cut)
        if answer.context:  # the line for the person goes through the model, so it needs room too
            page = self._brief_with(answer.context, optional)
        with self._session.logging_errors():
            self._state.put("briefed", "")
        return answer._replace(context=page.text, skills_changed=skills_changed)

    def on_subagent(self) -> Answer:
        subagent = self._event.subagent_id
        if subagent and not self._state.add("delegated", subagent):
            return Answer()  # a second copy of this hook has answered
        rules = rules_brief(self._session.reader, self._profile.max_context_size, self._profile.measure)
        return Answer(context=rules.text)

    def on_failure(self) -> Answer:
        fixes = tool_fixes.new_fixes(self._session)
        if "failure" not in self._profile.ignores_answers_to:
            return Answer(context=tool_fixes.render(fixes))
        for fix in fixes:
            self._state.add("held", fix)
        return Answer()

    def on_prompt(self) -> Answer:
        with self._session.logging_errors():
            last_work.note_prompt(self._session)
            self._keep_prompt()
        answer = Answer()
        if self._event.starts_session and (self._state.get("opened") is None or self._event.cause == "compact"):
            answer = self.on_start()
        with self._session.logging_errors():
            self._refresh_copies()

        context = answer.context
        held_fixes = tool_fixes.render(self._state.items("held"))
        if held_fixes and self._profile.measure(held_fixes) < self._room_after(context):
            context = _join([context, held_fixes])
            self._state.forget("held")
        matches = self._matching_notes(min(MATCH_CHARACTERS, self._room_after(context)))
        return answer._replace(context=_join([context, matches]))

    def _still_has_brief(self) -> bool:
        """Return whether this resumes a conversation that was given the brief. An older one may never have been."""
        if self._event.cause != "resume" or not self._profile.keeps_context_on_resume:
            return False
        if self._event.starts_session or self._state.get("briefed") is not None:
            return True
        tag_in_json = BRIEF_TAG.replace('"', '\\"')
        return bool(last_line_with(self._event.transcript, tag_in_json))

    def _brief_with(self, reminder: str, optional: list[str]) -> Brief:
        """Return the brief and the texts that follow it. An optional one gives way to a rule or preference."""
        reader = self._session.reader
        measure = self._profile.measure
        extras = [extra for extra in optional if extra]
        reserved = MATCH_CHARACTERS if self._event.starts_session else 0
        while True:
            room = self._room_after(_join([reminder, *extras])) - reserved
            page = brief(reader, room, measure)
            if not page.cut or not (extras or reserved):
                return page._replace(text=_join([page.text, reminder, *extras]))
            if reserved:
                reserved = 0
            else:
                extras.pop()

    def _room_after(self, text: str) -> int:
        """Return how much more the agent takes whole, on a new line after this text."""
        used = self._profile.measure(f"{text}\n") if text else 0
        return self._profile.max_context_size - used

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
        return copies.refresh(self._context.checkout, profiles, self._session.reader)

    def _skills_notice(self) -> str:
        """Tell an agent that does not find skills by itself where they are."""
        checkout = self._context.checkout
        if self._profile.finds_skills or not self._context.connection or not checkout:
            return ""
        if not Path(checkout.top, self._profile.skills_folder).is_dir():
            return ""
        return f"The skills for this project are in {self._profile.skills_folder}/."

    def _keep_prompt(self) -> None:
        if self._event.from_subagent:
            return  # the person's turn is still going on
        prompt = None
        if self._session.may_capture and len(self._event.prompt) <= MAX_PROMPT_CHARACTERS:
            prompt = _without_secrets(without_private(self._event.prompt))
        self._session.begin_turn(prompt)

    def _matching_notes(self, room: int) -> str:
        if "prompt" in self._profile.ignores_answers_to or room <= 0:
            return ""
        shown = self._state.items("shown")
        text, paths = clear_matches(self._session.reader, self._event.prompt, exclude=shown, max_characters=room)
        # If a path is not new, a second copy of this hook is giving the same notes.
        return text if all(self._state.add("shown", path) for path in paths) else ""


def _join(texts: list[str]) -> str:
    return "\n".join(text for text in texts if text)


def _notice(lines: list[str]) -> str:
    text = _join(lines)
    return fenced("notice", text) if text else ""


def _without_secrets(text: str) -> str:
    """Drop each line that holds a secret, so that every sentence that is left is verbatim."""
    text = text.encode(errors="replace").decode()
    masked = mask_secrets(text)
    pairs = zip(text.split("\n"), masked.split("\n"), strict=True)
    return "\n".join(line for line, masked_line in pairs if line == masked_line)
