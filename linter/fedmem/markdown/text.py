"""Decoding a file's bytes, comparing names, and finding positions in a text."""

import codecs
import re
import unicodedata

Position = tuple[int, int]  # a line and a column, both counted from 1, in characters

_UTF16_BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_MAX_TITLE_CHARACTERS = 72


def decode(data: bytes) -> str:
    """Decode UTF-8, dropping a BOM and turning every line end into `\\n`. Raise UnicodeDecodeError on other bytes."""
    text = data.decode("utf-8").removeprefix("\ufeff")
    if "\r" not in text:
        return text
    return text.replace("\r\n", "\n").replace("\r", "\n")


def title_from(text: str) -> str:
    """Return a text's first line that has words, shortened to whole words if it is long."""
    first_line = next((line for line in text.split("\n") if re.search(r"\w", line)), "")
    title = " ".join(first_line.lstrip("# ").split())
    if len(title) <= _MAX_TITLE_CHARACTERS:
        return title
    return title[:_MAX_TITLE_CHARACTERS].rsplit(" ", 1)[0] + "…"


def lenient_text(data: bytes) -> str:
    """Decode any bytes. Those that are not UTF-8 are spelt out, as `\\xe9`."""
    text = as_utf8(data).decode(errors="backslashreplace")
    return decode(text.encode())


def as_utf8(data: bytes) -> bytes:
    """Convert the lines that are UTF-16 to UTF-8, and leave all else unchanged.

    Windows PowerShell's `>` writes UTF-16, and its `>>` appends that with no BOM. Other programs append UTF-8, so one
    file may change between the two at any line.
    """
    if b"\0" not in data and not data.startswith(_UTF16_BOMS):
        return data
    is_big_endian = data.startswith(codecs.BOM_UTF16_BE) or codecs.BOM_UTF16_BE + b"\0" in data
    encoding = "utf-16-be" if is_big_endian else "utf-16-le"
    newline = "\n".encode(encoding)
    *chunks, last = data.split(newline)

    converted = []
    is_utf16 = False
    for chunk in chunks:
        utf8, utf16 = _split_before_utf16(chunk + newline, encoding, follows_utf16=is_utf16)
        converted += [utf8, _from_utf16(utf16, encoding)]
        is_utf16 = bool(utf16)

    # UTF-8 has no zero bytes, so any that was appended at the end comes after the last one.
    end = last.rfind(b"\0") + 1
    if is_big_endian and end:
        end += 1
    if not _reads_as_utf8(last[end:]):
        end = len(last)
    utf8, utf16 = _split_before_utf16(last[:end], encoding, follows_utf16=is_utf16)
    return b"".join([*converted, utf8, _from_utf16(utf16, encoding), last[end:]])


def _split_before_utf16(chunk: bytes, encoding: str, *, follows_utf16: bool) -> tuple[bytes, bytes]:
    """Split some bytes into the UTF-8 that they start with and the one line of UTF-16 that they end in, if any."""
    head = chunk.partition(b"\0")[0]
    starts = [bom.start() for bom in re.finditer(b"|".join(_UTF16_BOMS), head)]
    # A byte that looks like a line end may be half of a character, but then an odd number of bytes follow it.
    for line_end in reversed(list(re.finditer(b"\n", chunk[: len(head) + 1]))):
        if _reads_as_utf8(chunk[: line_end.end()]):
            starts.append(line_end.end())
    starts.append(0)
    if encoding == "utf-16-le" and len(head) < len(chunk):
        starts.append(len(head) - 1)  # The UTF-8 before it did not end its line.

    for start in starts:
        line = chunk[start:]
        if start < 0 or len(line) % 2 or not line:
            continue
        has_utf8_line = re.search(rb"\n[ -~]*[a-z]{4}[ -~]*\r?\n", chunk[max(start - 1, 0) :])
        is_expected = follows_utf16 or line.startswith(_UTF16_BOMS) or re.search(rb"\0[^\0]\0|[^\0]\0[^\0]\0", line)
        if is_expected and not has_utf8_line:
            return chunk[:start], line
    return chunk, b""


def _reads_as_utf8(data: bytes) -> bool:
    """Tell UTF-8 from those scripts whose UTF-16 has no zero bytes."""
    if len(data) % 2 or re.search(rb"[a-z]{2} [a-z]{2}", data):
        return True
    if not data.endswith(b"\n"):
        return False
    if not data.strip():
        return True
    is_valid = data.decode(errors="ignore").encode() == data
    return is_valid and bool(re.search(rb"[^\n]{3}", data))


def _from_utf16(data: bytes, encoding: str) -> bytes:
    return data.decode(encoding, "backslashreplace").removeprefix("\ufeff").encode()


def newline_of(data: bytes) -> bytes:
    """Return the line end to use for lines that are added to a file."""
    return b"\r\n" if b"\r\n" in data else b"\n"


def common_prefix(first: str, second: str) -> str:
    """Return the longest text that both start with."""
    shorter, longer = sorted((first, second), key=len)
    for index, character in enumerate(shorter):
        if character != longer[index]:
            return shorter[:index]
    return shorter


def fold(text: str) -> str:
    """Return a file name or heading in the form in which macOS, Windows and Obsidian compare it."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", text.casefold())


def line_at(text: str, offset: int) -> int:
    """Return the number of the line that holds an offset. For many offsets in one text, `Lines` is quicker."""
    return text.count("\n", 0, offset) + 1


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
