"""Each client's hook payloads, cut down to what tells them apart, and how to read its answers."""

import json

CLAUDE_EVENTS = {
    "start": "SessionStart",
    "prompt": "UserPromptSubmit",
    "tool": "PreToolUse",
    "reply": "Stop",
    "end": "SessionEnd",
}
EVENTS = {
    "claude": CLAUDE_EVENTS,
    "codex": CLAUDE_EVENTS,
    "gemini": {**CLAUDE_EVENTS, "prompt": "BeforeAgent", "tool": "BeforeTool", "reply": "AfterAgent"},
    "copilot": ("sessionStart", "userPromptSubmitted", "preToolUse", "agentStop", "sessionEnd"),
    "opencode": (
        "session.created",
        "chat.message",
        "tool.execute.before",
        "experimental.text.complete",
        "session.deleted",
    ),
    "hermes": ("on_session_start", "pre_llm_call", "pre_tool_call", "post_llm_call", "on_session_finalize"),
    "cursor": ("sessionStart", "beforeSubmitPrompt", "preToolUse", "afterAgentResponse", "sessionEnd"),
    "windsurf": ("none", "pre_user_prompt", "pre_write_code", "post_cascade_response", "none"),
}
EVENTS = {
    name: row if isinstance(row, dict) else dict(zip(CLAUDE_EVENTS, row, strict=True)) for name, row in EVENTS.items()
}


def writing(agent, path):
    """The tool and the arguments with which a agent writes a file."""
    path = str(path)
    return {
        "claude": ("Write", {"file_path": path, "content": "x"}),
        "codex": ("apply_patch", {"command": f"*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch\n"}),
        "gemini": ("write_file", {"file_path": path, "content": "x"}),
        "copilot": ("create", {"path": path, "file_text": "x"}),
        "opencode": ("write", {"filePath": path, "content": "x"}),
        "hermes": ("write_file", {"path": path, "content": "x"}),
        "cursor": ("Write", {"file_path": path}),
        "windsurf": ("", {"file_path": path}),
    }[agent]


def payload(agent, kind, cwd, *, session="one", text="", call=("", None), **more):
    """`text` is the prompt or the reply, and `call` a tool with its arguments."""
    name, cwd, (tool, arguments) = EVENTS[agent][kind], str(cwd), call
    prompt, reply = (text, "") if kind == "prompt" else ("", text)
    common = {"hook_event_name": name, "session_id": session, "cwd": cwd, "tool_name": tool, "tool_input": arguments}
    said = {"parts": [{"type": "text", "text": prompt}], "text": reply, "args": arguments}
    return {
        "claude": {**common, "prompt": prompt, "last_assistant_message": reply},
        "codex": {**common, "prompt": prompt, "last_assistant_message": reply, "turn_id": "1", "model": "gpt-5.5"},
        "gemini": {**common, "prompt": prompt, "prompt_response": reply, "timestamp": "2026-03-15T12:00:00Z"},
        "copilot": {"sessionId": session, "cwd": cwd, "prompt": prompt, "toolName": tool, "toolArgs": arguments},
        "opencode": {"cwd": cwd, "input": {"sessionID": session, "tool": tool}, "output": said},
        "hermes": {**common, "extra": {"user_message": prompt, "assistant_response": reply}},
        "cursor": {
            **{key: common[key] for key in ("hook_event_name", "tool_name", "tool_input")},
            "conversation_id": session,
            "workspace_roots": [cwd],
            "prompt": prompt,
            "text": reply,
        },
        "windsurf": {
            "agent_action_name": name,
            "trajectory_id": session,
            "tool_info": {"user_prompt": prompt, "response": reply, **(arguments or {})},
        },
    }[agent] | more


def denial(agent, code, out, err):
    """The reason for a refusal, if it is given in the way that this agent obeys."""
    if agent == "windsurf":
        return err if code == 2 else None
    assert code == 0
    match agent, json.loads(out or "{}"):
        case (
            (
                "claude" | "codex",
                {"hookSpecificOutput": {"permissionDecision": "deny", "permissionDecisionReason": why}},
            )
            | ("gemini", {"decision": "deny", "reason": why})
            | ("copilot", {"permissionDecision": "deny", "permissionDecisionReason": why})
            | ("opencode", {"denial": why})
            | ("hermes", {"decision": "block", "reason": why})
            | ("cursor", {"permission": "deny", "agent_message": why})
        ):
            return why
    assert out == ""
    return None


def context(agent, out):
    if not out:
        return ""
    answer = json.loads(out.splitlines()[-1])
    if agent in ("claude", "codex", "gemini"):
        return answer.get("hookSpecificOutput", {}).get("additionalContext", "")
    return answer[{"copilot": "additionalContext", "cursor": "additional_context"}.get(agent, "context")]


def message(agent, out):
    """What the agent shows to the person."""
    answer = json.loads(out.splitlines()[0]) if out else {}
    if agent == "copilot":
        return answer["message"] if answer.get("type") == "progress" else ""
    return answer.get("message" if agent == "opencode" else "systemMessage", "")
