"""The bytes of what was written into the inbox: their encoding, and where a drop box's entries begin."""

import codecs
import re

from fedmem.vault.text import decode

_MARKER = re.compile(
    rb"(?<![^\r\n])<!-- *(?:Entries go below|Entradas pendentes abaixo)[^\r\n]*-->[ \t]*(?:\r\n|\r|\n|\Z)"
)
_TITLE = re.compile(rb"(?:\xef\xbb\xbf)?# (?!Memory Update Proposal)[^\r\n]*[\r\n]+")


def lenient_text(data: bytes) -> str:
    """Any bytes as text. Those that are not UTF-8 are spelt out, as `\\xe9`."""
    return decode(as_utf8(data).decode(errors="backslashreplace").encode())


def as_utf8(data: bytes) -> bytes:
    """Windows PowerShell's `>` writes UTF-16, and its `>>` appends that with no BOM."""
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or (data[1:4:2] == b"\0\0" != data[:2])
    return data.decode("utf-16", "backslashreplace").encode() if is_wide else data


def preamble_length(data: bytes) -> int:
    """How many bytes at the top of a drop box explain it: up to its marker, or without one its title."""
    found = _MARKER.search(data) or _TITLE.match(data)
    return found.end() if found else 0
