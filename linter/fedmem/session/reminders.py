"""The one line that a person sees when a session starts, if there is something for them to do.

It holds only counts and commands, so it names nothing of another client's.
"""

import os

from fedmem.agents.model import Answer, Event, Profile, load_agent
from fedmem.background import Background
from fedmem.output import plural
from fedmem.paths import file_version
from fedmem.policy.unsaved import unsaved_paths, without_personal
from fedmem.policy.vouched import unvouched
from fedmem.recall.brief import fenced
from fedmem.scan.sanitize import one_line
from fedmem.session.events import Session
from fedmem.session.state import SessionState
from fedmem.vault import layout
from fedmem.vault.cache import digest
from fedmem.vault.sync_state import last_sync
from fedmem.vault.vault import Vault


class Reminder:
    """Create it early: git looks for unsaved edits in the background, while the brief is put together."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._unsaved = Background(lambda: unsaved_paths(session.vault) if session.vault.repository else [])

    def answer(self, cut: dict[str, int]) -> Answer:
        """Return the line, or nothing. `cut` is that of the brief. A check that fails does not hide the others."""
        parts = []
        if cut:
            counts = ", ".join(plural(count, unit) for unit, count in cut.items())
            parts.append(f"{counts} cut from the brief (see `fedmem brief`, then shorten or merge them)")
        with self._session.logging_errors():
            if self._session.vault.review_journal.exists():
                parts.append("a review is unfinished (run `fedmem review`)")
            elif unsaved := self._unsaved_counts():
                parts.append(f"{unsaved} hidden from agents (run `fedmem save`)")
        with self._session.logging_errors():
            if count := _waiting_count(self._session.vault):
                parts.append(f"{plural(count, 'suggestion')} waiting (run `fedmem review`)")
        if last_sync(self._session.vault).outcome == "stopped":  # A scheduled sync has nobody to tell.
            parts.append("the last sync stopped (run `fedmem sync`)")
        return _for_person(self._session.profile, f"{'; '.join(parts)}.") if parts else Answer()

    def _unsaved_counts(self) -> str:
        vault = self._session.vault
        counts = []
        if edits := without_personal(vault, self._unsaved.result()):
            counts.append(plural(len(edits), "unsaved edit"))
        if withheld := unvouched(vault):
            counts.append(plural(len(withheld.commits), "unvouched commit"))
        return " and ".join(counts)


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


def _waiting_count(vault: Vault) -> int:
    """Return how many suggestions wait and are not deferred. They are counted again only after a change."""

    def count() -> int:
        from fedmem.inbox.pending import pending_suggestions  # most starts find the count in the cache

        return sum(1 for pending in pending_suggestions(vault) if not pending.deferred)

    files = [os.path.join(vault.root, layout.REVIEW_LOG)]
    for folder, subfolders, names in os.walk(vault.root / layout.INBOX):
        if os.path.basename(folder) == layout.INBOX:  # every session changes these two, and they hold no suggestion
            subfolders[:] = [name for name in subfolders if name not in ("locks", "reports")]
        files += [os.path.join(folder, name) for name in names]
    versions = [(file, file_version(file)) for file in sorted(files)]
    return int(vault.cache.memo("waiting suggestions", digest(versions), count))
