"""OpenCode. Its hooks are JavaScript, so opencode_plugin.js passes them on to `fedmem hook opencode EVENT`."""

import json
import os
from collections.abc import Iterator

from fedmem.agents import records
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
from fedmem.agents.records import HeadlessCommand, Message, Skipped, Transcript, as_date, as_string
from fedmem.agents.setup import Addition, Setup, server_command

_DATA_FOLDER = Folder("~/.local/share", variable="XDG_DATA_HOME", subfolder="opencode")

PROFILE = Profile(
    title="OpenCode",
    product_names=("OpenCode",),
    home=Folder("~/.config", variable="XDG_CONFIG_HOME", subfolder="opencode"),
    user_instruction_files=("AGENTS.md",),
    shell_variables=("OPENCODE",),
    notes=("It asks before it opens a vault file.",),
    instruction_names=("context.md", "opencode.json", "opencode.jsonc"),
    mcp_files=("opencode.json",),
    shows_messages=True,
    state_folders=(
        _DATA_FOLDER,
        Folder("~/.local/state", variable="XDG_STATE_HOME", subfolder="opencode"),
        Folder("~/.cache", variable="XDG_CACHE_HOME", subfolder="opencode"),
    ),
)

_EVENTS: dict[str, Kind] = {
    "session.created": "start",
    "subagent.created": "subagent",
    "chat.message": "prompt",
    "tool.execute.before": "tool",
    "tool.failed": "failure",
    "experimental.text.complete": "reply",
    "session.deleted": "end",
}
# A handler's arguments do not name their event. The field that their `output` has tells which it is.
_EVENT_NAMES_BY_FIELD = {"parts": "chat.message", "args": "tool.execute.before", "text": "experimental.text.complete"}

_IGNORED_PART_TYPES = (
    "agent",
    "compaction",
    "file",
    "patch",
    "reasoning",
    "retry",
    "snapshot",
    "step-finish",
    "step-start",
    "subtask",
    "tool",
)
# `opencode run` has nobody to ask, so it denies the session the tool that asks a question.
_SESSIONS_QUERY = """
    SELECT session.id, directory, max(part.time_updated) / 1000.0, count(*),
        instr({permission}, '"permission":"question","pattern":"*","action":"deny"'), session.time_created / 1000.0
    FROM session JOIN part ON part.session_id = session.id
    WHERE parent_id IS NULL GROUP BY session.id ORDER BY session.time_created
"""
# A part that is too long becomes NULL.
_PARTS_QUERY = """
    SELECT message.time_created / 1000.0, message.data, iif(length(part.data) <= ?, part.data, NULL)
    FROM message JOIN part ON part.message_id = message.id
    WHERE message.session_id = ? ORDER BY message.time_created, message.id, part.id
"""


def read_event(payload: Payload, name: str) -> Event | None:
    details = object_field(payload, "input") or object_field(payload, "properties")
    output = object_field(payload, "output")
    name = name or text_field(payload, "type") or guess_event_name(output, _EVENT_NAMES_BY_FIELD)
    if name not in _EVENTS:
        return None
    return Event(
        kind=_EVENTS[name],
        name=name,
        session=text_field(details, "sessionID"),
        cwd=text_field(payload, "cwd") or text_field(object_field(details, "info"), "directory"),
        prompt=_prompt(output.get("parts")),
        reply=text_field(output, "text"),
        model=text_field(payload, "model"),
        tool=text_field(details, "tool"),
        arguments=object_field(output, "args"),
        error=text_field(output, "error"),
        from_subagent=payload.get("subagent") is True,
        scripted=payload.get("scripted") is True,
    )


def _prompt(parts: object) -> str:
    """Join the parts of a message that the person typed."""
    texts = []
    for item in records.as_records(parts):
        if item.get("type") == "text" and not item.get("synthetic"):
            texts.append(text_field(item, "text"))
    return unquote_prompt("\n".join(texts))


def unquote_prompt(prompt: str) -> str:
    """Undo the quoting by `opencode run`, which wraps a prompt that has a space and escapes the quotes inside it."""
    if not (prompt.startswith('"') and prompt.endswith('"')):
        return prompt
    inner = prompt[1:-1]
    if '"' in inner.replace('\\"', ""):  # an unescaped quote shows that the person typed the outer ones
        return prompt
    return inner.replace('\\"', '"')


def respond(event: Event, answer: Answer) -> Payload:
    if answer.denial:
        return {"denial": answer.denial}
    return {"context": answer.context, "message": answer.message}


def settings(setup: Setup) -> list[Addition]:
    with open(os.path.join(os.path.dirname(__file__), "opencode_plugin.js"), encoding="utf-8") as stream:
        plugin = stream.read()
    commands = {"hook": setup.hook_command(), "server": server_command() if setup.mcp else None}
    return [setup.create("plugins/fedmem.js", f"{plugin}\nconst COMMANDS = {json.dumps(commands)};\n")]


def transcripts(skipped: Skipped) -> Iterator[Transcript]:
    """Yield the conversations in `opencode.db`."""
    path = os.path.join(_DATA_FOLDER.path(), "opencode.db")
    query = _SESSIONS_QUERY.format(permission=records.optional_column(path, "session", "permission"))
    yield from records.database_transcripts("opencode", path, query, skipped)


def messages(transcript: Transcript, skipped: Skipped) -> Iterator[Message]:
    arguments = (records.MAX_RECORD_BYTES, transcript.session)
    for timestamp, message_json, part_json in records.read_rows(transcript.path, _PARTS_QUERY, arguments, skipped):
        if part_json is None:
            skipped["too_large"] += 1
            continue
        message_part = records.parse_record(part_json, skipped)
        if message_part is None:
            continue
        message = records.parse_record(message_json, skipped)
        if message is None:
            continue

        match message, message_part:
            case ({"summary": True}, _) | (_, {"synthetic": True} | {"ignored": True}):
                pass  # OpenCode wrote this itself
            case {"role": "user"}, {"type": "text", "text": str(content)}:
                yield Message("person", unquote_prompt(content), date=as_date(timestamp))
            case {"role": "assistant"}, {"type": "text", "text": str(content)}:
                yield Message("agent", content, date=as_date(timestamp), model=as_string(message.get("modelID")))
            case _, {"type": "tool", "tool": tool, "state": {"input": tool_arguments}}:
                if is_proposal(tool, tool_arguments):
                    yield records.PROPOSAL
            case _ if message_part.get("type") not in _IGNORED_PART_TYPES:
                skipped["unknown"] += 1


def judge_command() -> HeadlessCommand:
    """Its hooks are plugins, which `--pure` leaves out. With a title given, no second model is asked to write one."""
    agent = {"mode": "primary", "permission": {"*": "deny"}}  # an agent's own rules come after all of the user's
    return HeadlessCommand(
        ("opencode", "run", "--pure", "--agent", "fedmem-judge", "--title", "fedmem harvest"),
        files={"opencode.json": json.dumps({"share": "disabled", "agent": {"fedmem-judge": agent}})},
    )
