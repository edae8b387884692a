"""Helpers with which an agent's file reads what that agent has stored on this machine. None of them writes."""

import glob
import json
import os
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import islice
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

MAX_RECORD_BYTES = 2 * 1024 * 1024  # once parsed, a record can take 25 times its size
_MAX_HEADER_RECORDS = 50  # a transcript says where it began within this many records
_MAX_EPOCH_SECONDS = 2**34

Record = dict[str, Any]
Speaker = Literal["person", "agent"]


class Skipped(Counter[Literal["cut_off", "unknown", "too_large", "unreadable"]]):
    """Counts what could not be read. "unreadable" counts files, and the others count records."""

    def __init__(self) -> None:
        super().__init__()
        self.unreadable_files: list[str] = []

    def add_unreadable(self, path: str) -> None:
        self["unreadable"] += 1
        if path not in self.unreadable_files:
            self.unreadable_files.append(path)


class Transcript(NamedTuple):
    """Where one conversation is stored."""

    agent: str  # the agent's name
    path: str  # its own file, or the database that holds it
    session: str = ""
    folder: str = ""  # where the agent was started; empty if that was not recorded
    written: float = 0  # when it last changed, in seconds since the epoch
    size: int = 0  # bytes of a file, or rows of a database
    scripted: bool = False  # whether it records that the run was headless
    started: float | None = None  # when it began, if it is in a database; see `start_time`

    @property
    def key(self) -> str:
        """A string that identifies the conversation."""
        return ascii((self.path, self.session))

    @property
    def version(self) -> str:
        """A string that changes whenever the conversation does."""
        return f"{self.written}/{self.size}"


class Message(NamedTuple):
    speaker: Speaker
    text: str
    date: str = ""  # YYYY-MM-DD, in UTC
    model: str = ""
    folder: str = ""  # where the agent was working at the time, if it records that
    proposes: bool = False  # whether this stands for a tool call that proposes a suggestion, and so has no text


PROPOSAL = Message("agent", "", proposes=True)


class HeadlessCommand(NamedTuple):
    """A command that is given one request, and prints a model's answer. It is run in an empty folder."""

    arguments: Sequence[str]
    environment: Mapping[str, str] = MappingProxyType({})  # variables to add
    files: Mapping[str, str] = MappingProxyType({})  # the text of each file to put in that folder first
    reads_stdin: bool = True  # if not, the request is its last argument


class MemoryFolder(NamedTuple):
    """A folder of Markdown files in which an agent keeps its memory of one working folder.

    An agent's module yields these from `memory_folders(repositories)`, which is given the connected repositories.
    """

    path: str
    working_folders: Callable[[], set[str]]  # finds every folder that this memory might be about, which can be slow


class MemoryFile(NamedTuple):
    """A file in which an agent keeps memory that applies everywhere. Its module yields these from `memory_files()`."""

    path: str
    split: Callable[[str], list[str]]  # returns the passages of the file's text that are memory
    has_lists: bool = False  # whether each passage is a Markdown list of memories, rather than one memory
    type: str = "fact"  # or "preference"


def find_paths(folder: str, pattern: str) -> list[str]:
    """Return the paths in a folder that match a glob pattern, sorted."""
    matches = glob.glob(pattern, root_dir=folder, recursive=True, include_hidden=True)
    return sorted(os.path.join(folder, os.path.normpath(match)) for match in matches)


def file_transcript(
    agent: str, path: str, *, session: str, folder: str, skipped: Skipped, scripted: bool = False
) -> Iterator[Transcript]:
    """Yield the transcript that a file holds, or nothing if the file is unreadable."""
    try:
        status = os.stat(path)
    except OSError:
        skipped.add_unreadable(path)
        return
    yield Transcript(
        agent, path, session=session, folder=folder, written=status.st_mtime, size=status.st_size, scripted=scripted
    )


def database_transcripts(agent: str, path: str, query: str, skipped: Skipped) -> Iterator[Transcript]:
    """Yield the transcripts in a database, if it exists.

    `query` selects each one's id, folder, time and size, whether it was scripted, and when it began.
    """
    if not os.path.exists(path):
        return
    for session, folder, written, size, scripted, started in read_rows(path, query, (), skipped):
        yield Transcript(
            agent,
            path,
            session=session,
            folder=folder,
            written=written,
            size=size,
            scripted=bool(scripted),
            started=started or 0,
        )


def start_time(transcript: Transcript) -> float:
    """Return when a conversation began, in seconds since the epoch. It is 0 if that was not recorded."""
    from datetime import datetime  # most hooks never need it

    if transcript.started is not None:
        return transcript.started
    timestamp = find_in_header(transcript.path, lambda record: record.get("timestamp") or record.get("startTime"))
    try:
        return datetime.fromisoformat(as_string(timestamp)).timestamp()
    except (ValueError, OverflowError):
        return 0


def parse_record(data: str | bytes, skipped: Skipped) -> Record | None:
    """Parse one JSON object. Anything else is counted in `skipped`, and gives None."""
    try:
        record = json.loads(data)
    except (ValueError, RecursionError):
        skipped["cut_off"] += 1
        return None
    if not isinstance(record, dict):
        skipped["unknown"] += 1
        return None
    return record


def read_json_lines(path: str, skipped: Skipped) -> Iterator[Record]:
    """Yield the records of a JSON Lines file, holding no more than one in memory."""
    try:
        with open(path, "rb") as stream:
            while line := stream.readline(MAX_RECORD_BYTES):
                if len(line) == MAX_RECORD_BYTES and not line.endswith(b"\n"):
                    skipped["too_large"] += 1
                    while line and not line.endswith(b"\n"):
                        line = stream.readline(MAX_RECORD_BYTES)
                elif not line.isspace():
                    record = parse_record(line, skipped)
                    if record is not None:
                        yield record
    except OSError:
        skipped.add_unreadable(path)


def find_in_header(path: str, find: Callable[[Record], str | None]) -> str:
    """Try `find` on the first records of a JSON Lines file, and return its first result that is not None."""
    for record in islice(read_json_lines(path, Skipped()), _MAX_HEADER_RECORDS):
        found = find(record)
        if found is not None:
            return found
    return ""


def last_line_with(path: str, text: str) -> bytes:
    """Return the last line of a file that holds a text, without parsing the file. It is empty if there is none."""
    import mmap  # most hooks never need it

    try:
        with open(path, "rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
            position = data.rfind(text.encode(errors="replace"))
            if position < 0:
                return b""
            data.seek(data.rfind(b"\n", 0, position) + 1)
            return data.readline()
    except (OSError, ValueError):  # an empty file cannot be mapped
        return b""


def read_rows(path: str, query: str, arguments: tuple[object, ...], skipped: Skipped) -> Iterator[Any]:
    """Yield the rows of a query on an agent's SQLite database, which the agent may have open."""
    import sqlite3

    # Even a read-only connection leaves a write-ahead log beside a database that has none, unless it is immutable.
    options = "mode=ro" if os.path.exists(f"{path}-wal") else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{_sqlite_uri(path)}?{options}", uri=True)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            yield from database.execute(query, arguments)
    except sqlite3.Error:
        skipped.add_unreadable(path)


def optional_column(path: str, table: str, column: str) -> str:
    """Return a column's name for use in a query, or NULL if this version of an agent's database lacks it."""
    query = "SELECT 1 FROM pragma_table_info(?) WHERE name = ?"
    exists = os.path.exists(path) and list(read_rows(path, query, (table, column), Skipped()))
    return f"{table}.{column}" if exists else "NULL"


def _sqlite_uri(path: str) -> str:
    path = os.path.abspath(path).replace(os.sep, "/")
    if not path.startswith("/"):  # it starts with a drive letter
        path = f"/{path}"
    escaped = path.replace("%", "%25").replace("?", "%3F").replace("#", "%23")
    return f"file://{escaped}"


def content_text(content: object) -> str:
    """Return the text of a message's content, which is a string or a list of parts. Reasoning is left out."""
    if not isinstance(content, list):
        return as_string(content)
    texts = []
    for part in content:
        match part:
            case {"thought": True}:
                pass
            case {"text": str(text)}:
                texts.append(text)
    return "\n\n".join(texts)


def as_string(value: object) -> str:
    """Return the value if it is a string, or else an empty string."""
    return value if isinstance(value, str) else ""


def as_records(value: object) -> list[Record]:
    """Return the objects in a list. Any other value has none."""
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, dict)]


def as_date(timestamp: object) -> str:
    """Return the date of an ISO timestamp, or of a number of seconds since the epoch."""
    if isinstance(timestamp, int | float) and 0 < timestamp < _MAX_EPOCH_SECONDS:
        return time.strftime("%Y-%m-%d", time.gmtime(timestamp))
    return as_string(timestamp)[: len("YYYY-MM-DD")]
