"""OpenCode: the tables `session`, `message` and `part` of `opencode.db`."""

import os
from collections.abc import Iterator
from pathlib import Path

from fedmem.agents.transcripts.model import RECORD_BYTES, Message, Skipped, Transcript, day, parse, rows, string

_BOOKKEEPING = (
    "tool",
    "step-start",
    "step-finish",
    "reasoning",
    "file",
    "patch",
    "snapshot",
    "agent",
    "subtask",
    "retry",
    "compaction",
)
_SESSIONS = """
    SELECT session.id, directory, max(part.time_updated) / 1000.0, count(*)
    FROM session JOIN part ON part.session_id = session.id
    WHERE parent_id IS NULL GROUP BY session.id ORDER BY session.time_created
"""
_PARTS = """
    SELECT message.time_created / 1000.0, message.data, iif(length(part.data) <= ?, part.data, NULL)
    FROM message JOIN part ON part.message_id = message.id
    WHERE message.session_id = ? ORDER BY message.time_created, message.id, part.id
"""


def transcripts(skipped: Skipped) -> Iterator[Transcript]:
    data = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share").expanduser()
    for file in data.glob("opencode/opencode.db"):
        for row in rows(str(file), _SESSIONS, (), skipped):
            yield Transcript("opencode", str(file), *row)


def messages(transcript: Transcript, skipped: Skipped) -> Iterator[Message]:
    for moment, about, data in rows(transcript.path, _PARTS, (RECORD_BYTES, transcript.session), skipped):
        if data is None:
            skipped["too_large"] += 1
        elif (part := parse(data, skipped)) is not None and (message := parse(about, skipped)) is not None:
            match message, part:
                case ({"summary": True}, _) | (_, {"synthetic": True} | {"ignored": True}):
                    pass  # written by OpenCode itself
                case {"role": "user"}, {"type": "text", "text": str(text)}:
                    yield Message("person", as_typed(text), day(moment))
                case {"role": "assistant"}, {"type": "text", "text": str(text)}:
                    yield Message("agent", text, day(moment), string(message.get("modelID")))
                case _ if part.get("type") not in _BOOKKEEPING:
                    skipped["unknown"] += 1


def as_typed(prompt: str) -> str:
    """`opencode run` puts a prompt that has a space in quotes, and escapes the quotes in it."""
    inner = prompt[1:-1]
    wrapped = prompt.startswith('"') and prompt.endswith('"') and '"' not in inner.replace('\\"', "")
    return inner.replace('\\"', '"') if wrapped else prompt
