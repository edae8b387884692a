"""A file's bytes as text, and places in that text."""

import codecs
import unicodedata


def fold(text: str) -> str:
    """A file name or heading as macOS, Windows and Obsidian compare it."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFC", text.casefold())


def fold_all(paths: list[str]) -> list[str]:
    """Each path folded, in one pass."""
    return fold("\0".join(paths)).split("\0") if paths else []


def decode(data: bytes) -> str:
    """UTF-8 without a BOM, and with `\\n` for every line end. Raises UnicodeDecodeError."""
    text = data.decode("utf-8").removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def newline_of(data: bytes) -> bytes:
    """The line end to use for lines added to a file."""
    return b"\r\n" if b"\r\n" in data else b"\n"


class Lines:
    """Turns offsets into lines and columns, both counted from 1, in characters. Quickest when asked in order."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._offset, self._line, self._line_start = 0, 1, 0

    def place(self, offset: int) -> tuple[int, int]:
        if offset >= self._offset:
            crossed = self._text.count("\n", self._offset, offset)
        else:
            crossed = -self._text.count("\n", offset, self._offset)
        if crossed:
            self._line += crossed
            self._line_start = self._text.rfind("\n", 0, offset) + 1
        self._offset = offset
        return self._line, offset - self._line_start + 1


def lenient_text(data: bytes) -> str:
    """Any bytes as text. Those that are not UTF-8 are spelt out, as `\\xe9`."""
    return decode(as_utf8(data).decode(errors="backslashreplace").encode())


def as_utf8(data: bytes) -> bytes:
    """Windows PowerShell's `>` writes UTF-16, and its `>>` appends that with no BOM."""
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or (data[1:4:2] == b"\0\0" != data[:2])
    return data.decode("utf-16", "backslashreplace").encode() if is_wide else data
