"""Context packs: the guide's labelled parts, and the paths in their Use and Avoid lists."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple
from urllib.parse import unquote

from fedmem.markdown.dates import date_or_none
from fedmem.markdown.labels import BULLET, Section, sections
from fedmem.markdown.links import split_wikilink
from fedmem.vault import layout
from fedmem.vault.note import Note
from fedmem.vault.trust import MEANINGS

_PARTS = {
    "goal": "goal|objetivo",
    "use": "use|usar",
    "avoid": "avoid|do not use|never use|exclude|evitar|evite|nao usar|nao use",
    "truth": "sources of truth|fontes de verdade|fontes da verdade",
    "output": "output expected|expected output|saida esperada",
    "validity": "confidence/validity|confidence and validity|confidence|validity|confianca/validade|confianca|validade",
    "review": "review|revisao",
    "validation": "validation|validacao",
    "notes": "source notes|notas de origem",
    "remarks": "note|notes|example|examples|nota|notas|exemplo|exemplos",
}
LABELS = {label: part for part, labels in _PARTS.items() for label in labels.split("|")}

_TARGET = re.compile(
    r"\[\[(?P<wiki>[^\[\]]+)\]\]|\[[^\[\]]*\]\(<?(?P<link>[^()<>]+)>?\)|`(?P<code>[^`]+)`"
    r"|(?<![^\s(\"'*_])(?P<bare>(?:[.~]{0,2}[/\\]|[A-Za-z]:[/\\]|\d\d-[^\W\d][\w-]*[/\\])\S*|[^\W_][\w/*-]{0,200}\.md\b)"
)
_IN_VAULT = re.compile(r"[./\\]*\d0-[^\W\d]|[./\\]*99-|\.\.[/\\]")
_ROOTED = re.compile(r"[.~]{0,2}[/\\]|\d\d-")
_UNFINISHED = r"/(?:(?!\.md)[^`(),/])+$"
PLACEHOLDER = re.compile(r"<[^<>/]+>|\[[^\[\]/]+\]|\{[^{}/,]+\}")
_OPTIONAL = r"\b(?:op[tc]ional\s*(?:[):,;]|$)|if (?:any|present|available|(?:it|they) exists?)|se (?:houver|existir))"
_CONDITION = re.compile(r"\b(?:unless|except|only|when|if|exceto|salvo|a menos|quando|se)\b")
_REASON = re.compile(r"\([^()]*\)|(?: -| ?[—–:]) .*")  # what follows a path to say why
_LAST = r"\b(?:last|latest|[uú]ltim[oa]s) (\d{1,6})\b|\b(\d{1,6}) (?:most recent|latest|[uú]ltim[oa]s|mais rec)"
_DOMAINS = r"\bdom(?:ain|[ií]nio)s?\b\s*([:=]?)\s*([^():;]+?)(?=,?\s*(?:(?:and|e) )?status\b|[():;]|$)"
_AGE = re.compile(r"(?:older than|mais de|more than|age limit:?|max_age_days:) *(\d{1,5})(?! *(?:mo|me|w|s|y|a|\d))")
_NEXT_REVIEW = r"next[ _-]review[*`]*:[*`]*([^#(<%\n]+)"


class Target(NamedTuple):
    """A path in a bullet. One written bare may hold spaces, so it has several readings, longest first."""

    column: int
    readings: tuple[str, ...]
    linked: bool  # a wikilink or Markdown link, resolved as links are
    certain: bool = True  # False for what is prose unless such a file exists: `the README.md`, `/review output`


class Item(NamedTuple):
    """One bullet. It has no targets if it is prose."""

    line: int
    text: str
    targets: tuple[Target, ...]
    optional: bool  # "if it exists"
    conditional: bool  # "unless it is named", "drafts in"
    last: int | None  # "last 5 entries"
    domains: tuple[str, ...]  # "domain: engineering"
    statuses: tuple[str, ...]  # "status: approved", as meanings


class Pack(NamedTuple):
    path: str
    sections: dict[str, Section]  # under the keys of _PARTS
    use: list[Item]
    avoid: list[Item]
    next_review: date | None
    max_age_days: int | None

    @property
    def name(self) -> str:
        return layout.stem(self.path)


def read_pack(note: Note) -> Pack:
    parts = sections(note.body, note.body_line, LABELS)
    visible = [""] * note.body_line + note.outline.source.split("\n")
    prose = [""] * note.body_line + note.outline.prose.split("\n")
    use, avoid = (list(_items(parts[name], visible, prose)) if name in parts else [] for name in ("use", "avoid"))
    terms = "\n".join(parts[name].text for name in ("validity", "validation", "review") if name in parts).lower()
    review, age = re.search(_NEXT_REVIEW, terms) if "next" in terms else None, _AGE.search(terms)
    next_review = date_or_none(note.get("next_review") or (review[1].upper().strip(" .;*`") if review else None))
    days = note.get("max_age_days") or (age[1] if age else "")
    return Pack(note.path, parts, use, avoid, next_review, int(days) if days.isdecimal() else None)


def _items(section: Section, source: list[str], prose: list[str]) -> Iterator[Item]:
    for line, column, row in section.rows:
        # Where the two copies differ there is a comment. A row that is blank in both, and no bullet, is fenced code.
        shown = zip(row, source[line][column - 1 :], prose[line][column - 1 :], strict=True)
        text = "".join(written if outer == inner else " " for written, outer, inner in shown)
        bullet = BULLET.match(text)
        if text.strip() and (source[line].strip() or (bullet and row.startswith(("    ", "\t")))):
            start = bullet.end() if bullet else len(text) - len(text.lstrip())
            yield _item(line, column + start, text[start:].rstrip())


def _item(line: int, column: int, text: str) -> Item:
    targets = tuple(target for match in _TARGET.finditer(text) if (target := _target(match, column)))
    words = _TARGET.sub(lambda match: " " if _target(match, 0) else match[0].strip("`"), text).lower()
    # Most bullets have no filter, and compiling a pattern takes longer than reading the whole pack.
    last = re.search(_LAST, words) if any(map(str.isdigit, words)) else None
    named = re.search(_DOMAINS, words) if "dom" in words else None
    about_decisions = any("decisions" in target.readings[-1] for target in targets)
    statuses = re.findall(r"\w+", words) if about_decisions or "status" in words else []
    domains = (
        re.split(r",|\||\b(?:or|and|ou|e)\b", named[2])
        if named and (named[1] or (about_decisions and " " not in named[2].strip()))
        else []
    )
    meanings = tuple(dict.fromkeys(MEANINGS[word] for word in statuses if word in MEANINGS))
    qualified = not (meanings or domains) and re.search(r"\w{4}", _REASON.sub("", words))
    return Item(
        line,
        text,
        targets,
        optional=bool(targets and words.strip() and re.search(_OPTIONAL, words)),
        conditional=bool(qualified or _CONDITION.search(words)),
        last=int(last[1] or last[2]) if last else None,
        domains=tuple(
            layout.name_key(name) for written in domains if (name := PLACEHOLDER.sub("", written.strip(" .[]\"'")))
        ),
        statuses=meanings,
    )


def _target(match: re.Match[str], column: int) -> Target | None:
    column += match.start()
    if match["wiki"]:
        return Target(column, (split_wikilink(match["wiki"])[0].strip(),), linked=True)
    if match["link"]:
        return None if ":" in match["link"] else Target(column, (unquote(match["link"].partition("#")[0]),), True)
    written = match["code"] or _unadorned(match["bare"])
    rooted, opens = _ROOTED.match(written), not match.string[: match.start()][-4:].strip("*_\"'")
    if "://" in written or not (
        layout.is_note(written) or _IN_VAULT.match(written) or (opens and (rooted or ":" in written[:2]))
    ):
        return None
    if (
        match["bare"]
        and not rooted
        and re.search(_UNFINISHED, match.string[max(match.start() - 300, 0) : match.start()])
    ):
        return None  # the last word of a bare path with spaces in it
    rest = match.string[match.start() : match.start() + 300]
    alone = opens and not _REASON.sub("", rest[len(match[0]) :]).strip()
    certain = bool(alone or _IN_VAULT.match(written) or (layout.is_note(written) and (rooted or opens)))
    if match["code"]:
        return Target(column + 1, (written,), False, certain)
    ends = [space.start() for space in re.finditer(r"\s|$", rest) if space.start() > len(match[0])]
    return Target(
        column, tuple(dict.fromkeys([*(_unadorned(rest[:end]) for end in reversed(ends)), written])), False, certain
    )


def _unadorned(path: str) -> str:
    """A bare path without the punctuation or the remark that runs on from it."""
    name = re.match(r".*?\.md(?![^\W_]|[./,}]\w|\})", path, re.IGNORECASE)
    return name[0] if name else path.rstrip(".,;:)\"'")
