"""Reading suggestions from the inbox's files and the drop box, in each form that people and agents write."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from fedmem.markdown.dates import parse_date
from fedmem.markdown.labels import label_key
from fedmem.vault import layout
from fedmem.vault.note import Note, field_key
from fedmem.vault.suggestions import (
    LISTS,
    MAX_CHARACTERS,
    UNCLASSIFIED,
    Fields,
    Suggestion,
    choices,
    escape_controls,
    short_hash,
    text_of,
    trimmed,
)

_MARKER = re.compile(
    rb"(?<![^\r\n])<!-- *(?:Entries go below|Entradas pendentes abaixo)[^\r\n]*-->[ \t]*(?:\r\n|\r|\n|\Z)"
)
_DROP_BOX_TITLE = re.compile(rb"(?:\xef\xbb\xbf)?# (?!Memory Update Proposal)[^\r\n]*[\r\n]+")


def preamble_length(data: bytes) -> int:
    """How many bytes at the top of a drop box explain it: up to its marker, or without one its title."""
    found = _MARKER.search(data) or _DROP_BOX_TITLE.match(data)
    return found.end() if found else 0


KEY = re.compile(r"([^\W\d][\w -]{0,39}?) *:(?:[ \t]+(.*)|)$")

_PROSE = ("symptom", "fix", "root_cause", "title")  # `error #42` is no comment here
_NAMES = {"author_agent": "source", "clients": "client", "projects": "project", "domains": "domain", "name": "title"}
_WORDS = {
    "type": {
        **dict.fromkeys(("playbook", "template", "pattern"), "skill"),
        "fato": "fact",
        "bug": "fact",
        "decisao": "decision",
        "preferencia": "preference",
        "risco": "risk",
    },
    "confidence": {
        **dict.fromkeys(("high", "alta", "verificado"), "verified"),
        **dict.fromkeys(("medium", "low", "media", "baixa", "hipotese"), "hypothesis"),
    },
    "risk": {"baixo": "low", "medio": "medium", "alto": "high"},
}
_LEFT_OPEN = {"domain": ("uncategorized",), "destination": ("[revisar]", "revisar")}
_NOTHING = ("", "null", "~", "[]", "none", "n/a")


def read_block(rows: Iterable[str]) -> list[tuple[str, object]]:
    """The pairs of a YAML block. Each is read on its own, so one unquoted colon spoils no other."""
    chunks: list[list[str]] = []
    for row in rows:
        if KEY.match(row):
            chunks.append([row])
        elif chunks and not row.startswith("#"):
            chunks[-1].append(row)
    return list(map(_pair, chunks))


def normalise(pairs: Iterable[tuple[str, object]]) -> tuple[Fields, list[str]]:
    """The fields under fedmem's names and in its words, and what is wrong with them."""
    fields: Fields = {}
    faults = []
    for written, raw in pairs:
        name = _NAMES.get(written, written)
        value = _value(name, raw)
        if not value or (name != written and name in ("source", "title") and name in fields):
            continue
        if fields.setdefault(name, value) != value:
            faults.append(f"`{name}` is set twice, the second time to {value}")
    for name in UNCLASSIFIED:
        if name in fields and fields[name] not in choices(name):
            faults.append(f"`{name}` is `{fields[name][:40]}`, not one of {', '.join(choices(name))}")
    if "date" in fields:
        try:
            fields["date"] = parse_date(fields["date"]).isoformat()
        except ValueError as error:
            faults.append(f"`date` {error}")
    if not re.fullmatch(r"[0-9]{1,6}", fields.get("ttl_days", "0")):
        faults.append("`ttl_days` is not a whole number of days")
    return fields, faults


def _pair(chunk: list[str]) -> tuple[str, object]:
    from fedmem.markdown.frontmatter import HANDLER, YamlFault

    name, _, rest = "\n".join(chunk).partition(":")
    key, written = field_key(name), rest.strip()
    if key not in _PROSE or written.startswith(("'", '"', "|", ">")):
        with suppress(YamlFault):
            value = HANDLER.load(f"value:{rest}").data["value"]
            if not isinstance(value, dict) and not (written.startswith("[") and key == "destination"):
                return key, value
    return key, " ".join((written if key in _PROSE else written.partition(" # ")[0]).split())


def _value(name: str, raw: object) -> str | list[str] | None:
    items = [text for item in _flat(raw) if (text := item.strip()).lower() not in _NOTHING]
    if name in LISTS:
        return items if isinstance(raw, list) else [part.strip() for item in items for part in item.split(",") if part]
    text = ", ".join(items)
    if name in _WORDS:
        word = label_key(text).strip("*`. ").replace(" ", "_")
        return _WORDS[name].get(word, word if word in choices(name) else text)
    return None if text.lower() in _LEFT_OPEN.get(name, ()) else text


def _flat(raw: object) -> list[str]:
    if isinstance(raw, list):
        return [text for item in raw for text in _flat(item)]
    return [] if raw is None else [str(raw).lower() if isinstance(raw, bool) else escape_controls(str(raw))]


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


_ID = re.compile(r"[A-Za-z0-9][\w-]{0,79}", re.ASCII)
_FILE = re.compile(r"\s*---[ \t]*\n(.*?\n)---[ \t]*(?:\n|\Z)(.*)", re.DOTALL)


def parse_file(path: str, text: str) -> list[Suggestion]:
    """One suggestion, if the file has its own name as its `id`. Otherwise each entry that it holds."""
    name, parts = layout.stem(path), _FILE.fullmatch(text)
    fields, faults = normalise(read_block(parts[1].split("\n")) if parts else ())
    if parts and fields.get("id") == name and _ID.fullmatch(name):
        problems = [problem.message for problem in Note(path, text).problems]
        return [completed(Suggestion(name, path, fields, text_of(parts[2]), (*faults, *problems)))]
    entries = parse_entries(text) or [Entry(1, "", {}, "", ())]
    if len(entries) == 1 and entries[0].faults == (UNPARSED,) and fields:
        entries = [entries[0]._replace(fields=fields)]  # a note with fields of its own: `client` still confines it
    prefix = layout.slug(name.encode("ascii", "ignore").decode(), 24) or "note"
    return [
        completed(Suggestion(f"{prefix}-{short_hash(path, str(number), entry.written)[:8]}", path, *entry[2:]))
        for number, entry in enumerate(entries)
    ]


def completed(suggestion: Suggestion) -> Suggestion:
    """With the faults that its fields record or imply."""
    faults = list(suggestion.faults)
    if noted := suggestion.get("fault"):
        faults.append(noted)
    if suggestion.type == "tool_pattern":
        if not suggestion.get("tool"):
            faults.append("a tool pattern needs a `tool`")
        suggestion = suggestion._replace(text=suggestion.text or suggestion.get("symptom") or "")
    if not trimmed(suggestion.text):
        faults.append("it has no text")
    if len(suggestion.text) > MAX_CHARACTERS:
        faults.append(f"its text is past the limit of {MAX_CHARACTERS:,} characters")
    return suggestion._replace(faults=tuple(dict.fromkeys(faults)))
