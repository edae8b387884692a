"""Gemini CLI: `tmp/<project>/chats/session-*.jsonl`."""

import os
from collections.abc import Iterator
from pathlib import Path

from fedmem.agents.transcripts.model import (
    Message,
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

_BOOKKEEPING = ("info", "warning", "error")


def project_root(project: Path) -> str:
    try:
        return os.fsdecode((project / ".project_root").read_bytes()).strip()
    except OSError:
        return ""


def transcripts(skipped: Skipped) -> Iterator[Transcript]:
    for file in sorted(home("gemini").glob("tmp/*/chats/session-*.jsonl")):
        session = opening(file, lambda header: string(header.get("sessionId")))
        yield from in_file("gemini", file, session, project_root(file.parent.parent), skipped)


def messages(transcript: Transcript, skipped: Skipped) -> Iterator[Message]:
    previous = None
    for record in lines(transcript.path, skipped):
        match record:
            case {"type": "user" | "gemini" as kind, "content": content}:
                text = text_of(record.get("displayContent") or content)  # `content` has the files that a prompt named
                if text and (record.get("id"), text) != previous:  # a message is written again each time it is updated
                    previous = record.get("id"), text
                    facts = day(record.get("timestamp")), string(record.get("model"))
                    yield Message("person" if kind == "user" else "agent", text, *facts)
            case {"sessionId": _} | {"$set": _} | {"$patch": _} | {"$rewindTo": _}:
                pass
            case _ if record.get("type") not in _BOOKKEEPING:
                skipped["unknown"] += 1
