"""Claude Code."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import partial

from fedmem.agents import common_hooks, launcher, records
from fedmem.agents.model import Answer, Event, Folder, Payload, Profile
from fedmem.agents.proposals import is_proposal
from fedmem.agents.records import (
    HeadlessCommand,
    MemoryFolder,
    Message,
    Record,
    Skipped,
    Transcript,
    as_date,
    as_string,
)
from fedmem.agents.setup import Addition, Setup

PROFILE = Profile(
    title="Claude Code",
    product_names=("Claude", "CLAUDE"),
    home=Folder("~/.claude", variable="CLAUDE_CONFIG_DIR"),
    windows_shell="bash",
    user_instruction_files=("CLAUDE.md", "rules/**/*.md"),
    shell_variables=("CLAUDE_CODE_CHILD_SESSION",),
    session_variable="CLAUDE_CODE_SESSION_ID",
    notes=("It asks before it reads a vault file itself; fedmem's recall commands and `propose` are allowed.",),
    instruction_files=("CLAUDE.md", ".claude/CLAUDE.md", ".claude/rules/", "AGENTS.md"),
    entry_point="CLAUDE.md",
    instruction_names=("claude.md", "claude.local.md"),
    mcp_files=(".mcp.json", ".claude/settings.json"),
    keeps_context_on_resume=True,
    shows_messages=True,
    skills_folder=".claude/skills",
    state_files=("~/.claude.json",),
    conversation_paths=("projects", "file-history", "history.jsonl"),
)

_SCRIPTED_ENTRY_POINT = "sdk-cli"  # `claude -p`
_SETTINGS_FILE = "settings.json"
# A deny rule beats an allow rule and cannot be negated, so these patterns match everything but the inbox.
_PROTECTED_PATTERNS = ("[0-8]*/**", "99-*/**", "[a-zA-Z._]*")
_ALLOWED_COMMANDS = ("search", "brief", "show", "list", "context", "rules", "history", "propose")

# A transcript record whose type starts with one of these is known, and is not a message.
_IGNORED_TYPE_PREFIXES = (
    "ai-title",
    "api-request",
    "atis-latch",
    "attachment",
    "cost-state",
    "custom-title",
    "file-history",
    "last-prompt",
    "mode",
    "permission-mode",
    "progress",
    "queue-operation",
    "summary",
    "system",
    "tools-used",
)
# A message with one of these flags was written by Claude Code itself or by a sub-agent.
_GENERATED_FLAGS = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")


def sender(payload: Payload) -> str:
    """Return which agent sent this payload. Cursor and Copilot also run the hooks in Claude Code's settings."""
    if "cursor_version" in payload or "conversation_id" in payload:
        return "cursor"
    if "timestamp" in payload and "permission_mode" not in payload:
        return "copilot"
    return "claude"


def read_event(payload: Payload, name: str) -> Event | None:
    event = common_hooks.read_event(payload, name)
    if event is None:
        return None
    return event._replace(
        folder=os.environ.get("CLAUDE_PROJECT_DIR", ""),
        scripted=os.environ.get("CLAUDE_CODE_ENTRYPOINT") == _SCRIPTED_ENTRY_POINT,
    )


def respond(event: Event, answer: Answer) -> Payload:
    if answer.skills_changed and event.kind == "start":
        return common_hooks.respond(event, answer, reloadSkills=True)
    return common_hooks.respond(event, answer)


def settings(setup: Setup) -> list[Addition]:
    additions = common_hooks.hook_settings(setup, _SETTINGS_FILE, common_hooks.EVENTS)

    for vault in setup.vaults:
        for pattern in _PROTECTED_PATTERNS:
            rule = f"Edit({_permission_path(vault)}/{pattern})"
            additions.append(setup.append(_SETTINGS_FILE, "permissions", "deny", value=rule))

    allow_rules = [f"Edit({_permission_path(inbox)}/**)" for inbox in setup.inboxes]
    allow_rules += [f"Bash(fedmem {command}:*)" for command in _ALLOWED_COMMANDS]
    if launcher.ON_WINDOWS:
        allow_rules += [f"PowerShell(fedmem {command}:*)" for command in _ALLOWED_COMMANDS]
    for rule in allow_rules:
        additions.append(setup.append(_SETTINGS_FILE, "permissions", "allow", value=rule))

    # `.claude.json` is beside the default settings folder, but inside any other.
    default_home = Folder(PROFILE.home.default).path()
    if os.fspath(setup.home) == default_home:
        setup = setup._replace(home=os.path.dirname(default_home))
    return additions + setup.mcp_server(".claude.json", "mcpServers")


def _permission_path(folder: str) -> str:
    """Write a folder as a permission rule needs it: an absolute path starts with `//`, and `C:\\x` is `//c/x`."""
    drive, rest = os.path.splitdrive(folder)
    path = rest.replace(os.sep, "/")
    if drive:
        path = f"/{drive[0].lower()}{path}"
    escaped = re.sub(r"[][*?\\]", r"\\\g<0>", path)
    return f"/{escaped}"


def transcripts(skipped: Skipped) -> Iterator[Transcript]:
    """Yield the conversations in `projects/<folder>/<session>.jsonl`."""
    for project in records.find_paths(PROFILE.home.path(), "projects/*/"):
        yield from _project_transcripts(project, skipped)


def _project_transcripts(project: str, skipped: Skipped) -> Iterator[Transcript]:
    for path in records.find_paths(project, "*.jsonl"):
        session = os.path.basename(path).removesuffix(".jsonl")
        folder = records.find_in_header(path, _working_folder)
        scripted = records.find_in_header(path, _entry_point) == _SCRIPTED_ENTRY_POINT
        yield from records.file_transcript(
            "claude", path, session=session, folder=folder, skipped=skipped, scripted=scripted
        )


def _working_folder(record: Record) -> str | None:
    return as_string(record.get("cwd")) or None


def _entry_point(record: Record) -> str | None:
    return as_string(record.get("entrypoint")) if "cwd" in record else None


def messages(transcript: Transcript, skipped: Skipped) -> Iterator[Message]:
    for record in records.read_json_lines(transcript.path, skipped):
        match record:
            case {"type": "user" | "assistant" as role, "message": {"content": content} as message}:
                text = records.content_text(content)
                is_generated = any(record.get(flag) for flag in _GENERATED_FLAGS)
                if any(is_proposal(part.get("name"), part.get("input")) for part in records.as_records(content)):
                    yield records.PROPOSAL
                if text and not is_generated:
                    yield Message(
                        speaker="person" if role == "user" else "agent",
                        text=text,
                        date=as_date(record.get("timestamp")),
                        model=as_string(message.get("model")),
                        folder=as_string(record.get("cwd")),
                    )
            case _ if not as_string(record.get("type")).startswith(_IGNORED_TYPE_PREFIXES):
                skipped["unknown"] += 1


def memory_folders(repositories: Sequence[str]) -> Iterator[MemoryFolder]:
    """Yield the folders `projects/<folder>/memory`."""
    for path in records.find_paths(PROFILE.home.path(), "projects/*/memory"):
        yield MemoryFolder(path, partial(_working_folders, os.path.dirname(path), repositories))


def _working_folders(project: str, repositories: Sequence[str]) -> set[str]:
    """Return the folders that `projects/<folder>` may stand for.

    `<folder>` is the working folder with all punctuation turned into dashes, so `a/b` and `a-b` share one. The
    transcripts in it tell which it was. Once they have expired, the name is matched against `repositories`.
    """
    folders = {transcript.folder for transcript in _project_transcripts(project, Skipped())}
    folders.discard("")
    name = os.path.basename(project)
    return folders or {root for root in repositories if re.sub(r"[^a-zA-Z0-9]", "-", root) == name}


def judge_command() -> HeadlessCommand:
    no_tools = ("--tools", "", "--strict-mcp-config", "--disable-slash-commands")
    no_hooks = ("--settings", '{"disableAllHooks": true}')
    return HeadlessCommand(("claude", "-p", "--no-session-persistence", *no_tools, *no_hooks))
