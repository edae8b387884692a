"""Turning statements that were picked out of a conversation into suggestions in the inbox."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from fedmem.capture.cues import Statement, is_for_every_project
from fedmem.errors import Refusal
from fedmem.inbox.propose import Draft, Proposed, propose_many
from fedmem.scan.sanitize import is_safe
from fedmem.vault.cache import digest
from fedmem.vault.suggestions import MAX_CHARACTERS
from fedmem.vault.vault import Vault

_LOCK_TIMEOUT_SECONDS = 20
_MODEL_NAME = r"[\w.:/@+\[\] -]{1,200}"


class Origin(NamedTuple):
    """Where a statement was found."""

    agent: str
    project: str | None
    session: str | None = None
    model: str | None = None


def propose_statements(vault: Vault, statements: Sequence[Statement], origin: Origin) -> list[Proposed]:
    """Propose each statement of a person's, leaving out any that holds a secret or hidden text."""
    drafts = [captured_draft(statement, origin, verbatim=True) for statement in statements]
    return propose_under_lock(vault, [draft for draft in drafts if can_propose(draft)])


def captured_draft(statement: Statement, origin: Origin, *, verbatim: bool) -> Draft:
    """Return a draft that is confined to its project, and marked so that a person must look at it.

    `verbatim` says that the text is the person's own words, and not a model's. Neither is ever verified.
    If the person said that it is for every project, the draft records only where it came from.
    """
    is_preference = statement.type == "preference"
    return Draft(
        text=statement.text,
        source=origin.agent,
        type=statement.type,
        confidence="preference" if is_preference and verbatim else "hypothesis",
        risk="low" if is_preference else "medium",
        project=None if verbatim and is_for_every_project(statement.text) else origin.project,
        origin_project=origin.project,
        captured=True,
        runtime=origin.agent,
        model=_valid_model_name(origin.model),
        session=origin.session,
        source_hash=digest(statement.text)[:12],
    )


def can_propose(draft: Draft) -> bool:
    """Return whether a draft is short enough for the inbox, and holds no secret or hidden text."""
    return len(draft.text) <= MAX_CHARACTERS and is_safe(draft.text)


def propose_under_lock(vault: Vault, drafts: Sequence[Draft]) -> list[Proposed]:
    """Propose drafts while no other capture or harvest can.

    An agent may run several hooks for one turn in parallel. Without a lock, each would propose the same text.
    The vault's own lock is not used, because an open review holds it for as long as a person takes.
    """
    if not drafts:
        return []
    from filelock import FileLock, Timeout

    vault.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with FileLock(vault.state_dir / "capture.lock", timeout=_LOCK_TIMEOUT_SECONDS):
            return propose_many(vault, drafts)
    except Timeout:
        raise Refusal("another capture or harvest is writing to the inbox", "Run `fedmem harvest` later.") from None


def _valid_model_name(model: str | None) -> str | None:
    if model and re.fullmatch(_MODEL_NAME, model) and is_safe(model):
        return model
    return None
