"""Splitting hand-written text into entries, in each of the guide's forms. No text is left out of every entry."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fedmem.vault.entry_fields import KEY, normalise, read_block
from fedmem.vault.labels import label_key
from fedmem.vault.note import field_key
from fedmem.vault.suggestions import Fields, trimmed

UNPARSED = "it is in no form that fedmem knows"

_MARKER = re.compile(
    rb"(?<![^\r\n])<!-- *(?:Entries go below|Entradas pendentes abaixo)[^\r\n]*-->[ \t]*(?:\r\n|\r|\n|\Z)"
)
_TITLE = re.compile(rb"(?:\xef\xbb\xbf)?# (?!Memory Update Proposal)[^\r\n]*[\r\n]+")
_DATED = re.compile(r"#{2,3} +\[?(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?/\d\d?/\d{4})\]?(?:[ T]\d\d:[\d:Z]+)? +[—–-]+ +(.+)")
_PROPOSAL = re.compile(r"#{1,3} +Memory Update Proposal *", re.IGNORECASE)
_LABEL = re.compile(r"(?:[-*] +)?(?:\*\*)?([^\W\d][\w ]{0,39})(?:\*\*:|:\*\*|:)(.*)")
_FENCE = re.compile(r" {0,3}(`{3,}(?=[^`]*$)|~{3,})")
_CLASSIFYING = frozenset({"type", "confidence", "risk", "source", "author_agent", "tool", "symptom"})
_LONGEST_BLOCK = 200  # lines
_LABELS = {
    **dict.fromkeys(("sugestao", "suggestion", "proposed text"), "text"),
    **dict.fromkeys(("fonte", "source"), "source"),
    **dict.fromkeys(("confianca", "confidence"), "confidence"),
    **dict.fromkeys(("risco", "risk"), "risk"),
    **dict.fromkeys(("destino", "destino sugerido", "suggested destination"), "destination"),
    **dict.fromkeys(("cliente", "client"), "client"),
    **dict.fromkeys(("projeto", "project"), "project"),
    "suggested domain": "domain",
    "suggested memory type": "type",
    "why this should become memory": "reason",
    "human decision": "stated_decision",  # whoever wrote the entry wrote this too, so it decides nothing
    "reviewer": "stated_reviewer",
    "decision date": "stated_decision_date",
}


class Entry(NamedTuple):
    line: int
    written: str  # all of it, as it stands
    fields: Fields
    text: str
    faults: tuple[str, ...]


def preamble_length(data: bytes) -> int:
    """How many bytes at the top of a drop box explain it: up to its marker, or without one its title."""
    found = _MARKER.search(data) or _TITLE.match(data)
    return found.end() if found else 0


def parse_entries(text: str, first_line: int = 1) -> list[Entry]:
    rows = text.split("\n")
    starts = list(_starts(rows))
    spans = zip([0, *starts], [*starts, len(rows)], strict=True)
    return [
        _entry(rows[start:end], first_line + start)
        for start, end in spans
        if any(row.strip() not in ("", "---") for row in rows[start:end])
    ]


def _starts(rows: list[str]) -> Iterator[int]:
    """The first line of each entry. A heading, a rule or a sample in an entry's text starts none."""
    number, unclosed = 0, set[str]()
    while number < len(rows):
        if (fence := _FENCE.match(rows[number])) and fence[1][0] not in unclosed:
            closing = (at for at in range(number + 1, len(rows)) if re.fullmatch(f"{fence[1]}+", rows[at].strip()))
            if (end := next(closing, None)) is None:
                unclosed.add(fence[1][0])
            number = (end or number) + 1
        elif (after := _head_end(rows, number)) is not None:
            yield number
            shares_its_rule = after > number + 1 and _block_end(rows, after - 1, least=2)
            number = after - 1 if shares_its_rule else after
        else:
            number += 1


def _head_end(rows: list[str], start: int) -> int | None:
    """The line after the heading and the block that open an entry at `start`, if one opens there."""
    row = rows[start].rstrip()
    if not (_DATED.fullmatch(row) or _PROPOSAL.fullmatch(row)):
        return _block_end(rows, start)
    below = next((at for at in range(start + 1, len(rows)) if rows[at].strip()), start)
    return _block_end(rows, below) or start + 1


def _block_end(rows: list[str], start: int, least: int = 1) -> int | None:
    """The line after a YAML block that opens at `start` and has at `least` so many of an entry's own keys."""
    if rows[start].rstrip() != "---":
        return None
    keys: set[str] = set()
    for number, row in enumerate(rows[start + 1 : start + _LONGEST_BLOCK], start + 2):
        if row.rstrip() == "---":
            return number if len(keys & _CLASSIFYING) >= least else None
        if key := KEY.match(row):
            keys.add(field_key(key[1]))
        elif row.strip() and not (row.startswith("# ") or (keys and row.startswith((" ", "\t", "- ")))):
            return None
    return None


def _entry(rows: list[str], line: int) -> Entry:
    written, head = trimmed("\n".join(rows)), _head_end(rows, 0)
    dated = _DATED.fullmatch(rows[0].rstrip())
    headed = bool(dated or _PROPOSAL.fullmatch(rows[0].rstrip()))
    if head is None and rows[0].rstrip() == "---" and _block_end([*rows, "---"], 0):
        head = len(rows)  # its closing rule also opens the next entry
    if head is None:
        blank = next(at for at, row in enumerate(rows) if row.strip())
        return Entry(line + blank, written, {}, written, (UNPARSED,))
    body = rows[head:]
    while body and body[-1].strip() in ("", "---"):
        body.pop()
    pairs = read_block(row for row in rows[1:head] if row.rstrip() != "---")
    labelled, text = _labels(body) if headed else ([], "\n".join(body))
    own = {name for name, _ in pairs}
    pairs += [(f"stated_{name}" if name in own else name, value) for name, value in labelled]
    fields, faults = normalise(pairs)
    if dated:
        captured = dated[2].lower().startswith("auto-capture")
        more, _ = normalise([("date", dated[1]), ("captured", True) if captured else ("domain", dated[2])])
        fields = more | fields
    return Entry(line, written, fields, trimmed(text), (*faults, *_doubts(body)))


def _labels(rows: list[str]) -> tuple[list[tuple[str, object]], str]:
    """The labelled values, and all the other lines as the text. A label with no value takes the next line's."""
    pairs: list[tuple[str, object]] = []
    text: list[str] = []
    awaited = None
    for row in rows:
        label = _LABEL.fullmatch(row.rstrip())
        name = label and _LABELS.get(label_key(label[1]))
        value = label[2] if label and name else row
        if name:
            awaited = None if name == "text" else name
        if not awaited:
            text.append(value.lstrip() if name else value)
        elif value.strip():
            pairs.append((awaited, value.strip(" `")))
            awaited = None
    return pairs, "\n".join(text)


def _doubts(body: list[str]) -> Iterator[str]:
    """A broken or fenced block stays in its neighbour's text, and must not be promoted along with it."""
    names = {key[1] for row in body if (key := KEY.match(row.strip()))}
    texts = [row for row in body if (label := _LABEL.match(row)) and _LABELS.get(label_key(label[1])) == "text"]
    if len(names & _CLASSIFYING) > 1 or len(texts) > 1:
        yield "its text holds fields, and may be a second entry"
