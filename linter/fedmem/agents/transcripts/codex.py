"""Codex CLI: `sessions/YYYY/MM/DD/rollout-<time>-<session>.jsonl`."""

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
    text_of,
)

# A `response_item` repeats each message, and its user role also carries instructions that Codex injected.
_BOOKKEEPING = ("session_meta", "response_item", "event_msg", "compacted", "world_state")
_ID_CHARACTERS = 36


def transcripts(skipped: Skipped) -> Iterator[Transcript]:
    for place in ("sessions", "archived_sessions"):
        for file in sorted((home("codex") / place).rglob("rollout-*.jsonl")):
            yield from in_file("codex", file, file.stem[-_ID_CHARACTERS:], opening(file, _folder), skipped)


def messages(transcript: Transcript, skipped: Skipped) -> Iterator[Message]:
    model = folder = ""
    for record in lines(transcript.path, skipped):
        match record:
            case {"type": "turn_context", "payload": dict(context)}:
                model, folder = string(context.get("model")), string(context.get("cwd"))
            case {
                "type": "event_msg",
                "payload": {
                    "type": "item_completed",
                    "item": {"type": "UserMessage" | "AgentMessage" as kind, "content": content},
                }
                | {"type": "user_message" | "agent_message" as kind, "message": content},
            }:
                facts = day(record.get("timestamp")), model, folder
                yield Message("person" if kind.lower().startswith("user") else "agent", text_of(content), *facts)
            case _ if record.get("type") not in _BOOKKEEPING:
                skipped["unknown"] += 1


def _folder(record: Record) -> str | None:
    match record:
        case {"type": "session_meta", "payload": {"source": {"subagent": _}}}:
            return ""  # its prompts were written by another agent
        case {"type": "session_meta", "payload": {"cwd": str(folder)}}:
            return folder
    return None
