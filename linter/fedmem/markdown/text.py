"""Decoding a file's bytes, comparing names, and finding positions in a text."""

import codecs
import unicodedata

Position = tuple[int, int]  # a line and a column, both counted from 1, in characters


def decode(data: bytes) -> str:
    """Decode UTF-8, dropping a BOM and turning every line end into `\\n`. Raise UnicodeDecodeError on other bytes."""
    text = data.decode("utf-8").removeprefix("\ufeff")
    if "\r" not in text:
        return text
    return text.replace("\r\n", "\n").replace("\r", "\n")


def lenient_text(data: bytes) -> str:
    """Decode any bytes. Those that are not UTF-8 are spelt out, as `\\xe9`."""
    text = as_utf8(data).decode(errors="backslashreplace")
    return decode(text.encode())


def as_utf8(data: bytes) -> bytes:
    """Convert UTF-16 to UTF-8, and return anything else unchanged.

    Windows PowerShell's `>` writes UTF-16, and its `>>` appends that with no BOM.
    """
    has_bom = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    alternate_bytes_are_zero = data[1:4:2] == b"\0\0" and not data.startswith(b"\0\0")
    if has_bom or alternate_bytes_are_zero:
        return data.decode("utf-16", "backslashreplace").encode()
    return data


def newline_of(data: bytes) -> bytes:
    """Return the line end to use for lines that are added to a file."""
    return b"\r\n" if b"\r\n" in data else b"\n"


def fold(text: str) -> str:
    """Return a file name or heading in the form in which macOS, Windows and Obsidian compare it."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", text.casefold())


def fold_all(paths: list[str]) -> list[str]:
    return [fold(path) for path in paths]


class Lines:
    """Turns offsets in a text into positions. It is quickest when the offsets are asked for in order."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._offset = 0
        self._line = 1
        self._line_start = 0

    def position(self, offset: int) -> Position:
        if offset >= self._offset:
            lines_moved = self._text.count("\n", self._offset, offset)
        else:
            lines_moved = -self._text.count("\n", offset, self._offset)
        if lines_moved:
            self._line += lines_moved
            self._line_start = self._text.rfind("\n", 0, offset) + 1
        self._offset = offset
        return self._line, offset - self._line_start + 1
