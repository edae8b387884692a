"""Windsurf's Cascade agent, from its documentation. It has not been run."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fedmem.agents.model import Answer, Event, Kind, Payload, Profile, part, text

if TYPE_CHECKING:
    from fedmem.agents.setup import Addition, Setup

PROFILE = Profile(
    "Windsurf",
    ("", "~/.codeium/windsurf", ""),
    deaf_to=("start", "prompt"),
    skills=".windsurf/skills",
    brief_file=(".windsurf/rules/fedmem.md", "---\ntrigger: always_on\n---\n"),
    notes=("Set up from its documentation, and not run. It gets no matches on a prompt, and no MCP server.",),
)

_TOOLS = {"pre_write_code": "write", "pre_read_code": "read", "pre_run_command": "shell"}
_EVENTS: dict[str, Kind] = {
    "pre_user_prompt": "prompt",
    **dict.fromkeys(_TOOLS, "tool"),
    "post_cascade_response": "reply",
}


def read_event(payload: Payload, name: str) -> Event | None:
    name, details = text(payload, "agent_action_name") or name, part(payload, "tool_info")
    if name not in _EVENTS:
        return None
    return Event(
        _EVENTS[name],
        name,
        session=text(payload, "trajectory_id"),
        cwd="",  # its hooks run at the workspace's root
        opens=_EVENTS[name] == "prompt",
        prompt=text(details, "user_prompt"),
        reply=text(details, "response"),
        tool=_TOOLS.get(name, ""),
        arguments=details,
    )


def respond(event: Event, answer: Answer) -> str:
    return answer.denial


def settings(setup: Setup) -> list[Addition]:
    return [setup.append("hooks.json", "hooks", name, value={"command": setup.hook_line()}) for name in _EVENTS]
