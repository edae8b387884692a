"""What every client's transcripts are read into."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

Skipped = Counter[Literal["cut_off", "unknown", "too_large", "unreadable"]]  # records; "unreadable" counts files


class Transcript(NamedTuple):
    client: str
    path: str  # a file of its own, or the database that holds it
    session: str = ""
    folder: str = ""  # where the agent was started; empty if that was not recorded
    written: float = 0  # when it last changed, in seconds since the epoch
    size: int = 0  # bytes of a file, or rows of a database

    @property
    def key(self) -> str:
        return ascii((self.path, self.session))

    @property
    def version(self) -> str:
        return f"{self.written}/{self.size}"


class Message(NamedTuple):
    speaker: Literal["person", "agent"]
    text: str
    date: str = ""  # YYYY-MM-DD, in UTC
    model: str = ""
    folder: str = ""  # where the agent then was, if the client says


class Turn(NamedTuple):
    person: str
    agent: str
    model: str
    date: str


def turns(messages: Iterable[Message]) -> Iterator[Turn]:
    """Each prompt with the agent's last message after it, which is what a hook at the end of the turn is given."""
    turn = None
    for message in messages:
        if message.speaker == "agent":
            turn = Turn(turn.person if turn else "", message.text, message.model, message.date)
        else:
            if turn:
                yield turn
            turn = Turn(message.text, "", "", message.date)
    if turn:
        yield turn
