"""The memory that goes into a brief, as sections. `brief.py` fits them to an agent's limit."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from fedmem.index.documents import UNSAVED, Document, labelled
from fedmem.index.filters import Filter
from fedmem.index.reader import Reader
from fedmem.markdown.blocks import line_item, outline
from fedmem.recall.contract import owners_text
from fedmem.recall.pack_resolver import list_packs
from fedmem.recall.render import render_packs, render_rule
from fedmem.recall.rules import EffectiveRule, effective_rules
from fedmem.recall.snippets import decision_paragraph
from fedmem.vault import layout
from fedmem.vault.decisions import decision_id, is_override
from fedmem.vault.rules import is_rules_file, without_rules

CORE_FILES = (layout.RULES, layout.MEMORY, layout.USER)  # Each has its own section in the brief.
PREFERENCES = Filter(
    trusts=frozenset({"approved"}), kinds=["note"], types=["preference"], exclude_paths=CORE_FILES, manual=False
)

# Lines are rarely shorter than these, so the room that is left says how many notes are worth reading.
_MIN_DECISION_SIZE = 40
_MIN_TITLE_SIZE = 20
_MAX_STATEMENT_CHARACTERS = 400


class Section(NamedTuple):
    """One heading of the brief, with the items under it."""

    title: str
    items: Sequence[str]
    command: str  # It gives what was cut.
    unit: str = "line"  # What one item is called when the person is told of a cut.
    is_list: bool = True  # The items stand alone, so one that is too long can be skipped.
    has_more: bool = False  # Further items exist, and were not read.

    @property
    def heading(self) -> str:
        return f"\n\n## {self.title}"

    @property
    def cut_notice(self) -> str:
        return f"\n[Cut to fit. `{self.command}` gives the rest.]"

    def text(self, kept: Sequence[str]) -> str:
        """Return the section with only these of its items, or nothing if there are none."""
        if not kept:
            return ""
        text = "\n".join([self.heading, *kept])
        if self.has_more or len(kept) < len(self.items):
            text += self.cut_notice
        return text


def rules_and_preferences(reader: Reader) -> list[Section]:
    """Return what the owner expects every agent to follow. USER.md is here because review files preferences in it."""
    labels = [label for title in reader.titles(Filter(paths=[layout.CONTRACT])) for label in title.labels]
    sections = [
        _rules(reader),
        _prose(labelled("Instructions", labels), owners_text(reader), layout.CONTRACT)._replace(unit="AGENT.md line"),
        Section("Preferences", _preference_lines(reader), "fedmem list --type preference", unit="preference"),
        _file(reader, "About the user", layout.USER)._replace(unit="USER.md line"),
    ]
    return _filled(sections)


def background(reader: Reader, room: int) -> list[Section]:
    """Return MEMORY.md, the client, the project and the decisions in force."""
    sections = [_file(reader, "Facts", layout.MEMORY)]
    if client_folder := _client_folder(reader):
        sections.append(_file(reader, "The client", f"{client_folder}/CONTEXT.md"))
    if reader.project_folder:
        for project in reader.documents(Filter(folder=reader.project_folder, kinds=["project"]))[:1]:
            project = project._replace(text=without_rules(project.note))
            sections.append(_prose(labelled("The project", project.labels), project.untitled, project.path))
    sections.append(_decisions(reader, max(room, 0) // _MIN_DECISION_SIZE))
    return _filled(sections)


def pointers(reader: Reader, room: int) -> list[Section]:
    """Return the packs that the owner made or chose, and the titles of notes."""
    starters = reader.paths(Filter(kinds=["pack"], manual=True))
    packs = [pack for pack in list_packs(reader) if pack.usual or pack.path not in starters]
    pack_lines = render_packs(packs).split("\n") if packs else []
    sections = [
        Section("Packs, for `fedmem context PACK`", pack_lines, "fedmem context"),
        _note_titles(reader, max(room, 0) // _MIN_TITLE_SIZE),
    ]
    return _filled(sections)


def _filled(sections: Sequence[Section]) -> list[Section]:
    return [section for section in sections if section.items]


def _client_folder(reader: Reader) -> str | None:
    client = reader.scope.client
    if not client or not reader.scope_index.has("client", client):
        return None
    return f"{layout.CLIENTS}/{reader.scope_index.folder_name('client', client)}"


def _file(reader: Reader, title: str, path: str) -> Section:
    documents = reader.documents_at([path])
    if not documents:
        return _prose(title, "", path)
    return _prose(labelled(title, documents[0].labels), documents[0].untitled, path)


def _prose(title: str, text: str, path: str) -> Section:
    """Return a section that holds a note's text, with its headings moved below the section's own."""
    headings = outline(text).headings if "#" in text else []
    extra_marks = "#" * (3 - min((heading.level for heading in headings), default=3))
    for heading in reversed(headings):
        if text[heading.start] == "#":
            text = text[: heading.start] + extra_marks + text[heading.start :]
    lines = text.split("\n") if text else []
    return Section(title, lines, f"fedmem show {path}", is_list=False)


def _rules(reader: Reader) -> Section:
    """Unsaved edits are mentioned once, since a label on every rule could crowd some of them out."""
    rules = effective_rules(reader)
    unlabelled = [rule._replace(source=rule.source.removesuffix(f" [{UNSAVED}]")) for rule in rules]
    title = labelled("Rules in force", [UNSAVED] if unlabelled != rules else [])
    return Section(title, _rule_lines(unlabelled), "fedmem rules", unit="rule")


def _rule_lines(rules: Sequence[EffectiveRule]) -> list[str]:
    """If there are several levels, each rule names its own, so that no cut can part a rule from its level."""
    if len({rule.level for rule in rules}) < 2:
        return [render_rule(rule) for rule in rules]
    return [f"{render_rule(rule)} [{rule.level}]" for rule in rules]


def _preference_lines(reader: Reader) -> list[str]:
    """Return the whole text of each approved preference, newest first."""
    documents = [document for document in reader.documents(PREFERENCES) if not is_rules_file(document.path)]
    days = reader.dates([document.header for document in documents])
    documents.sort(key=lambda document: days[document.path], reverse=True)
    lines = []
    for document in documents:
        statement = _with_title(document, document._replace(text=document.body).untitled or document.abstract)
        if statement:
            lines.append(labelled(f"- {statement}", document.labels))
    return list(dict.fromkeys(lines))


def _decisions(reader: Reader, limit: int) -> Section:
    """An override is left out, since it is shown in the place of its rule."""
    headers = [header for header in reader.headers(Filter(kinds=["decision"])).values() if not is_override(header)]
    days = reader.dates(headers)
    newest_first = sorted(days, key=lambda path: days[path], reverse=True)
    documents = reader.documents_at(newest_first[:limit], screened=False)
    statements = {document.path: _decided(document) for document in documents}
    # Screening a whole record is slow, and matters only if its one line may hold a link or a path.
    to_screen = [path for path, statement in statements.items() if re.search(r"[\[/\\]", statement)]
    for screened in reader.documents_at(to_screen):
        statements[screened.path] = _decided(screened)
    lines = []
    for document in documents:
        lines.append(labelled(f"- {days[document.path]} {statements[document.path]}", document.labels))
    return Section("Decisions in force", lines, "fedmem list --type decision", has_more=len(days) > limit)


def _decided(document: Document) -> str:
    """Say in one line what was decided. A record's first paragraph is not used, since it often tells of the old way."""
    statement = document.untitled
    if paragraph := decision_paragraph(statement):
        statement = paragraph
    elif re.search(r"(?m)^#+ ", statement):
        statement = ""
    if len(statement) > _MAX_STATEMENT_CHARACTERS:
        statement = _first_sentences(statement)
    return _with_title(document, statement) or document.title


def _first_sentences(text: str) -> str:
    """Return the whole sentences that fit on a line, with a sign that more follows."""
    sentences = re.match(r"(?s).*[.!?。](?=\s)", text[:_MAX_STATEMENT_CHARACTERS])
    return f"{sentences[0]} …" if sentences else ""


def _with_title(document: Document, statement: str) -> str:
    """Return a statement on one line, after the note's title if that adds to it."""
    item = line_item(statement) if "\n" not in statement else None
    if item:
        statement = statement[item.content_start :]
    statement = " ".join(statement.split())
    title = document.title
    if not statement:
        return title
    if title in (decision_id(document.header), layout.stem(document.path)) or title.rstrip(" .…") in statement:
        return statement
    return f"{title.rstrip('.')}: {statement}"


def _note_titles(reader: Reader, limit: int) -> Section:
    """List the project's notes, then its client's, and then the shared ones."""
    client_folder = _client_folder(reader)
    folders = [folder for folder in (reader.project_folder, client_folder) if folder]
    already_shown = set(reader.paths(PREFERENCES))
    if client_folder:
        already_shown.add(f"{client_folder}/CONTEXT.md")
    lines: dict[str, str] = {}
    for folder in (*folders, None):
        if len(lines) > limit:
            break
        wanted = Filter(folder=folder, kinds=["note"], manual=False, exclude_paths=CORE_FILES)
        for title in reader.titles(wanted, limit + len(already_shown) + 1):
            if title.path not in already_shown and not is_rules_file(title.path):
                lines[title.path] = labelled(f"- {title.text}", title.labels)
    items = list(dict.fromkeys(lines.values()))
    return Section("Notes", items[:limit], "fedmem list", has_more=len(lines) > limit)
