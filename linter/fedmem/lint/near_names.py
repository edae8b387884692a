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
_NOT_DIGIT = re.compile(r"\D+")
_REACH = 2  # neighbours on each side


class NearNames:
    def __init__(self, paths: Iterable[str]) -> None:
        self._paths: dict[str, str] = {}
        for path in sorted(paths, key=len, reverse=True):  # the shortest path wins
            self._paths[_key(path)] = path
        # Another day's note or another version is no slip, so names are compared only if their digits agree.
        self._sorted: dict[str, tuple[list[str], list[str]]] = {}
        for key in sorted(self._paths):
            self._sorted.setdefault(_NOT_DIGIT.sub("", key), ([], []))[0].append(key)
        for forwards, backwards in self._sorted.values():
            backwards += sorted(key[::-1] for key in forwards)

    def suggest(self, target: str) -> str | None:
        key = _key(target)
        if key in self._paths:
            return self._paths[key] if key else None
        forwards, backwards = self._sorted.get(_NOT_DIGIT.sub("", key), ([], []))
        most = 2 if len(key) > 6 else 1 if len(key) > 3 else 0  # characters that may differ
        half = (len(key) - most) // 2
        near = _around(forwards, key, half) + [name[::-1] for name in _around(backwards, key[::-1], half)]
        close = [(count, name) for name in near if (count := _differing(key, name)) <= most]
        return self._paths[min(close)[1]] if close else None


def _key(path: str) -> str:
    return _NOT_WORD.sub("", link_name(path))


def _around(names: list[str], key: str, shared: int) -> list[str]:
    at = bisect_left(names, key)
    return [name for name in names[max(at - _REACH, 0) : at + _REACH] if name.startswith(key[:shared])]


def _differing(one: str, other: str) -> int:
    """The length of what lies between the start and the end that the two share."""
    shared = sum(len(commonprefix(pair)) for pair in ((one, other), (one[::-1], other[::-1])))  # noqa: RUF071
    return max(len(one), len(other)) - min(shared, len(one), len(other))
