"""What the review screen shows. Text from a suggestion or a note is always behind a gutter, so it forges no line."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import click

from fedmem.errors import FedmemError
from fedmem.inbox.duplicates import Similar
from fedmem.inbox.pending import PendingSuggestion
from fedmem.review.approval import CoreFull
from fedmem.scan.sanitize import sanitize
from fedmem.vault.suggestions import Suggestion

_GUTTER = "│ "
_RISK_COLOURS = {"low": "green", "medium": "yellow", "high": "red"}
_DIFF_COLOURS = {"+": "green", "-": "red"}
_SHOWN_FIELDS = ("project", "client", "domain", "destination", "sensitivity", "tool", "symptom", "fix", "reason")
_MIN_ROWS = 2

Row = tuple[str, str | None]  # text, and its colour


class Section(NamedTuple):
    title: str
    rows: Sequence[Row]


class Page(NamedTuple):
    heading: Row
    sections: Sequence[Section]  # when they do not fit, the earlier ones get the room
    keys: str  # `[a]pprove  [r]eject`


def draw(page: Page, message: str, width: int, height: int | None) -> str:
    """A page, cut to fit `height` rows if that is given. Each cut says how much it hides."""
    head = [click.style(row, fg=page.heading[1], bold=True) for row in _wrapped(page.heading[0], width)[:2]]
    foot = [*(click.style(row, fg="cyan") for row in _wrapped(message, width)[:3]), *_key_rows(page.keys, width)]
    sections = [each for each in page.sections if each.rows]
    bodies = [[(row, colour) for text, colour in each.rows for row in _wrapped(text, width - 2)] for each in sections]
    titles = [_wrapped(each.title, width) for each in sections]
    room = None if height is None else height - len(head) - len(foot) - sum(map(len, titles)) - 1
    rows = head
    for title, body, share in zip(titles, bodies, _shares(list(map(len, bodies)), room), strict=True):
        rows += [click.style(row, bold=True) for row in title]
        shown = body if share == len(body) else body[: share - 1]
        rows += [click.style(_GUTTER, dim=True) + click.style(text, fg=colour) for text, colour in shown]
        if len(shown) < len(body):
            rows.append(click.style(f"… {len(body) - len(shown)} more lines: v shows all", fg="yellow"))
    return "\n".join([*rows, "", *foot] if height else rows)


def suggestion_page(
    place: str,
    each: PendingSuggestion,
    shown: Suggestion,
    result: tuple[str, str] | FedmemError,
    similar: list[Similar],
) -> Page:
    """`shown` has the person's edits. `result` is the path and the diff of an approval, or why there can be none."""
    heading = f"{place}  {shown.type} · {shown.confidence} · {shown.risk} risk  {shown.id}"
    edited = " (edited)" if shown is not each.suggestion else ""
    if isinstance(result, FedmemError):
        outcome = Section("It cannot be approved as it is", [(row, "red") for row in str(result).split("\n")])
    else:
        outcome = Section(f"Approval writes {result[0]}", list(_diff_rows(result[1])))
    sections = [
        Section("From", [(_origin(each), None), *((row, "yellow") for row in _cautions(each, shown))]),
        Section(f"Text{edited}", [*_plain(shown.text), *_field_rows(shown)]),
        Section("Similar or conflicting memory", list(map(_similar_row, similar))),
        outcome,
    ]
    first = "[c]onsolidate " if isinstance(result, CoreFull) else "" if isinstance(result, Exception) else "[a]pprove "
    keys = first + "[e]dit [m]ove [r]eject [d]efer [s]kip [u]ndo [v]iew [q]uit"
    return Page((heading, _RISK_COLOURS[shown.risk]), sections, keys)


def batch_page(batch: list[PendingSuggestion], paths: Sequence[str]) -> Page:
    rows: list[Row] = []
    for each, path in zip(batch, paths, strict=True):
        fields = [(f"  {text}", colour) for text, colour in _field_rows(each.suggestion)]
        fields += [(f"  {text}", "yellow") for text in _cautions(each, each.suggestion)]
        rows += [*_plain(each.suggestion.text), *fields, (f"  from {each.suggestion.source}, to {path}", "cyan")]
    heading = f"{len(batch)} suggestions are verified and of medium risk"
    return Page((heading, "yellow"), [Section("Texts", rows)], "[a]pprove_all [s]how_each [v]iew [q]uit")


def note_page(path: str, recalls: int, text: str) -> Page:
    heading = f"Unverified, and recalled {recalls} time{'s' * (recalls > 1)}"
    return Page((heading, "yellow"), [Section(path, _plain(text))], "[c]onfirm [w]rong [s]kip [u]ndo [v]iew [q]uit")


def last_page(summary: str) -> Page:
    return Page((f"That was the last: {summary or 'nothing was decided'}", None), [], "[u]ndo [q]uit_and_commit")


def list_row(each: PendingSuggestion) -> str:
    suggestion = each.suggestion
    marks = {"quarantined": each.quarantine, "deferred": each.deferred, "malformed": suggestion.faults}
    labels = "".join(f"[{name}] " for name, applies in marks.items() if applies)
    owner = suggestion.project or suggestion.get("client")
    labels += f"({owner}) " if owner else ""
    kind = f"{suggestion.type:12} {suggestion.confidence:10} {suggestion.risk:6}"
    return f"{suggestion.id}  {each.days:3}d  {kind}  {labels}{suggestion.title or suggestion.path}"


def _origin(each: PendingSuggestion) -> str:
    suggestion = each.suggestion
    words = {"persona": "as", "model": "using", "machine": "on", "origin_project": "in", "said": "said on"}
    details = "".join(f" {word} {value}" for name, word in words.items() if (value := suggestion.get(name)))
    waited = f"waiting {each.days} day{'s' * (each.days > 1)}" if each.days else "new today"
    return " ".join(f"{suggestion.source}{details}; {waited}".split())


def _cautions(each: PendingSuggestion, shown: Suggestion) -> Iterator[str]:
    if each.quarantine:
        yield f"Quarantined: {each.quarantine}"
    if each.deferred:
        yield "Deferred before"
    if shown.flag("captured"):
        yield "Picked out of a conversation, and not checked"
    yield from (f"Malformed: {fault}" for fault in shown.faults)


def _field_rows(suggestion: Suggestion) -> list[Row]:
    values = {name: suggestion.get(name) for name in _SHOWN_FIELDS}
    values["supersedes"] = ", ".join(suggestion.items("supersedes"))
    return [(f"{name}: {value}", "cyan") for name, value in values.items() if value and value != suggestion.text]


def _similar_row(each: Similar) -> Row:
    label = "May conflict with " if each.may_conflict else ""
    return f"{label}{each.path}: {each.excerpt}", "yellow" if each.may_conflict else None


def _diff_rows(diff: str) -> Iterator[Row]:
    """With one file, its name is in the section's title."""
    rows = diff.rstrip("\n").split("\n")
    starts = [at for at in range(len(rows)) if rows[at].startswith("--- ") and _is_header(rows[at + 1 : at + 3])]
    headers = {at + shift for at in starts for shift in (0, 1)}
    for at, row in enumerate(rows):
        if at in starts and len(starts) > 1:
            yield (row if rows[at + 1] == "+++ /dev/null" else rows[at + 1])[6:], "cyan"
        elif at not in headers and not row.startswith("@@"):
            yield row, _DIFF_COLOURS.get(row[:1])


def _is_header(rows: list[str]) -> bool:
    return len(rows) == 2 and rows[0].startswith("+++ ") and rows[1].startswith("@@")


def _plain(text: str) -> list[Row]:
    return [(row, None) for row in text.split("\n")]


def _shares(lengths: list[int], room: int | None) -> list[int]:
    """Every section gets a little room, and the rest goes to them in order."""
    if room is None:
        return lengths
    shares = [min(length, _MIN_ROWS) for length in lengths]
    for number, length in enumerate(lengths):
        shares[number] += max(0, min(length - shares[number], room - sum(shares)))
    return shares


def _key_rows(keys: str, width: int) -> Iterable[str]:
    for row in _wrapped(keys, width):
        words = (word.replace("_", " ") for word in row.split())
        yield " ".join(f"[{click.style(word[1], bold=True, fg='cyan')}]{word[3:]}" for word in words)


def _wrapped(text: str, width: int) -> list[str]:
    """Rows of at most `width` columns, broken at spaces where there are any. Wide characters take two columns."""
    rows = []
    for line in sanitize(text).expandtabs(4).split("\n"):
        start = used = 0
        for at, character in enumerate(line):
            used += _columns(character)
            if used > width and at > start:
                end = line.rfind(" ", start + width // 2, at) + 1 or at
                rows.append(line[start:end])
                start, used = end, sum(map(_columns, line[end : at + 1]))
        rows.append(line[start:])
    return rows


def _columns(character: str) -> int:
    return 2 if character > "\u10ff" and unicodedata.east_asian_width(character) in "WF" else 1
