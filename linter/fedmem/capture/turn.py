"""Proposing what was picked out of one turn of a conversation."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from fedmem.capture.cue_judge import Statement
from fedmem.errors import Refusal
from fedmem.inbox.propose import Draft, Proposed, propose_many
from fedmem.scan.sanitize import require_safe
from fedmem.vault.cache import digest
from fedmem.vault.suggestions import MAX_CHARACTERS
from fedmem.vault.vault import Vault

if TYPE_CHECKING:
    from fedmem.inbox.propose import Proposed
    from fedmem.vault.vault import Vault

_LOCK_SECONDS = 20
_MODEL_NAME = r"[\w.:/@+\[\] -]{1,200}"


class Class(NamedTuple):
    type: str
    confidence: str
    risk: str


CLASSES = {
    "decision": Class("decision", "verified", "medium"),
    "preference": Class("preference", "preference", "low"),
    "bug": Class("fact", "verified", "low"),
}


def captured_draft(
    text: str, classed: Class, *, source: str, project: str | None, model: str | None, origin: object
) -> Draft:
    """Confined to its project, and marked so that it never promotes itself. Of `origin`, only a hash is kept."""
    return Draft(
        text,
        source,
        *classed,
        project=project,
        origin_project=project,
        captured=True,
        runtime=source,
        model=model if model and re.fullmatch(_MODEL_NAME, model) and _is_safe(model) else None,
        source_hash=digest(origin)[:12],
    )


def is_admissible(draft: Draft) -> bool:
    return len(draft.text) <= MAX_CHARACTERS and _is_safe(draft.text)


def propose_once(vault: Vault, drafts: Sequence[Draft]) -> list[Proposed]:
    """Clients run a turn's hooks side by side, and each would find that the other had not yet proposed it.

    The vault's own lock will not do: `sync` holds that while it waits for the network.
    """
    if not drafts:
        return []
    from filelock import FileLock, Timeout

    vault.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with FileLock(vault.state_dir / "capture.lock", timeout=_LOCK_SECONDS):
            return propose_many(vault, drafts)
    except Timeout:
        raise Refusal("another capture or harvest is writing to the inbox", "Run `fedmem harvest` later.") from None


def _is_safe(text: str) -> bool:
    try:
        require_safe(text)
    except Refusal:
        return False
    return True


def propose_statements(
    vault: Vault, statements: Sequence[Statement], *, source: str, project: str, model: str | None, origin: object
) -> list[Proposed]:
    """Propose each statement, leaving out any that holds a secret or hidden text."""
    drafts = [
        captured_draft(text, CLASSES[kind], source=source, project=project, model=model, origin=origin)
        for kind, text in statements
    ]
    return propose_once(vault, list(filter(is_admissible, drafts)))
