"""Estimating tokens, and fitting text to a size."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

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


_MISSES = 20  # after so many notes in a row that do not fit, the rest are not read


class Block(NamedTuple):
    path: str
    labels: tuple[str, ...]
    texts: dict[Tier, str]  # all that is printed for it at each tier
    assets: list[str]
    warnings: list[str]


Chosen = dict[str, tuple[Block, Tier]]


def allot(named: Iterable[Block], rest: Iterable[Block], room: int, listing: int, tier: Tier | None) -> Chosen:
    """Notes that the pack names one by one come before those of its folders, which keep a claim to half of the room.

    If some note is left out, `listing` of the room is kept free to say which.
    """
    least, *larger = [tier] if tier else TIERS
    allotment = _Allotment(room)
    first = allotment.admit(named, least)
    half = allotment.room // 2
    others = allotment.admit(rest, least)
    if allotment.missed:
        # Not all fit anyway, so the last of the others also give way to what the named notes need to be whole.
        wanting = sum(max(size(block.texts["full"]) - size(block.texts[least]), 0) for block in first)
        allotment.free(others, listing + min(wanting, half))
        allotment.free(first, 0 if others else listing)
        allotment.room -= listing
    for group in (first, others):
        for level in larger:
            allotment.grow(group, level)
    return allotment.chosen


class _Allotment:
    def __init__(self, room: int) -> None:
        self.room = room
        self.chosen: Chosen = {}
        self.missed = False

    def admit(self, blocks: Iterable[Block], tier: Tier) -> list[Block]:
        return list(self._fitting(blocks, tier))

    def free(self, blocks: list[Block], room: int) -> None:
        """Let the last blocks go until there is so much room. The first stays, however large."""
        while len(blocks) > 1 and self.room < room:
            block, tier = self.chosen.pop(blocks.pop().path)
            self.room += size(block.texts[tier])

    def grow(self, blocks: Sequence[Block], tier: Tier) -> None:
        for block in blocks:
            more = size(block.texts[tier]) - size(block.texts[self.chosen[block.path][1]])
            if more <= max(self.room, 0):
                self.chosen[block.path] = block, tier
                self.room -= more

    def _fitting(self, blocks: Iterable[Block], tier: Tier) -> Iterator[Block]:
        misses = 0
        for block in blocks:
            if size(block.texts[tier]) <= self.room:
                self.chosen[block.path] = block, tier
                self.room -= size(block.texts[tier])
                misses = 0
                yield block
            else:
                self.missed, misses = True, misses + 1
                if misses == _MISSES:
                    return
