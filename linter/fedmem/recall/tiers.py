"""Choosing which notes of a pack fit the budget, and at which tier each is given."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fedmem.recall.budget import TIERS, Tier, size

_MAX_MISSES = 20  # After this many notes in a row that do not fit, the rest are not read.


class Block(NamedTuple):
    """One note of a pack, ready to be printed at any tier."""

    path: str
    labels: tuple[str, ...]
    texts: dict[Tier, str]  # All that is printed for it at each tier.
    assets: list[str]
    warnings: list[str]

    def size_at(self, tier: Tier) -> int:
        return size(self.texts[tier])


class Source(NamedTuple):
    """A note that is given, and its tier."""

    block: Block
    tier: Tier


def choose_tiers(
    named: Iterable[Block], from_folders: Iterable[Block], *, room: int, room_for_list: int, only_tier: Tier | None
) -> dict[str, Source]:
    """Fit as many notes as possible at the smallest tier, and then enlarge them in order. Return them by path.

    The notes that the pack names one by one come first, but those from its folders keep a claim to half of the room
    that is then left. If any note is left out, `room_for_list` is kept free to say which.
    """
    smallest, *larger = (only_tier,) if only_tier else TIERS
    selection = _Selection(room)
    named_blocks = selection.add_fitting(named, smallest)
    half_of_the_rest = selection.room // 2
    folder_blocks = selection.add_fitting(from_folders, smallest)

    if selection.left_some_out:
        # Not all fit anyway, so the last notes from folders also give way to what the named ones need to be whole.
        needed = sum(max(block.size_at("full") - block.size_at(smallest), 0) for block in named_blocks)
        selection.drop_last(folder_blocks, room_for_list + min(needed, half_of_the_rest))
        selection.drop_last(named_blocks, 0 if folder_blocks else room_for_list)
        selection.room -= room_for_list

    for blocks in (named_blocks, folder_blocks):
        for tier in larger:
            selection.enlarge(blocks, tier)
    return selection.sources


class _Selection:
    """The notes that are chosen so far, and the room that is left."""

    def __init__(self, room: int) -> None:
        self.room = room
        self.sources: dict[str, Source] = {}
        self.left_some_out = False

    def add_fitting(self, blocks: Iterable[Block], tier: Tier) -> list[Block]:
        """Choose each block that still fits, and return those."""
        added = []
        misses = 0
        for block in blocks:
            if block.size_at(tier) <= self.room:
                self.sources[block.path] = Source(block, tier)
                self.room -= block.size_at(tier)
                added.append(block)
                misses = 0
            else:
                self.left_some_out = True
                misses += 1
                if misses == _MAX_MISSES:
                    break
        return added

    def drop_last(self, blocks: list[Block], wanted_room: int) -> None:
        """Drop blocks from the end of the list until there is this much room. The first stays, however large."""
        while len(blocks) > 1 and self.room < wanted_room:
            block = blocks.pop()
            source = self.sources.pop(block.path)
            self.room += block.size_at(source.tier)

    def enlarge(self, blocks: Sequence[Block], tier: Tier) -> None:
        """Move each block to `tier` if there is room for it."""
        for block in blocks:
            growth = block.size_at(tier) - block.size_at(self.sources[block.path].tier)
            if growth <= max(self.room, 0):
                self.sources[block.path] = Source(block, tier)
                self.room -= growth
