"""Codex CLI."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fedmem.agents import common_hooks
from fedmem.agents.model import Profile

if TYPE_CHECKING:
    from fedmem.agents.setup import Addition, Setup

PROFILE = Profile(
    "Codex",
    ("CODEX_HOME", "~/.codex", ""),
    size=lambda text: len(text.encode()),  # it counts four bytes as a token
    notes=("Approve fedmem's hooks with /hooks. Until then Codex skips them without a word.",),
)

read_event = common_hooks.read_event
respond = common_hooks.respond


def settings(setup: Setup) -> list[Addition]:
    return [
        *setup.hook_groups("hooks.json", common_hooks.EVENTS),
        *(
            setup.append("config.toml", "sandbox_workspace_write", "writable_roots", value=each)
            for each in setup.inboxes
        ),
        *setup.server("config.toml", "mcp_servers"),
    ]
