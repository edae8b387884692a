"""Claude Code."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from fedmem.agents import common_hooks
from fedmem.agents.model import Answer, Event, Payload, Profile

if TYPE_CHECKING:
    from fedmem.agents.setup import Addition, Setup

PROFILE = Profile(
    "Claude Code",
    ("CLAUDE_CONFIG_DIR", "~/.claude", ""),
    skills=".claude/skills",
    notes=("It asks before it reads a vault file itself; fedmem's recall commands and `propose` are allowed.",),
)

_SETTINGS = "settings.json"
# A deny rule beats an allow rule and cannot be negated, so these name everything but the inbox.
_PROTECTED = ("[0-8]*/**", "99-*/**", "[a-zA-Z._]*")
_COMMANDS = ("search", "context", "rules", "history", "propose")


def sender(payload: Payload) -> str:
    """Which client sent this to a hook in Claude Code's settings, since others run those too."""
    if "cursor_version" in payload or "conversation_id" in payload:
        return "cursor"
    return "copilot" if "timestamp" in payload and "permission_mode" not in payload else "claude"


def read_event(payload: Payload, name: str) -> Event | None:
    event = common_hooks.read_event(payload, name)
    return event and event._replace(folder=os.environ.get("CLAUDE_PROJECT_DIR", ""))


def respond(event: Event, answer: Answer) -> Payload:
    if answer.skills_changed and event.kind == "start":
        return common_hooks.respond(event, answer, reloadSkills=True)
    return common_hooks.respond(event, answer)


def settings(setup: Setup) -> list[Addition]:
    denied = [f"Edit({_pattern(vault)}/{rest})" for vault in setup.vaults for rest in _PROTECTED]
    allowed = [f"Edit({_pattern(inbox)}/**)" for inbox in setup.inboxes]
    allowed += [f"Bash(fedmem {command}:*)" for command in _COMMANDS]
    usual = os.path.normpath(os.path.expanduser(PROFILE.home[1]))
    # `.claude.json` is beside the usual settings folder, and inside any other.
    servers = setup._replace(home=setup.home.parent) if str(setup.home) == usual else setup
    return [
        *setup.hook_groups(_SETTINGS, common_hooks.EVENTS),
        *(setup.append(_SETTINGS, "permissions", "deny", value=rule) for rule in denied),
        *(setup.append(_SETTINGS, "permissions", "allow", value=rule) for rule in allowed),
        *servers.server(".claude.json", "mcpServers"),
    ]


def _pattern(folder: str) -> str:
    """`//` starts an absolute path, in which `C:\\x` is written `/c/x`."""
    drive, rest = os.path.splitdrive(folder)
    path = (f"/{drive[0].lower()}" if drive else "") + rest.replace(os.sep, "/")
    return "/" + re.sub(r"[][*?\\]", r"\\\g<0>", path)
