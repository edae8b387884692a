"""Context packs: their labelled sections, and the paths in their Use and Avoid lists."""

import re
from datetime import date
from typing import NamedTuple

from fedmem.markdown.blocks import line_item
from fedmem.markdown.dates import date_or_none
from fedmem.markdown.labels import Section, sections
from fedmem.markdown.links import link_target, split_url
from fedmem.vault import layout
from fedmem.vault.note import Note
from fedmem.vault.trust import TRUST_BY_STATUS

# The section that each label opens.
LABELS = {
    **dict.fromkeys(("goal", "objetivo"), "goal"),
    **dict.fromkeys(("use", "usar"), "use"),
    **dict.fromkeys(("avoid", "do not use", "never use", "exclude"), "avoid"),
    **dict.fromkeys(("evitar", "evite", "nao usar", "nao use"), "avoid"),
    **dict.fromkeys(("sources of truth", "fontes de verdade", "fontes da verdade"), "truth"),
    **dict.fromkeys(("output expected", "expected output", "saida esperada"), "output"),
    **dict.fromkeys(("confidence/validity", "confidence and validity", "confidence", "validity"), "validity"),
    **dict.fromkeys(("confianca/validade", "confianca", "validade"), "validity"),
    **dict.fromkeys(("review", "revisao"), "review"),
    **dict.fromkeys(("validation", "validacao"), "validation"),
    **dict.fromkeys(("source notes", "notas de origem"), "notes"),
    **dict.fromkeys(("note", "notes", "example", "examples", "nota", "notas", "exemplo", "exemplos"), "remarks"),
}

PLACEHOLDER = re.compile(r"<[^<>/]+>|\[[^\[\]/]+\]|\{[^{}/,]+\}")

# Paths in a bullet.
_TARGET = re.compile(
    r"(?P<wikilink>\[\[[^\[\]]+\]\])"
    r"|\[[^\[\]]*\]\(<?(?P<url>[^()<>]+)>?\)"
    r"|`(?P<code>[^`]+)`"
    r"|(?<![^\s(\"'*_])"
    r"(?P<bare>(?:[.~]{0,2}[/\\]|[A-Za-z]:[/\\]|\d\d-[^\W\d][\w-]*[/\\])\S*|[^\W_][\w/*-]{0,200}\.md\b)"
)
_VAULT_PATH = re.compile(r"[./\\]*\d0-[^\W\d]|[./\\]*99-|\.\.[/\\]")
_ROOTED_PATH = re.compile(r"[.~]{0,2}[/\\]|\d\d-")
_UNFINISHED_PATH = r"/(?:(?!\.md)[^`(),/])+$"
_UP_TO_EXTENSION = r"(?i).*?\.md(?![^\W_]|[./,}]\w|\})"
_MAX_PATH_CHARACTERS = 300

# The words around the paths.
_OPTIONAL = r"\b(?:op[tc]ional\s*(?:[):,;]|$)|if (?:any|present|available|(?:it|they) exists?)|se (?:houver|existir))"
_CONDITION = re.compile(r"\b(?:unless|except|only|when|if|exceto|salvo|a menos|quando|se)\b")
_REASON = re.compile(r"\([^()]*\)|(?: -| ?[—–:]) .*")  # what follows a path to say why it is listed
_LAST = r"\b(?:last|latest|[uú]ltim[oa]s) (\d{1,6})\b|\b(\d{1,6}) (?:most recent|latest|[uú]ltim[oa]s|mais rec)"
_DOMAIN_FILTER = (
    r"\bdom(?:ain|[ií]nio)s?\b\s*(?P<separator>[:=]?)\s*(?P<names>[^():;]+?)"
    r"(?=,?\s*(?:(?:and|e) )?status\b|[():;]|$)"
)

# How long a pack is valid.
_MAX_AGE = r"(?:older than|mais de|more than|age limit:?|max_age_days:) *(\d{1,5})(?! *(?:mo|me|w|s|y|a|\d))"
_NEXT_REVIEW = r"next[ _-]review[*`]*:[*`]*([^#(<%\n]+)"


class Target(NamedTuple):
    """A path in a bullet. One without quotes or brackets may hold spaces, so it has several readings, longest first."""

    column: int
    readings: tuple[str, ...]
    linked: bool  # a wikilink or Markdown link, which is resolved as links are
    certain: bool = True  # False for what is prose unless such a file exists: `the README.md`, `/review output`


class Item(NamedTuple):
    """One bullet of a Use or Avoid list. It has no targets if it is prose."""

    line: int
    text: str
    targets: tuple[Target, ...]
    optional: bool  # "if it exists"
    conditional: bool  # "unless it is named", "drafts in"
    last: int | None  # "last 5 entries"
    domains: tuple[str, ...]  # "domain: engineering"
    statuses: tuple[str, ...]  # "status: approved", as trust levels


class Pack(NamedTuple):
    path: str
    sections: dict[str, Section]  # under the values of LABELS
    use: list[Item]
    avoid: list[Item]
    next_review: date | None
    max_age_days: int | None

    @property
    def name(self) -> str:
        return layout.stem(self.path)


def read_pack(note: Note) -> Pack:
    found = sections(note.body, note.body_line, LABELS)
    validity_texts = [found[name].text for name in ("validity", "validation", "review") if name in found]
    validity = "\n".join(validity_texts).lower()
    return Pack(
        path=note.path,
        sections=found,
        use=_read_list(note, found.get("use")),
        avoid=_read_list(note, found.get("avoid")),
        next_review=_next_review(note, validity),
        max_age_days=_max_age_days(note, validity),
    )


def _next_review(note: Note, validity: str) -> date | None:
    written = note.get("next_review")
    if not written:
        match = re.search(_NEXT_REVIEW, validity)
        if match:
            written = match[1].upper().strip(" .;*`")
    return date_or_none(written)


def _max_age_days(note: Note, validity: str) -> int | None:
    written = note.get("max_age_days")
    if written:
        return int(written) if written.isdecimal() else None
    match = re.search(_MAX_AGE, validity)
    return int(match[1]) if match else None


def _read_list(note: Note, section: Section | None) -> list[Item]:
    """Return an item for each line of a section, except for comments and code."""
    if section is None:
        return []
    visible_lines = note.outline.unfenced.split("\n")
    lines_without_code = note.outline.source.split("\n")

    items = []
    for row in section.rows:
        index = row.line - note.body_line
        text = visible_lines[index][row.column - 1 :]
        if not text.strip():
            continue
        bullet = line_item(text)
        if bullet:  # it counts even if it is indented so far that Markdown takes it for code
            start = bullet.content_start
        elif lines_without_code[index].strip():
            start = len(text) - len(text.lstrip())
        else:
            continue
        items.append(_parse_item(row.line, row.column + start, text[start:].rstrip()))
    return items


def _parse_item(line: int, column: int, text: str) -> Item:
    targets, words = _split_targets(text, column)
    about_decisions = any("decisions" in target.readings[-1] for target in targets)
    statuses = _statuses(words, about_decisions)
    written_domains = _written_domains(words, about_decisions)

    # Words that are neither a filter nor a reason narrow the path in some way, as in "drafts in 20-domains/".
    has_filter = bool(statuses or written_domains)
    is_narrowed = not has_filter and re.search(r"\w{4}", _REASON.sub("", words)) is not None

    return Item(
        line=line,
        text=text,
        targets=tuple(targets),
        optional=bool(targets) and re.search(_OPTIONAL, words) is not None,
        conditional=is_narrowed or _CONDITION.search(words) is not None,
        last=_last_count(words),
        domains=_domain_keys(written_domains),
        statuses=statuses,
    )


def _split_targets(text: str, column: int) -> tuple[list[Target], str]:
    """Return the paths in a bullet, and the rest of its words in lower case."""
    targets = []
    words = []
    done = 0
    for match in _TARGET.finditer(text):
        words.append(text[done : match.start()])
        target = _parse_target(match, column + match.start())
        if target:
            targets.append(target)
            words.append(" ")
        else:
            words.append(match[0].strip("`"))
        done = match.end()
    words.append(text[done:])
    return targets, "".join(words).lower()


def _statuses(words: str, about_decisions: bool) -> tuple[str, ...]:
    if not about_decisions and "status" not in words:
        return ()
    meanings = [TRUST_BY_STATUS[word] for word in re.findall(r"\w+", words) if word in TRUST_BY_STATUS]
    return tuple(dict.fromkeys(meanings))


def _written_domains(words: str, about_decisions: bool) -> list[str]:
    """Return the names after `domain:`. For decisions, a single name needs no colon."""
    match = re.search(_DOMAIN_FILTER, words)
    if match is None:
        return []
    is_one_word = " " not in match["names"].strip()
    if match["separator"] or (about_decisions and is_one_word):
        return re.split(r",|\||\b(?:or|and|ou|e)\b", match["names"])
    return []


def _domain_keys(written_domains: list[str]) -> tuple[str, ...]:
    keys = []
    for written in written_domains:
        name = PLACEHOLDER.sub("", written.strip(" .[]\"'"))
        if name:
            keys.append(layout.name_key(name))
    return tuple(keys)


def _last_count(words: str) -> int | None:
    match = re.search(_LAST, words)
    if match is None:
        return None
    return int(match[1] or match[2])


def _parse_target(match: re.Match[str], column: int) -> Target | None:
    """Return the path that a match of _TARGET stands for, or None if it is something else."""
    if match["wikilink"]:
        return Target(column, (link_target(match["wikilink"]),), linked=True)
    if match["url"]:
        if ":" in match["url"]:
            return None
        path, _ = split_url(match["url"])
        return Target(column, (path,), linked=True)
    return _parse_unlinked_target(match, column)


def _parse_unlinked_target(match: re.Match[str], column: int) -> Target | None:
    path = match["code"] or _without_trailing_text(match["bare"])
    if "://" in path:
        return None

    text_before = match.string[max(match.start() - _MAX_PATH_CHARACTERS, 0) : match.start()]
    text_from_path = match.string[match.start() : match.start() + _MAX_PATH_CHARACTERS]
    opens_bullet = not text_before[-4:].strip("*_\"'")
    is_note = layout.is_note(path)
    is_in_vault = _VAULT_PATH.match(path) is not None
    is_rooted = _ROOTED_PATH.match(path) is not None
    has_drive_letter = ":" in path[:2]

    if not (is_note or is_in_vault or (opens_bullet and (is_rooted or has_drive_letter))):
        return None
    if match["bare"] and not is_rooted and re.search(_UNFINISHED_PATH, text_before):
        return None  # it is the last word of an earlier path that has spaces in it

    text_after = text_from_path[len(match[0]) :]
    is_whole_bullet = opens_bullet and not _REASON.sub("", text_after).strip()
    certain = is_whole_bullet or is_in_vault or (is_note and (is_rooted or opens_bullet))
    if match["code"]:
        return Target(column + 1, (path,), linked=False, certain=certain)

    readings = [path]
    for word_end in re.finditer(r"\s|$", text_from_path):
        if word_end.start() > len(match[0]):
            readings.append(_without_trailing_text(text_from_path[: word_end.start()]))
    longest_first = tuple(dict.fromkeys(reversed(readings)))
    return Target(column, longest_first, linked=False, certain=certain)


def _without_trailing_text(path: str) -> str:
    """Cut off the punctuation or the remark that runs on from a path."""
    match = re.match(_UP_TO_EXTENSION, path)
    if match:
        return match[0]
    return path.rstrip(".,;:)\"'")
