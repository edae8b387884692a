"""The pages of the review screen, and how they are fitted to the terminal.

Text from a suggestion or a note is always drawn behind a gutter, so that it cannot pass for a line of fedmem's own.
"""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import click

from fedmem.output import plural, sanitized
from fedmem.vault.suggestions import Suggestion

if TYPE_CHECKING:
    from fedmem.agents.records import Message
    from fedmem.inbox.pending import PendingSuggestion
    from fedmem.review.batch import Outcome
    from fedmem.review.queue import GroupItem, NoteItem, SuggestionItem

_GUTTER = "│ "
_RISK_COLOURS = {"low": "green", "medium": "yellow", "high": "red"}
_DIFF_COLOURS = {"+": "green", "-": "red"}
_SHOWN_FIELDS = ("project", "client", "domain", "destination", "sensitivity", "tool", "symptom", "fix", "reason")
_ORIGIN_WORDS = {"persona": "as", "model": "using", "machine": "on", "origin_project": "in", "said": "said on"}
_SPEAKERS = {"person": "You", "agent": "Agent"}
_MIN_SECTION_LINES = 2
_MAX_HEADING_LINES = 2
_MAX_MESSAGE_LINES = 3


class Row(NamedTuple):
    text: str
    colour: str | None = None


class Section(NamedTuple):
    title: str
    rows: Sequence[Row]


class Page(NamedTuple):
    heading: Row
    sections: Sequence[Section]  # When they do not fit, the earlier ones get the room.
    keys: str  # As in `[a]pprove_all [q]uit`. An underscore is a space at which the line does not break.

    def has_key(self, key: str) -> bool:
        return len(key) == 1 and f"[{key}]" in self.keys


# What each page says


def suggestion_page(item: SuggestionItem, conversation: Sequence[Message]) -> Page:
    shown = item.edited or item.pending.suggestion
    heading = f"{item.number}/{item.total}  {shown.type} · {shown.confidence} · {shown.risk} risk  {shown.id}"
    sections = [
        Section("From", [Row(_origin(item.pending)), *_warning_rows(item.pending, shown)]),
        Section("Text (edited)" if item.edited else "Text", _rows(shown.text) + _field_rows(shown)),
        Section("Similar or conflicting memory", _similar_rows(item)),
    ]
    keys = "[e]dit [m]ove [r]eject [d]efer [s]kip [u]ndo [v]iew [q]uit"
    if item.preview:
        sections.append(Section(f"Approval writes {item.preview.result.path}", _diff_rows(item.preview.diff())))
        keys = f"[a]pprove {keys}"
    else:
        sections.append(Section("It cannot be approved as it is", _rows(str(item.error), "red")))
    sections.append(Section("In the conversation", _conversation_rows(conversation)))
    if item.text_to_consolidate:
        keys = f"[c]onsolidate {keys}"
    return Page(Row(heading, _RISK_COLOURS[shown.risk]), sections, keys)


def batch_page(item: GroupItem) -> Page:
    rows = []
    for pending in item.suggestions:
        suggestion = pending.suggestion
        destination = item.destinations[suggestion.id] or "a destination that you will be asked for"
        details = _field_rows(suggestion) + _warning_rows(pending, suggestion)
        details.append(Row(f"from {suggestion.source}, to {destination}", "cyan"))
        rows += _rows(suggestion.text)
        rows += [Row(f"  {row.text}", row.colour) for row in details]
    heading = Row(f"{len(item.suggestions)} suggestions are verified and of medium risk", "yellow")
    return Page(heading, [Section("Texts", rows)], "[a]pprove_all [s]how_each [v]iew [q]uit")


def note_page(item: NoteItem) -> Page:
    heading = Row(f"Unverified, and recalled {plural(item.recalls, 'time')}", "yellow")
    return Page(heading, [Section(item.path, _rows(item.text))], "[c]onfirm [w]rong [s]kip [u]ndo [v]iew [q]uit")


def last_page(outcomes: list[Outcome]) -> Page:
    counts = Counter(outcome.action for outcome in outcomes)
    summary = ", ".join(f"{count} {action}" for action, count in counts.items())
    return Page(Row(f"That was the last: {summary or 'nothing was decided'}"), [], "[u]ndo [q]uit_and_commit")


def list_row(pending: PendingSuggestion) -> str:
    """Return a suggestion's line in `fedmem review --list`."""
    suggestion = pending.suggestion
    labels = ""
    if pending.quarantine:
        labels += "[quarantined] "
    if pending.deferred:
        labels += "[deferred] "
    if suggestion.problems:
        labels += "[malformed] "
    owner = suggestion.project or suggestion.get("client")
    if owner:
        labels += f"({owner}) "
    columns = f"{suggestion.type:12} {suggestion.confidence:10} {suggestion.risk:6}"
    return f"{suggestion.id}  {pending.days:3}d  {columns}  {labels}{suggestion.title or suggestion.path}"


def _rows(text: str, colour: str | None = None) -> list[Row]:
    return [Row(line, colour) for line in text.split("\n")]


def _origin(pending: PendingSuggestion) -> str:
    """Return a line such as "codex using big on studio; waiting 3 days"."""
    origin = pending.suggestion.source
    for field, word in _ORIGIN_WORDS.items():
        value = pending.suggestion.get(field)
        if value:
            origin += f" {word} {value}"
    age = f"waiting {plural(pending.days, 'day')}" if pending.days else "new today"
    return " ".join(f"{origin}; {age}".split())


def _warning_rows(pending: PendingSuggestion, shown: Suggestion) -> list[Row]:
    warnings = []
    if pending.quarantine:
        warnings.append(f"Quarantined: {pending.quarantine}")
    if pending.deferred:
        warnings.append("Deferred before")
    if shown.flag("captured"):
        warnings.append("Captured from a conversation, and not checked")
    warnings += [f"Malformed: {problem}" for problem in shown.problems]
    return [Row(warning, "yellow") for warning in warnings]


def _field_rows(suggestion: Suggestion) -> list[Row]:
    values = {name: suggestion.get(name) for name in _SHOWN_FIELDS}
    values["supersedes"] = ", ".join(suggestion.items("supersedes"))
    return [Row(f"{name}: {value}", "cyan") for name, value in values.items() if value and value != suggestion.text]


def _conversation_rows(conversation: Sequence[Message]) -> list[Row]:
    return [Row(f"{_SPEAKERS[message.speaker]}: {message.text}") for message in conversation]


def _similar_rows(item: SuggestionItem) -> list[Row]:
    rows = []
    for similar in item.similar:
        text = f"{similar.path}: {similar.excerpt}"
        if similar.may_conflict:
            rows.append(Row(f"May conflict with {text}", "yellow"))
        else:
            rows.append(Row(text))
    return rows


def _diff_rows(diff: str) -> list[Row]:
    """Colour a unified diff and drop its headers. If it has several files, each is introduced by its path."""
    lines = diff.rstrip("\n").split("\n")
    header_starts = {index for index in range(len(lines)) if _starts_file_header(lines, index)}
    rows = []
    for index, line in enumerate(lines):
        if index in header_starts:
            if len(header_starts) > 1:
                rows.append(Row(_path_in_header(line, lines[index + 1]), "cyan"))
        elif index - 1 not in header_starts and not line.startswith("@@"):
            rows.append(Row(line, _DIFF_COLOURS.get(line[:1])))
    return rows


def _starts_file_header(lines: list[str], index: int) -> bool:
    if index + 2 >= len(lines):
        return False
    return lines[index].startswith("--- ") and lines[index + 1].startswith("+++ ") and lines[index + 2].startswith("@@")


def _path_in_header(old_line: str, new_line: str) -> str:
    if new_line == "+++ /dev/null":
        return old_line.removeprefix("--- a/")
    return new_line.removeprefix("+++ b/")


# Fitting a page to the terminal


def draw(page: Page, message: str, width: int, height: int | None) -> str:
    """Return a page as styled text, cut to `height` lines. Without a height, it is whole and has no footer."""
    heading = _wrap(page.heading.text, width)[:_MAX_HEADING_LINES]
    lines = [click.style(line, fg=page.heading.colour, bold=True) for line in heading]
    footer = _footer(message, page.keys, width)

    sections = [section for section in page.sections if section.rows]
    titles = [_wrap(section.title, width) for section in sections]
    bodies = [_wrap_rows(section.rows, width - len(_GUTTER)) for section in sections]
    heights = [len(body) for body in bodies]
    if height is not None:
        fixed_lines = len(lines) + len(footer) + sum(len(title) for title in titles)
        heights = _share_lines(heights, height - fixed_lines)

    for title, body, body_height in zip(titles, bodies, heights, strict=True):
        lines += [click.style(line, bold=True) for line in title]
        lines += _draw_body(body, body_height)
    if height:
        lines += footer
    return "\n".join(lines)


def _draw_body(rows: list[Row], height: int) -> list[str]:
    """Draw rows behind the gutter. If they do not fit, the last line says how many are hidden."""
    shown = rows if len(rows) <= height else rows[: height - 1]
    gutter = click.style(_GUTTER, dim=True)
    lines = [gutter + click.style(row.text, fg=row.colour) for row in shown]
    if len(shown) < len(rows):
        lines.append(click.style(f"… {len(rows) - len(shown)} more lines: v shows all", fg="yellow"))
    return lines


def _share_lines(wanted: list[int], available: int) -> list[int]:
    """Give every section a few lines, and hand out the rest in order."""
    shares = [min(count, _MIN_SECTION_LINES) for count in wanted]
    spare = max(0, available - sum(shares))
    for index, count in enumerate(wanted):
        extra = min(count - shares[index], spare)
        shares[index] += extra
        spare -= extra
    return shares


def _footer(message: str, keys: str, width: int) -> list[str]:
    lines = [""]
    for line in _wrap(message, width)[:_MAX_MESSAGE_LINES]:
        lines.append(click.style(line, fg="cyan"))
    for line in _wrap(keys, width):
        lines.append(" ".join(_style_key(label) for label in line.split()))
    return lines


def _style_key(label: str) -> str:
    """Highlight the key in a label such as `[a]pprove_all`."""
    key, _, rest = label.removeprefix("[").partition("]")
    return f"[{click.style(key, bold=True, fg='cyan')}]{rest.replace('_', ' ')}"


def _wrap_rows(rows: Sequence[Row], width: int) -> list[Row]:
    wrapped = []
    for row in rows:
        wrapped += [Row(line, row.colour) for line in _wrap(row.text, width)]
    return wrapped


def _wrap(text: str, width: int) -> list[str]:
    """Sanitise a text, and break it into lines of at most `width` columns."""
    # `styled` sanitises. That changes the text's length, so it cannot be left until the page is printed.
    safe_text = sanitized(text)
    lines = []
    for line in safe_text.expandtabs(4).split("\n"):
        lines += _wrap_line(line, width)
    return lines


def _wrap_line(line: str, width: int) -> list[str]:
    """Break a line after the last space that fits, or in a word if there is no space in the second half."""
    pieces = []
    start = 0
    columns = 0
    for index, character in enumerate(line):
        columns += _character_width(character)
        if columns > width and index > start:
            space = line.rfind(" ", start + width // 2, index)
            end = index if space == -1 else space + 1
            pieces.append(line[start:end])
            start = end
            columns = sum(_character_width(carried) for carried in line[start : index + 1])
    pieces.append(line[start:])
    return pieces


def _character_width(character: str) -> int:
    return 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1
