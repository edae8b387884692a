"""The fields that a decision record states in its text: under headings, after labels, in tables and in sentences.

The top of a record, before its first section, may state any field. Further down, only its status, its date and what
it replaces are read, since a line such as "Scope: changed files only" is there part of what was decided.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fedmem.markdown.blocks import Outline
from fedmem.markdown.text import Position, fold
from fedmem.vault.record_references import is_no_value, names_a_record, phrases_in
from fedmem.vault.status_words import level_of

RELATION_FIELDS = ("supersedes", "superseded_by", "amends", "amended_by")
OWNERSHIP_FIELDS = ("scope", "domain", "project", "client")
# This holds what an ownership label says below the top. It confines the record only if it names something known.
SCOPE_IN_TEXT = "scope_in_text"
LATER_STATUS = "later_status"  # It follows the first status, or is a banner, and so overrules it.
STATUS_IN_TEXT = "status_in_text"  # It is in some other section, and counts only if there is no other.

_LABELS_BY_FIELD = {
    "id": "id",
    "date": "date,data,fecha,datum,decision date,date decided,decided,decided on,日期,日付,дата",
    "status": "status,estado,state,statut,stato,situação,decision status,current status,adr status,"
    "状态,狀態,ステータス,상태,статус",
    "owner": "owner,deciders,decider,decision makers",
    "scope": "scope,escopo",
    "domain": "domain,dominio,domínio",
    "project": "project,projeto",
    "client": "client,cliente",
    "supersedes": "supersedes,supercedes,replaces,obsoletes,substitui",
    "superseded_by": "superseded by,superceded by,replaced by,substituído por,substituída por",
    "amends": "amends,partially supersedes,supersedes in part",
    "amended_by": "amended by,partially superseded by,superseded in part by",
}
_FIELD_BY_LABEL = {label: field for field, labels in _LABELS_BY_FIELD.items() for label in labels.split(",")}
_TOP_SECTIONS = ("metadata", "meta", "header")
_LINK_SECTIONS = r"links?|related.*|references?|more information|notes?|see also"
_FIRST_SECTIONS = ("context", "contexto", "decision", "decisão", "problem")

_LINE_OPENING = r"[ >]*(?:[-*+] +)?"
_LABEL = r"[^\w\[`]*_{0,2}(?P<label>[^\W\d_][\w -]{0,29}?)[*_]{0,2} ?(?:[:：](?:[*_]{1,2}(?=\s|$))?|\*\*(?= ))\s*"
_NEXT_LABEL = r"\s+[|·•]\s+(?=[*_]*\w[\w -]*[*_]*:)|\s+(?=\*\*\w[\w -]*(?::\*\*|\*\*:))|\s*<br */?>\s*"
_TABLE_RULE = r"\s*\|?[ :]*-[-|: ]*"
_BADGE = r"!\[[^\[\]]*\]\([^()]*/badge/status-(\w+)"
_OPENS_WITH_VERB = r"(?i)[\W_]*(?:(?:partially|partly) )?(?:super[sc]ee?de[sd]|replace[sd]|amend(?:s|ed)|substitu)"
_BANNER = r"(?i)(?:[\W_]*[^\W_][\w ]{0,20}[*_]{0,2}:)?[\W_]*(?:partially )?super[sc]ede"
_ABOUT_THIS_RECORD = (
    r"(?i)(?:^[\W_]*|[.:!][*_]* +[*_]*)"
    r"(this (?:adr|decision|record)(?: \w+){0,3} [*_]*(?:super[sc]ee?de[sd]|replace[sd]))"
)
_ONLY_A_STATUS = r"(?i)[\W_]*(?:deprecated|superseded|obsolete|rejected|withdrawn)[\W\d_]*"
_MAX_STATUS_WORDS = 4
_MAX_LINE = 2000  # No field is this long, and the patterns are slow on a longer line.
_WRAPPED_LINE = 60  # A line of this length probably goes on in the next one.


class RecordField(NamedTuple):
    name: str
    value: str
    position: Position


class _Line(NamedTuple):
    number: int
    visible: str  # Its code and comments are blanked.
    written: str


class _Place:
    """Where in a record a line is."""

    def __init__(self) -> None:
        self.is_top = True
        self.is_in_subsection = False  # A status there is that of one option, and not of the record.
        self.section = ""  # The heading above, or a label that stands alone on its line.
        self.is_under_heading = False
        self.has_value = False

    @property
    def field(self) -> str:
        """The field that the section gives a value for, if any."""
        return _FIELD_BY_LABEL.get(self.section, "")

    def open_heading(self, text: str, level: int) -> None:
        self.open_label(text.partition(":")[0])
        self.is_under_heading = True
        self.is_in_subsection = level > 2
        if level > 1 and not self.field and self.section not in _TOP_SECTIONS:
            self.is_top = False

    def open_label(self, text: str) -> None:
        self.section = _key(text)
        self.is_under_heading = False
        self.has_value = False

    def pass_over(self, line: _Line) -> None:
        """Note that a line such as "Context: ..." ends the top, and that any label ends the label before it."""
        if _is_bullet(line):
            return
        if _key(line.visible.partition(":")[0]) in _FIRST_SECTIONS:
            self.is_top = False
            self.open_label("")
        elif not self.is_under_heading and (self.field != "status" or self.has_value or ":" in line.visible):
            self.open_label("")


def record_fields(body: str, outline: Outline, first_line: int) -> Iterator[RecordField]:
    """Yield each statement of a field, in the order of the text. A field may be stated more than once."""
    lines = _joined_lines(body, outline, first_line)
    place = _Place()
    for index, line in enumerate(lines):
        marks = re.match(r" {0,3}(#{1,6}) +", line.visible)
        found = list(_labelled(line, marks.end() if marks else 0))
        if marks or (not found and _is_underlined(lines, index)):
            level = len(marks[1]) if marks else 2
            place.open_heading(line.visible, 1 if index == 0 else level)
            yield from _kept(found, is_top=False, is_in_status=True)
        elif not found and _key(line.visible) in _FIELD_BY_LABEL and not re.search(r"[|\d]", line.visible):
            place.open_label(line.visible)
        elif _has_text(line):
            place.pass_over(line)
            if not found and "|" in line.visible and (place.is_top or place.field):
                found = list(_in_table(lines, index))
            yield from _in_line(line, found, place)


def _in_line(line: _Line, labelled: list[RecordField], place: _Place) -> Iterator[RecordField]:
    takes_more = place.field == "status" or (place.field in RELATION_FIELDS and _is_bullet(line))
    if labelled:
        for field in _kept(labelled, is_top=place.is_top, is_in_status=place.field == "status"):
            if field.name != STATUS_IN_TEXT or not place.is_in_subsection:
                yield field
    elif place.field and (takes_more or not place.has_value):
        yield from _under_label(place.field, line, is_first=not place.has_value)
        place.has_value = True
    else:
        yield from _in_sentence(line, is_top=place.is_top, section=place.section)


def _is_underlined(lines: list[_Line], index: int) -> bool:
    if index + 1 == len(lines):
        return False
    below = lines[index + 1]
    is_directly_below = below.number == lines[index].number + 1
    return is_directly_below and re.fullmatch(r"-{3,}|={3,}", below.visible.strip()) is not None


def _joined_lines(body: str, outline: Outline, first_line: int) -> list[_Line]:
    """Return the lines that are not blank. One that only continues the sentence above is joined to it."""
    lines: list[_Line] = []
    previous = ""
    rows = zip(outline.prose.split("\n"), body.split("\n"), outline.source.split("\n"), strict=True)
    for number, (visible, written, source) in enumerate(rows, first_line):
        is_all_code = re.fullmatch(r"`[^`]+`", written.strip()) and source.strip()
        if not visible.strip() and not is_all_code:
            previous = ""
            continue
        visible = visible[:_MAX_LINE]
        written = written[:_MAX_LINE].partition("<!--")[0].rstrip()
        if _continues(previous, visible) and len(lines[-1].written) < _MAX_LINE:
            above = lines.pop()
            width = len(above.written.rstrip())
            indent = len(visible) - len(visible.lstrip(" >"))
            visible = f"{above.visible[:width]} {visible[indent:]}"
            lines.append(_Line(above.number, visible, f"{above.written[:width]} {written[indent:]}"))
        else:
            lines.append(_Line(number, visible, written))
        previous = written
    return lines


def _continues(previous: str, line: str) -> bool:
    if not previous or previous.lstrip().startswith(("#", "|")) or re.match(r"[ >]*(?:[-*+] |[#|]|[-=]{3})", line):
        return False
    if previous.rstrip().endswith((",", " by", " and", "artially", "upersedes")):
        return True
    if re.match(_LABEL, line) or re.match(r"[ >]*(?:Super|Amend|Deprecated|Accepted|Rejected)", line):
        return False
    return len(previous) >= _WRAPPED_LINE or re.match(r"[ >]*(?:by|in part) ", line) is not None


def _key(label: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+", fold(label[:80])))


def _has_text(line: _Line) -> bool:
    return re.search(r"\w", line.written) is not None


def _is_bullet(line: _Line) -> bool:
    return re.match(r" *[-*+] ", line.visible) is not None


def _field(name: str, line: _Line, start: int, end: int | None = None) -> RecordField:
    text = line.written[start:end]
    indent = len(text) - len(text.lstrip())
    return RecordField(name, text.strip().rstrip("\\").strip(), (line.number, start + indent + 1))


def _labelled(line: _Line, start: int) -> Iterator[RecordField]:
    """Yield the `Label: value` pairs on a line."""
    if not re.search(r"[:：]|\*\*", line.visible) or line.visible.lstrip().startswith("|"):
        return
    breaks = [match.span() for match in re.finditer(_NEXT_LABEL, line.visible)]
    for end, next_start in [*breaks, (len(line.written), 0)]:
        label = re.match(_LABEL, line.visible[start:end])
        if label is None and start == 0:
            return
        name = _FIELD_BY_LABEL.get(_key(label["label"])) if label else None
        if label and name:
            field = _field(name, line, start + len(label[0].rstrip()), end)
            if field.value:
                yield field
        start = next_start


def _in_table(lines: list[_Line], index: int) -> Iterator[RecordField]:
    """Yield the fields of a row such as `| Status | Accepted |`, or of the only row under a row of labels."""
    line, *below = lines[index : index + 4]
    cells = _cells(line)
    names = [_FIELD_BY_LABEL.get(_key(line.written[start:end])) for start, end in cells]
    is_header = len(below) > 1 and re.fullmatch(_TABLE_RULE, below[0].visible)
    if len(names) == 2 and names[0] and not names[1]:
        field = _field(names[0], line, *cells[1])
        if not is_header or field.name != "status" or level_of(field.value, is_decision=True):
            yield field
            return
    has_second_row = len(below) > 2 and below[2].number == below[1].number + 1 and "|" in below[2].visible
    if is_header and not has_second_row:
        for name, cell in zip(names, _cells(below[1]), strict=False):
            if name:
                yield _field(name, below[1], *cell)


def _cells(line: _Line) -> list[tuple[int, int]]:
    return [cell.span() for cell in re.finditer(r"[^|]+", line.written.rstrip()) if cell.start() or cell[0].strip()]


def _kept(fields: list[RecordField], *, is_top: bool, is_in_status: bool) -> Iterator[RecordField]:
    """Yield the labelled fields that count in this part of a record, under the name that they count by."""
    for field in fields:
        if is_no_value(field.value) and field.name != "status":
            continue
        if is_top:
            yield field
        elif field.name in OWNERSHIP_FIELDS:
            yield field._replace(name=SCOPE_IN_TEXT)
        elif field.name in RELATION_FIELDS and (is_in_status or names_a_record(field.value) or " " not in field.value):
            yield field
        elif field.name == "status" and level_of(field.value, is_decision=True):
            yield field if is_in_status else field._replace(name=STATUS_IN_TEXT)
        elif field.name == "date":
            yield field


def _under_label(name: str, line: _Line, *, is_first: bool) -> Iterator[RecordField]:
    """Yield what a line states under a heading or lone label for the field `name`, such as `## Status`."""
    opening = re.match(_LINE_OPENING, line.written)
    field = _field(SCOPE_IN_TEXT if name in OWNERSHIP_FIELDS else name, line, opening.end() if opening else 0)
    if name != "status":
        if not is_no_value(field.value):
            yield field
        return
    if line.visible.lstrip().startswith("|"):
        return
    is_relation = re.match(_OPENS_WITH_VERB, field.value) is not None
    is_level_known = level_of(field.value, is_decision=True) is not None
    # A later line is a status of its own only if it is as short as one, like "Deprecated on 2026-03-01".
    is_short = len(re.findall(r"[^\W\d_]+", field.value)) <= _MAX_STATUS_WORDS
    if is_first and (is_level_known or not is_relation):
        yield field
    elif (is_level_known and is_short and not is_relation) or _key(field.value) == "superseded":
        yield field._replace(name=LATER_STATUS)
    else:
        for relation, value in phrases_in(field.value):
            if is_relation or names_a_record(value):
                yield field._replace(name=relation, value=value)


def _in_sentence(line: _Line, *, is_top: bool, section: str) -> Iterator[RecordField]:
    """Yield what a banner, a badge, a list of links or a sentence about "this decision" states."""
    if is_top and (badge := re.search(_BADGE, line.written)):
        yield RecordField("status", badge[1], (line.number, badge.start(1) + 1))
    if is_top and re.fullmatch(_ONLY_A_STATUS, line.visible):
        yield _field(LATER_STATUS, line, 0)

    about_record = re.search(_ABOUT_THIS_RECORD, line.visible)
    is_banner = is_top and re.match(_BANNER, line.visible)
    is_link = (is_top or re.fullmatch(_LINK_SECTIONS, section)) and re.match(_OPENS_WITH_VERB, line.visible)
    if about_record or is_banner or is_link:
        start = about_record.start(1) if about_record else 0
        for name, value in phrases_in(line.written[start:]):
            if names_a_record(re.split(r"\.\s", value)[0]) or value.startswith("["):
                yield RecordField(name, value, (line.number, start + 1))
