"""Running many patterns over a text for the price of one.

One RE2 pass looks for every detector's cue, and a clean text costs only that. Only a detector whose cue is there is
compiled and run. RE2 never backtracks: time is linear, whatever the text holds.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

Span = tuple[int, int, str]  # start, end, kind

_CONTEXT_BYTES = 160
_MAX_WORDS = 8
_STATE_BYTES = 48 << 20  # a ceiling: under RE2's usual 8 MB, varied text has it build the same states again and again


class Hit(NamedTuple):
    """A match. Its value is the pattern's first group that took part, or else all of it."""

    data: bytes
    opening: int  # of the whole match
    start: int
    end: int

    @property
    def value(self) -> str:
        return self._text(self.start, self.end)

    @property
    def label(self) -> str:
        """The part of the match that leads up to the value."""
        return self._text(self.opening, self.start)

    @property
    def before(self) -> str:
        """What precedes the match on its line. Bounded, which keeps a long line with many matches linear."""
        return self._text(max(0, self.opening - _CONTEXT_BYTES), self.opening).rpartition("\n")[2]

    @property
    def after(self) -> str:
        """What follows the value on its line, bounded likewise."""
        return self._text(self.end, self.end + _CONTEXT_BYTES).partition("\n")[0]

    def cut_to(self, value: str) -> "Hit":
        """This hit, ending where `value`, a prefix of its own, does."""
        return self._replace(end=self.start + len(value.encode()))

    def _text(self, start: int, end: int) -> str:
        return self.data[start:end].decode(errors="replace")


class Detector(NamedTuple):
    kind: str
    cue: str  # short, and part of everything that the pattern matches
    pattern: str
    judge: Callable[[Hit], Hit | None] = lambda hit: hit  # the hit to report, if any
    around: tuple[str, str] = ("", "")  # what always comes before and after the cue, where many detectors share that
    parts: Callable[[Hit], Iterable[Hit]] = lambda hit: [hit]  # what to judge, if a match holds several values

    def spans(self, data: bytes) -> Iterator[Span]:
        """In bytes."""
        pattern = _compiled(self.pattern)
        groups = range(1, pattern.groups + 1)
        for match in pattern.finditer(data):
            group = next((group for group in groups if match.start(group) >= 0), 0)
            for part in self.parts(Hit(data, match.start(), *match.span(group))):
                if hit := self.judge(part):
                    yield hit.start, hit.end, self.kind


class _Group:
    """Detectors that the first pass looks for as one. RE2 folds their sorted cues into a tree, which is quicker."""

    def __init__(self, detectors: Sequence[Detector]) -> None:
        self._detectors = detectors
        before, after = detectors[0].around
        self.cue = f"{before}(?:{'|'.join(sorted(detector.cue for detector in detectors))}){after}"

    def cued(self, data: bytes) -> Sequence[Detector]:
        if len(self._detectors) == 1:
            return self._detectors
        return [self._detectors[index] for index in sorted(self._cues.Match(data))]

    @cached_property
    def _cues(self) -> Any:
        return _set_of(detector.cue for detector in self._detectors)


class Scanner:
    def __init__(self, detectors: Sequence[Detector]) -> None:
        self.detectors = detectors
        groups: dict[object, list[Detector]] = {}
        for number, detector in enumerate(detectors):
            groups.setdefault(detector.around if any(detector.around) else number, []).append(detector)
        self._groups = [_Group(group) for group in groups.values()]

    def scan(self, text: str) -> list[Span]:
        """What the detectors find, in order and in characters. Overlaps are joined, under the earliest's kind."""
        data = text.encode(errors="surrogatepass")
        hits = self._cues.Match(data)
        if not hits:
            return []
        cued = [detector for index in sorted(hits) for detector in self._groups[index].cued(data)]
        spans = joined(span for detector in cued for span in detector.spans(data))
        return spans if len(data) == len(text) else list(_in_characters(spans, data))

    @cached_property
    def _cues(self) -> Any:
        return _set_of(group.cue for group in self._groups)


def _set_of(patterns: Iterable[str]) -> Any:
    import re2

    options = re2.Options()
    options.max_mem = _STATE_BYTES
    matcher = re2.Set.SearchSet(options)
    for pattern in patterns:
        matcher.Add(pattern)
    matcher.Compile()
    return matcher


@cache
def _compiled(pattern: str) -> Any:
    """Lazy repeats get a bound: one that never completes would be followed to the line's end from every match."""
    import re2

    pattern = pattern.replace("]*?", f"]{{0,{_CONTEXT_BYTES}}}?").replace(")+?", f"){{1,{_MAX_WORDS}}}?")
    options = re2.Options()
    options.log_errors = False  # RE2 would write to stderr when it changes to its slower, still linear, engine
    return re2.compile(pattern, options)


def joined(spans: Iterable[Span]) -> list[Span]:
    found: list[Span] = []
    for start, end, kind in sorted(spans, key=lambda span: span[0]):
        if found and start < found[-1][1]:
            found[-1] = (found[-1][0], max(end, found[-1][1]), found[-1][2])
        else:
            found.append((start, end, kind))
    return found


def _in_characters(spans: Iterable[Span], data: bytes) -> Iterator[Span]:
    done = characters = 0
    for start, end, kind in spans:
        first = characters + len(data[done:start].decode(errors="surrogatepass"))
        done, characters = end, first + len(data[start:end].decode(errors="surrogatepass"))
        yield first, characters, kind


def rewrite(text: str, spans: Iterable[Span], replacement: Callable[[str], str]) -> str:
    """`text` with each span, given in order, replaced by a function of what it holds."""
    pieces, done = [], 0
    for start, end, _ in spans:
        pieces += [text[done:start], replacement(text[start:end])]
        done = end
    return "".join([*pieces, text[done:]])
