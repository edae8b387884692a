"""What every client's transcripts are read into."""

import json
import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from fedmem.agents.model import load_agent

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


RECORD_BYTES = 2 * 1024 * 1024  # once parsed, a record can take 25 times its size
_OPENING_RECORDS = 50  # a transcript says where it began within these

Record = dict[str, Any]


def parse(data: str | bytes, skipped: Skipped) -> Record | None:
    try:
        record = json.loads(data)
    except (ValueError, RecursionError):
        skipped["cut_off"] += 1
        return None
    if not isinstance(record, dict):
        skipped["unknown"] += 1
        return None
    return record


def lines(path: str, skipped: Skipped) -> Iterator[Record]:
    """The records of a JSON Lines file, holding no more than one in memory."""
    try:
        with open(path, "rb") as stream:
            while line := stream.readline(RECORD_BYTES):
                if len(line) == RECORD_BYTES and not line.endswith(b"\n"):
                    skipped["too_large"] += 1
                    while line and not line.endswith(b"\n"):
                        line = stream.readline(RECORD_BYTES)
                elif not line.isspace() and (record := parse(line, skipped)) is not None:
                    yield record
    except OSError:
        skipped["unreadable"] += 1


def rows(path: str, query: str, arguments: tuple[object, ...], skipped: Skipped) -> Iterator[Any]:
    import sqlite3
    from contextlib import closing

    # Even a read-only connection leaves a write-ahead log beside a database that has none, unless it is immutable.
    options = "mode=ro" if os.path.exists(f"{path}-wal") else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{Path(path).absolute().as_uri()}?{options}", uri=True)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            yield from database.execute(query, arguments)
    except sqlite3.Error:
        skipped["unreadable"] += 1


def in_file(name: str, file: Path, session: str, folder: str, skipped: Skipped) -> Iterator[Transcript]:
    try:
        status = file.stat()
    except OSError:
        skipped["unreadable"] += 1
    else:
        yield Transcript(name, str(file), session, folder, status.st_mtime, status.st_size)


def opening(file: Path, find: Callable[[Record], str | None]) -> str:
    """The first thing that `find` sees in a file's opening records."""
    for _, record in zip(range(_OPENING_RECORDS), lines(str(file), Counter()), strict=False):
        if (found := find(record)) is not None:
            return found
    return ""


def text_of(content: object) -> str:
    """A message's text, given as a string or as a list of parts of which some are text."""
    if not isinstance(content, list):
        return string(content)
    return "\n\n".join(_texts(content))


def _texts(parts: Iterable[object]) -> Iterator[str]:
    for part in parts:
        match part:
            case {"thought": True}:
                pass
            case {"text": str(text)}:
                yield text


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def day(moment: object) -> str:
    """The date of an ISO timestamp, or of seconds since the epoch."""
    if isinstance(moment, int | float) and 0 < moment < 2**34:
        return time.strftime("%Y-%m-%d", time.gmtime(moment))
    return string(moment)[:10]


def home(name: str) -> Path:
    """A client's settings folder."""
    return Path(load_agent(name).PROFILE.home.path())
