"""The `adapter` rules: each agent must be led to the vault's contract when it starts.

An entry point is a file that an agent loads on its own, such as AGENTS.md. An adapter is an agent's folder of
instructions under 80-agent-adapters/.
"""

import posixpath
import re
from collections.abc import Iterator

from fedmem.agents.model import all_profiles
from fedmem.lint.model import TOP, Finding, Fix, Rule
from fedmem.lint.view import View
from fedmem.markdown.blocks import outline
from fedmem.markdown.text import Lines
from fedmem.vault import layout

_MAX_CHARACTERS = 4000
_MAX_IMPORT_DEPTH = 4
_MAX_IMPORTS_FOLLOWED = 8  # from one file
_IMPORT = r"(?<!\S)@([\w./-]+\.md)\b"
_POINTER = f"Follow `{layout.CONTRACT}`."

NO_CONTRACT = Rule(
    "adapter/no-contract",
    "warning",
    "An adapter or entry point does not refer to the contract.",
    "The agent that reads it never learns the vault's rules. Name the contract, or import a file that does.",
    bad={"CLAUDE.md": "Be brief.\n"},
    good={"CLAUDE.md": "@AGENTS.md\n\nBe brief.\n"},
)
TOO_LONG = Rule(
    "adapter/too-long",
    "warning",
    "An adapter or entry point has more than 4,000 characters.",
    "One agent loads it in every session, and the other agents never see it. Shared rules belong in RULES.md.",
    bad={"CLAUDE.md": f"{_POINTER}\n" + "Be brief. " * 400},
    good={"CLAUDE.md": f"{_POINTER}\n"},
)
NOT_LOADED = Rule(
    "adapter/not-loaded",
    "warning",
    "An agent's instructions are in a file that it does not load.",
    "No agent reads 80-agent-adapters/ on its own, so each needs an entry point. Some files also stop an agent from "
    "loading AGENTS.md.",
    bad={"80-agent-adapters/gemini/README.md": f"{_POINTER}\n", "GEMINI.md": None},
    good={"80-agent-adapters/gemini/README.md": f"{_POINTER}\n", "GEMINI.md": "@./AGENTS.md\n"},
)
IGNORED_IMPORT = Rule(
    "adapter/ignored-import",
    "error",
    "An entry point has an `@` import that its agent silently ignores.",
    "Gemini CLI skips a path that starts with a digit. Codex, OpenCode and Hermes do not expand imports, so AGENTS.md "
    "must state the write rule itself. No agent reports an import of a missing file.",
    bad={"GEMINI.md": f"@{layout.CONTRACT}\n"},
    good={"GEMINI.md": f"@./{layout.CONTRACT}\n"},
    fixable=True,
)
RULES = [NO_CONTRACT, TOO_LONG, NOT_LOADED, IGNORED_IMPORT]


def check_vault(view: View) -> Iterator[Finding]:
    entry_files = [path for path in _entry_file_names() if view.snapshot.is_file(path)]
    adapter_files = [path for path in view.snapshot.under(layout.ADAPTERS) if _is_adapter_file(path)]
    view.load(entry_files + adapter_files)

    for path in entry_files + adapter_files:
        yield from _check_length(view, path)
    for path in entry_files:
        yield from _check_imports(view, path)
        yield from _check_entry_file(view, path)
    for name in view.snapshot.members(layout.ADAPTERS):
        paths = [path for path in adapter_files if layout.member_of(path, layout.ADAPTERS) == name]
        if paths:
            yield from _check_adapter(view, name, paths)
    for path in view.snapshot.under(".cursor/rules"):
        if layout.is_note(path):
            yield NOT_LOADED.at(path, TOP, "Cursor ignores `.md` files in this folder", "Rename it to end in `.mdc`.")


def entry_points(view: View) -> list[str]:
    """Return the files that some agent loads at start and that lead to the contract."""
    paths = _entry_file_names()
    for name in _loaded_at_start():
        if name.endswith("/"):
            paths += view.snapshot.under(name.removesuffix("/"))
    return [path for path in paths if _leads_to_contract(view, path)]


def _loaded_at_start() -> list[str]:
    """Return the files that any agent loads at start. A final slash marks a folder of such files."""
    names: set[str] = set()
    for profile in all_profiles().values():
        names.update(profile.instruction_files, profile.hides_agents_md)
    return sorted(names)


def _entry_file_names() -> list[str]:
    return [name for name in _loaded_at_start() if not name.endswith("/")]


def _is_adapter_file(path: str) -> bool:
    is_in_subfolder = path.count("/") > 1
    return is_in_subfolder and path.lower().endswith((".md", ".mdc", "rules"))


def _check_length(view: View, path: str) -> Iterator[Finding]:
    length = len(view.text(path))
    if length > _MAX_CHARACTERS:
        message = f"the file has {length:,} characters, but an adapter should have at most {_MAX_CHARACTERS:,}"
        yield TOO_LONG.at(path, TOP, message, f"Move rules to {layout.RULES}, and other knowledge to a domain's notes.")


def _check_entry_file(view: View, path: str) -> Iterator[Finding]:
    if _leads_to_contract(view, path):
        return
    for profile in all_profiles().values():
        if path in profile.hides_agents_md:
            message = f"{profile.title} loads this file instead of AGENTS.md, and it does not refer to the contract"
            yield NOT_LOADED.at(path, TOP, message, "Move its text to AGENTS.md, and delete it.")
            return
    yield _no_contract(path)


def _check_adapter(view: View, name: str, paths: list[str]) -> Iterator[Finding]:
    """Check the adapter in the folder `name`, whose files are `paths`."""
    first_file = paths[0]
    if not any(_leads_to_contract(view, path) for path in paths):
        yield _no_contract(first_file)

    agent_name = name.lower().partition("-")[0]  # The folder may be called `claude-code`.
    profile = all_profiles().get(agent_name)
    if profile is None:
        return
    for entry in profile.instruction_files:
        if entry in view.snapshot or entry.removesuffix("/") in view.snapshot.folders:
            return
    message = f"{profile.title} does not read this folder, and the vault has no file that it loads at start"
    remedy = f"Add {profile.instruction_files[0]} at the vault's root, and refer to `{layout.CONTRACT}` in it."
    yield NOT_LOADED.at(first_file, TOP, message, remedy)


def _no_contract(path: str) -> Finding:
    return NO_CONTRACT.at(path, TOP, "the file does not refer to the contract", f"Add this line: {_POINTER}")


def _leads_to_contract(view: View, path: str, depth: int = 0) -> bool:
    """Return whether a file names the contract, or refers to another file that does."""
    text = _instructions_in(view, path)
    if layout.CONTRACT in text.replace("\\", "/"):
        return True
    if depth == _MAX_IMPORT_DEPTH:
        return False

    referenced = {_resolve_import(path, target) for target in re.findall(_IMPORT, text)}
    if "AGENTS.md" in text:
        referenced.add("AGENTS.md")
    # Ordinary notes are not followed, since a vault check must not depend on their prose.
    to_follow = sorted(other for other in referenced - {path} if not layout.is_ordinary(other))
    return any(_leads_to_contract(view, other, depth + 1) for other in to_follow[:_MAX_IMPORTS_FOLLOWED])


def _instructions_in(view: View, path: str) -> str:
    if path not in view.snapshot:
        return ""
    if view.snapshot.is_file(path):
        return view.text(path)
    if path in _entry_file_names():
        # CLAUDE.md is often a symbolic link to AGENTS.md. Reading a link gives its target's name.
        return view.snapshot.read(path).decode(errors="replace")
    return ""


def _resolve_import(path: str, target: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), target))


def _check_imports(view: View, path: str) -> Iterator[Finding]:
    text = view.text(path)
    if "@" not in text:
        return
    lines = Lines(text)
    for match in re.finditer(_IMPORT, outline(text).prose):
        position = lines.position(match.start())
        length = len(match[0])
        target = match[1]
        is_outside_vault = target.startswith(("/", "../"))
        if not is_outside_vault and _resolve_import(path, target) not in view.snapshot:
            message = f"the imported file `{target}` does not exist"
            remedy = "Correct the path, which is relative to this file."
            yield IGNORED_IMPORT.at(path, position, message, remedy, length=length)
        elif path == "GEMINI.md" and not re.match(r"[./A-Za-z]", target):
            message = "Gemini CLI ignores an import that does not start with `.`, `/` or a letter"
            target_start = lines.position(match.start(1))
            fix = Fix(target_start, target_start, "./")
            yield IGNORED_IMPORT.at(path, position, message, f"Write `@./{target}`.", length=length, fix=fix)
        elif path == "AGENTS.md" and layout.INBOX not in text:
            message = "Codex, OpenCode and Hermes do not expand imports, so they never see the write rule"
            remedy = f"State in this file too that agents write only under `{layout.INBOX}/`."
            yield IGNORED_IMPORT.at(path, position, message, remedy, length=length, severity="warning")
