"""Splitting a chat message into the sentences that its author wrote, without code, quotations or injected text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fedmem.capture.privacy import without_private
from fedmem.markdown.blocks import outline
from fedmem.markdown.text import decode
from fedmem.scan.injected import without_injected

MAX_MESSAGE_CHARACTERS = 50_000  # A longer message is a pasted file.

_QUOTED = (
    r"""(?s)"[^"]{1,600}"|“[^“”]{1,600}”|«[^«»]{1,600}»|(?<!\w)['‘](?:[^'‘’\n]|(?<=\w)['’](?=\w)){1,300}['’](?!\w)"""
)
# The start of a line that is a block quote, a table row, code, a diff, a log entry or an open task.
_NOT_PROSE = r"\s*(?:[>|$<{}@]|//|/\*|--(?: |-)|\+\S|\[?\d\d[\d:/T .-]{3,}|\[?(?:ERROR|WARN|INFO|DEBUG)\b|[-*] \[ \])"
# The bullet, number or heading mark at the start of a line. Markdown's own list rules do not fit chat, where `•` is a
# bullet and an unindented line after an item is often a new sentence. Parsing would also slow down most turns.
_MARKER = r"\s*(?:(?:[-*+•]|\d{1,2}[.)]|#{1,6})\s+)?"
_SENTENCE_END = (
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\betc)(?<!\bex)(?<![.!?])[.!?]+[*_)]*(?=\s|$)"
    r"|(?<=\w)(?= We [a-z])"  # The full stop was left out, but the capital letter shows a new sentence.
)
# A message with none of these has no code or comment to hide, so the Markdown parser need not be loaded.
_CODE_SIGNS = ("`", "~~~", "    ", "\t", "<!--")
# This replaces each character of inline code and quotations, so that they count as words but match no cue.
_MASK = "x"
_MIN_WRAPPED_WIDTH = 60
# Replaces accented letters and typographic apostrophes, and deletes asterisks and combining accents.
_LETTERS = str.maketrans("áàâãéêíóôõúüç’‘", "aaaaeeiooouuc''", "*\ufeff\u0300\u0301\u0302\u0303\u0327")
_SHORT_FORMS = {"don't": "do not", "dont ": "do not ", "'ve ": " have "}


class Sentence(NamedTuple):
    start: int  # The offsets in the message.
    end: int
    words: str  # The normalized text, with code and quotations masked.


class _Block(NamedTuple):
    """A paragraph, a heading or a list item, without its marker."""

    start: int
    end: int


def spoken(message: str) -> str:
    """Return a message without private or injected text, and with `\\n` line ends. One that is too long is empty."""
    text = without_injected(without_private(message))
    if len(text) > MAX_MESSAGE_CHARACTERS:
        return ""
    # JSON can carry half of a surrogate pair, which cannot be written to a file.
    return decode(text.encode(errors="replace")).strip()


def normalize(text: str) -> str:
    """Return text in lower case, with single spaces, no accents or emphasis, and short forms written out."""
    text = text.lower().translate(_LETTERS)
    for short, full in _SHORT_FORMS.items():
        text = text.replace(short, full)
    return " ".join(text.split())


def split_sentences(text: str) -> Iterator[Sentence]:
    """Yield the sentences of a message that `spoken` has cleaned."""
    masked = _mask_quotations(_mask_code(text))
    sentence_end = re.compile(_SENTENCE_END)
    for block in _split_blocks(masked):
        ends = [match.end() for match in sentence_end.finditer(masked, block.start, block.end)]
        ends.append(block.end)
        start = block.start
        for end in ends:
            part = masked[start:end]
            words = normalize(part)
            if words:
                yield Sentence(start=end - len(part.lstrip()), end=start + len(part.rstrip()), words=words)
            start = end


def _mask_quotations(text: str) -> str:
    return re.sub(_QUOTED, lambda match: _MASK * len(match[0]), text)


def _mask_code(text: str) -> str:
    """Blank the lines of code blocks and mask inline code, keeping every offset."""
    if not any(sign in text for sign in _CODE_SIGNS):
        return text
    lines = text.split("\n")
    blanked_lines = outline(text).prose.split("\n")
    return "\n".join(map(_mask_inline_code, lines, blanked_lines))


def _mask_inline_code(line: str, blanked: str) -> str:
    """Mask the characters of a line that the parser blanked, unless it blanked the whole line."""
    if line == blanked or not blanked.strip():
        return blanked
    characters = []
    for original, kept in zip(line, blanked, strict=True):
        characters.append(original if original == kept else _MASK)
    return "".join(characters)


def _split_blocks(text: str) -> list[_Block]:
    blocks: list[_Block] = []
    next_start = 0
    previous_line = ""  # It is empty unless the next line could continue it.
    for line in text.split("\n"):
        start = next_start
        end = start + len(line)
        next_start = end + 1
        if not line.strip() or re.match(_NOT_PROSE, line):
            previous_line = ""
            continue

        marker = _marker_of(line)
        content = line.removeprefix(marker).strip()
        if previous_line and not marker.strip() and _continues(previous_line, content):
            blocks[-1] = blocks[-1]._replace(end=end)
        else:
            blocks.append(_Block(start + len(marker), end))
        is_heading = "#" in marker
        previous_line = "" if is_heading else content
    return blocks


def _marker_of(line: str) -> str:
    """Return a line's indentation, together with its bullet, number or heading mark if it has one."""
    match = re.match(_MARKER, line)
    return match[0] if match else ""


def _continues(previous_line: str, line: str) -> bool:
    """Return whether a sentence was wrapped between two lines. In a chat, a line break usually ends a sentence."""
    if not previous_line[-1].isalnum():
        return previous_line.endswith(",")
    if len(previous_line) >= _MIN_WRAPPED_WIDTH:
        return True
    return previous_line[0].isupper() and line[0].islower()
