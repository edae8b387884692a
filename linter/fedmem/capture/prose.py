"""The sentences that a speaker wrote in their own voice: no code, quotation or injected text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fedmem.capture.cues import plain
from fedmem.markdown.text import decode

MESSAGE_CHARACTERS = 50_000  # a longer message is a pasted file

# What fedmem and the clients add to a message. One that is cut off runs to the end.
_INJECTED = (
    r"(?s)<(fedmem-memory|hook_context|session_context|system[-_]reminder|system_notification|environment_context|"
    r"user_instructions|memory-context|task-notification|current_datetime|reminder|local-command-\w+|command-\w+|"
    r"bash-\w+|ide_\w+|pasted_\w+|think|thinking)(?:\s[^<>]*)?>.*?(?:</\1>|\Z)"
)
_QUOTED = (
    r"""(?s)"[^"]{1,600}"|“[^“”]{1,600}”|«[^«»]{1,600}»|(?<!\w)['‘](?:[^'‘’\n]|(?<=\w)['’](?=\w)){1,300}['’](?!\w)"""
)
_NOT_PROSE = r"\s*(?:[>|$<{}@]|//|/\*|--(?: |-)|\+\S|\[?\d\d[\d:/T .-]{3,}|\[?(?:ERROR|WARN|INFO|DEBUG)\b|[-*] \[ \])"
_MARKER = r"\s*(?:(?:[-*+•]|\d{1,2}[.)]|#{1,6})\s+)?"
_SENTENCE_END = (
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\betc)(?<!\bex)(?<![.!?])[.!?]+[*_)]*(?=\s|$)"
    r"|(?<=\w)(?= We [a-z])"  # the full stop was left out, but the capital shows it
)
_HIDDEN = "x"  # stands for each character of inline code and quotations: they count as words, but match no cue
_WRAPPED_WIDTH = 60


class Sentence(NamedTuple):
    start: int
    end: int
    words: str  # `plain`, with code and quotations hidden
    block: int  # the paragraph, heading or list item that it is in
    listed: bool


def spoken(message: str) -> str:
    """A message without what was injected into it, and with `\\n` for every line end. Empty past the limit."""
    text = re.sub(_INJECTED, "\n\n", message) if "<" in message else message
    if len(text) > MESSAGE_CHARACTERS:
        return ""
    # JSON can carry half of a surrogate pair, which no file can hold.
    return decode(text.encode(errors="replace")).strip()


def sentences(text: str) -> Iterator[Sentence]:
    visible = re.sub(_QUOTED, lambda match: _HIDDEN * len(match[0]), _without_code(text))
    for block, (start, end, listed) in enumerate(_blocks(visible)):
        ends = [match.end() for match in re.compile(_SENTENCE_END).finditer(visible, start, end)]
        for stop in (*ends, end):
            if words := plain(part := visible[start:stop]):
                yield Sentence(stop - len(part.lstrip()), start + len(part.rstrip()), words, block, listed)
            start = stop


def _without_code(text: str) -> str:
    """The same length as `text`. Lines of code are blank, and inline code is hidden."""
    if not any(sign in text for sign in ("`", "~~~", "    ", "\t", "<!--")):
        return text
    from fedmem.markdown.blocks import outline

    def line(written: str, prose: str) -> str:
        if written == prose or not prose.strip():
            return prose
        return "".join(kept if kept == was else _HIDDEN for was, kept in zip(written, prose, strict=True))

    return "\n".join(map(line, text.split("\n"), outline(text).prose.split("\n")))


def _blocks(text: str) -> list[tuple[int, int, bool]]:
    blocks: list[tuple[int, int, bool]] = []
    offset, above = 0, ""
    for line in text.split("\n"):
        start, end = offset, offset + len(line)
        offset = end + 1
        if not line.strip() or re.match(_NOT_PROSE, line):
            above = ""
            continue
        marker = re.split(f"^({_MARKER})", line, maxsplit=1)[1]
        if above and not marker.strip() and _runs_on(above, line.strip()):
            blocks[-1] = (blocks[-1][0], end, blocks[-1][2])
        else:
            blocks.append((start + len(marker), end, bool(marker.strip("# \t"))))
        above = "" if "#" in marker else line[len(marker) :].strip()
    return blocks


def _runs_on(above: str, below: str) -> bool:
    """In a chat a line end closes a sentence, unless the text was plainly wrapped there."""
    if not above[-1].isalnum():
        return above.endswith(",")
    return len(above) >= _WRAPPED_WIDTH or (above[0].isupper() and below[0].islower())
