"""Claude Code's hook format, which Codex and Gemini CLI follow, and which other agents partly accept."""

from collections.abc import Mapping

from fedmem.agents.model import Answer, Event, Kind, Payload, object_field, text_field
from fedmem.agents.setup import Addition, Setup

EVENTS: dict[str, Kind] = {
    "SessionStart": "start",
    "SubagentStart": "subagent",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "tool",
    "PostToolUseFailure": "failure",
    "Stop": "reply",
    "SessionEnd": "end",
}

# A start may have to index the whole vault, and Codex allows no more than three seconds for an end.
TIMEOUT_SECONDS: dict[Kind, int] = {
    "start": 60,
    "subagent": 20,
    "prompt": 20,
    "tool": 20,
    "failure": 20,
    "reply": 20,
    "end": 3,
}

# Only a sub-agent's payloads have one of these. `agent_type` is no sign, since a person may start a session with one.
_SUBAGENT_FIELDS = ("agent_id", "parentAgentId", "parent_agent_id")


def read_event(payload: Payload, name: str, events: Mapping[str, Kind] = EVENTS) -> Event | None:
    """Parse a payload, or return None if its event is not one of `events`."""
    name = text_field(payload, "hook_event_name", "hookEventName") or name
    if name not in events:
        return None
    return Event(
        kind=events[name],
        name=name,
        session=text_field(payload, "session_id", "sessionId"),
        cwd=text_field(payload, "cwd"),
        cause=text_field(payload, "source"),
        prompt=text_field(payload, "prompt"),
        reply=text_field(payload, "last_assistant_message", "prompt_response"),
        transcript=text_field(payload, "transcript_path", "transcriptPath"),
        model=text_field(payload, "model"),
        tool=text_field(payload, "tool_name"),
        arguments=object_field(payload, "tool_input"),
        error=text_field(payload, "error"),
        subagent_id=text_field(payload, "agent_id", "agentId"),
        from_subagent=bool(text_field(payload, *_SUBAGENT_FIELDS)),
    )


def answer_fields(answer: Answer) -> dict[str, str]:
    """Return the fields that block a tool call, or that give text to the model."""
    if answer.denial:
        return {"permissionDecision": "deny", "permissionDecisionReason": answer.denial}
    return {"additionalContext": answer.context}


def respond(event: Event, answer: Answer, **extra_fields: object) -> Payload:
    response: dict[str, object] = {}
    if answer.denial or answer.context or extra_fields:
        response["hookSpecificOutput"] = {"hookEventName": event.name, **answer_fields(answer), **extra_fields}
    if answer.message:
        response["systemMessage"] = answer.message
    return response


def hook_settings(setup: Setup, file: str, events: Mapping[str, Kind], *, units_per_second: int = 1) -> list[Addition]:
    """Register fedmem's hook for each event. `units_per_second` is 1000 if timeouts are in milliseconds."""
    additions = []
    for name, kind in events.items():
        timeout = TIMEOUT_SECONDS[kind] * units_per_second
        handler = {"type": "command", "command": setup.hook_line(), "timeout": timeout}
        additions.append(setup.append(file, "hooks", name, value={"hooks": [handler]}))
    return additions
