"""Running many patterns over a text in about the time that one would take.

Each detector has a cue: a short pattern that is part of everything it matches. One RE2 pass looks for all the cues,
and a clean text costs only that. A detector's full pattern is compiled and run only if its cue is there.
RE2 never backtracks, so the time is linear whatever the text holds.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

from fedmem.patterns import compile_set

_MAX_CONTEXT_BYTES = 160
_MAX_LAZY_GROUP_REPEATS = 8


class Span(NamedTuple):
    """Where something was found, and what kind of thing it is. It holds no text, so it is safe to print and cache."""

    start: int
    end: int
    kind: str


class Hit(NamedTuple):
    """One match of a pattern, with offsets in bytes.

    `start` and `end` enclose its value: the first group that took part in the match, or else the whole match.
    """

    data: bytes
    match_start: int
    start: int
    end: int

    @property
    def value(self) -> str:
        return self._text(self.start, self.end)

    @property
    def label(self) -> str:
        """The part of the match that comes before the value."""
        return self._text(self.match_start, self.start)

    @property
    def before(self) -> str:
        """The text before the match on its line. Its length is limited, so a line with many matches stays linear."""
        start = max(0, self.match_start - _MAX_CONTEXT_BYTES)
        return self._text(start, self.match_start).rpartition("\n")[2]

    @property
    def after(self) -> str:
        """The text after the value on its line, limited in the same way."""
        return self._text(self.end, self.end + _MAX_CONTEXT_BYTES).partition("\n")[0]

    def cut_to(self, prefix: str) -> "Hit":
        """Return this hit with its value shortened to `prefix`."""
        return self._replace(end=self.start + len(prefix.encode()))

    def _text(self, start: int, end: int) -> str:
        return self.data[start:end].decode(errors="replace")


Judge = Callable[[Hit], Hit | None]  # It returns the hit to report, perhaps shortened, or None for a false alarm.


class Detector(NamedTuple):
    """A pattern for one kind of thing, with a function that weeds out false alarms."""

    kind: str
    cue: str
    pattern: str
    judge: Judge = lambda hit: hit
    # Patterns that always come before and after the cue. Detectors that share them are looked for together.
    around: tuple[str, str] = ("", "")
    # If a match can hold several values, this splits it into the hits to judge.
    parts: Callable[[Hit], Iterable[Hit]] = lambda hit: [hit]

    def spans(self, data: bytes) -> Iterator[Span]:
        """Yield what this detector finds, with offsets in bytes."""
        pattern = _compile(self.pattern)
        for match in pattern.finditer(data):
            start, end = match.span(_value_group(match, pattern.groups))
            for candidate in self.parts(Hit(data, match.start(), start, end)):
                hit = self.judge(candidate)
                if hit is not None:
                    yield Span(hit.start, hit.end, self.kind)


def _value_group(match: Any, group_count: int) -> int:
    for group in range(1, group_count + 1):
        if match.start(group) >= 0:
            return group
    return 0


class _Group:
    """Detectors that the first pass looks for as one. RE2 folds their sorted cues into a tree, which is quicker."""

    def __init__(self, detectors: Sequence[Detector]) -> None:
        self._detectors = detectors
        before, after = detectors[0].around
        any_cue = "|".join(sorted(detector.cue for detector in detectors))
        self.cue = f"{before}(?:{any_cue}){after}"

    def cued_detectors(self, data: bytes) -> Sequence[Detector]:
        """Return the detectors whose own cue is in `data`, given that the group's cue is."""
        if len(self._detectors) == 1:
            return self._detectors
        return [self._detectors[index] for index in sorted(self._cues.Match(data))]

    @cached_property
    def _cues(self) -> Any:
        return compile_set(detector.cue for detector in self._detectors)


class Scanner:
    """A list of detectors that run together."""

    def __init__(self, detectors: Sequence[Detector]) -> None:
        self.detectors = detectors
        groups: dict[object, list[Detector]] = {}
        for number, detector in enumerate(detectors):
            key = detector.around if any(detector.around) else number
            groups.setdefault(key, []).append(detector)
        self._groups = [_Group(group) for group in groups.values()]

    def scan(self, text: str) -> list[Span]:
        """Return what the detectors find, in order, with overlaps merged and offsets in characters."""
        data = text.encode(errors="surrogatepass")
        cued_groups = self._cues.Match(data)
        if not cued_groups:
            return []
        spans: list[Span] = []
        for index in sorted(cued_groups):
            for detector in self._groups[index].cued_detectors(data):
                spans += detector.spans(data)
        return list(_to_character_offsets(merge_overlaps(spans), data))

    @cached_property
    def _cues(self) -> Any:
        return compile_set(group.cue for group in self._groups)


@cache
def _compile(pattern: str) -> Any:
    import re2

    # Lazy repeats get an upper bound. One that never completes would be followed to the line's end from every match.
    pattern = pattern.replace("]*?", f"]{{0,{_MAX_CONTEXT_BYTES}}}?")
    pattern = pattern.replace(")+?", f"){{1,{_MAX_LAZY_GROUP_REPEATS}}}?")
    options = re2.Options()
    options.log_errors = False  # RE2 would write to stderr when it changes to its slower, still linear, engine.
    return re2.compile(pattern, options)


def merge_overlaps(spans: Iterable[Span]) -> list[Span]:
    """Sort spans, and merge those that overlap. A merged span has the kind of its first part."""
    merged: list[Span] = []
    for span in sorted(spans, key=lambda span: span.start):
        if merged and span.start < merged[-1].end:
            previous = merged[-1]
            merged[-1] = previous._replace(end=max(previous.end, span.end))
        else:
            merged.append(span)
    return merged


def _to_character_offsets(spans: Iterable[Span], data: bytes) -> Iterator[Span]:
    bytes_done = 0
    characters_done = 0
    for span in spans:
        start = characters_done + _count_characters(data[bytes_done : span.start])
        end = start + _count_characters(data[span.start : span.end])
        yield Span(start, end, span.kind)
        bytes_done = span.end
        characters_done = end


def _count_characters(data: bytes) -> int:
    return len(data.decode(errors="surrogatepass"))


def rewrite(text: str, spans: Iterable[Span], replacement: Callable[[str], str]) -> str:
    """Replace the text of each span with what `replacement` returns for it. The spans must be in order."""
    pieces = []
    done = 0
    for start, end, _ in spans:
        pieces.append(text[done:start])
        pieces.append(replacement(text[start:end]))
        done = end
    pieces.append(text[done:])
    return "".join(pieces)
