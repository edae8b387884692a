"""What an agent is told at the start of a session, and the fence around all text that is added to its context."""

import re

from fedmem.index.filters import Filter
from fedmem.index.reader import Reader
from fedmem.recall.budget import fit_lines
from fedmem.recall.pack_resolver import list_packs
from fedmem.recall.render import render_packs, render_rules
from fedmem.recall.rules import effective_rules
from fedmem.vault import layout

_HOW_TO_USE = """\
Your user keeps a memory in a vault of Markdown notes. The paths below are the vault's: reach it with `fedmem`.
- `fedmem search "QUESTION"` finds notes. `fedmem context PACK` loads a pack; then `--mark useful`, `partial` or `bad`.
- `fedmem rules` gives the rules in force, and `fedmem history ID` a decision's chain.
- `fedmem propose "TEXT"` suggests something to remember. Never edit the vault yourself: a person decides."""
_CUT_NOTICE = "[Cut to fit. Ask fedmem for the rest.]"

_FENCE_TAG = "fedmem-memory"
_START_OF_LOOKALIKE_TAG = r"(?i)[<＜﹤](?=[\W_]{0,40}fedmem[\W_]{0,9}memory)"


def brief(reader: Reader, max_characters: int) -> str:
    """Return the fenced brief, or nothing if `max_characters` is too small even to say how to ask for more."""
    opening = _HOW_TO_USE
    if reader.scope.project:
        opening += f"\nThis repository is the project `{reader.scope.project}`."
    room = max_characters - len(fenced("brief", opening))
    if room < 0:
        return ""
    return fenced("brief", opening + _fit_sections(_sections(reader), room))


def fenced(kind: str, text: str) -> str:
    """Wrap a text in fedmem's tag. Anything in the text that could pass for that tag loses its opening bracket."""
    safe_text = re.sub(_START_OF_LOOKALIKE_TAG, "‹", text)
    return f'<{_FENCE_TAG} kind="{kind}">\n{safe_text}\n</{_FENCE_TAG}>'


def _sections(reader: Reader) -> dict[str, str]:
    """Return the text of each section that has any, by its title and in the order of the brief."""
    sections = {}
    for contract in reader.documents_at([layout.CONTRACT]):
        sections[contract.source] = contract.untitled

    rules = effective_rules(reader)
    if rules:
        sections["Rules in force"] = render_rules(rules)

    documents = reader.documents_at([layout.MEMORY, layout.USER])
    if reader.project_folder:
        documents += reader.documents(Filter(folder=reader.project_folder, kinds=["project"]))
    for document in documents:
        sections[document.source] = document.untitled

    packs = list_packs(reader)
    if packs:
        sections["Packs"] = render_packs(packs)
    return {title: text for title, text in sections.items() if text}


def _fit_sections(sections: dict[str, str], room: int) -> str:
    """Join the sections within `room`. Short ones stay whole, and long ones share what is left equally."""
    shortest_first = sorted(sections, key=lambda title: len(title) + len(sections[title]))
    fitted = dict.fromkeys(sections, "")
    for done, title in enumerate(shortest_first):
        share = room // (len(sections) - done)
        heading = f"\n\n# {title}\n"
        body = fit_lines(sections[title], share - len(heading), _CUT_NOTICE)
        if body:
            fitted[title] = heading + body
            room -= len(fitted[title])
    return "".join(fitted.values())
