"""Capture at the end of an agent's turn. Most turns hold nothing, and then nothing that writes is imported."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fedmem.inbox.capture.judge import Judge

if TYPE_CHECKING:
    from fedmem.inbox.propose import Proposed
    from fedmem.vault.vault import Vault


def capture_turn(
    vault: Vault, *, person: str, agent: str, source: str, project: str, model: str | None = None
) -> list[Proposed]:
    """Propose what the turn stated. A sentence that holds a secret or hidden text is left out."""
    settings = vault.config["capture"]
    statements = Judge(settings)(person, agent) if settings["enabled"] else []
    if not statements:
        return []
    from fedmem.inbox.capture.drafts import CLASSES, draft, is_admissible, propose_once

    drafts = [
        draft(text, CLASSES[kind], source=source, project=project, model=model, origin=(person, agent))
        for kind, text in statements
    ]
    return propose_once(vault, list(filter(is_admissible, drafts)))
