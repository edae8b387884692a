"""A note as the index serves it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from fedmem.vault.note import Header, Note
from fedmem.vault.trust import Trust

UNSAVED = "unsaved edits"  # The label of a note that an agent is served as committed, though it differs on disk.


class Document(NamedTuple):
    """A note that the reader may have. Its texts hold no secret, control character or name of a withheld note."""

    path: str
    kind: str
    status: Trust
    labels: tuple[str, ...]  # What to tell whoever is given it, such as "unverified", "uncommitted" or "inbox".
    fields: dict[str, Any]  # These are for fedmem's own use, and are not screened.
    assets: list[str]  # The targets of its links to files that are not notes, as written and not screened.
    title: str
    names: str  # Its title, file name, id, aliases and tags, one to a line.
    abstract: str
    outline: str
    text: str  # The frontmatter is left out.

    @property
    def header(self) -> Header:
        return Header(self.path, self.fields, {}, True)

    @property
    def note(self) -> Note:
        return Note.from_parts(self.path, self.fields, self.text)

    @property
    def body(self) -> str:
        """Its text, without the paragraph of served fields that may open it."""
        first_paragraph, _, rest = self.text.partition("\n\n")
        if all(line.partition(": ")[0] in self.fields for line in first_paragraph.split("\n")):
            return rest
        return self.text

    @property
    def untitled(self) -> str:
        """Its text, without a title on the first line."""
        first_line, _, rest = self.text.partition("\n")
        if first_line.startswith("# "):
            return rest.strip()
        return self.text.strip()

    @property
    def source(self) -> str:
        """Its path, followed by its labels."""
        return labelled(self.path, self.labels)


class Title(NamedTuple):
    """What a list shows of a note."""

    path: str
    text: str
    status: Trust
    labels: tuple[str, ...]
    has_text: bool


def labelled(text: str, labels: Sequence[str]) -> str:
    """Return a text followed by a note's labels, such as `[unverified]`."""
    if not labels:
        return text
    return f"{text} [{', '.join(labels)}]"


def starts_with_title(text: str, title: str) -> bool:
    """Return whether a text repeats a title. A short note's title is often its first words, cut off with `…`."""
    return text.startswith(title.rstrip(" …"))
