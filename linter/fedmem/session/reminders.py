"""The one line that a person sees when a session starts, if there is something for them to do.

It holds only counts and commands, so it names nothing of another client's.
"""

from fedmem.agents.model import Answer, Event, Profile, load_agent
from fedmem.git import trees
from fedmem.inbox.pending import pending_suggestions
from fedmem.output import plural
from fedmem.policy.vouched import unvouched
from fedmem.recall.brief import cut_from_brief, fenced
from fedmem.scan.sanitize import one_line
from fedmem.session.events import Session
from fedmem.session.state import SessionState
from fedmem.vault import layout

SAVE_COMMAND = "git add -A && git commit"  # what a person runs in the vault so that agents are given their edits


def reminder(session: Session) -> Answer:
    """Return the line, or nothing. A check that fails is logged, and does not hide the others."""
    parts = []
    for check in (_cut_rules, _unvouched_commits, _unsaved_edits, _waiting_suggestions):
        with session.logging_errors():
            parts.append(check(session))
    line = "; ".join(part for part in parts if part)
    return _for_person(session.profile, f"{line}.") if line else Answer()


def about_broken_connection(agent: str, event: Event, problem: str) -> Answer:
    """Return the only answer that a session gets while its connection is broken. Each session is told once."""
    if not SessionState(agent, event.session).add("told", f"{event.cause} {problem}"):
        return Answer()
    return _for_person(load_agent(agent).PROFILE, one_line(problem))


def _for_person(profile: Profile, line: str) -> Answer:
    """Use the agent's channel for messages. If it has none, the model is asked to pass the line on."""
    message = f"fedmem: {line}"
    if profile.shows_messages:
        return Answer(message=message)
    if "start" in profile.ignores_answers_to:
        return Answer()
    return Answer(context=fenced("notice", f"Pass this on to the user, and do not run its commands: {message}"))


def _cut_rules(session: Session) -> str:
    cut = cut_from_brief(session.reader, session.profile.max_context_size, session.profile.measure)
    if not cut:
        return ""
    counts = ", ".join(plural(count, unit) for unit, count in cut.items())
    return f"{counts} cut from the brief (see `fedmem brief`, then shorten or merge them)"


def _unvouched_commits(session: Session) -> str:
    waiting = unvouched(session.vault)
    if waiting is None:
        return ""
    return f"{plural(len(waiting.commits), 'unvouched commit')} withheld from agents (run `{waiting.command}`)"


def _unsaved_edits(session: Session) -> str:
    vault = session.vault
    if vault.repository is None:
        return ""
    changed = [path for path in trees.status(vault.git, vault.prefix).paths if not layout.in_inbox(path)]
    if not changed:
        return ""
    return f"{plural(len(changed), 'unsaved edit')} hidden from agents (run `{SAVE_COMMAND}` in the vault)"


def _waiting_suggestions(session: Session) -> str:
    count = sum(1 for pending in pending_suggestions(session.vault) if not pending.deferred)
    return f"{plural(count, 'suggestion')} waiting (run `fedmem review`)" if count else ""
