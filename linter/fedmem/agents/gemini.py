"""Gemini CLI."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from functools import partial

from fedmem.agents import common_hooks, records
from fedmem.agents.model import Answer, Event, Folder, Kind, Payload, Profile, object_field, text_field
from fedmem.agents.proposals import is_proposal
from fedmem.agents.records import (
    HeadlessCommand,
    MemoryFile,
    MemoryFolder,
    Message,
    Record,
    Skipped,
    Transcript,
    as_date,
    as_string,
)
from fedmem.agents.setup import Addition, Setup
from fedmem.vault.layout import INBOX

PROFILE = Profile(
    title="Gemini CLI",
    product_names=("Gemini", "GEMINI"),
    home=Folder("~", variable="GEMINI_CLI_HOME", subfolder=".gemini"),
    user_instruction_files=("GEMINI.md",),
    shell_variables=("GEMINI_CLI",),
    notes=("Trust the repository's folder when it asks, and allow its `fedmem` commands.",),
    instruction_files=("GEMINI.md",),
    entry_point="GEMINI.md",
    instruction_names=("gemini.md",),
    mcp_files=(".gemini/settings.json",),
    shows_messages=True,
    runs_git_hooks=False,
    conversation_paths=("tmp", "history"),
)

_EVENTS: dict[str, Kind] = {
    "SessionStart": "start",
    "BeforeAgent": "prompt",
    "BeforeTool": "tool",
    "AfterTool": "failure",
    "AfterAgent": "reply",
    "SessionEnd": "end",
}
_DELEGATING_TOOL = "invoke_agent"  # no event marks a sub-agent's start, but a hook may change this tool's arguments
_FAILED_COMMAND = r"(?m)^Exit Code: -?[1-9]\d*$"
_IGNORED_TYPES = ("info", "warning", "error")
_MEMORY_SECTION = r"(?ms)^## Gemini Added Memories\n(.*?)(?=^##? |\Z)"


def read_event(payload: Payload, name: str) -> Event | None:
    event = common_hooks.read_event(payload, name, _EVENTS)
    if event is None:
        return None
    if event.kind == "failure":
        error = _error(event.tool, object_field(payload, "tool_response"))
        return event._replace(error=error) if error else None
    if event.kind == "tool" and event.tool == _DELEGATING_TOOL:
        return event._replace(kind="subagent")
    if event.prompt.startswith("<hook_context>"):
        # A headless run puts what hooks said at the start in front of the prompt.
        _, _, prompt = event.prompt.rpartition("</hook_context>")
        return event._replace(prompt=prompt.lstrip(), scripted=True)
    return event


def _error(tool: str, result: Payload) -> str:
    """Return what a tool printed, if it failed."""
    output = records.content_text(result.get("llmContent"))
    if result.get("error"):
        return f"{text_field(object_field(result, 'error'), 'message')}\n{output}"
    if tool == "run_shell_command" and re.search(_FAILED_COMMAND, output):
        return output
    return ""


def respond(event: Event, answer: Answer) -> Payload:
    if answer.denial:
        return {"decision": "deny", "reason": answer.denial}
    if event.kind == "subagent":
        prompt = f"{answer.context}\n\n{text_field(event.arguments, 'prompt')}"
        arguments = {**event.arguments, "prompt": prompt}  # these replace all of the call's arguments
        return {"hookSpecificOutput": {"hookEventName": event.name, "tool_input": arguments}}
    return common_hooks.respond(event, answer)


def settings(setup: Setup) -> list[Addition]:
    rules = [setup.append("policies/fedmem.toml", "rule", value=_deny_rule(vault)) for vault in setup.vaults]
    return [
        *common_hooks.hook_settings(setup, "settings.json", _EVENTS, units_per_second=1000),
        *setup.mcp_server("settings.json", "mcpServers"),
        *rules,
    ]


def _deny_rule(vault: str) -> Payload:
    """Return a policy rule that blocks writes to a vault outside its inbox."""
    # The pattern is tried on the call's arguments as JSON. It cannot look ahead, so it spells out "not `90`".
    quoted_vault = json.dumps(os.path.join(vault, ""), ensure_ascii=False)
    prefix = re.escape(quoted_vault.removesuffix('"'))
    return {
        "toolName": ["write_file", "replace"],
        "argsPattern": f'"file_path":{prefix}([^9]|9[^0])',
        "decision": "deny",
        "priority": 100,
        "denyMessage": f"fedmem: an agent may write only under {INBOX}/. Use `fedmem propose TEXT`.",
    }


def transcripts(skipped: Skipped) -> Iterator[Transcript]:
    """Yield the conversations in `tmp/<project>/chats/session-*.jsonl`."""
    for path in records.find_paths(PROFILE.home.path(), "tmp/*/chats/session-*.jsonl"):
        session = records.find_in_header(path, _session_id)
        project = os.path.dirname(os.path.dirname(path))
        folder = _working_folder(project)
        yield from records.file_transcript("gemini", path, session=session, folder=folder, skipped=skipped)


def _session_id(record: Record) -> str:
    return as_string(record.get("sessionId"))


def _working_folder(project: str) -> str:
    try:
        with open(os.path.join(project, ".project_root"), "rb") as stream:
            return os.fsdecode(stream.read()).strip()
    except OSError:
        return ""


def messages(transcript: Transcript, skipped: Skipped) -> Iterator[Message]:
    previous = None
    for record in records.read_json_lines(transcript.path, skipped):
        match record:
            case {"type": "user" | "gemini" as role, "content": content}:
                calls = records.as_records(record.get("toolCalls"))
                if any(is_proposal(call.get("name"), call.get("args")) for call in calls):
                    yield records.PROPOSAL
                # `content` also holds the text of any files that a prompt named.
                text = records.content_text(record.get("displayContent") or content)
                current = (record.get("id"), text)
                if text and current != previous:  # a message is written again each time that it is updated
                    previous = current
                    yield Message(
                        speaker="person" if role == "user" else "agent",
                        text=text,
                        date=as_date(record.get("timestamp")),
                        model=as_string(record.get("model")),
                    )
            case {"sessionId": _} | {"$set": _} | {"$patch": _} | {"$rewindTo": _}:
                pass
            case _ if record.get("type") not in _IGNORED_TYPES:
                skipped["unknown"] += 1


def memory_folders(repositories: Sequence[str]) -> Iterator[MemoryFolder]:
    """Yield the folders `tmp/<project>/memory`."""
    for path in records.find_paths(PROFILE.home.path(), "tmp/*/memory"):
        project = os.path.dirname(path)
        yield MemoryFolder(path, partial(_working_folders, project))


def _working_folders(project: str) -> set[str]:
    return {_working_folder(project)}


def memory_files() -> Iterator[MemoryFile]:
    """Yield the user's GEMINI.md. One section of it is memory, and the rest is the person's own instructions."""
    path = os.path.join(PROFILE.home.path(), "GEMINI.md")
    yield MemoryFile(path, split=re.compile(_MEMORY_SECTION).findall, has_lists=True)


def judge_command() -> HeadlessCommand:
    """It has no option to turn off hooks or tools, so the settings of its working folder do that."""
    folder_settings = {"hooksConfig": {"enabled": False}, "tools": {"core": []}}
    return HeadlessCommand(
        ("gemini", "--extensions", "none", "--allowed-mcp-server-names", "none"),
        environment={"GEMINI_CLI_TRUST_WORKSPACE": "true"},
        files={".gemini/settings.json": json.dumps(folder_settings)},
    )
