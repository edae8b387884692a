"""Hermes Agent."""

import json
import os
import re
import shlex
from collections.abc import Iterator

from fedmem.agents import common_hooks, records
from fedmem.agents.model import BRIEF_TAG, Answer, Event, Folder, Kind, Payload, Profile, object_field, text_field
from fedmem.agents.proposals import is_proposal
from fedmem.agents.records import HeadlessCommand, MemoryFile, Message, Skipped, Transcript, as_date, as_string
from fedmem.agents.setup import Addition, Setup

PROFILE = Profile(
    title="Hermes",
    product_names=("Hermes",),
    home=Folder("~/.hermes", variable="HERMES_HOME", on_windows="%LOCALAPPDATA%/hermes"),
    windows_shell="bash",
    shell_variables=("HERMES_SESSION_ID",),
    session_variable="HERMES_SESSION_ID",
    notes=("It asks once for consent to each hook; --accept-hooks gives it.",),
    instruction_files=("AGENTS.md", ".hermes.md", "HERMES.md", "CLAUDE.md"),
    hides_agents_md=(".hermes.md", "HERMES.md"),
    instruction_names=("hermes.md", "soul.md"),
    ignores_answers_to=("failure",),
    keeps_context_on_resume=True,
    finds_skills=False,  # it looks only in folders that every repository shares
    conversation_paths=("sessions",),
)

# Its `on_session_start` cannot give text to the model, and its `on_session_end` fires after every turn.
_EVENTS: dict[str, Kind] = {
    "pre_llm_call": "prompt",
    "pre_tool_call": "tool",
    "post_tool_call": "failure",
    "post_llm_call": "reply",
    "on_session_finalize": "end",
}

_IGNORED_ROLES = ("tool", "system", "session_meta")
_SUMMARY_PREFIXES = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY]")  # Hermes writes these itself, in either role
_SESSIONS_QUERY = """
    SELECT sessions.id, coalesce(cwd, ''), max(timestamp), count(*), source = 'tool', started_at
    FROM sessions JOIN messages ON session_id = sessions.id
    WHERE source NOT IN ('subagent', 'cron') GROUP BY sessions.id ORDER BY started_at
"""
# This reads `content` and not `api_content`, which also holds what hooks added. Text that is too long becomes NULL.
_MESSAGES_QUERY = """
    SELECT role, iif(length(content) > ?, NULL, coalesce(content, '')), timestamp, model, {tool_calls}
    FROM messages JOIN sessions ON session_id = sessions.id WHERE session_id = ? ORDER BY messages.id
"""
_MEMORY_SEPARATOR = r"(?m)^[ \t]*§[ \t]*$"


def read_event(payload: Payload, name: str) -> Event | None:
    event = common_hooks.read_event(payload, name, _EVENTS)
    if event is None:
        return None
    extra = object_field(payload, "extra")
    if event.kind == "failure":
        error = _error(extra)
        return event._replace(error=error) if error else None
    from_subagent = extra.get("platform") == "subagent"
    if from_subagent and event.kind == "prompt":
        return event._replace(kind="subagent", from_subagent=True)
    if from_subagent and event.kind != "tool":
        return None  # its session never ends, so it must not begin one
    return event._replace(
        cause=_cause(records.as_records(extra.get("conversation_history"))),
        starts_session=event.kind == "prompt",
        prompt=text_field(extra, "user_message"),
        reply=text_field(extra, "assistant_response"),
        model=text_field(extra, "model"),
        from_subagent=from_subagent,
        scripted=extra.get("platform") == "cron",
    )


def _cause(history: list[records.Record]) -> str:
    """Tell from the conversation so far whether the model still has the brief, or has lost it to a summary."""
    if any(BRIEF_TAG in as_string(message.get("api_content")) for message in history):
        return "resume"
    if any(as_string(message.get("content")).startswith(_SUMMARY_PREFIXES) for message in history):
        return "compact"
    return ""


def _error(extra: Payload) -> str:
    """Return what a tool printed, if it failed."""
    result = records.parse_record(text_field(extra, "result"), Skipped()) or {}
    if extra.get("status") != "error" and not result.get("exit_code"):
        return ""
    return f"{text_field(extra, 'error_message')}\n{text_field(result, 'output')}".strip()


def respond(event: Event, answer: Answer) -> Payload:
    if answer.denial:
        return {"decision": "block", "reason": answer.denial}
    return {"context": answer.context}


def settings(setup: Setup) -> list[Addition]:
    line = shlex.join(setup.hook_command())  # Hermes splits it again, and runs it without a shell
    hooks = [setup.append("config.yaml", "hooks", name, value={"command": line}) for name in _EVENTS]
    return hooks + setup.mcp_server("config.yaml", "mcp_servers")


def transcripts(skipped: Skipped) -> Iterator[Transcript]:
    """Yield the conversations in `state.db`."""
    path = os.path.join(PROFILE.home.path(), "state.db")
    yield from records.database_transcripts("hermes", path, _SESSIONS_QUERY, skipped)


def messages(transcript: Transcript, skipped: Skipped) -> Iterator[Message]:
    arguments = (records.MAX_RECORD_BYTES, transcript.session)
    query = _MESSAGES_QUERY.format(tool_calls=records.optional_column(transcript.path, "messages", "tool_calls"))
    for role, content, timestamp, model, tool_calls in records.read_rows(transcript.path, query, arguments, skipped):
        if _proposes(tool_calls):
            yield records.PROPOSAL
        if content is None:
            skipped["too_large"] += 1
        elif role in ("user", "assistant"):
            if as_string(content) and not content.startswith(_SUMMARY_PREFIXES):
                yield Message(
                    speaker="person" if role == "user" else "agent",
                    text=content,
                    date=as_date(timestamp),
                    model=as_string(model),
                )
        elif role not in _IGNORED_ROLES:
            skipped["unknown"] += 1


def _proposes(tool_calls: object) -> bool:
    try:
        calls = records.as_records(json.loads(as_string(tool_calls)))
    except (ValueError, RecursionError):
        return False
    functions = [object_field(call, "function") for call in calls]
    return any(is_proposal(function.get("name"), function.get("arguments")) for function in functions)


def memory_files() -> Iterator[MemoryFile]:
    """Yield the two files in `memories/`, whose entries are separated by lines that hold only `§`."""
    folder = os.path.join(PROFILE.home.path(), "memories")
    split = re.compile(_MEMORY_SEPARATOR).split
    yield MemoryFile(os.path.join(folder, "MEMORY.md"), split=split, type="fact")
    yield MemoryFile(os.path.join(folder, "USER.md"), split=split, type="preference")


def judge_command() -> HeadlessCommand:
    """The variable turns off hooks, plugins and MCP. `--safe-mode` would also drop the user's choice of model."""
    return HeadlessCommand(
        ("hermes", "chat", "--quiet", "--toolsets", "none", "--ignore-rules", "--source", "tool", "--query"),
        environment={"HERMES_SAFE_MODE": "1"},
        reads_stdin=False,
    )
