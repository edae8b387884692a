"""Codex CLI."""

import json
import os
from collections.abc import Iterator

from fedmem.agents import common_hooks, records
from fedmem.agents.model import Event, Folder, Kind, Payload, Profile, object_field, text_field
from fedmem.agents.proposals import is_proposal
from fedmem.agents.records import HeadlessCommand, Message, Record, Skipped, Transcript, as_date, as_string
from fedmem.agents.setup import Addition, Setup

PROFILE = Profile(
    title="Codex",
    product_names=("Codex",),
    home=Folder("~/.codex", variable="CODEX_HOME"),
    user_instruction_files=("AGENTS.md", "AGENTS.override.md"),
    shell_variables=("CODEX_THREAD_ID",),
    session_variable="CODEX_THREAD_ID",
    notes=("Approve fedmem's hooks with /hooks. Until then Codex skips them silently.",),
    hides_agents_md=("AGENTS.override.md",),
    instruction_names=("agents.override.md",),
    mcp_files=(".codex/config.toml",),
    measure=lambda text: len(text.encode()),  # it counts four bytes as a token
    keeps_context_on_resume=True,
    shows_messages=True,
    conversation_paths=("sessions", "archived_sessions", "history.jsonl"),
)

_EVENTS: dict[str, Kind] = {
    "SessionStart": "start",
    "SubagentStart": "subagent",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "tool",
    "PostToolUse": "failure",
    "Stop": "reply",
    "SessionEnd": "end",
}

# A `response_item` repeats each message, and its user role also carries instructions that Codex injected.
_IGNORED_TYPES = ("session_meta", "response_item", "event_msg", "compacted", "world_state")
_SESSION_ID_LENGTH = 36
# The features that run hooks or give the model a tool.
_FEATURES_OFF_FOR_JUDGE = (
    "hooks",
    "shell_tool",
    "unified_exec",
    "view_image",
    "multi_agent",
    "apps",
    "plugins",
    "image_generation",
    "browser_use",
    "computer_use",
    "goals",
    "sleep_tool",
    "tool_suggest",
)

respond = common_hooks.respond


def read_event(payload: Payload, name: str) -> Event | None:
    event = common_hooks.read_event(payload, name, _EVENTS)
    if event is None or event.kind == "tool":  # a tool call is frequent, and is guarded the same in any run
        return event
    if event.kind == "failure":
        error = _error(payload, event.transcript)
        return event._replace(error=error) if error else None
    source = records.find_in_header(event.transcript, _source)
    return event._replace(scripted=source == "exec")


def _error(payload: Payload, transcript: str) -> str:
    """Return what a tool printed, if it failed. Only the transcript has a command's exit status."""
    result = object_field(payload, "tool_response")
    if result.get("isError"):
        return records.content_text(result.get("content"))
    output = text_field(payload, "tool_response")
    if not output or payload.get("tool_name") != "Bash":
        return ""
    call_id = json.dumps(text_field(payload, "tool_use_id"))
    line = records.last_line_with(transcript, f'"type":"CommandExecution","id":{call_id}')
    match records.parse_record(line, Skipped()):
        case {"payload": {"item": {"exit_code": int(status)}}} if status != 0:
            return output
    return ""


def _source(record: Record) -> str | None:
    """Return how the session was started, if this record says."""
    match record:
        case {"type": "session_meta", "payload": {"source": source}}:
            return as_string(source)
    return None


def settings(setup: Setup) -> list[Addition]:
    additions = common_hooks.hook_settings(setup, "hooks.json", _EVENTS)
    for inbox in setup.inboxes:
        additions.append(setup.append("config.toml", "sandbox_workspace_write", "writable_roots", value=inbox))
    return additions + setup.mcp_server("config.toml", "mcp_servers")


def transcripts(skipped: Skipped) -> Iterator[Transcript]:
    """Yield the conversations in `sessions/YYYY/MM/DD/rollout-<time>-<session>.jsonl`, and the archived ones."""
    for name in ("sessions", "archived_sessions"):
        for path in _rollout_files(os.path.join(PROFILE.home.path(), name)):
            stem = os.path.basename(path).removesuffix(".jsonl")
            session = stem[-_SESSION_ID_LENGTH:]
            folder = records.find_in_header(path, _working_folder)
            scripted = records.find_in_header(path, _source) == "exec"
            yield from records.file_transcript(
                "codex", path, session=session, folder=folder, skipped=skipped, scripted=scripted
            )


def _rollout_files(top: str) -> list[str]:
    paths = []
    for folder, _, _ in os.walk(top):  # unlike glob's `**`, this does not follow links into a loop
        paths += records.find_paths(folder, "rollout-*.jsonl")
    return sorted(paths)


def _working_folder(record: Record) -> str | None:
    match record:
        case {"type": "session_meta", "payload": {"source": {"subagent": _}}}:
            return ""  # another agent wrote its prompts, so it must belong to no project
        case {"type": "session_meta", "payload": {"cwd": str(folder)}}:
            return folder
    return None


def messages(transcript: Transcript, skipped: Skipped) -> Iterator[Message]:
    model = ""
    folder = ""
    for record in records.read_json_lines(transcript.path, skipped):
        match record:
            case {"type": "turn_context", "payload": dict(context)}:
                model = as_string(context.get("model"))
                folder = as_string(context.get("cwd"))
            case {"type": "response_item", "payload": {"type": "function_call"} as call}:
                tool = f"{call.get('namespace', '')}_{call.get('name')}"
                if is_proposal(tool, call.get("arguments")):
                    yield records.PROPOSAL
            case {"type": "event_msg", "payload": payload}:
                message = _event_message(payload)
                if message:
                    yield message._replace(date=as_date(record.get("timestamp")), model=model, folder=folder)
            case _ if record.get("type") not in _IGNORED_TYPES:
                skipped["unknown"] += 1


def _event_message(payload: object) -> Message | None:
    """Return the message in an event, which Codex writes in one of two forms."""
    match payload:
        case {"type": "item_completed", "item": {"type": "UserMessage", "content": content}}:
            return Message("person", records.content_text(content))
        case {"type": "item_completed", "item": {"type": "AgentMessage", "content": content}}:
            return Message("agent", records.content_text(content))
        case {"type": "user_message", "message": content}:
            return Message("person", records.content_text(content))
        case {"type": "agent_message", "message": content}:
            return Message("agent", records.content_text(content))
    return None


def judge_command() -> HeadlessCommand:
    """No setting removes its patch tool, but the read-only sandbox refuses every patch."""
    overrides = ["approval_policy=never", "web_search=disabled", "notify=[]"]
    overrides += [f"features.{name}=false" for name in _FEATURES_OFF_FOR_JUDGE]
    overrides += [f"mcp_servers.{name}.enabled=false" for name in _mcp_server_names()]
    arguments = ["codex", "exec", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"]
    for override in overrides:
        arguments += ["-c", override]
    return HeadlessCommand([*arguments, "-"])


def _mcp_server_names() -> list[str]:
    import tomllib  # every hook loads this module, and only a judge needs this

    try:
        with open(os.path.join(PROFILE.home.path(), "config.toml"), "rb") as stream:
            settings = tomllib.loads(stream.read().decode("utf-8-sig"))
    except (OSError, ValueError):
        return []  # Codex has no settings, or will report that it cannot read them
    return list(object_field(settings, "mcp_servers"))
