"""What an agent is told at the start of a session."""

import re

from fedmem.index.reader import Document, Reader
from fedmem.index.store import UNDER, under
from fedmem.recall import render, rules
from fedmem.recall.budget import fit_lines
from fedmem.recall.pack_resolver import list_packs
from fedmem.recall.render import render_packs
from fedmem.vault import layout

_HOW = """\
Your user keeps a memory in a vault of Markdown notes. The paths below are the vault's: reach it with `fedmem`.
- `fedmem search "QUESTION"` finds notes. `fedmem context PACK` loads a pack; then `--mark useful`, `partial` or `bad`.
- `fedmem rules` gives the rules in force, and `fedmem history ID` a decision's chain.
- `fedmem propose "TEXT"` suggests something to remember. Never edit the vault yourself: a person decides."""
_GAP = "\n\n"


def brief(reader: Reader, max_characters: int) -> str:
    """The fenced brief, within the cap; empty if the cap holds too little to say how to ask for more.

    When not all fits, short parts stay whole and long ones are cut at a line's end, with a notice.
    """
    opening = _HOW + (f"\nThis repository is the project `{reader.scope.project}`." if reader.scope.project else "")
    room = max_characters - len(fenced("brief", opening))
    if room < 0:
        return ""
    parts = _parts(reader)
    fitted = {}
    for left, (title, text) in zip(range(len(parts), 0, -1), sorted(parts.items(), key=_length), strict=True):
        heading = f"{_GAP}# {title}\n"
        body = fit_lines(text, room // left - len(heading), "[Cut to fit. Ask fedmem for the rest.]")
        fitted[title] = heading + body if body else ""
        room -= len(fitted[title])
    return fenced("brief", opening + "".join(fitted[title] for title in parts))


def _parts(reader: Reader) -> dict[str, str]:
    core = {each.path: each for each in reader.documents_at([layout.CONTRACT, layout.MEMORY, layout.USER])}
    folder = reader.project_folder
    projects = reader.documents(f"{UNDER} AND kind = 'project'", under(folder)) if folder else []
    effective, packs = rules.effective_rules(reader), list_packs(reader)
    parts = dict(_part(core[path]) for path in [layout.CONTRACT] if path in core)
    parts["Rules in force"] = render.render_rules(effective) if effective else ""
    parts |= dict(map(_part, [*(core[path] for path in (layout.MEMORY, layout.USER) if path in core), *projects]))
    parts["Packs"] = render_packs(packs) if packs else ""
    return {title: text for title, text in parts.items() if text}


def _part(document: Document) -> tuple[str, str]:
    return document.source, document.untitled


def _length(part: tuple[str, str]) -> int:
    return len(part[0]) + len(part[1])


_TAG = "fedmem-memory"


def fenced(kind: str, text: str) -> str:
    return f'<{_TAG} kind="{kind}">\n{defused(text)}\n</{_TAG}>'


def defused(text: str) -> str:
    """The text, as long as it was, with nothing in it that could pass for the fence's tag."""
    return re.sub(r"[<＜﹤](?=[\W_]{0,40}fedmem[\W_]{0,9}memory)", "‹", text, flags=re.IGNORECASE)
