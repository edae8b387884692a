"""Correcting what an earlier release wrote into files that have since become the user's.

The template's merge never touches such files. Each repair here changes only the lines that it is about, and finds
nothing to do the second time. `fedmem init` and `fedmem update` apply them, and `fedmem status` says when one is due.
"""

import json
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from fedmem.connect import json_text
from fedmem.markdown.edits import append_text
from fedmem.markdown.line_ends import restore_bom_and_crlf, strip_bom_and_crlf
from fedmem.resources import data_root
from fedmem.vault import layout
from fedmem.vault.plan import Plan

GITIGNORE = ".gitignore"
GITATTRIBUTES = ".gitattributes"

# A union merge keeps the lines of both sides, so in these files it brings back a line that was deleted or corrected.
_EDITED_FILES = rb"/?(?:00-global/(?:MEMORY|USER)\.md|50-skills/INDEX\.md|\S*tool-patterns/\*\.md)"
_UNION_LINE = re.compile(rb"(?m)^(\xef\xbb\xbf)?[ \t]*" + _EDITED_FILES + rb"[ \t]+merge=union[ \t]*(?:\r?\n|\Z)")
_UNION_AMONG_OTHERS = re.compile(rb"(?m)^([ \t]*" + _EDITED_FILES + rb"(?:[ \t][^\n]*)?)[ \t]merge=union\b")
_UNION_COMMENT = re.compile(rb"(?:\r?\n)?# Review only adds single lines to these, so the same goes for them\.\r?\n")

_NEW_FILE_RULE = b"write a new file in `90-inbox/`"
_REWORDINGS = {
    b"append an entry to `90-inbox/suggested-memory.md`": _NEW_FILE_RULE + b", under a name that no file there has",
    b"or append it to `90-inbox/suggested-memory.md`": b"or " + _NEW_FILE_RULE,
    b"appends to [suggested-memory.md](suggested-memory.md) instead.": (
        b"writes one by hand. Entries in [suggested-memory.md](suggested-memory.md) are read too."
    ),
}
_INSTRUCTION_FILES = (
    "AGENTS.md",
    "GEMINI.md",
    ".cursor/rules/fedmem.mdc",
    ".windsurf/rules/fedmem.md",
    ".github/copilot-instructions.md",
    f"{layout.INBOX}/README.md",
)

# For each file of agent settings: an event that the first release hooked, and then the events that it lacked.
_AGENT_SETTINGS = {
    ".claude/settings.json": ("PreToolUse", "SubagentStart", "PostToolUseFailure"),
    ".codex/hooks.json": ("PreToolUse", "SubagentStart", "PostToolUse"),
    ".gemini/settings.json": ("BeforeTool", "AfterTool"),
    ".github/hooks/fedmem.json": ("preToolUse", "subagentStart", "postToolUse", "postToolUseFailure"),
}
_IF_INSTALLED = b"if command -v fedmem >/dev/null 2>&1; then "
_HOOK_ARGUMENTS = rb"fedmem hook (?P<arguments>\w+(?: \w+)?)(?: \|\| true)?(?:; fi)?"
_UNISOLATED_HOOK = re.compile(rb'(?P<key>"bash":\s*)?"(?:' + _IF_INSTALLED + rb")?" + _HOOK_ARGUMENTS + b'"')


def plan_repairs(root: Path, plan: Plan | None = None) -> Plan:
    """Plan the repairs that a vault needs, on top of the edits in `plan`. A missing or linked file is left alone."""
    repairs: dict[str, Callable[[bytes], bytes]] = {
        GITATTRIBUTES: _repair_attributes,
        GITIGNORE: _unignore_own_files,
        layout.CONTRACT: _repair_contract,
        **dict.fromkeys(_INSTRUCTION_FILES, _reword),
    }
    for path, events in _AGENT_SETTINGS.items():
        repairs[path] = partial(_repair_hooks, events)
    plan = plan or Plan(root)
    for path, repair in repairs.items():
        file = root / path
        if not file.is_file() or file.resolve() != file:
            continue
        content = plan.read(path)
        if content is not None and b"\0" not in content:
            plan.write(path, repair(content))
    return plan


def missing_lines(existing: bytes, wanted: bytes) -> list[str]:
    """Return the rules in the template's .gitignore or .gitattributes that the user's file lacks.

    A file that the user ignores by name stays ignored.
    """
    existing_text = existing.decode("utf-8-sig", errors="replace")
    present = {line.strip() for line in existing_text.splitlines()}
    missing = []
    for line in wanted.decode().splitlines():
        spellings = {line, line.removeprefix("!"), line.removeprefix("!/")}
        if line and not line.startswith("#") and present.isdisjoint(spellings):
            missing.append(line)
    return missing


def with_lines(content: bytes, lines: list[str]) -> bytes:
    """Return a .gitignore or .gitattributes with these rules added at its end."""
    if not lines:
        return content
    return append_text(content, "\n# fedmem\n" + "\n".join(lines))


def _template_rules(path: str) -> bytes:
    return (data_root() / "template" / f"{path}.jinja").read_bytes()


def _repair_attributes(content: bytes) -> bytes:
    content = _UNION_COMMENT.sub(b"", content)
    content = _UNION_LINE.sub(rb"\1", content)
    content = _UNION_AMONG_OTHERS.sub(rb"\1", content)
    if f"{layout.SESSION_LOG} merge=union".encode() not in content:
        return content  # The user has chosen not to merge the logs by union.
    return with_lines(content, missing_lines(content, _template_rules(GITATTRIBUTES)))


def _unignore_own_files(content: bytes) -> bytes:
    missing = missing_lines(content, _template_rules(GITIGNORE))
    return with_lines(content, [line for line in missing if line.startswith("!")])


def _reword(content: bytes) -> bytes:
    for old, new in _REWORDINGS.items():
        content = content.replace(old, new)
    return content


def _repair_contract(content: bytes) -> bytes:
    """Have the contract ask for a new file, even if it sends agents to the drop box in the user's own words."""
    content = _reword(content)
    if b"suggested-memory.md" not in content or _NEW_FILE_RULE in content:
        return content
    return append_text(content, f"\nRather than append to the drop box, {_NEW_FILE_RULE.decode()} for each suggestion.")


def _isolate_hooks(content: bytes) -> bytes:
    """Give each old hook the template's line, which ignores a project's Python and also runs in PowerShell."""

    def replacement(old: re.Match[bytes]) -> bytes:
        from fedmem.scaffold.template import call_macro  # it loads Jinja, which a status with nothing due does not need

        arguments = old["arguments"].decode()
        for_both = call_macro("hook", "hook_for_both_shells", arguments).encode()
        if not old["key"]:
            return for_both
        for_bash = old["key"] + call_macro("hook", "hook", arguments).encode()
        if b'"powershell"' in content:  # the user has written their own
            return for_bash
        return for_bash + b', "powershell": ' + for_both

    return _UNISOLATED_HOOK.sub(replacement, content)


def _repair_hooks(events: tuple[str, ...], content: bytes) -> bytes:
    """Isolate fedmem's hook lines, and copy its hook for the first of `events` to the others."""
    content = _isolate_hooks(content)
    old_event, *new_events = events
    try:
        text = strip_bom_and_crlf(content).decode()
        hooks = json_text.load(text)["hooks"]
        entries = [entry for entry in hooks[old_event] if _is_own(entry)]
    except (ValueError, TypeError, KeyError):  # It is not valid, or has no hooks in the usual form.
        return content
    if not entries:
        return content

    for event in new_events:
        entry = json.loads(json.dumps(entries[0]).replace(old_event, event))  # Copilot's line names its event.
        if event not in hooks:
            text = json_text.insert(text, ["hooks"], event, [entry])
        elif isinstance(hooks[event], list) and "fedmem hook " not in json.dumps(hooks[event]):
            text = json_text.insert(text, ["hooks", event], None, entry)
    return restore_bom_and_crlf(text.encode(), like=content)


def _is_own(entry: Any) -> bool:
    """Return whether an event's entry runs fedmem's hook and nothing else."""
    if not isinstance(entry, dict):
        return False
    handlers = entry.get("hooks", [entry])
    return isinstance(handlers, list) and len(handlers) == 1 and "fedmem hook " in json.dumps(handlers)
