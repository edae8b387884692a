"""Cutting a short excerpt out of a note: the line around its marked matches, or what a record decided."""

import re
from collections import Counter

from fedmem.index.term_positions import MATCH_END, MATCH_START
from fedmem.markdown.blocks import Span, outline

_MATCH = re.compile(f"{MATCH_START}([^{MATCH_END}]*){MATCH_END}")
_TITLE = r"\A(?P<fields>(?:.+\n)*\n)??# .*"  # A paragraph of served fields may come before it.
_HEADING_LINE = re.compile(r"^#{1,6} +(?P<text>.*)", re.MULTILINE)
_DECISION_PARAGRAPH = r"(?im)^#+ +(?:decision(?: outcome)?|decisão):? *\n\s*([^#\s].*(?:\n[^#\s].*)*)"
# A replaced record is withheld, so a line that only links to it says nothing.
_LINK_TO_REPLACED = r"(?im)^[-*_> ]*(?:this \w+ )?(?:supersedes|replaces|substitui)[*_:]*(?:[ ,]+\[withheld\])+\.?$"


def snippet(marked: str, characters: int) -> str:
    """Return one line of about this many characters, around the most different matches. The marks are kept."""
    untitled = re.sub(_TITLE, r"\g<fields>", marked)  # The title is shown separately.
    if "[withheld]" in untitled:
        untitled = re.sub(_LINK_TO_REPLACED, "", untitled)
    if untitled.strip():
        marked = untitled
    line = " ".join(_run_headings_in(marked).split())

    start, end = _widen(line, _densest_matches(line, characters), characters)
    part = _balance_marks(line[start:end])
    if start > 0:
        part = "… " + part
    if end < len(line):
        part += " …"
    return part


def decision_paragraph(text: str) -> str:
    """Return the first paragraph of a record's Decision section, or an empty string if it has none."""
    paragraph = re.search(_DECISION_PARAGRAPH, text)
    if paragraph is None:
        return ""
    return paragraph[1].rstrip(" :").removesuffix(", because")  # A list of reasons may follow.


def replace_marks(text: str, start: str, end: str) -> str:
    """Put `start` and `end` around each match, in place of the marks."""
    return text.replace(MATCH_START, start).replace(MATCH_END, end)


def remove_marks(text: str) -> str:
    return replace_marks(text, "", "")


def _run_headings_in(text: str) -> str:
    """Turn each heading into a lead-in to what follows it, as in `Context: ...`."""
    if not _HEADING_LINE.search(text):
        return text
    without_code = outline(text).source

    def lead_in(match: re.Match[str]) -> str:
        if without_code[match.start()] != "#":
            return match[0]
        heading = match["text"].rstrip()
        is_last = match.end() == len(text)
        if is_last or heading.rstrip(MATCH_END).endswith((".", ":", "?", "!")):
            return heading
        return f"{heading}:"

    return _HEADING_LINE.sub(lead_in, text)


def _densest_matches(line: str, characters: int) -> Span:
    """Return the first span of at most this many characters that holds the most different matches."""
    matches = list(_MATCH.finditer(line))
    in_window: Counter[str] = Counter()
    first = 0
    best_count = 0
    best_span = (0, 0)
    for last, match in enumerate(matches):
        in_window[match[1].lower()] += 1
        while first < last and match.end() - matches[first].start() > characters:
            leaving = matches[first][1].lower()
            in_window[leaving] -= 1
            if in_window[leaving] == 0:
                del in_window[leaving]
            first += 1
        if len(in_window) > best_count:
            best_count = len(in_window)
            best_span = (matches[first].start(), match.end())
    return best_span


def _widen(line: str, matches: Span, characters: int) -> Span:
    """Widen a span to about this many characters, with a third of the spare room before it, and cut between words."""
    matches_start, matches_end = matches
    spare = characters - (matches_end - matches_start)
    start = min(matches_start - spare // 3, matches_start, len(line) - characters)
    start = max(start, 0)
    end = max(start + characters, matches_end)
    if start > 0:
        space = line.find(" ", start - 1, matches_start)
        if space >= 0:
            start = space + 1
    if end < len(line):
        space = line.rfind(" ", matches_end, end + 1)
        if space >= 0:
            end = space
    return start, end


def _balance_marks(part: str) -> str:
    """Restore the missing mark of a match that was cut in two."""
    before_first_start = part.partition(MATCH_START)[0]
    if MATCH_END in before_first_start:
        part = MATCH_START + part
    after_last_end = part.rpartition(MATCH_END)[2]
    if MATCH_START in after_last_end:
        part += MATCH_END
    return part
