"""Claude Code: `projects/<folder>/<session>.jsonl`."""

from collections.abc import Iterator
from pathlib import Path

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

_BOOKKEEPING = (  # how their types begin
    *("system", "summary", "attachment", "progress", "queue-operation", "file-history", "last-prompt", "api-request"),
    *("atis-latch", "tools-used", "cost-state", "mode", "permission-mode", "custom-title", "ai-title"),
)
_NOT_SPOKEN = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")


def transcripts(skipped: Skipped) -> Iterator[Transcript]:
    for project in sorted(home("claude").glob("projects/*/")):
        yield from transcripts_in(project, skipped)


def transcripts_in(project: Path, skipped: Skipped) -> Iterator[Transcript]:
    for file in sorted(project.glob("*.jsonl")):
        yield from in_file("claude", file, file.stem, opening(file, _folder), skipped)


def messages(transcript: Transcript, skipped: Skipped) -> Iterator[Message]:
    for record in lines(transcript.path, skipped):
        match record:
            case {"type": "user" | "assistant" as kind, "message": {"content": content} as message}:
                if (text := text_of(content)) and not any(map(record.get, _NOT_SPOKEN)):
                    facts = day(record.get("timestamp")), string(message.get("model")), string(record.get("cwd"))
                    yield Message("person" if kind == "user" else "agent", text, *facts)
            case _ if not string(record.get("type")).startswith(_BOOKKEEPING):
                skipped["unknown"] += 1


def _folder(record: Record) -> str | None:
    return string(record.get("cwd")) or None
