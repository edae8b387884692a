"""Splitting hand-written text into entries, in each of the guide's forms. No text is left out of every entry."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fedmem.vault.entry_fields import KEY, normalise, read_block
from fedmem.vault.labels import label_key
from fedmem.vault.note import field_key
from fedmem.vault.suggestions import Fields, trimmed

UNPARSED = "it is in no form that fedmem knows"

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
    number, unclosed, in_free_text = 0, set[str](), False
    while number < len(rows):
        if (fence := _FENCE.match(rows[number])) and fence[1][0] not in unclosed:
            closing = (at for at in range(number + 1, len(rows)) if re.fullmatch(f"{fence[1]}+", rows[at].strip()))
            if (end := next(closing, None)) is None:
                unclosed.add(fence[1][0])
            number = (end or number) + 1
        elif (after := _head_end(rows, number)) is not None and not (in_free_text and _is_bare(rows, number)):
            yield number
            in_free_text = rows[number].rstrip() == "---"
            shares_its_rule = after > number + 1 and _block_end(rows, after - 1, least=2)
            number = after - 1 if shares_its_rule else after
        else:
            number += 1


def _head_end(rows: list[str], start: int) -> int | None:
    """The line after the heading and the block that open an entry at `start`, if one opens there."""
    row = rows[start].rstrip()
    if not (_DATED.fullmatch(row) or _PROPOSAL.fullmatch(row)):
        return _block_end(rows, start)
    return _block_end(rows, _below(rows, start)) or start + 1


def _is_bare(rows: list[str], start: int) -> bool:
    """Whether a dated heading has neither a block nor a label under it, as one in a text would not."""
    below = _below(rows, start)
    return bool(_DATED.match(rows[start])) and not (_block_end(rows, below) or _label(rows[below])[0])


def _below(rows: list[str], start: int) -> int:
    return next((at for at in range(start + 1, len(rows)) if rows[at].strip()), start)


def _label(row: str) -> tuple[str | None, str]:
    """The field that a line's label stands for, and the rest of the line."""
    label = _LABEL.fullmatch(row.rstrip())
    name = _LABELS.get(label_key(label[1])) if label else None
    return (name, label[2].lstrip()) if label and name else (None, row)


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
        meaning = "captured" if dated[2].lower().startswith("auto-capture") else "title" if own else "domain"
        more, _ = normalise([("date", dated[1]), (meaning, meaning == "captured" or dated[2])])
        fields = more | fields
    return Entry(line, written, fields, trimmed(text), (*faults, *_doubts(body)))


def _labels(rows: list[str]) -> tuple[list[tuple[str, object]], str]:
    """The labelled values, and all the other lines as the text. A label with no value takes the next line's."""
    pairs: list[tuple[str, object]] = []
    text: list[str] = []
    awaited = None
    for row in rows:
        name, value = _label(row)
        if name:
            awaited = None if name == "text" else name
        if not awaited:
            text.append(value)
        elif value.strip():
            pairs.append((awaited, value.strip(" `")))
            awaited = None
    return pairs, "\n".join(text)


def _doubts(body: list[str]) -> Iterator[str]:
    """A broken or fenced block stays in its neighbour's text, and must not be promoted along with it."""
    names = {key[1] for row in body if (key := KEY.match(row.strip()))}
    texts = [row for row in body if _label(row)[0] == "text"]
    if len(names & _CLASSIFYING) > 1 or len(texts) > 1 or any(map(_DATED.match, body)):
        yield "its text holds what may be a second entry"
