"""Claude Code's hook format, which Codex and Gemini CLI follow, and Copilot accepts."""

from collections.abc import Mapping

from fedmem.agents.model import Answer, Event, Kind, Payload, part, text

EVENTS: dict[str, Kind] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "tool",
    "Stop": "reply",
    "SessionEnd": "end",
}


def read_event(payload: Payload, name: str, events: Mapping[str, Kind] = EVENTS) -> Event | None:
    name = text(payload, "hook_event_name", "hookEventName") or name
    if name not in events:
        return None
    return Event(
        events[name],
        name,
        session=text(payload, "session_id", "sessionId"),
        cwd=text(payload, "cwd"),
        cause=text(payload, "source"),
        prompt=text(payload, "prompt"),
        reply=text(payload, "last_assistant_message", "prompt_response"),
        model=text(payload, "model"),
        tool=text(payload, "tool_name"),
        arguments=part(payload, "tool_input"),
    )


def verdict(answer: Answer) -> dict[str, str]:
    if answer.denial:
        return {"permissionDecision": "deny", "permissionDecisionReason": answer.denial}
    return {"additionalContext": answer.context}


def respond(event: Event, answer: Answer, **more: object) -> Payload:
    return {"hookSpecificOutput": {"hookEventName": event.name, **verdict(answer), **more}}
