"""Estimating tokens, and fitting text to a size."""

import math
from typing import Literal

Tier = Literal["abstract", "outline", "full"]  # How much of a note is given.
TIERS: tuple[Tier, ...] = ("abstract", "outline", "full")

DEFAULT_BUDGET = 8000
SIZE_PER_TOKEN = 4


def size(text: str) -> int:
    """Return a text's size in quarters of a token, so that the size of a text is the sum of the sizes of its parts.

    Four ASCII characters make a token. Any other character makes one alone, as it nearly does in CJK.
    """
    if text.isascii():
        return len(text)
    ascii_count = len(text.encode("ascii", "ignore"))
    other_count = len(text) - ascii_count
    return ascii_count + SIZE_PER_TOKEN * other_count


def tokens(text: str) -> int:
    return math.ceil(size(text) / SIZE_PER_TOKEN)


def fit_lines(text: str, room: int, notice: str) -> str:
    """Return the text if it fits, or else its first lines and then `notice`, or else nothing.

    Only whole lines are kept, because half a line could reverse its sense.
    """
    if size(text) <= room:
        return text
    room -= size(notice)
    if room < 0:
        return ""
    kept = []
    for line in text.splitlines(keepends=True):
        room -= size(line)
        if room < 0:
            break
        kept.append(line)
    return "".join(kept) + notice
