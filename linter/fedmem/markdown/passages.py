"""Cutting a note into passages that each say one thing: its paragraphs and list items."""

import re
from itertools import pairwise
from typing import NamedTuple

from fedmem.markdown.blocks import outline

_MAX_WORDS = 80
_BLANK_LINES = r"\n\s*\n"
_LINK_DESTINATION = r"(?<=\])\([^()\n]*\)"
_MARKUP = r"\*\*|[\[\]`]|^[ \t]*(?:#+|>|[-*+])[ \t]"


class TextPassage(NamedTuple):
    start: int  # This is the offset in the note's text of the paragraph or item that holds it.
    words: str  # Its words, without Markdown's marks.


def split_passages(text: str) -> list[TextPassage]:
    """Return the passages in order. A heading below the title joins the passage under it, and a long one is cut up."""
    structure = outline(text)
    subheadings = {heading.start for heading in structure.headings if heading.level > 1}
    starts = {0, len(text)}
    starts.update(heading.start for heading in structure.headings)
    starts.update(item.start for item in structure.items)
    starts.update(match.end() for match in re.finditer(_BLANK_LINES, text))

    passages = []
    lead_in: list[str] = []
    for start, end in pairwise(sorted(starts)):
        block = text[start:end].strip()
        words = _plain_words(block)
        if start in subheadings and "\n" not in block:
            lead_in = words
            continue
        if any(character.isalpha() for character in block):
            passages += [TextPassage(start, " ".join(part)) for part in _even_parts(lead_in + words)]
            lead_in = []
    return passages


def _plain_words(block: str) -> list[str]:
    without_destinations = re.sub(_LINK_DESTINATION, "", block)
    return re.sub(_MARKUP, "", without_destinations, flags=re.MULTILINE).split()


def _even_parts(words: list[str]) -> list[list[str]]:
    count = -(-len(words) // _MAX_WORDS)
    return [words[number * len(words) // count : (number + 1) * len(words) // count] for number in range(count)]
