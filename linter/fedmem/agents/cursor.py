"""Cursor, from its documentation. It has not been run."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fedmem.agents import common_hooks
from fedmem.agents.model import Answer, Event, Kind, Payload, Profile, text

if TYPE_CHECKING:
    from fedmem.agents.setup import Addition, Setup

PROFILE = Profile(
    "Cursor",
    ("", "~/.cursor", ""),
    deaf_to=("prompt",),
    runs_claudes_hooks=True,
    notes=("Set up from its documentation, and not run. It gets no matches on a prompt, and no MCP server.",),
)

_EVENTS: dict[str, Kind] = {
    "sessionStart": "start",
    "beforeSubmitPrompt": "prompt",
    "preToolUse": "tool",
    "afterAgentResponse": "reply",
    "sessionEnd": "end",
}


def read_event(payload: Payload, name: str) -> Event | None:
    event = common_hooks.read_event(payload, name, _EVENTS | common_hooks.EVENTS)
    match payload.get("workspace_roots"):  # a user's hooks run in ~/.cursor
        case [str(folder), *_]:
            pass
        case _:
            folder = ""
    return event and event._replace(
        session=text(payload, "conversation_id", "session_id"),
        cwd=event.cwd or folder,
        folder=folder,
        reply=text(payload, "text"),
    )


def respond(event: Event, answer: Answer) -> Payload:
    if answer.denial:
        return {"permission": "deny", "agent_message": answer.denial, "user_message": answer.denial}
    return {"additional_context": answer.context}


def settings(setup: Setup) -> list[Addition]:
    hooks = [setup.append("hooks.json", "hooks", name, value={"command": setup.hook_line()}) for name in _EVENTS]
    return [setup.add("hooks.json", "version", value=1)._replace(is_header=True), *hooks]
