"""Reading a vault's files line by line, so that an edit keeps every other byte."""

import re
from collections.abc import Iterator

from fedmem.errors import TooLarge
from fedmem.markdown.text import as_utf8, lenient_text
from fedmem.vault import layout, logs
from fedmem.vault.mentions import is_media
from fedmem.vault.snapshot import Snapshot
from fedmem.vault.suggestion_parser import Entry, parse_entries, split_drop_box
from fedmem.vault.suggestions import is_suggestion_file


class EditableText:
    """A file's `lines`, without their line ends or a BOM. Set a line to change it, and `remove` it to delete it."""

    def __init__(self, data: bytes) -> None:
        text = data.decode(errors="surrogateescape")
        self._bom = "\ufeff" if text.startswith("\ufeff") else ""
        pieces = re.split(r"(\r\n?|\n)", text.removeprefix(self._bom))
        self.lines = pieces[::2]
        self._ends = [*pieces[1::2], ""]

    def remove(self, index: int) -> None:
        """Delete a line. The others keep their indexes."""
        self.lines[index] = ""
        self._ends[index] = ""

    def to_bytes(self) -> bytes:
        text = "".join(line + end for line, end in zip(self.lines, self._ends, strict=True))
        return (self._bom + text).encode(errors="surrogateescape")


def content(snapshot: Snapshot, path: str) -> bytes:
    """Return a file's bytes. There are none for a symlink, an image or the like, and a file too large to read."""
    if not snapshot.is_file(path) or is_media(path):
        return b""
    try:
        return snapshot.read(path)
    except TooLarge:
        return b""


def is_log(path: str) -> bool:
    """Return whether a file is a log, or a report that waits to be added to one."""
    return logs.is_log(path) or path.startswith(f"{layout.REPORTS}/")


def holds_suggestions(path: str) -> bool:
    """Return whether a file is a waiting or an archived suggestion. The drop box is neither."""
    return is_suggestion_file(path) or (path.startswith(f"{layout.ARCHIVED_INBOX}/") and layout.is_note(path))


def entries_in(path: str, data: bytes) -> Iterator[tuple[Entry, range]]:
    """Yield each entry of the drop box or of a file in the inbox, with the indexes of its lines."""
    sections = [(1, as_utf8(data))]
    if path == layout.DROP_BOX:
        sections = [(first_line, section) for first_line, section in split_drop_box(data).sections]
    for first_line, section in sections:
        entries = parse_entries(lenient_text(section), first_line)
        ends = [*(entry.line for entry in entries[1:]), first_line + len(section.splitlines())]
        for entry, end in zip(entries, ends, strict=False):
            yield entry, range(entry.line - 1, end - 1)
