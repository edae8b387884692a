"""Finding suggestions in agents' conversations."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from fedmem.api.memory import Memory, Notify, ignore_message

if TYPE_CHECKING:
    from fedmem.agents.records import Message
    from fedmem.capture.harvest_report import HarvestReport
    from fedmem.inbox.propose import Proposed
    from fedmem.vault.suggestions import Suggestion


def capture_turn(
    memory: Memory, prompt: str, *, source: str, project: str, session: str | None = None, model: str | None = None
) -> list[Proposed]:
    """Propose what a person's prompt says in so many words should last. Most prompts hold nothing."""
    from fedmem.capture.cues import find_statements
    from fedmem.policy.config_in_force import config_in_force

    statements = find_statements(prompt, config_in_force(memory.vault).capture)
    if not statements:
        return []
    from fedmem.capture.turn import Origin, propose_statements

    return propose_statements(memory.vault, statements, Origin(source, project, session, model))


def harvest_conversations(
    memory: Memory,
    agents: Sequence[str],
    *,
    judge: str | None,
    native: bool,
    dry_run: bool,
    notify: Notify = ignore_message,
    confirm: Notify | None = None,
) -> HarvestReport:
    """Propose what is worth keeping in these agents' past conversations.

    The judge "self" needs `confirm`, which is told how much would be sent, and raises to cancel.
    """
    from fedmem.capture.harvest import Options, harvest

    with memory.screened_errors():
        return harvest(memory.vault, memory.access, Options(agents, judge, native, dry_run), notify, confirm)


def has_unread_conversations(memory: Memory) -> bool:
    """Return whether a harvest with a judge would find a conversation to read."""
    from fedmem.capture.harvest import has_unread_conversations

    memory.access.require_person("review suggestions")
    return has_unread_conversations(memory.vault)


def words_around(memory: Memory, suggestion: Suggestion) -> list[Message]:
    """Return what was said around a suggestion, if its conversation is on this machine."""
    from fedmem.capture.surroundings import words_around

    memory.access.require_person("review suggestions")
    return words_around(memory.vault, suggestion)
