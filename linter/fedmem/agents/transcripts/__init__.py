"""The conversations that agent clients keep on this machine. A module per client; none of them writes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from importlib import import_module
from typing import Protocol, cast

from fedmem.agents.transcripts.model import Message, Skipped, Transcript, turns

AGENTS_WITH_TRANSCRIPTS = ("claude", "codex", "gemini", "copilot", "opencode", "hermes")


class TranscriptReader(Protocol):
    def transcripts(self, skipped: Skipped) -> Iterator[Transcript]:
        """Every conversation of the person's own, read no further than the folder that it began in."""

    def messages(self, transcript: Transcript, skipped: Skipped) -> Iterator[Message]:
        """What the person and the agent said, in order: no tool call, tool result or reasoning."""


def reader(client: str) -> TranscriptReader:
    return cast(TranscriptReader, import_module(f"{__name__}.{client}"))


def last_reply(client: str, path: str) -> str:
    """The agent's answer to the latest prompt in a transcript file; empty if it is not written yet."""
    reply = ""
    for turn in turns(reader(client).messages(Transcript(client, path), Counter())):
        reply = turn.agent
    return reply
