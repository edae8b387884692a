"""Capture at the end of an agent's turn: what the judge hears becomes suggestions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fedmem.inbox.capture.judge import Judge

if TYPE_CHECKING:
    from fedmem.inbox.propose import Proposed
    from fedmem.vault.vault import Vault

# A statement's kind -> the suggestion's type, confidence and risk.
CLASSES = {
    "decision": ("decision", "verified", "medium"),
    "preference": ("preference", "preference", "low"),
    "bug": ("fact", "verified", "low"),
}


def capture_turn(
    vault: Vault, *, person: str, agent: str, source: str, project: str, model: str | None = None
) -> list[Proposed]:
    settings = vault.config["capture"]
    statements = Judge(settings)(person, agent) if settings["enabled"] else []
    if not statements:
        return []
    from fedmem.inbox.propose import propose

    results = []
    for statement in statements:
        type, confidence, risk = CLASSES[statement.kind]
        results.append(
            propose(
                vault,
                statement.text,
                source=source,
                type=type,
                confidence=confidence,
                risk=risk,
                project=project,
                origin_project=project,
                captured=True,
                runtime=source,
                model=model,
            )
        )
    return results
