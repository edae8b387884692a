"""The part of a note that best shows why it matched."""

import re
from collections import Counter

from fedmem.recall.workbench import END, START

_MATCH = re.compile(f"{START}([^{END}]*){END}")
_HEADING = re.compile(r"^(```|~~~)(?s:.*?)(?:^\1|\Z)|^#{1,6} +(.*)", re.MULTILINE)  # in code, `#` starts none


def snippet(marked: str, characters: int) -> str:
    """One line of about so many characters, around the most different matches. The marks stay."""
    untitled = re.sub(r"\A((?:.+\n)*\n)??# .*", r"\1", marked)  # the title, after any properties, is shown apart
    text = " ".join(_HEADING.sub(_run_in, untitled if untitled.strip() else marked).split())
    first, last = _densest(list(_MATCH.finditer(text)), characters)
    start = max(min(first - (characters - (last - first)) // 3, len(text) - characters, first), 0)
    end = max(start + characters, last)
    if start and (space := text.find(" ", start - 1, first)) >= 0:
        start = space + 1
    if end < len(text) and (space := text.rfind(" ", last, end + 1)) >= 0:
        end = space
    part = text[start:end]
    if END in part.partition(START)[0]:
        part = START + part
    if START in part.rpartition(END)[2]:
        part += END
    return ("… " if start else "") + part + (" …" if end < len(text) else "")


def with_marks(text: str, start: str, end: str) -> str:
    return text.replace(START, start).replace(END, end)


def _run_in(match: re.Match[str]) -> str:
    """A heading as the lead-in to what follows it."""
    if match[1]:
        return match[0]
    heading = match[2].rstrip()
    is_last = match.end() == len(match.string)
    return heading if is_last or heading.rstrip(END).endswith(tuple(".:?!")) else f"{heading}:"


def _densest(matches: list[re.Match[str]], characters: int) -> tuple[int, int]:
    inside: Counter[str] = Counter()
    first, most, best = 0, 0, (0, 0)
    for match in matches:
        inside[match[1].lower()] += 1
        while matches[first] is not match and match.end() - matches[first].start() > characters:
            inside -= Counter([matches[first][1].lower()])
            first += 1
        if len(inside) > most:
            most, best = len(inside), (matches[first].start(), match.end())
    return best
