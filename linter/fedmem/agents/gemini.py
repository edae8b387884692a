"""Gemini CLI."""

from __future__ import annotations

import json
import os
import re
from typing import TYPE_CHECKING

from fedmem.agents import common_hooks
from fedmem.agents.model import Answer, Event, Kind, Payload, Profile
from fedmem.vault.layout import INBOX

if TYPE_CHECKING:
    from fedmem.agents.setup import Addition, Setup

PROFILE = Profile(
    "Gemini CLI",
    ("GEMINI_CLI_HOME", "~", ".gemini"),
    runs_git_hooks=False,
    notes=("Trust the repository's folder when it asks, and allow its `fedmem` commands.",),
)

_EVENTS: dict[str, Kind] = {
    "SessionStart": "start",
    "BeforeAgent": "prompt",
    "BeforeTool": "tool",
    "AfterAgent": "reply",
    "SessionEnd": "end",
}


def read_event(payload: Payload, name: str) -> Event | None:
    event = common_hooks.read_event(payload, name, _EVENTS)
    if event and event.prompt.startswith("<hook_context>"):  # what hooks said at the start, in a headless run
        return event._replace(prompt=event.prompt.rpartition("</hook_context>")[2].lstrip())
    return event


def respond(event: Event, answer: Answer) -> Payload:
    return {"decision": "deny", "reason": answer.denial} if answer.denial else common_hooks.respond(event, answer)


def settings(setup: Setup) -> list[Addition]:
    return [
        *setup.hook_groups("settings.json", _EVENTS, per_second=1000),
        *setup.server("settings.json", "mcpServers"),
        setup.create("policies/fedmem.toml", "\n".join(map(_deny_rule, setup.vaults))),
    ]


def _deny_rule(vault: str) -> str:
    import tomlkit

    # The pattern is tried on the call's arguments as JSON. It cannot look ahead, so it spells out "not `90`".
    start = json.dumps(os.path.join(vault, ""), ensure_ascii=False)[:-1]
    rule = {
        "toolName": ["write_file", "replace"],
        "argsPattern": f'"file_path":{re.escape(start)}([^9]|9[^0])',
        "decision": "deny",
        "priority": 100,
        "denyMessage": f"fedmem: an agent may write only under {INBOX}/. Use `fedmem propose TEXT`.",
    }
    return tomlkit.dumps({"rule": [rule]})
