"""Reading what a record says that it replaces, or is replaced by, and whether in whole or in part."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fedmem.markdown.links import split_at_commas

# Patterns stay as text until they are used, because most commands never read a record.
_LINK = r"\[\[[^\[\]]+\]\]|\[[^\[\]]*\]\([^()]+\)"
_REFERENCE = (
    rf"(?i){_LINK}|(?<![\w/.-])(?:(?:m?adr|rfc|dr|dec|ad|decision|record)[-_ ]?#?\d[\w-]*(?:\.md)?"
    r"|(?-i:[A-Z]{2,6}(?:-[A-Z]+)?-\d[\w-]*)|[\w./-]+\.md|0\d{2,4}(?:-[\w-]+)?|\d{3,8}-[a-z][\w-]*|#\d+)"
)
_REMARK = r"(?<!\]) *\([^()]*\)"  # Parentheses, unless they hold a Markdown link's destination.
_NO_VALUE = (
    r"(?i)[\W_]*(?:(?:none|n/a|nenhuma?|not (?:applicable|yet|superseded))(?![\w-]).*"
    r"|(?:no|na|nil|null|false|tbd|(?:m?adr[- ]?)?(?:x{3,}|n{3,}))[\W_]*|\(if .*)?|\{.*\}|<.*>"
    r"|\[(?![^\[\]]*\d)[^\[\]]* [^\[\]]*\]"
)
_IN_PART = r"(?i)\b(?:partial(?:ly)?|partly|in part|parcial(?:mente)?)\b"
_PART_OF_RECORD = (
    r"(?i)§|^['’]s\b|\b(?:only|except|(?:part|section|clause|item|point|portion|paragraph|aspect)s?)\b"
    r"|^[\s*,]*(?:(?:phase|decision|rule|step|option)s? |[a-z]-?)\d"
)
# Words straight after a reference name a part of it, as in "ADR-7 storage model", unless they go on with the sentence.
_TOPIC = (
    r" +(?!(?:and|as|at|because|but|by|completely|due|entirely|from|fully|in|on|since|so|that|to|when|which|with)\b)"
    r"[a-z]"
)
_ONLY_MENTIONS = r"(?i)^[\W_]*(?:no|nothing)\b|\b(?:see|cf)\b"
_LEADS_TO_PART = r"(?i)\w.*\b(?:in|of|from)(?: the)?[\W_]*$"
_LEADS_TO_WHOLE = r"(?i)(?:^|,|\band\b)[\W_]*(?:all|the whole|the (?:\w+ )?decisions?)(?: \w+)? (?:in|of|from)[\W_]*$"
_JOINS_REFERENCES = r"(?i)(?:[,;&·/+]|\band\b|\be\b)[\W_]*$|^[\W_]*$"
_END_OF_QUALIFIER = r"[:—–]| - |\.\s"
_MAX_CHARACTERS = 2000

_VERB = (
    r"(?i)\b(?:(?P<superseded_by>(?:super[sc]ee?ded|replaced|obsoleted|substitu[ií]d[oa])[*_]*"
    r"(?: (?:in part|partially|partly|in full|(?:on|in) [\d/-]+|\(?[\d/-]{8,10}\)?))?,? (?:by|por|pel[oa])"
    r"|deprecated (?:by|in favou?r of))"
    r"|(?P<supersedes>super[sc]ee?des|replaces|obsoletes|substitui)"
    r"|(?P<amended_by>amended by)|(?P<amends>amends))\b[*_:\s]*"
)
_CLAUSE_START = r"[;,(—–:|→]|\.\s| - |->|\b(?:but|and|then)\b"
# These may come before "superseded by" when it is the whole record that is meant, and not some part of it.
_WHOLE_SUBJECT = (
    r"(?i)(?:[\W\d_]|this|adr|decision|record|document|proposal|it|is|was|has|been|now|since|later|fully|completely"
    r"|entirely|accepted|approved|deprecated|obsolete|rejected|withdrawn|status|note|warning|on)*"
)
_NOT_YET = r"(?i)\b(?:not|never|be|being|if|when|until|once)\b"
_IN_PART_OF = {"supersedes": "amends", "superseded_by": "amended_by"}


class Relation(NamedTuple):
    field: str  # This is supersedes or superseded_by for a whole record, and amends or amended_by for a part.
    reference: str  # As it is written: an id, a number, a file name or a link.


def is_no_value(text: str) -> bool:
    """Return whether a field only says that it is empty, or still holds a template's placeholder."""
    return re.fullmatch(_NO_VALUE, text.strip()[:_MAX_CHARACTERS]) is not None


def without_remarks(text: str) -> str:
    """Return a name without the parentheses and punctuation around it."""
    return re.sub(_REMARK, "", text).strip(" .*`")


def phrases_in(sentence: str) -> Iterator[tuple[str, str]]:
    """Yield a field and its value for each phrase such as "superseded by ADR-7" in a sentence."""
    sentence = sentence[:_MAX_CHARACTERS]
    verbs = list(re.finditer(_VERB, _without_links(sentence)))
    for index, verb in enumerate(verbs):
        field = verb.lastgroup or ""
        subject = re.split(_CLAUSE_START, sentence[: verb.start()])[-1]
        if re.search(_NOT_YET, subject):
            continue
        is_of_part = field == "superseded_by" and not re.fullmatch(_WHOLE_SUBJECT, subject)
        if is_of_part or re.search(_IN_PART, subject + verb[0]):
            field = _IN_PART_OF.get(field, field)
        end = verbs[index + 1].start() if index + 1 < len(verbs) else len(sentence)
        yield field, sentence[verb.end() : end].strip()


def names_a_record(text: str) -> bool:
    """Return whether a text has a link, a file name or a record's number in it."""
    return re.search(_REFERENCE, text[:_MAX_CHARACTERS]) is not None


def relations_in(field: str, value: str) -> list[Relation]:
    """Return the records that a field's value names. One of which only a part is meant gets the field for that."""
    value = value.strip()[:_MAX_CHARACTERS]
    if is_no_value(value):
        return []
    names = [name.strip(" .*`") for name in split_at_commas(value if "(" in value else value.rstrip(")."))]
    if all(re.fullmatch(r"[\w./#-]+", name) for name in names):
        return [Relation(field, name) for name in names]
    if names_a_record(value):
        return _relations_in_prose(field, value)

    relations = []
    for name in filter(None, names):
        is_part = re.search(_IN_PART, name) is not None
        relations.append(Relation(_IN_PART_OF.get(field, field) if is_part else field, without_remarks(name)))
    return relations


def _relations_in_prose(field: str, text: str) -> list[Relation]:
    """Read the list of references that opens a text, and stop at any that is only mentioned after it."""
    matches = list(re.finditer(_REFERENCE, text))
    starts = [match.start() for match in matches[1:]] + [len(text)]
    relations = []
    before = text[: matches[0].start()]
    if field != "superseded_by" and re.search(_ONLY_MENTIONS, before):
        return []
    for match, next_start in zip(matches, starts, strict=True):
        after = text[match.end() : next_start]
        is_last = next_start == len(text) or not _continues_list(after)
        qualifier, next_before = (after, "") if is_last else _split_at_conjunction(after)
        is_part = _names_a_part(field, before, qualifier)
        relations.append(Relation(_IN_PART_OF.get(field, field) if is_part else field, match[0]))
        if is_last:
            break
        before = next_before
    return relations


def _continues_list(between: str) -> bool:
    between = re.sub(_REMARK, "", between)
    if "(" in between or re.search(r"\.\s", between):
        return False
    if re.match(r"(?i)[\W_]*(?:,|and\b)", between) and re.search(_LEADS_TO_PART, between):
        return True
    return re.search(_JOINS_REFERENCES, between) is not None


def _split_at_conjunction(between: str) -> tuple[str, str]:
    """Split the text between two references into what follows the first and what leads to the second."""
    conjunction = list(re.finditer(r"[,;]|\band\b|^", between))[-1]
    return between[: conjunction.start()], between[conjunction.start() :]


def _names_a_part(field: str, before: str, after: str) -> bool:
    qualifier = re.split(_END_OF_QUALIFIER, after)[0]
    if re.search(_IN_PART, before + qualifier) or re.match(r"(?i)[\W_]*(?:partial|partly|in part)", after):
        return True
    if field != "supersedes":  # In "superseded by section 2 of ADR-7", the part is one of the newer record.
        return False
    if re.search(_PART_OF_RECORD, qualifier) or re.search(_PART_OF_RECORD, before) or re.match(_TOPIC, qualifier):
        return True
    return bool(re.search(_LEADS_TO_PART, before)) and not re.search(_LEADS_TO_WHOLE, before)


def _without_links(text: str) -> str:
    """Blank each link, since the title in it may hold any word."""
    return re.sub(_LINK, lambda link: "x" * len(link[0]), text)
