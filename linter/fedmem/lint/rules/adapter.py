"""Adapters: short files, where each agent looks, that lead it to the contract."""

import posixpath
import re
from collections.abc import Iterator

from fedmem.lint.model import TOP, Finding, Fix, Rule
from fedmem.lint.view import View
from fedmem.markdown.blocks import outline
from fedmem.markdown.text import Lines
from fedmem.vault import layout

_POINTER = f"Follow `{layout.CONTRACT}`.\n"

CONTRACT = Rule(
    "adapter/no-contract",
    "warning",
    "An adapter or entry point does not lead to the contract.",
    "That agent never learns the vault's rules. Name the contract, or import a file that does.",
    bad={"CLAUDE.md": "Be brief.\n"},
    good={"CLAUDE.md": "@AGENTS.md\n\nBe brief.\n"},
)
LONG = Rule(
    "adapter/too-long",
    "warning",
    "An adapter or entry point has over 4,000 characters.",
    "It is loaded in every session, and what it says is lost to the other agents. Rules belong in RULES.md.",
    bad={"CLAUDE.md": _POINTER + "Be brief. " * 400},
    good={"CLAUDE.md": _POINTER},
)
NOT_LOADED = Rule(
    "adapter/not-loaded",
    "warning",
    "An agent has an adapter, but no entry point where it looks.",
    "No agent reads 80-agent-adapters/ on its own. Some files hide AGENTS.md from an agent, too.",
    bad={"80-agent-adapters/gemini/README.md": _POINTER, "GEMINI.md": None},
    good={"80-agent-adapters/gemini/README.md": _POINTER, "GEMINI.md": "@./AGENTS.md\n"},
)
IMPORT = Rule(
    "adapter/ignored-import",
    "error",
    "An `@` import is one that its agent silently ignores.",
    "Gemini CLI skips a path that starts with a digit. Codex, OpenCode and Hermes expand no imports, so AGENTS.md "
    "must state the write rule itself. No agent reports an import of a missing file.",
    bad={"GEMINI.md": f"@{layout.CONTRACT}\n"},
    good={"GEMINI.md": f"@./{layout.CONTRACT}\n"},
    fixable=True,
)
RULES = [CONTRACT, LONG, NOT_LOADED, IMPORT]

MAX_CHARACTERS = 4000

# The files, and with a final slash the folders, that each agent loads at start.
_LOADS = {
    "claude": ("CLAUDE.md", ".claude/CLAUDE.md", ".claude/rules/", "AGENTS.md"),
    "codex": ("AGENTS.md",),
    "copilot": ("AGENTS.md", ".github/copilot-instructions.md"),
    "cursor": ("AGENTS.md", ".cursor/rules/", ".cursorrules"),
    "gemini": ("GEMINI.md",),
    "hermes": ("AGENTS.md", ".hermes.md", "HERMES.md", "CLAUDE.md"),
    "opencode": ("AGENTS.md",),
    "windsurf": ("AGENTS.md", ".devin/rules/", ".windsurf/rules/", ".windsurfrules"),
}
_HIDES_AGENTS_MD = {"AGENTS.override.md": "Codex", ".hermes.md": "Hermes", "HERMES.md": "Hermes"}
_ENTRY_FILES = sorted({*_HIDES_AGENTS_MD, *(name for names in _LOADS.values() for name in names if name[-1] != "/")})
_IMPORT = r"(?<!\S)@([\w./-]+\.md)\b"
_MAX_HOPS = 4


def entry_points(view: View) -> list[str]:
    """The files that some agent loads at start, and that lead to the contract."""
    folders = {name for names in _LOADS.values() for name in names if name.endswith("/")}
    paths = [*_ENTRY_FILES, *(path for folder in sorted(folders) for path in view.snapshot.under(folder[:-1]))]
    return [path for path in paths if _leads_to_contract(view, path)]


def check_vault(view: View) -> Iterator[Finding]:
    snapshot = view.snapshot
    entries = [path for path in _ENTRY_FILES if snapshot.is_file(path)]
    adapters = [path for path in snapshot.under(layout.ADAPTERS) if path.count("/") > 1 and _is_instructions(path)]
    view.facts_of(entries + adapters)
    for path in entries + adapters:
        if len(text := view.text(path)) > MAX_CHARACTERS:
            message = f"it has {len(text):,} characters; an adapter should stay under {MAX_CHARACTERS:,}"
            yield LONG.at(path, TOP, message, f"Move rules to {layout.RULES}, and knowledge to a domain.")
    for path in entries:
        yield from _imports(view, path)
        if path in _HIDES_AGENTS_MD and not _leads_to_contract(view, path):
            message = f"{_HIDES_AGENTS_MD[path]} loads this in place of AGENTS.md, and it does not name the contract"
            yield NOT_LOADED.at(path, TOP, message, "Move its text to AGENTS.md, and delete it.")
        elif not _leads_to_contract(view, path):
            yield CONTRACT.at(path, TOP, "nothing here leads to the contract", f"Add the line: {_POINTER.strip()}")
    for name in snapshot.members(layout.ADAPTERS):
        own = [path for path in adapters if layout.member_of(path, layout.ADAPTERS) == name]
        if own and not any(_leads_to_contract(view, path) for path in own):
            yield CONTRACT.at(own[0], TOP, "nothing here leads to the contract", f"Add the line: {_POINTER.strip()}")
        places = _LOADS.get(name.lower().partition("-")[0], ())
        if own and places and not any(place in snapshot or place[:-1] in snapshot.folders for place in places):
            remedy = f"Add {places[0]} at the vault's root, naming `{layout.CONTRACT}`."
            yield NOT_LOADED.at(own[0], TOP, f"{name} does not read this folder, and has no entry point", remedy)
    for path in snapshot.under(".cursor/rules"):
        if layout.is_note(path):
            yield NOT_LOADED.at(path, TOP, "Cursor ignores `.md` files in this folder", "Rename it to end in `.mdc`.")


def _is_instructions(path: str) -> bool:
    return path.lower().endswith((".md", ".mdc", "rules"))


def _leads_to_contract(view: View, path: str, hops: int = _MAX_HOPS) -> bool:
    if path in view.snapshot.modes and not view.snapshot.is_file(path):  # CLAUDE.md is often a link to AGENTS.md
        text = view.snapshot.read(path).decode(errors="replace") if path in _ENTRY_FILES else ""
    else:
        text = view.text(path) if path in view.snapshot else ""
    if layout.CONTRACT in text.replace("\\", "/"):
        return True
    named = {_beside(path, name) for name in re.findall(_IMPORT, text)} | (
        {"AGENTS.md"} if "AGENTS.md" in text else set()
    )
    onward = sorted(other for other in named - {path} if not layout.is_ordinary(other))
    return hops > 0 and any(_leads_to_contract(view, other, hops - 1) for other in onward[:8])


def _beside(path: str, target: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), target))


def _imports(view: View, path: str) -> Iterator[Finding]:
    text = view.text(path)
    if "@" not in text:
        return
    for match in re.finditer(_IMPORT, outline(text).prose):
        place, target, length = Lines(text).place(match.start()), match[1], len(match[0])
        if not target.startswith(("/", "../")) and _beside(path, target) not in view.snapshot:
            message = f"the import `{target}` does not exist"
            yield IMPORT.at(path, place, message, "Correct the path; it is relative to this file.", length=length)
        elif path == "GEMINI.md" and not re.match(r"[./A-Za-z]", target):
            after = (place[0], place[1] + 1)
            message = "Gemini CLI ignores an import that does not start with `.`, `/` or a letter"
            yield IMPORT.at(path, place, message, f"Write `@./{target}`.", length=length, fix=Fix(after, after, "./"))
        elif path == "AGENTS.md" and layout.INBOX not in text:
            message = "Codex, OpenCode and Hermes do not expand imports, so they never see the write rule"
            remedy = f"State it here too: agents write only under `{layout.INBOX}/`."
            yield IMPORT.at(path, place, message, remedy, length=length, severity="warning")
