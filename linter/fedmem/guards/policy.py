"""The write policy: an agent may add or change plain files in the inbox, and all else is a person's to change."""

from __future__ import annotations

import unicodedata
from typing import TYPE_CHECKING

from fedmem.vault import layout

if TYPE_CHECKING:
    from fedmem.git.trees import Change

# Agents load these by name from any folder that they work in, so one in the inbox would be obeyed unreviewed.
_INSTRUCTION_NAMES = frozenset(
    {
        "agent.md",
        "agents.md",
        "agents.override.md",
        "claude.md",
        "claude.local.md",
        "context.md",
        "copilot-instructions.md",
        "gemini.md",
        "hermes.md",
        "opencode.json",
        "opencode.jsonc",
        "qwen.md",
        "skill.md",
        "soul.md",
    }
)
_INSTRUCTION_ENDINGS = (".instructions.md", ".mdc")


def objection(change: Change, *, by_person: bool) -> str | None:
    """Why this actor may not make this change, or None if they may."""
    if by_person:
        return None
    from fedmem.git import trees  # an agent's own hook asks only about paths, and must start quickly

    if reason := agent_may_write(change.path):
        return reason
    if change.new_mode == trees.ABSENT:
        return "only a person's review takes a file out of the inbox"
    special = {trees.EXECUTABLE: "an executable", trees.SYMLINK: "a link", trees.NESTED_REPOSITORY: "a repository"}
    kind = special.get(change.new_mode) or special.get(change.old_mode)
    return f"an agent may write only plain files, and this is {kind}" if kind else None


def agent_may_write(path: str) -> str | None:
    """Why an agent may not write a plain file at this path of the vault, or None if it may."""
    if not layout.in_inbox(path):
        return f"an agent may write only under {layout.INBOX}/"
    # As the most forgiving file system would read them.
    names = unicodedata.normalize("NFKC", path).casefold().split("/")[1:]
    if any(name.startswith(".") for name in names):
        return "an agent may not write a dotfile, since tools take their settings from those"
    if not all(map(_is_unambiguous, names)):
        return "on some systems this name would mean another file"
    if names[0] == "readme.md":
        return "the inbox's README is protected"
    if names[-1] in _INSTRUCTION_NAMES or names[-1].endswith(_INSTRUCTION_ENDINGS):
        return "agents load a file of this name as instructions"
    return None


def _is_unambiguous(name: str) -> bool:
    """Windows splits at `\\` and `:` and drops a last dot or space; macOS passes over some invisible characters."""
    return bool(name) and name.isprintable() and "\\" not in name and ":" not in name and name[-1] not in ". "
