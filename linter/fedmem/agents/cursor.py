"""Cursor. This follows its documentation, and has not been run against the program."""

from fedmem.agents import common_hooks
from fedmem.agents.model import Answer, Event, Folder, Kind, Payload, Profile, text_field
from fedmem.agents.setup import Addition, Setup

PROFILE = Profile(
    title="Cursor",
    product_names=("Cursor",),
    home=Folder("~/.cursor"),
    shell_variables=("CURSOR_AGENT",),
    notes=(
        "This setup follows its documentation, and is untested.",
        "It gets no search on each prompt, and no MCP server.",
    ),
    instruction_files=("AGENTS.md", ".cursor/rules/", ".cursorrules"),
    instruction_suffixes=(".mdc",),
    mcp_files=(".cursor/mcp.json",),
    ignores_answers_to=("prompt",),
    runs_claudes_hooks=True,
    conversation_paths=("chats", "projects"),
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
    if event is None:
        return None
    workspace = _workspace(payload)
    return event._replace(
        session=text_field(payload, "conversation_id", "session_id"),
        cwd=event.cwd or workspace,
        folder=workspace,
        reply=text_field(payload, "text"),
    )


def _workspace(payload: Payload) -> str:
    """Return the first open folder. The hook's own working folder is no guide, as a user's hooks run in ~/.cursor."""
    match payload.get("workspace_roots"):
        case [str(folder), *_]:
            return folder
    return ""


def respond(event: Event, answer: Answer) -> Payload:
    if answer.denial:
        return {"permission": "deny", "agent_message": answer.denial, "user_message": answer.denial}
    return {"additional_context": answer.context}


def settings(setup: Setup) -> list[Addition]:
    version = setup.add("hooks.json", "version", value=1)._replace(is_header=True)
    hooks = [setup.append("hooks.json", "hooks", name, value={"command": setup.hook_line()}) for name in _EVENTS]
    return [version, *hooks]
