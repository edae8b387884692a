"""GitHub Copilot CLI. This also reads the payloads that it and VS Code send to Claude Code's hooks."""

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress

from fedmem.agents import common_hooks, launcher, records
from fedmem.agents.model import (
    Answer,
    Event,
    Folder,
    Kind,
    Payload,
    Profile,
    guess_event_name,
    object_field,
    text_field,
)
from fedmem.agents.proposals import is_proposal
from fedmem.agents.records import HeadlessCommand, Message, Record, Skipped, Transcript, as_date, as_string
from fedmem.agents.setup import Addition, Setup

PROFILE = Profile(
    title="Copilot CLI",
    product_names=("Copilot",),
    home=Folder("~/.copilot", variable="COPILOT_HOME"),
    user_instruction_files=("copilot-instructions.md", "instructions/**/*.instructions.md"),
    shell_variables=("COPILOT_AGENT_SESSION_ID", "COPILOT_AGENT"),
    session_variable="COPILOT_AGENT_SESSION_ID",
    notes=("It asks before it runs a `fedmem` command or opens a vault file.",),
    instruction_files=("AGENTS.md", ".github/copilot-instructions.md"),
    entry_point=".github/copilot-instructions.md",
    instruction_names=("copilot-instructions.md",),
    instruction_suffixes=(".instructions.md",),
    mcp_files=(".vscode/mcp.json",),
    reply_is_in_transcript=True,
    shows_messages=True,
    runs_claudes_hooks=True,
    conversation_paths=("session-state",),
)

_FIRST_WRITE_SECONDS = 1.0  # the end of a session's first turn can come before its transcript is written
_EVENTS: dict[str, Kind] = {
    "sessionStart": "start",
    "subagentStart": "subagent",
    "userPromptSubmitted": "prompt",
    "preToolUse": "tool",
    "postToolUse": "failure",  # it takes a command that exits with an error for a tool that has worked
    "postToolUseFailure": "failure",
    "agentStop": "reply",
    "sessionEnd": "end",
}
# Its own payloads do not name their event. The first of these fields that a payload has tells which it is.
_EVENT_NAMES_BY_FIELD = {
    "toolResult": "postToolUse",
    "error": "postToolUseFailure",
    "toolName": "preToolUse",
    "stopReason": "agentStop",
    "prompt": "userPromptSubmitted",
    "source": "sessionStart",
    "reason": "sessionEnd",
    "agentName": "subagentStart",
}
_FAILED_COMMAND = r"with exit code -?[1-9]\d*>\s*\Z"

# A transcript record whose type starts with one of these is known, and is not a message.
_IGNORED_TYPE_PREFIXES = (
    "abort",
    "assistant.",
    "hook.",
    "permission.",
    "session.",
    "skill.",
    "subagent.",
    "system.",
    "tool.",
)


def read_event(payload: Payload, name: str) -> Event | None:
    name = name or guess_event_name(payload, _EVENT_NAMES_BY_FIELD)
    event = common_hooks.read_event(payload, name, _EVENTS | common_hooks.EVENTS)
    if event is None:
        return None
    if event.name == "postToolUse":
        output = text_field(object_field(payload, "toolResult"), "textResultForLlm")
        if not re.search(_FAILED_COMMAND, output):
            return None
        event = event._replace(error=output)
    return event._replace(
        scripted=event.kind == "reply" and _is_scripted(event.transcript, wait=_FIRST_WRITE_SECONDS),
        tool=text_field(payload, "toolName", "tool_name"),
        arguments=_tool_arguments(payload),
    )


def _tool_arguments(payload: Payload) -> Payload:
    """Return a tool's arguments, which arrive as an object, as JSON text, or as the text of a patch."""
    arguments = payload.get("toolArgs") or payload.get("tool_input")
    if isinstance(arguments, str):
        with suppress(ValueError):
            arguments = json.loads(arguments)
    if isinstance(arguments, dict):
        return arguments
    return {"patch": arguments}


def respond(event: Event, answer: Answer) -> Payload | list[Payload]:
    fields = common_hooks.answer_fields(answer)
    if event.name in _EVENTS and answer.message:
        return [{"type": "progress", "message": answer.message}, fields]  # it shows the first line in its timeline
    if event.name in _EVENTS:
        return fields
    # This came through Claude Code's hooks. The CLI still reads the top level, but VS Code reads Claude Code's form.
    return {**fields, **common_hooks.respond(event, answer)}


def settings(setup: Setup) -> list[Addition]:
    hooks = {name: [_hook_handler(setup, name, kind)] for name, kind in _EVENTS.items()}
    content = json.dumps({"version": 1, "hooks": hooks}, indent=2) + "\n"
    return [
        setup.create("hooks/fedmem.json", content),
        *setup.mcp_server("mcp-config.json", "mcpServers", type="local", tools=["*"]),
    ]


def _hook_handler(setup: Setup, name: str, kind: Kind) -> Payload:
    # Neither line fails. Copilot blocks the tool call on any failure, such as fedmem having been uninstalled.
    return {
        "type": "command",
        "bash": f"{launcher.posix_line('hook', setup.agent, name)} || true",
        "powershell": setup.windows_hook_line(name),
        "timeoutSec": common_hooks.TIMEOUT_SECONDS[kind],
    }


def transcripts(skipped: Skipped) -> Iterator[Transcript]:
    """Yield the conversations in `session-state/<session>/events.jsonl`."""
    for path in records.find_paths(PROFILE.home.path(), "session-state/*/events.jsonl"):
        session = os.path.basename(os.path.dirname(path))
        folder = records.find_in_header(path, _working_folder)
        scripted = _is_scripted(path)
        yield from records.file_transcript(
            "copilot", path, session=session, folder=folder, skipped=skipped, scripted=scripted
        )


def _working_folder(record: Record) -> str | None:
    match record:
        case {"type": "session.start", "data": {"context": {"cwd": str(folder)}}}:
            return folder
    return None


def _is_scripted(transcript: str, *, wait: float = 0) -> bool:
    """No payload shows `copilot -p`, but the system prompt in its transcript does. Wait up to `wait` seconds for it."""
    if os.path.basename(transcript) != "events.jsonl":
        return False  # VS Code wrote it
    deadline = time.monotonic() + wait
    while True:
        system_prompt = records.find_in_header(transcript, _system_prompt)
        if system_prompt or time.monotonic() >= deadline:
            return "You are running in non-interactive mode" in system_prompt
        time.sleep(0.02)


def _system_prompt(record: Record) -> str | None:
    match record:
        case {"type": "system.message", "data": {"content": str(content)}}:
            return content
    return None


def messages(transcript: Transcript, skipped: Skipped) -> Iterator[Message]:
    folder = ""
    for record in records.read_json_lines(transcript.path, skipped):
        match record:
            case {"agentId": str()} | {"data": {"parentToolCallId": str()}}:
                pass  # a sub-agent wrote this
            case {"type": "user.message" | "assistant.message" as kind, "data": {"content": str(content)} as data}:
                if content:
                    yield Message(
                        speaker="person" if kind == "user.message" else "agent",
                        text=content,
                        date=as_date(record.get("timestamp")),
                        model=as_string(data.get("model")),
                        folder=folder,
                    )
            case {"type": "tool.execution_start", "data": dict(call)}:
                if is_proposal(call.get("toolName"), call.get("arguments")):
                    yield records.PROPOSAL
            case {"type": "session.context_changed", "data": {"cwd": str(new_folder)}}:
                folder = new_folder
            case {"type": "session.resume", "data": {"context": {"cwd": str(new_folder)}}}:
                folder = new_folder
            case _ if not as_string(record.get("type")).startswith(_IGNORED_TYPE_PREFIXES):
                skipped["unknown"] += 1


def judge_command() -> HeadlessCommand:
    """It has no option to turn off hooks, so the settings of its working folder do that."""
    no_tools = ("--available-tools=none", "--disable-builtin-mcps")
    return HeadlessCommand(
        ("copilot", "--silent", "--trust-folder", "--no-custom-instructions", *no_tools),
        files={".github/copilot/settings.json": json.dumps({"disableAllHooks": True})},
    )
