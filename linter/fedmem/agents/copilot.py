"""GitHub Copilot CLI: its own hooks, and Claude Code's as it and VS Code run them."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import TYPE_CHECKING

from fedmem.agents import common_hooks
from fedmem.agents.model import Answer, Event, Kind, Payload, Profile, text

if TYPE_CHECKING:
    from fedmem.agents.setup import Addition, Setup

PROFILE = Profile(
    "Copilot CLI",
    ("COPILOT_HOME", "~/.copilot", ""),
    runs_claudes_hooks=True,
    notes=("It asks before it runs a `fedmem` command or opens a vault file.",),
)

_EVENTS: dict[str, Kind] = {
    "sessionStart": "start",
    "userPromptSubmitted": "prompt",
    "preToolUse": "tool",
    "agentStop": "reply",
    "sessionEnd": "end",
}
# Its own payloads do not name their event. The first of these fields that one has tells which it is.
_TELLING = {
    "toolResult": "postToolUse",
    "toolName": "preToolUse",
    "stopReason": "agentStop",
    "prompt": "userPromptSubmitted",
    "source": "sessionStart",
    "reason": "sessionEnd",
}


def read_event(payload: Payload, name: str) -> Event | None:
    name = name or next((event for key, event in _TELLING.items() if key in payload), "")
    event = common_hooks.read_event(payload, name, _EVENTS | common_hooks.EVENTS)
    return event and event._replace(
        transcript=text(payload, "transcriptPath", "transcript_path"),
        tool=text(payload, "toolName", "tool_name"),
        arguments=_arguments(payload.get("toolArgs") or payload.get("tool_input")),
    )


def respond(event: Event, answer: Answer) -> Payload:
    """The CLI reads the top level, and VS Code reads Claude Code's form."""
    return {**common_hooks.verdict(answer), **({} if event.name in _EVENTS else common_hooks.respond(event, answer))}


def settings(setup: Setup) -> list[Addition]:
    from fedmem.agents.setup import TIMEOUTS

    def handler(name: str, kind: Kind) -> Payload:
        # It refuses the tool call on any failure, such as fedmem having been uninstalled.
        quoted = " ".join("'" + word.replace("'", "''") + "'" for word in setup.hook(name))
        lines = {"bash": f"{setup.hook_line(name)} || true", "powershell": f"& {quoted}; exit 0"}
        return {"type": "command", **lines, "timeoutSec": TIMEOUTS[kind]}

    hooks = {name: [handler(name, kind)] for name, kind in _EVENTS.items()}
    return [
        setup.create("hooks/fedmem.json", json.dumps({"version": 1, "hooks": hooks}, indent=2) + "\n"),
        *setup.server("mcp-config.json", "mcpServers", type="local", tools=["*"]),
    ]


def _arguments(given: object) -> Payload:
    """An object, the same as JSON text, or the text of a patch."""
    if isinstance(given, str):
        with suppress(ValueError):
            given = json.loads(given)
    return given if isinstance(given, dict) else {"patch": given}
