"""A file's bytes as text, and places in that text."""

from bisect import bisect_right
from itertools import accumulate


def decode(data: bytes) -> str:
    """UTF-8 without a BOM, and with `\\n` for every line end. Raises UnicodeDecodeError."""
    text = data.decode("utf-8").removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def newline_of(data: bytes) -> bytes:
    """The line end to use for lines added to a file."""
    return b"\r\n" if b"\r\n" in data else b"\n"


class Lines:
    """Turns offsets into lines and columns, both counted from 1, in characters."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._starts: list[int] = []

    def place(self, offset: int) -> tuple[int, int]:
        if not self._starts:
            self._starts = [0, *accumulate(len(line) + 1 for line in self._text.split("\n"))]
        line = bisect_right(self._starts, offset)
        return line, offset - self._starts[line - 1] + 1
