"""OpenCode. Its hooks are JavaScript, so a plugin passes them on to `fedmem hook opencode EVENT`."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from fedmem.agents.model import Answer, Event, Kind, Payload, Profile, part, text

if TYPE_CHECKING:
    from fedmem.agents.setup import Addition, Setup

PROFILE = Profile(
    "OpenCode",
    ("XDG_CONFIG_HOME", "~/.config", "opencode"),
    notes=("It asks before it opens a vault file.",),
)

_EVENTS: dict[str, Kind] = {
    "session.created": "start",
    "chat.message": "prompt",
    "tool.execute.before": "tool",
    "experimental.text.complete": "reply",
    "session.deleted": "end",
}
# A handler's arguments do not name their event. The field that their `output` has tells which it is.
_TELLING = {"parts": "chat.message", "args": "tool.execute.before", "text": "experimental.text.complete"}


def read_event(payload: Payload, name: str) -> Event | None:
    given, output = part(payload, "input") or part(payload, "properties"), part(payload, "output")
    name = name or text(payload, "type") or next((event for key, event in _TELLING.items() if key in output), "")
    if name not in _EVENTS:
        return None
    return Event(
        _EVENTS[name],
        name,
        session=text(given, "sessionID"),
        cwd=text(payload, "cwd") or text(part(given, "info"), "directory"),
        prompt=_prompt(output.get("parts")),
        reply=text(output, "text"),
        model=text(payload, "model"),
        tool=text(given, "tool"),
        arguments=part(output, "args"),
    )


def respond(event: Event, answer: Answer) -> Payload:
    return {"denial": answer.denial} if answer.denial else {"context": answer.context}


def settings(setup: Setup) -> list[Addition]:
    from fedmem.agents.setup import server_command
    from fedmem.resources import PACKAGE

    plugin = (PACKAGE / "agents" / "opencode_plugin.js").read_text(encoding="utf-8")
    commands = {"hook": setup.hook(), "server": server_command() if setup.mcp else None}
    return [setup.create("plugins/fedmem.js", f"{plugin}\nconst COMMANDS = {json.dumps(commands)};\n")]


def _prompt(parts: object) -> str:
    if not isinstance(parts, list):
        return ""
    typed = [each for each in parts if isinstance(each, dict) and not each.get("synthetic")]
    prompt = "\n".join(text(each, "text") for each in typed if each.get("type") == "text")
    if not prompt.startswith('"'):
        return prompt
    from fedmem.agents.transcripts.opencode import as_typed  # slow to import

    return as_typed(prompt)
