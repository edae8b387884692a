"""Hermes Agent."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fedmem.agents import common_hooks
from fedmem.agents.model import Answer, Event, Kind, Payload, Profile, part, text

if TYPE_CHECKING:
    from fedmem.agents.setup import Addition, Setup

PROFILE = Profile(
    "Hermes",
    ("HERMES_HOME", "~/.hermes", ""),
    finds_skills=False,  # only in folders that every repository shares
    notes=("It asks once for consent to each hook; --accept-hooks gives it.",),
)

# Its `on_session_start` cannot inject, and its `on_session_end` comes after every turn.
_EVENTS: dict[str, Kind] = {
    "pre_llm_call": "prompt",
    "pre_tool_call": "tool",
    "post_llm_call": "reply",
    "on_session_finalize": "end",
}


def read_event(payload: Payload, name: str) -> Event | None:
    event, extra = common_hooks.read_event(payload, name, _EVENTS), part(payload, "extra")
    if event is None or (event.kind != "tool" and extra.get("platform") == "subagent"):
        return None  # a sub-agent's prompt is an agent's words, not a person's
    return event._replace(
        opens=event.kind == "prompt",
        prompt=text(extra, "user_message"),
        reply=text(extra, "assistant_response"),
        model=text(extra, "model"),
    )


def respond(event: Event, answer: Answer) -> Payload:
    return {"decision": "block", "reason": answer.denial} if answer.denial else {"context": answer.context}


def settings(setup: Setup) -> list[Addition]:
    return [
        *(setup.append("config.yaml", "hooks", name, value={"command": setup.hook_line()}) for name in _EVENTS),
        *setup.server("config.yaml", "mcp_servers"),
    ]
