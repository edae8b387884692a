"""Turning statements that were picked out of a conversation into suggestions in the inbox."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from fedmem.capture.cue_judge import Statement
from fedmem.errors import Refusal
from fedmem.inbox.propose import Draft, Proposed, propose_many
from fedmem.scan.sanitize import is_safe
from fedmem.vault.cache import digest
from fedmem.vault.suggestions import MAX_CHARACTERS
from fedmem.vault.vault import Vault

_LOCK_TIMEOUT_SECONDS = 20
_MODEL_NAME = r"[\w.:/@+\[\] -]{1,200}"


class Classification(NamedTuple):
    """The three fields by which a suggestion is classified."""

    type: str
    confidence: str
    risk: str


CLASSIFICATION_BY_KIND = {
    "decision": Classification(type="decision", confidence="verified", risk="medium"),
    "preference": Classification(type="preference", confidence="preference", risk="low"),
    "bug": Classification(type="fact", confidence="verified", risk="low"),
}


def propose_statements(
    vault: Vault, statements: Sequence[Statement], *, source: str, project: str, model: str | None, origin: object
) -> list[Proposed]:
    """Propose each statement, leaving out any that holds a secret or hidden text."""
    drafts = []
    for statement in statements:
        classification = CLASSIFICATION_BY_KIND[statement.kind]
        draft = captured_draft(
            statement.text, classification, source=source, project=project, model=model, origin=origin
        )
        if can_propose(draft):
            drafts.append(draft)
    return propose_under_lock(vault, drafts)


def captured_draft(
    text: str, classification: Classification, *, source: str, project: str | None, model: str | None, origin: object
) -> Draft:
    """Return a draft that is confined to its project, and marked so that it is never promoted automatically.

    `origin` is what the text was taken from. Only its hash is stored.
    """
    return Draft(
        text=text,
        source=source,
        type=classification.type,
        confidence=classification.confidence,
        risk=classification.risk,
        project=project,
        origin_project=project,
        captured=True,
        runtime=source,
        model=_valid_model_name(model),
        source_hash=digest(origin)[:12],
    )


def can_propose(draft: Draft) -> bool:
    """Return whether a draft is short enough for the inbox, and holds no secret or hidden text."""
    return len(draft.text) <= MAX_CHARACTERS and is_safe(draft.text)


def propose_under_lock(vault: Vault, drafts: Sequence[Draft]) -> list[Proposed]:
    """Propose drafts while no other capture or harvest can.

    An agent may run several hooks for one turn in parallel. Without a lock, each would propose the same text.
    The vault's own lock is not used, because `sync` holds that while it waits for the network.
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
