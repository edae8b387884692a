"""What each page of the review screen says. review_drawing.py fits a page to the terminal."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from fedmem.cli.remedies import REVIEW_KEYS, with_hint
from fedmem.cli.review_drawing import ACCENT, BAD, FAINT, GOOD, GUTTER, PLAIN, STRONG, WARNING, Page, Row, Section
from fedmem.errors import FedmemError
from fedmem.output import plural
from fedmem.vault.suggestions import Suggestion

if TYPE_CHECKING:
    from fedmem.agents.records import Message
    from fedmem.review.batch import Outcome
    from fedmem.review.items import DisputeItem, ListItem, ListRow, NoteItem, PairItem, SuggestionItem
    from fedmem.review.neighbourhood import Nearby

_DIFF_STYLES = {"+": GOOD, "-": BAD}
_SHOWN_FIELDS = ("tool", "symptom", "fix", "reason", "sensitivity")
_ORIGIN_WORDS = {"persona": "as", "model": "using", "machine": "on", "origin_project": "in"}
_IMPORTED_FROM = {"instructions": "instruction file", "memory": "own memory"}
_SPEAKERS = {"person": "You", "agent": "Agent"}
_PLACES = {"memory": "in memory", "inbox": "waiting", "review": "approved just now"}
_LABEL_COLUMNS = 12
_ALWAYS = {"u": "undo", "v": "view all", "q": "quit"}


def suggestion_page(item: SuggestionItem, conversation: Sequence[Message], picked: Collection[int]) -> Page:
    """`picked` are the indexes of the neighbours that the keys act on."""
    shown = item.edited or item.pending.suggestion
    heading = f"{item.number}/{item.total}  {shown.owner or 'no project'}"
    if shown.get("domain"):
        heading += f" › {shown.get('domain')}"
    sections = [
        Section("", [Row(shown.text, STRONG, label_style=ACCENT)], min_lines=4),
        Section("", _fact_rows(item, shown), min_lines=5),
        Section("Neighbours", _neighbour_rows(item, picked), min_lines=9),
        Section("In the conversation", [_spoken_row(message) for message in conversation]),
    ]
    classes = " · ".join(dict.fromkeys((shown.type, shown.confidence)))  # Both may be "preference".
    aside = f"{classes} · {shown.risk} risk · {shown.id}"
    return Page(heading, aside, sections, _suggestion_keys(item, picked))


def detail_sections(item: SuggestionItem) -> list[Section]:
    """Return what `v` adds to a suggestion's page: its frontmatter, and what approving it would write."""
    shown = item.edited or item.pending.suggestion
    fields = [Row(f"{name}: {value}") for name, value in shown.fields.items()]
    diff = _diff_rows(item.preview.diff()) if item.preview else []
    return [Section("Frontmatter", fields), Section("What approval writes", diff)]


def list_page(item: ListItem) -> Page:
    """Return the frame of a list. `list_rows` gives what goes into it."""
    keys = {"↑↓": "move", "space": "tick", "t": "tick all", "a": "approve ticked", "s": "show each"}
    heading = "Plain suggestions: nothing close to them is known"
    return Page(heading, f"{item.waiting} waiting", [], [keys, {"u": "undo", "q": "quit"}])


def list_rows(row: ListRow, previous: ListRow | None, *, is_ticked: bool, has_cursor: bool) -> list[Row]:
    """Return one suggestion of a list, under a heading if it has other readers than the one before it."""
    suggestion = row.pending.suggestion
    rows = []
    if previous is None or previous.audience != row.audience:
        rows += [Row("", label=""), Row(f"For {row.audience}", STRONG, label="")]
    cursor = "▸" if has_cursor else " "
    tick = "x" if is_ticked else " "
    label = f"{cursor} [{tick}] {suggestion.type:10} {GUTTER}"
    rows.append(Row(suggestion.text, STRONG if has_cursor else PLAIN, label, GOOD if is_ticked else PLAIN))
    if row.related:
        text = " ".join(row.related.text.split())
        rows.append(Row(text, FAINT, f"related {GUTTER}".rjust(len(label)), max_lines=1))
    return rows


def list_status(row: ListRow) -> str:
    """Return the line that describes the suggestion under the cursor."""
    suggestion = row.pending.suggestion
    day = suggestion.get("said") or suggestion.get("date") or ""
    return f"{_origin(suggestion, day)} · {suggestion.confidence} · {suggestion.risk} risk"


def note_page(item: NoteItem) -> Page:
    heading = f"Unverified, and recalled {plural(item.recalls, 'time')}"
    sections = [Section("", [Row(item.text, label_style=ACCENT)]), Section("", [_fact("In", item.path)])]
    return Page(heading, "", sections, [{"c": "confirm", "w": "wrong", "s": "skip", **_ALWAYS}])


def dispute_page(item: DisputeItem) -> Page:
    facts = [_fact("Problem", f"It {item.dispute.problem}. Agents are served it.", WARNING)]
    sections = [Section("", [Row(item.text, STRONG, label_style=ACCENT)]), Section("", facts)]
    keys = {"c": "keep", "w": "withdraw", "s": "skip", **_ALWAYS}
    return Page("This got different verdicts on two machines", item.dispute.id, sections, [keys])


def pair_page(item: PairItem) -> Page:
    sections = []
    for number, memory in enumerate(item.pair, start=1):
        text = Row(memory.text, STRONG, label=f"{number} {GUTTER}", label_style=ACCENT, max_lines=6)
        sections.append(Section("", [text, Row(f"{memory.date} · {memory.path}", FAINT, label="    ")]))
    keys = {"1": "keep only 1", "2": "keep only 2", "s": "keep both", **_ALWAYS}
    return Page("Do these two memories repeat or contradict each other?", "asked once", sections, [keys])


def last_page(outcomes: list[Outcome]) -> Page:
    counts = Counter(outcome.action for outcome in outcomes)
    rows = [Row(f"{count:4} {action}", label="") for action, count in counts.items()]
    section = Section("", rows or [Row("Nothing was decided.", label="")], min_lines=len(rows))
    return Page("That was the last", "", [section], [{"u": "undo", "q": "quit and commit"}])


def error_text(error: FedmemError) -> str:
    """Return an error as sentences on one line, with the keys that put it right."""
    remedy = with_hint(error, REVIEW_KEYS).remedy
    if not remedy:
        return error.message
    return f"{error.message.rstrip('.:')}. {remedy}"


def _suggestion_keys(item: SuggestionItem, picked: Collection[int]) -> list[dict[str, str]]:
    verdicts = {}
    if item.text_to_consolidate:
        verdicts["c"] = "consolidate"
    if item.preview:
        verdicts["a"] = "approve"
    verdicts |= {"r": "reject", "e": "edit", "m": "move", "d": "defer"}

    comparing = {}
    if item.neighbours:
        marked = [item.neighbours[index] for index in sorted(picked)]
        comparing = {"p": f"replace {_numbers(item, marked)}", "x": f"drop as repeat of {min(picked) + 1}"}
        if repeats := item.repeats_when_replacing(marked):
            comparing["p"] += f", drop {_numbers(item, repeats)} as repeat"
        if item.preview and (repeats := item.repeats_when_keeping(marked)):
            comparing["k"] = f"approve, drop {_numbers(item, repeats)} as repeat"
    if len(item.neighbours) > 1:
        comparing[f"1-{len(item.neighbours)}"] = "pick"
    if sum(neighbour.is_close for neighbour in item.neighbours) > 1:
        comparing["+"] = "all close"
    return [comparing, verdicts | {"s": "skip", "l": "list"} | _ALWAYS]


def _numbers(item: SuggestionItem, neighbours: Sequence[Nearby]) -> str:
    return "+".join(str(item.neighbours.index(neighbour) + 1) for neighbour in neighbours)


def _fact(label: str, text: str, style: str = PLAIN) -> Row:
    return Row(" ".join(text.split()), style, label=label.ljust(_LABEL_COLUMNS))


def _fact_rows(item: SuggestionItem, shown: Suggestion) -> list[Row]:
    pending = item.pending
    rows = []
    if item.error:
        rows.append(_fact("Blocked", f"It cannot be approved as it is: {error_text(item.error)}", BAD))
    for name in _SHOWN_FIELDS:
        value = shown.get(name)
        if value and value != shown.text:
            rows.append(_fact(name.title(), value))
    rows.append(_fact("From", _origin(pending.suggestion, item.day)))
    if item.preview:
        rows.append(_fact("Served to", item.audience))
        rows.append(_fact("Goes to", item.preview.result.path, FAINT)._replace(max_lines=1))
    replaced = item.replaces or shown.items("supersedes")
    if replaced:
        rows.append(_fact("Replaces", "; ".join(replaced), WARNING))

    warnings = [f"Malformed: {problem}." for problem in shown.problems]
    if shown.risk == "high":
        warnings.append("Its risk is high.")
    if pending.quarantine:
        warnings.append(f"Quarantined: {pending.quarantine}.")
    if pending.deferred:
        warnings.append("It was deferred before.")
    if item.edited:
        warnings.append("You edited it.")
    if item.repeats:
        warnings.append(f"Your verdict also settles {plural(len(item.repeats), 'exact repeat')}.")
    if warnings:
        rows.append(_fact("Note", " ".join(warnings), WARNING))
    return rows


def _origin(suggestion: Suggestion, day: str) -> str:
    """Return a line such as "codex using big on studio, 2026-03-01"."""
    origin = suggestion.source
    imported_from = _IMPORTED_FROM.get(suggestion.get("imported_from") or "")
    if imported_from:
        origin += f"'s {imported_from}"
    elif suggestion.flag("captured"):
        origin = f"a conversation with {origin}"
    for field, word in _ORIGIN_WORDS.items():
        value = suggestion.get(field)
        if value:
            origin += f" {word} {value}"
    if suggestion.flag("captured"):
        origin += " (unchecked)"
    return " ".join(f"{origin}, {day}".split()).rstrip(",")


def _neighbour_rows(item: SuggestionItem, picked: Collection[int]) -> list[Row]:
    rows = []
    for index, neighbour in enumerate(item.neighbours):
        is_picked = index in picked
        label = f"{'▸' if is_picked else ' '} {index + 1} {GUTTER}"
        text = " ".join(neighbour.text.split())
        rows.append(Row(text, PLAIN, label, ACCENT if is_picked else FAINT, max_lines=2))
        style = WARNING if neighbour.is_close else FAINT
        rows.append(Row(_whereabouts(neighbour), style, label=" " * len(label), max_lines=1))
    return rows


def _whereabouts(neighbour: Nearby) -> str:
    parts = ["close" if neighbour.is_close else "related", _PLACES[neighbour.place], neighbour.date]
    parts.append(f"from {neighbour.suggestion.source}" if neighbour.suggestion else neighbour.path)
    return " · ".join(part for part in parts if part)


def _spoken_row(message: Message) -> Row:
    label = f"{_SPEAKERS[message.speaker]:5} {GUTTER}"
    if message.speaker == "person":
        return Row(message.text, PLAIN, label, max_lines=4)
    return Row(message.text, FAINT, label, max_lines=2)


def _diff_rows(diff: str) -> list[Row]:
    rows = []
    for line in diff.rstrip("\n").split("\n"):
        if not line.startswith("@@"):
            rows.append(Row(line, _DIFF_STYLES.get(line[:1], PLAIN)))
    return rows
