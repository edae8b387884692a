"""Copilot CLI: `session-state/<session>/events.jsonl`."""

from collections.abc import Iterator

from fedmem.agents.transcripts.model import (
    Message,
    Record,
    Skipped,
    Transcript,
    day,
    home,
    in_file,
    lines,
    opening,
    string,
)

_BOOKKEEPING = ("session.", "assistant.", "tool.", "hook.", "system.", "permission.", "subagent.", "skill.", "abort")


def transcripts(skipped: Skipped) -> Iterator[Transcript]:
    for file in sorted(home("copilot").glob("session-state/*/events.jsonl")):
        yield from in_file("copilot", file, file.parent.name, opening(file, _folder), skipped)


def messages(transcript: Transcript, skipped: Skipped) -> Iterator[Message]:
    folder = ""
    for record in lines(transcript.path, skipped):
        match record:
            case {"agentId": str()} | {"data": {"parentToolCallId": str()}}:
                pass  # a sub-agent's
            case {"type": "user.message" | "assistant.message" as kind, "data": {"content": str(text)} as data}:
                if text:
                    facts = day(record.get("timestamp")), string(data.get("model")), folder
                    yield Message("person" if kind == "user.message" else "agent", text, *facts)
            case {"type": "session.context_changed", "data": {"cwd": str(moved)}} | {
                "type": "session.resume",
                "data": {"context": {"cwd": str(moved)}},
            }:
                folder = moved
            case _ if not string(record.get("type")).startswith(_BOOKKEEPING):
                skipped["unknown"] += 1


def _folder(record: Record) -> str | None:
    match record:
        case {"type": "session.start", "data": {"context": {"cwd": str(folder)}}}:
            return folder
    return None
