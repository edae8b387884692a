"""The vault's folders and files, and what a path says about a note."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Literal

from fedmem.markdown.text import fold
from fedmem.paths import SETTINGS_FILE

CONFIG = SETTINGS_FILE
BASELINE = ".fedmem-baseline"

GLOBAL = "00-global"
PROJECTS = "10-projects"
DOMAINS = "20-domains"
CLIENTS = "30-clients"
WORKFLOWS = "40-workflows"
SKILLS = "50-skills"
PACKS = "60-context-packs"
DECISIONS = "70-decisions"
ADAPTERS = "80-agent-adapters"
INBOX = "90-inbox"
ARCHIVE = "99-archive"
FOLDERS = (GLOBAL, PROJECTS, DOMAINS, CLIENTS, WORKFLOWS, SKILLS, PACKS, DECISIONS, ADAPTERS, INBOX, ARCHIVE)

CONTRACT = f"{GLOBAL}/AGENT.md"
RULES = f"{GLOBAL}/RULES.md"
MEMORY = f"{GLOBAL}/MEMORY.md"
USER = f"{GLOBAL}/USER.md"
SKILL_INDEX = f"{SKILLS}/INDEX.md"
TOOL_PATTERNS = f"{SKILLS}/tool-patterns"
DROP_BOX = f"{INBOX}/suggested-memory.md"
REPORTS = f"{INBOX}/reports"
LOCKS = f"{INBOX}/locks"  # <project>/SESSION.lock, ignored by git
ARCHIVED_INBOX = f"{ARCHIVE}/inbox"
REVIEW_LOG = f"{ARCHIVE}/review-log.md"
SESSION_LOG = f"{ARCHIVE}/session-log.md"
PACK_USAGE_LOG = f"{ARCHIVE}/pack-usage.log"
PACK_STATUS = f"{ARCHIVE}/pack-status.md"

SKILL_STAGES = ("published", "proposed", "deprecated")

Kind = Literal["note", "decision", "pack", "project", "skill", "tool-pattern", "suggestion", "file"]

_GUIDES = frozenset({"readme.md", "index.md"})  # they explain a folder, and are not of its kind
_ATTACHED = frozenset({"assets", "attachments", "templates", "_templates"})
_PROJECT_FILES = frozenset({"project.md", "project_context.md"})


def is_note(path: str) -> bool:
    return path[-3:].lower() == ".md"


def in_inbox(path: str) -> bool:
    return path.startswith(INBOX + "/")


def stem(path: str) -> str:
    name = path.rpartition("/")[2]
    return name[:-3] if is_note(name) else name


def kind_of(path: str) -> Kind:
    """What a file is, by its place. Anything but Markdown is a "file"."""
    if not is_note(path):
        return "file"
    *folders, name = path.lower().split("/")
    if not folders or name in _GUIDES:
        return "note"
    top = folders[0]
    if top == INBOX:
        return "note" if path == DROP_BOX else "suggestion"
    if top == SKILLS:
        return _skill_kind(folders, name)
    if not _ATTACHED.isdisjoint(folders):
        return "note"
    if top == PACKS:
        return "pack"
    if top == DECISIONS or (top in (PROJECTS, DOMAINS, CLIENTS) and {DECISIONS, "decisions"} & set(folders[2:3])):
        return "decision"
    return "project" if top == PROJECTS and len(folders) == 2 and name in _PROJECT_FILES else "note"


def _skill_kind(folders: list[str], name: str) -> Kind:
    if folders[1:] == ["tool-patterns"]:
        return "tool-pattern"
    flat = len(folders) == 1 or (len(folders) == 2 and folders[1] in SKILL_STAGES)
    return "skill" if flat or name == "skill.md" else "note"


def is_ordinary(path: str) -> bool:
    """Whether a file is a note of the user's own, with no part in the vault's structure."""
    top, _, rest = path.partition("/")
    if top in (PROJECTS, DOMAINS, CLIENTS):
        return "/" in rest and kind_of(path) == "note"
    return bool(rest) and (top == WORKFLOWS or not (top in FOLDERS or top.startswith("."))) and is_note(path)


def member_of(path: str, folder: str) -> str | None:
    """The project, domain or client whose folder under `folder` holds `path`."""
    parts = path.split("/", 2)
    return parts[1] if len(parts) == 3 and parts[0] == folder else None


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """What the spellings of one project, domain or client share: `Acme Corp`, `acme-corp`, or a link to its folder."""
    bare = fold(name).strip().strip("[]`").partition("|")[0].strip(" /")
    if bare.startswith((f"{PROJECTS}/", f"{DOMAINS}/", f"{CLIENTS}/")):
        bare = bare.split("/")[1].removesuffix(".md")
    return re.sub(r"[\s_-]+", "-", bare)


def slug(text: str, limit: int = 60) -> str:
    """A portable file name for a title. It may be empty."""
    words = re.findall(r"[^\W_]+", fold(text))
    joined = "-".join(words)
    return joined if len(joined) <= limit else joined[: limit + 1].rsplit("-", 1)[0][:limit]


def is_glob(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern


@lru_cache(maxsize=512)
def glob_matcher(*patterns: str) -> Callable[[str], bool]:
    """Whether a path, or a folder above it, fits a pattern. Patterns start at the root; `**` crosses folders."""
    if not patterns:
        return lambda _: False
    from wcmatch import glob

    bare = [pattern.replace("\\", "/").removeprefix("./").strip("/") for pattern in patterns]
    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX | glob.IGNORECASE
    translated, _ = glob.translate(
        [form for pattern in bare for form in (pattern, f"{pattern}/**")], flags=flags, limit=0
    )
    compiled = re.compile("|".join(translated))
    return lambda path: compiled.match(path) is not None
