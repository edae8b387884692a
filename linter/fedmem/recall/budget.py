"""Estimating tokens, and fitting text to a size."""

from collections.abc import Callable
from typing import Literal

Tier = Literal["abstract", "outline", "full"]
TIERS: tuple[Tier, ...] = ("abstract", "outline", "full")

DEFAULT_BUDGET = 8000
QUARTERS = 4  # sizes are counted in quarters of a token, so that the size of a text is the sum of its parts'


def size(text: str) -> int:
    """Four ASCII characters make a token. Any other character makes one alone, as it nearly does in CJK."""
    if text.isascii():
        return len(text)
    return QUARTERS * len(text) - (QUARTERS - 1) * len(text.encode("ascii", "ignore"))


def tokens(text: str) -> int:
    return -(-size(text) // QUARTERS)


def fit_lines(text: str, room: int, notice: str, measure: Callable[[str], int] = len) -> str:
    """The text; or its first whole lines, then `notice`; or nothing. Half a line could reverse its sense."""
    if measure(text) <= room:
        return text
    room -= measure(notice)
    if room < 0:
        return ""
    kept = []
    for line in text.splitlines(keepends=True):
        room -= measure(line)
        if room < 0:
            break
        kept.append(line)
    return "".join(kept) + notice
