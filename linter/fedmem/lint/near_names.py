"""Guessing which file a misspelt link was meant to name.

A vault may have tens of thousands of broken links, so comparing each one with every name is too slow. One typo
leaves either the start or the end of a name intact. So it is enough to look at a name's neighbours in two sorted
lists: one of the names, and one of the names reversed.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable

from fedmem.markdown.text import common_prefix
from fedmem.vault.links import link_name

_NOT_WORD = re.compile(r"[\W_]+")
_NOT_DIGIT = re.compile(r"\D+")
_NEIGHBOURS_PER_SIDE = 2


class NearNames:
    """An index of paths by their file names, ignoring letter case and punctuation."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._path_by_name: dict[str, str] = {}
        for path in sorted(paths, key=len, reverse=True):  # Of several with one name, the shortest path wins.
            self._path_by_name[_normalise(path)] = path

        # Another day's note or another version is not a typo, so names are grouped by their digits.
        self._names: dict[str, list[str]] = {}
        for name in sorted(self._path_by_name):
            self._names.setdefault(_digits(name), []).append(name)
        self._reversed_names: dict[str, list[str]] = {}
        for digits, names in self._names.items():
            self._reversed_names[digits] = sorted(name[::-1] for name in names)

    def suggest(self, target: str) -> str | None:
        """Return the path whose name is closest to a link's target, or None if none is close."""
        name = _normalise(target)
        if not name:
            return None
        if name in self._path_by_name:
            return self._path_by_name[name]
        digits = _digits(name)
        if digits not in self._names:
            return None

        max_distance = _max_distance(name)
        intact_length = (len(name) - max_distance) // 2
        candidates = _neighbours(self._names[digits], name, intact_length)
        for reversed_name in _neighbours(self._reversed_names[digits], name[::-1], intact_length):
            candidates.append(reversed_name[::-1])
        if not candidates:
            return None
        distance, closest = min((_distance(name, candidate), candidate) for candidate in candidates)
        return self._path_by_name[closest] if distance <= max_distance else None


def _normalise(path: str) -> str:
    return _NOT_WORD.sub("", link_name(path))


def _digits(name: str) -> str:
    return _NOT_DIGIT.sub("", name)


def _max_distance(name: str) -> int:
    """Return how many characters of a name may be wrong."""
    if len(name) > 6:
        return 2
    if len(name) > 3:
        return 1
    return 0


def _neighbours(sorted_names: list[str], name: str, prefix_length: int) -> list[str]:
    """Return the names that sort next to `name` and share its first characters."""
    index = bisect_left(sorted_names, name)
    start = max(index - _NEIGHBOURS_PER_SIDE, 0)
    nearby = sorted_names[start : index + _NEIGHBOURS_PER_SIDE]
    return [other for other in nearby if other.startswith(name[:prefix_length])]


def _distance(one: str, other: str) -> int:
    """Return how many characters of the longer name lie between the prefix and the suffix that both share."""
    prefix = common_prefix(one, other)
    suffix = common_prefix(one[::-1], other[::-1])
    shared = min(len(prefix) + len(suffix), len(one), len(other))
    return max(len(one), len(other)) - shared
