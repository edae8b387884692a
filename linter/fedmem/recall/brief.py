"""What an agent is told at the start of a session, and the fence around all text that is added to its context."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from fedmem.index.reader import Reader
from fedmem.output import plural
from fedmem.recall import brief_sections
from fedmem.recall.brief_sections import Section

Measure = Callable[[str], int]

_HOW_TO_USE = (
    '`fedmem search "QUESTION"` finds more, and `fedmem show NOTE` opens a note. '
    "When the user corrects how you work, states a lasting preference or makes a decision, run "
    '`fedmem propose "one sentence that stands alone" --type preference|decision|fact`. '
    "Skip what holds only for this task, and what the code will show. They review it later."
)

_FENCE_TAG = "fedmem-memory"
_START_OF_LOOKALIKE_TAG = r"(?i)[<＜﹤](?=[\W_]{0,40}fedmem[\W_]{0,9}memory)"


class Brief(NamedTuple):
    """A fenced text for an agent, and how much of what the owner expects it to follow did not fit."""

    text: str
    cut: dict[str, int]  # How many were left out, by what they are: "rule", "preference" and so on.

    @property
    def warning(self) -> str:
        """What to tell the person. It is empty if no rule or preference was cut."""
        return cut_warning(self.cut)

    def data(self) -> dict[str, Any]:
        """Return the brief as it is printed in JSON."""
        return {**self._asdict(), "warning": self.warning}


def brief(reader: Reader, max_size: int, measure: Measure = len) -> Brief:
    """Return the memory that a session starts with. Its text is empty if even the instructions do not fit."""
    page = _Page("brief", _opening(reader), max_size, measure)
    cut = page.add(brief_sections.rules_and_preferences(reader))
    page.add(brief_sections.background(reader, page.room))
    page.add(brief_sections.pointers(reader, page.room))
    return Brief(page.text(), cut)


def rules_brief(reader: Reader, max_size: int, measure: Measure = len) -> Brief:
    """Return only the rules and preferences, for a sub-agent. Its text is empty if there are none."""
    sections = brief_sections.rules_and_preferences(reader)
    if not sections:
        return Brief("", {})
    opening = f"Your user's approved rules and preferences{_for_project(reader)}. Follow them."
    page = _Page("rules", opening, max_size, measure)
    cut = page.add(sections)
    return Brief(page.text(), cut)


def cut_from_brief(reader: Reader, max_size: int, measure: Measure = len) -> dict[str, int]:
    """Return the `cut` that `brief` would give, without reading the rest of the memory."""
    return _Page("brief", _opening(reader), max_size, measure).add(brief_sections.rules_and_preferences(reader))


def cut_warning(cut: dict[str, int]) -> str:
    """Return a sentence that says what agents are not given, or nothing if `cut` is empty."""
    if not cut:
        return ""
    counts = ", ".join(plural(count, unit) for unit, count in cut.items())
    return f"The brief is full, so agents start without {counts}. Shorten or merge your rules and preferences."


def fenced(kind: str, text: str) -> str:
    """Wrap a text in fedmem's tag. Anything in the text that could pass for that tag loses its opening bracket."""
    return f'<{_FENCE_TAG} kind="{kind}">\n{_without_tags(text)}\n</{_FENCE_TAG}>'


def _without_tags(text: str) -> str:
    return re.sub(_START_OF_LOOKALIKE_TAG, "‹", text)


def _opening(reader: Reader) -> str:
    return f"Your user's approved memory{_for_project(reader)}. Follow it.\n{_HOW_TO_USE}"


def _for_project(reader: Reader) -> str:
    return f" for the project `{reader.scope.project}`" if reader.scope.project else ""


class _Page:
    """A fenced text that is filled up to a size. What is added first is cut last."""

    def __init__(self, kind: str, opening: str, max_size: int, measure: Measure) -> None:
        self._kind = kind
        self._parts = [opening]
        self._measure = measure
        self._max_size = max_size
        self.room = max_size - measure(fenced(kind, opening))

    def text(self) -> str:
        text = fenced(self._kind, "".join(self._parts))
        return text if self._measure(text) <= self._max_size else ""

    def add(self, sections: Sequence[Section]) -> dict[str, int]:
        """Add sections, and return how many items were cut, by their unit.

        Short sections stay whole, and long ones share what is left equally.
        """
        shortest_first = sorted(sections, key=lambda section: self._size(section.text(section.items)))
        texts = {}
        cut = {}
        for done, section in enumerate(shortest_first):
            kept = self._fitting_items(section, self.room // (len(sections) - done))
            texts[section.title] = section.text(kept)
            self.room -= self._size(texts[section.title])
            if len(kept) < len(section.items):
                cut[section.unit] = len(section.items) - len(kept)
        self._parts += [texts[section.title] for section in sections]
        return cut

    def _fitting_items(self, section: Section, room: int) -> Sequence[str]:
        """Only whole items are kept, because half of one could reverse its sense."""
        if self._size(section.text(section.items)) <= room:
            return section.items
        room -= self._size(section.heading + section.cut_notice)
        kept = []
        for item in section.items:
            size = self._size(f"\n{item}")
            if size <= room:
                kept.append(item)
                room -= size
            elif not section.is_list:
                break
        return kept

    def _size(self, text: str) -> int:
        return self._measure(_without_tags(text))
