"""Reading the stored conversations of any agent. Each agent's own file knows its format."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol, cast

from fedmem.agents.model import AGENT_NAMES, load_agent
from fedmem.agents.records import HeadlessCommand, Message, Skipped, Transcript

AGENTS_WITH_TRANSCRIPTS = tuple(name for name in AGENT_NAMES if hasattr(load_agent(name), "transcripts"))


class TranscriptReader(Protocol):
    """What an agent's module defines if the agent stores its conversations."""

    def transcripts(self, skipped: Skipped) -> Iterator[Transcript]:
        """Yield each conversation that the person held, reading only enough to learn which folder it began in."""

    def messages(self, transcript: Transcript, skipped: Skipped) -> Iterator[Message]:
        """Yield what the person and the agent said, in order, without tool calls, tool results or reasoning.

        In place of a tool call that proposes a suggestion, yield `records.PROPOSAL`.
        """

    def judge_command(self) -> HeadlessCommand:
        """Return how to have the agent answer one request with the user's own model, with tools and hooks off."""


class Turn(NamedTuple):
    """A person's prompt, and the agent's final reply to it."""

    person: str
    agent: str
    model: str
    date: str
    proposed: bool = False  # whether the agent proposed a suggestion during it


def reader(agent: str) -> TranscriptReader:
    """Return the reader for one of AGENTS_WITH_TRANSCRIPTS."""
    return cast(TranscriptReader, load_agent(agent))


def turns(messages: Iterable[Message]) -> Iterator[Turn]:
    """Pair each prompt with the agent's last message after it, which is what a hook at the end of a turn is given."""
    turn = None
    for message in messages:
        if message.speaker == "agent":
            turn = turn or Turn(person="", agent="", model="", date="")
            if message.proposes:
                turn = turn._replace(proposed=True)
            else:
                turn = turn._replace(agent=message.text, model=message.model, date=message.date)
        else:
            if turn:
                yield turn
            turn = Turn(person=message.text, agent="", model="", date=message.date)
    if turn:
        yield turn
