"""Parsed frontmatter: its values, the position of each key, and its errors.

Lines and columns here count from 0, within the frontmatter.
"""

from typing import Any, NamedTuple, Protocol


class FrontmatterError(Exception):
    """The frontmatter cannot be read. `code` is `syntax` or `limit`."""

    def __init__(self, code: str, message: str, line: int = 0, column: int = 0) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.line = line
        self.column = column


class Mark(Protocol):
    """A position, as the YAML parser gives it."""

    line: int
    column: int


class Key(NamedTuple):
    """A top-level key, with its line and with the start and end of its value."""

    name: str
    line: int
    start: Mark
    end: Mark


class DuplicateKey(NamedTuple):
    name: str
    line: int
    earlier_line: int


class Frontmatter(NamedTuple):
    data: Any
    keys: list[Key]
    duplicates: list[DuplicateKey]
