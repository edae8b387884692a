"""What an agent's hooks run. The functions import late, so that a hook with nothing to do starts quickly."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fedmem.api.memory import Memory

if TYPE_CHECKING:
    from fedmem.agents.model import Answer, Event
    from fedmem.session.context import SessionContext
    from fedmem.session.events import Session


def answer_agent(agent: str, event: Event) -> Answer:
    """Return the answer to one event of an agent's session."""
    from fedmem.agents.model import Answer
    from fedmem.session.context import SessionContext

    context = SessionContext(agent, event)
    if event.kind == "tool":
        from fedmem.guard.tool_call import deny_reason

        reason = deny_reason(context, event)
        if not reason and context.vault:
            _note_if_proposal(context, event)
        return Answer(denial=f"fedmem: {reason}" if reason else "")

    from fedmem.capture.privacy import mark_session

    mark_session(agent, event.session, scripted=event.scripted and context.vault is not None)
    if (event.kind == "start" or event.starts_session) and (problem := context.connection_problem()):
        from fedmem.session.reminders import about_broken_connection

        return about_broken_connection(agent, event, problem)
    if context.vault is None:
        return Answer()

    from fedmem.session.events import Session

    session = Session(context, event)
    if session.should_check_own_memory:
        from fedmem.session.own_memory import suggest_own_memory

        with session.logging_errors():
            suggest_own_memory(session)
    if event.kind in ("start", "subagent", "prompt", "failure"):
        from fedmem.session.injection import inject

        return inject(session)
    if event.kind == "reply":
        from fedmem.session.last_work import record_turn

        with session.logging_errors():
            record_turn(session)
        session.end_turn()
        _capture_prompts(session)
    else:
        with session.logging_errors():
            _capture_prompts(session)  # The last turn may have been interrupted.
        session.close()
    return Answer()


def _capture_prompts(session: Session) -> None:
    context = session.context
    event = session.event
    for prompt in session.take_prompts():
        from fedmem.api.capture import capture_turn

        memory = Memory(context.vault, "agent", context.connection)
        results = capture_turn(
            memory, prompt, source=context.agent, project=session.project, session=event.session, model=event.model
        )
        session.record_suggestions(result.id for result in results if result.is_new)


def _note_if_proposal(context: SessionContext, event: Event) -> None:
    from fedmem.agents.proposals import is_proposal

    if is_proposal(event.tool, event.arguments):
        from fedmem.session.events import Session

        Session(context, event).note_proposal()


def record_hook_run(agent: str) -> None:
    """Record that an agent's hook ran, for `fedmem status`."""
    from fedmem.session.activity import record_firing

    record_firing(agent)


def record_hook_error(agent: str, event: str, error: BaseException) -> str:
    """Record an error in an agent's hook, for `fedmem status`, and return its description."""
    from fedmem.session import activity

    activity.record_error(agent, event, error)
    return activity.describe(error)
