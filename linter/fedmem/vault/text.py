"""A file's bytes as text, and places in that text."""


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
