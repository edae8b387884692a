"""Cursor. This follows its documentation, and has not been run against the program."""

from contextlib import suppress

from fedmem.agents import common_hooks
from fedmem.agents.model import Answer, Event, Folder, Kind, Payload, Profile, text_field
from fedmem.agents.setup import Addition, Setup
from fedmem.errors import FedmemError
from fedmem.paths import native_path, vault_around
from fedmem.vault.connections import connection_for

PROFILE = Profile(
    title="Cursor",
    product_names=("Cursor",),
    home=Folder("~/.cursor"),
    shell_variables=("CURSOR_AGENT",),
    notes=("This setup follows its documentation, and is untested.", "It gets no MCP server."),
    instruction_files=("AGENTS.md", ".cursor/rules/", ".cursorrules"),
    instruction_suffixes=(".mdc",),
    mcp_files=(".cursor/mcp.json",),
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
    """Return the first open folder that is connected, or else the first that is a vault, or else the first.

    The hook's own working folder is no guide, as a user's hooks run in ~/.cursor.
    """
    roots = payload.get("workspace_roots")
    if not isinstance(roots, list):
        return ""
    folders = [native_path(root) for root in roots if isinstance(root, str)]
    if len(folders) > 1:
        with suppress(FedmemError, OSError):  # the session reports a list of connections that cannot be read
            folders = list(filter(connection_for, folders)) or list(filter(vault_around, folders)) or folders
    return folders[0] if folders else ""


def respond(event: Event, answer: Answer) -> Payload:
    if answer.denial:
        return {"permission": "deny", "agent_message": answer.denial, "user_message": answer.denial}
    if event.kind == "prompt":  # Its documentation omits this context, but users report that it reaches the model.
        return {"continue": True, "additional_context": answer.context}
    return {"additional_context": answer.context}


def settings(setup: Setup) -> list[Addition]:
    version = setup.add("hooks.json", "version", value=1)._replace(is_header=True)
    hooks = [setup.append("hooks.json", "hooks", name, value={"command": setup.hook_line()}) for name in _EVENTS]
    return [version, *hooks]
