"""Finding the approved fix for a tool that has just failed."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cache

from fedmem.agents.model import Event
from fedmem.index.folding import folded
from fedmem.index.reader import Reader
from fedmem.index.words import STOP_WORDS
from fedmem.recall.brief import fenced
from fedmem.session.events import Session
from fedmem.vault import tool_patterns
from fedmem.vault.tool_patterns import Symptom

_MAX_FIXES = 3
_MAX_FIX_CHARACTERS = 1_500  # a longer one is named and not quoted, because half of a fix can do harm
_MAX_ERROR_CHARACTERS = 20_000  # from each end of the output
_MIN_SHARE_OF_WORDS = 0.75
_MIN_WORDS_WITHOUT_TOOL = 4
# Any failure could be described with these, so they tell none from another.
_FILLER = "error fail failure exit print report say show return give get throw raise message sometimes"
_ENDING = r"(?<=\w{3})(?:ing|ed|es|e|s)$"
_COLOUR = r"\x1b\[[0-9;]*m"


def new_fixes(session: Session) -> list[str]:
    """Return a line for each fix that matches the failure, and that this agent has not been given."""
    failure = _Failure(session.event)
    fixes: list[str] = []
    for symptom in _symptoms_with_fixes(session.reader):
        if len(fixes) == _MAX_FIXES or not failure.shows(symptom):
            continue
        if session.state.add("fixed", ascii((session.event.subagent_id, symptom.path, symptom.symptom))):
            fixes.append(_describe(symptom))
    return session.reader.screen(fixes)


def render(fixes: Sequence[str]) -> str:
    if not fixes:
        return ""
    return fenced("tool-fix", "\n".join(["Your user has approved a fix for a tool that failed in this way.", *fixes]))


def _symptoms_with_fixes(reader: Reader) -> Iterator[Symptom]:
    for ledger in reader.documents_at(tool_patterns.ledgers_among(reader.paths())):
        for symptom in tool_patterns.symptoms(ledger.note).values():
            if symptom.fix and symptom.status != tool_patterns.RESOLVED:
                yield symptom


def _describe(symptom: Symptom) -> str:
    source = ", ".join(filter(None, (symptom.last_time[: len("YYYY-MM-DD")], symptom.path)))
    line = f"- {symptom.tool}: {symptom.symptom}\n  Fix: {symptom.fix} ({source})"
    if len(line) > _MAX_FIX_CHARACTERS:
        return f"- `fedmem show {symptom.path}` gives the fix."
    return line


class _Failure:
    """The words of a failed call, and of what it printed."""

    def __init__(self, event: Event) -> None:
        error = event.error
        if len(error) > 2 * _MAX_ERROR_CHARACTERS:
            error = f"{error[:_MAX_ERROR_CHARACTERS]}\n{error[-_MAX_ERROR_CHARACTERS:]}"
        self._lines = [_words(line) for line in re.sub(_COLOUR, "", error).splitlines()]
        arguments = json.dumps(dict(event.arguments), ensure_ascii=False).replace("\\n", " ")
        self._call = set(_words(f"{event.tool} {arguments[:_MAX_ERROR_CHARACTERS]}"))
        self._everything = self._call.union(*self._lines)

    def shows(self, symptom: Symptom) -> bool:
        """Return whether this failure shows a symptom.

        If the failure names the tool, most of the symptom's words are enough. Otherwise it must quote the symptom.
        """
        tool = set(_words(symptom.tool))
        words = [word for word in _words(symptom.symptom) if word not in _ignored_words()]
        if not tool <= self._everything:
            return len(words) >= _MIN_WORDS_WITHOUT_TOOL and self._quotes(words)
        wanted = set(words) - tool
        for first, second in zip(self._lines, [*self._lines[1:], []], strict=False):  # a message may be wrapped
            printed = wanted.intersection([*first, *second])
            only_in_output = printed - self._call or wanted <= printed
            found = printed | (wanted & self._call)
            if printed and only_in_output and len(found) >= _MIN_SHARE_OF_WORDS * len(wanted):
                return True
        return False

    def _quotes(self, words: list[str]) -> bool:
        printed = " ".join(word for line in self._lines for word in line if word not in _ignored_words())
        return f" {' '.join(words)} " in f" {printed} "


def _words(text: str) -> list[str]:
    """Return a text's words without case, accents or common endings, so that "times out" matches "Timed out"."""
    return [re.sub(_ENDING, "", word) for word in re.findall(r"[^\W_]+", folded(text).casefold())]


@cache
def _ignored_words() -> frozenset[str]:
    """A few common words stay significant: "not found" and "found" are different symptoms."""
    return frozenset(_words(" ".join([*STOP_WORDS, _FILLER]))) - {"no", "not", "cannot", "out"}
