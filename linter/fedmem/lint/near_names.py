"""The file that a misspelt link most likely meant.

A vault may have tens of thousands of dangling links, so comparing each with every name is too slow. One slip
leaves the start or the end of a name whole, so it is enough to look at its neighbours in two sorted lists.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable
from os.path import commonprefix

from fedmem.vault.links import link_name

_NOT_WORD = re.compile(r"[\W_]+")
_DIGITS = re.compile(r"\d+")
_REACH = 2  # neighbours on each side


class NearNames:
    def __init__(self, paths: Iterable[str]) -> None:
        self._paths: dict[str, str] = {}
        for path in sorted(paths, key=len, reverse=True):  # the shortest path wins
            self._paths[_key(path)] = path
        self._forwards = sorted(self._paths)
        self._backwards = sorted(key[::-1] for key in self._paths)

    def suggest(self, target: str) -> str | None:
        key = _key(target)
        if key in self._paths:
            return self._paths[key] if key else None
        if len(key) < 4:
            return None
        numbers = _DIGITS.findall(key)  # another day's note or another version is no slip
        near = _around(self._forwards, key) + [name[::-1] for name in _around(self._backwards, key[::-1])]
        scored = [(_differing(key, name), name) for name in near if abs(len(name) - len(key)) < 3]
        close = [row for row in scored if row[0] <= (2 if len(key) > 6 else 1) and _DIGITS.findall(row[1]) == numbers]
        return self._paths[min(close)[1]] if close else None


def _key(path: str) -> str:
    return _NOT_WORD.sub("", link_name(path))


def _around(names: list[str], key: str) -> list[str]:
    at = bisect_left(names, key)
    return names[max(at - _REACH, 0) : at + _REACH]


def _differing(one: str, other: str) -> int:
    """The length of what lies between the start and the end that the two share."""
    shared = sum(len(commonprefix(pair)) for pair in ((one, other), (one[::-1], other[::-1])))  # noqa: RUF071
    return max(len(one), len(other)) - min(shared, len(one), len(other))
