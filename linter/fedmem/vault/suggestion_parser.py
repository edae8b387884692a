"""Reading suggestions from the inbox's files and the drop box, in each form that people and agents write.

The messages about an entry's problems are stored in its file, which every clone must write alike. Do not reword them.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import groupby, pairwise
from typing import NamedTuple

from fedmem.markdown.dates import parse_date
from fedmem.markdown.frontmatter import FrontmatterError
from fedmem.markdown.labels import label_key
from fedmem.markdown.text import as_utf8
from fedmem.vault import layout
from fedmem.vault.entry_syntax import (
    DATED_HEADING,
    ENTRY_KEYS,
    YAML_KEY,
    block_end,
    entry_starts,
    header_end,
    is_entry_heading,
    is_separator,
    split_label,
)
from fedmem.vault.note import Note, field_key, flatten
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

UNPARSED = "it is in no form that fedmem knows"

_Pair = tuple[str, object]  # a field's name and value, before `normalise`

_ID = re.compile(r"[A-Za-z0-9][\w-]{0,79}", re.ASCII)
_FILE = re.compile(r"\s*---[ \t]*\n(?P<frontmatter>.*?\n)---[ \t]*(?:\n|\Z)(?P<body>.*)", re.DOTALL)
_DROP_BOX_MARKER = re.compile(
    rb"(?<![^\r\n])<!-- *(?:Entries go below|Entradas pendentes abaixo)[^\r\n]*-->[ \t]*(?:\r\n|\r|\n|\Z)"
)
_DROP_BOX_TITLE = re.compile(rb"(?:\xef\xbb\xbf)?# (?!Memory Update Proposal)[^\r\n]*[\r\n]+")
_TEMPLATE_EXPLANATION = "The drop box for agents"

_PROSE_FIELDS = ("symptom", "fix", "root_cause", "title")  # in these, the `#` of `error #42` starts no comment
_FIELD_ALIASES = {
    "author_agent": "source",
    "clients": "client",
    "projects": "project",
    "domains": "domain",
    "name": "title",
}
_VALUE_ALIASES = {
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
_UNDECIDED_VALUES = {"domain": ("uncategorized",), "destination": ("[revisar]", "revisar")}
_EMPTY_VALUES = ("", "null", "~", "[]", "none", "n/a")


class Entry(NamedTuple):
    """One entry of a file that may hold several."""

    line: int
    written: str  # the whole entry, as it is in the file
    fields: Fields
    text: str
    problems: tuple[str, ...]


class Section(NamedTuple):
    """A stretch of a drop box that holds entries."""

    line: int
    data: bytes


class DropBox(NamedTuple):
    preamble: bytes
    sections: list[Section]


# Files


def parse_file(path: str, text: str) -> list[Suggestion]:
    """Return one suggestion if the file's `id` is its own name, and otherwise one for each entry that it holds."""
    name = layout.stem(path)
    fields: Fields = {}
    parts = _FILE.fullmatch(text)
    if parts:
        fields, problems = normalise(_read_block(parts["frontmatter"].split("\n")))
        if fields.get("id") == name and _ID.fullmatch(name):
            problems += [problem.message for problem in Note(path, text).problems]
            return [
                with_implied_problems(Suggestion(name, path, fields, text_of(parts["body"]), problems=tuple(problems)))
            ]

    entries = parse_entries(text) or [Entry(line=1, written="", fields={}, text="", problems=())]
    if len(entries) == 1 and entries[0].problems == (UNPARSED,) and fields:
        # This is an ordinary note. Its own fields are kept, so that its `client` still confines it.
        entries = [entries[0]._replace(fields=fields)]

    ascii_name = name.encode("ascii", "ignore").decode()
    id_prefix = layout.slug(ascii_name, 24) or "note"
    suggestions = []
    for number, entry in enumerate(entries):
        digest = short_hash(path, str(number), entry.written)[:8]
        suggestion = Suggestion(f"{id_prefix}-{digest}", path, entry.fields, entry.text, problems=entry.problems)
        suggestions.append(with_implied_problems(suggestion))
    return suggestions


def with_implied_problems(suggestion: Suggestion) -> Suggestion:
    """Add the problems that a suggestion's fields record or imply. A tool pattern's text defaults to its symptom."""
    problems = list(suggestion.problems)
    recorded = suggestion.get("fault")
    if recorded:
        problems.append(recorded)

    text = suggestion.text
    if suggestion.type == "tool_pattern":
        if not suggestion.get("tool"):
            problems.append("a tool pattern needs a `tool`")
        text = text or suggestion.get("symptom") or ""

    if not trimmed(text):
        problems.append("it has no text")
    if len(text) > MAX_CHARACTERS:
        problems.append(f"its text is past the limit of {MAX_CHARACTERS:,} characters")
    return suggestion._replace(text=text, problems=tuple(dict.fromkeys(problems)))


# The drop box


def split_drop_box(data: bytes) -> DropBox:
    """Separate a drop box's explanation, which runs to its marker or else is only its title, from its entries."""
    data = as_utf8(data)
    marker = _DROP_BOX_MARKER.search(data)
    found = marker or _DROP_BOX_TITLE.match(data)
    end = found.end() if found else 0
    top = data[:end].splitlines(keepends=True)

    is_entry = _entries_above_marker(top) if marker else [False] * len(top)
    preamble = b""
    sections = []
    for holds_entries, group in groupby(range(len(top)), key=is_entry.__getitem__):
        indexes = list(group)
        lines = b"".join(top[index] for index in indexes)
        if holds_entries:
            sections.append(Section(indexes[0] + 1, lines))
        else:
            preamble += lines
    if data[end:].strip():
        sections.append(Section(len(top) + 1, data[end:]))
    return DropBox(preamble, sections)


def _entries_above_marker(top: list[bytes]) -> list[bool]:
    """Tell, for each line down to the marker, whether it belongs to an entry that was put there by mistake.

    In the template's drop box, that is any text but the template's own and comments. Another drop box may explain
    itself in any words, so there an entry must start in a known form.
    """
    text = "\n".join(line.decode(errors="replace").rstrip("\r\n") for line in top[:-1]).removeprefix("\ufeff")
    lines = text.split("\n")
    without_comments = re.sub(r"(?s)<!--.*?-->", lambda comment: "\n" * comment[0].count("\n"), text).split("\n")
    starts = set(entry_starts(without_comments))
    is_template = any(line.startswith(_TEMPLATE_EXPLANATION) for line in lines)

    frontmatter_end = 0
    if is_separator(lines[0]) and not block_end(lines, 0, min_keys=2) and "---" in lines[1:]:
        frontmatter_end = lines.index("---", 1) + 1  # These are the properties of the drop box itself.

    is_entry = []
    inside = False
    has_title = False
    for index, line in enumerate(without_comments[: len(top) - 1]):
        is_title = not has_title and line.startswith("# ") and not is_entry_heading(line)
        has_title = has_title or is_title
        if index < frontmatter_end or is_title or line.startswith(_TEMPLATE_EXPLANATION):
            inside = False
        elif index in starts or (is_template and not _is_filler(line)):
            inside = True
        is_entry.append(inside)
    return [*is_entry, False]


# Entries


def parse_entries(text: str, first_line: int = 1) -> list[Entry]:
    """Split a text into entries. Text that is in no known form becomes an entry too, so that nothing is lost."""
    lines = text.split("\n")
    entries = []
    for start, end in pairwise([0, *entry_starts(lines), len(lines)]):
        entry_lines = lines[start:end]
        if not all(map(_is_filler, entry_lines)):
            entries.append(_parse_entry(entry_lines, first_line + start))
    return entries


def _is_filler(line: str) -> bool:
    return line.strip() in ("", "---")


def _parse_entry(lines: list[str], first_line: int) -> Entry:
    written = trimmed("\n".join(lines))
    body_start = header_end(lines, 0)
    if body_start is None and block_end([*lines, "---"], 0):
        body_start = len(lines)  # the `---` that closes its block went to the next entry, which it also opens
    if body_start is None:
        line = first_line + _count_leading_blanks(lines)
        return Entry(line, written, fields={}, text=written, problems=(UNPARSED,))

    body = lines[body_start:]
    while body and _is_filler(body[-1]):
        body.pop()

    pairs = _read_block(line for line in lines[1:body_start] if not is_separator(line))
    names_in_block = {name for name, _ in pairs}
    if is_entry_heading(lines[0]):
        labelled, text = _read_labels(body)
        for name, value in labelled:
            # Where the block and a label both give a field, the block decides.
            pairs.append((f"stated_{name}" if name in names_in_block else name, value))
    else:
        text = "\n".join(body)

    fields, problems = normalise(pairs)
    fields = _heading_fields(lines[0], has_block=bool(names_in_block)) | fields
    if _may_hold_second_entry(body):
        problems.append("its text holds what may be a second entry")
    return Entry(first_line, written, fields, trimmed(text), tuple(problems))


def _count_leading_blanks(lines: list[str]) -> int:
    count = 0
    while not lines[count].strip():
        count += 1
    return count


def _heading_fields(line: str, has_block: bool) -> Fields:
    """Return the fields that a dated heading gives. Its subject is a title above a block, and otherwise a domain."""
    heading = DATED_HEADING.fullmatch(line.rstrip())
    if heading is None:
        return {}
    subject = heading["subject"]
    pairs: list[_Pair] = [("date", heading["date"])]
    if subject.lower().startswith("auto-capture"):
        pairs.append(("captured", True))
    elif has_block:
        pairs.append(("title", subject))
    else:
        pairs.append(("domain", subject))
    fields, _ = normalise(pairs)
    return fields


def _read_labels(lines: list[str]) -> tuple[list[_Pair], str]:
    """Return the labelled values, and all other lines as the text. A label with no value takes the next line's."""
    pairs: list[_Pair] = []
    text_lines = []
    open_field = None
    for line in lines:
        field, value = split_label(line)
        if field == "text":
            open_field = None
        elif field:
            open_field = field

        if open_field is None:
            text_lines.append(value)
        elif value.strip():
            pairs.append((open_field, value.strip(" `")))
            open_field = None
    return pairs, "\n".join(text_lines)


def _may_hold_second_entry(body: list[str]) -> bool:
    """Look for a broken or fenced entry. It stays in its neighbour's text, and must not be promoted along with it."""
    entry_keys = set()
    text_labels = 0
    for line in body:
        if DATED_HEADING.match(line):
            return True
        key = YAML_KEY.match(line.strip())
        if key and key["name"] in ENTRY_KEYS:
            entry_keys.add(key["name"])
        field, _ = split_label(line)
        if field == "text":
            text_labels += 1
    return len(entry_keys) > 1 or text_labels > 1


# Fields


def normalise(pairs: Iterable[_Pair]) -> tuple[Fields, list[str]]:
    """Return the fields with fedmem's own names and values, and what is wrong with them."""
    fields: Fields = {}
    problems = []
    for written_name, written_value in pairs:
        name = _FIELD_ALIASES.get(written_name, written_name)
        value = _normalise_value(name, written_value)
        if not value:
            continue
        if name not in fields:
            fields[name] = value
            continue
        is_fallback = name != written_name and name in ("source", "title")  # `author_agent` beside `source` is fine
        if not is_fallback and fields[name] != value:
            problems.append(f"`{name}` is set twice, the second time to {value}")

    for name in UNCLASSIFIED:
        if name in fields and fields[name] not in choices(name):
            problems.append(f"`{name}` is `{fields[name][:40]}`, not one of {', '.join(choices(name))}")
    if "date" in fields:
        try:
            fields["date"] = parse_date(fields["date"]).isoformat()
        except ValueError as error:
            problems.append(f"`date` {error}")
    if not re.fullmatch(r"[0-9]{1,6}", fields.get("ttl_days", "0")):
        problems.append("`ttl_days` is not a whole number of days")
    return fields, problems


def _normalise_value(name: str, written: object) -> str | list[str] | None:
    items = _value_texts(written)
    if name in LISTS:
        if isinstance(written, list):
            return items
        return [part.strip() for part in ",".join(items).split(",") if part]

    text = ", ".join(items)
    if name in _VALUE_ALIASES:
        word = label_key(text).strip("*`. ").replace(" ", "_")
        if word in _VALUE_ALIASES[name]:
            return _VALUE_ALIASES[name][word]
        return word if word in choices(name) else text
    if text.lower() in _UNDECIDED_VALUES.get(name, ()):
        return None
    return text


def _value_texts(written: object) -> list[str]:
    texts = []
    for item in flatten(written):
        text = str(item).lower() if isinstance(item, bool) else escape_controls(str(item)).strip()
        if text.lower() not in _EMPTY_VALUES:
            texts.append(text)
    return texts


def _read_block(lines: Iterable[str]) -> list[_Pair]:
    """Return the fields of a YAML block. Each is parsed on its own, so that one unquoted colon spoils no other."""
    lines_of_each_field: list[list[str]] = []
    for line in lines:
        if YAML_KEY.match(line):
            lines_of_each_field.append([line])
        elif lines_of_each_field and not line.startswith("#"):
            lines_of_each_field[-1].append(line)
    return [_read_field("\n".join(field_lines)) for field_lines in lines_of_each_field]


def _read_field(source: str) -> _Pair:
    """Read `name: value` as YAML, or as plain text where YAML fails or would misread it."""
    from fedmem.markdown.yaml_reader import parse_frontmatter  # it loads yaml, which many commands never need

    written_name, _, after_colon = source.partition(":")
    name = field_key(written_name)
    written = after_colon.strip()

    is_prose = name in _PROSE_FIELDS
    is_unquoted_prose = is_prose and not written.startswith(("'", '"', "|", ">"))
    is_bracketed_destination = name == "destination" and written.startswith("[")  # a link or a placeholder
    if not is_unquoted_prose and not is_bracketed_destination:
        with suppress(FrontmatterError):
            value = parse_frontmatter(f"value:{after_colon}").data["value"]
            if not isinstance(value, dict):
                return name, value

    if not is_prose:
        written = written.partition(" # ")[0]
    return name, " ".join(written.split())
