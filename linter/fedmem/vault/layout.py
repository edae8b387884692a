"""The vault's folders and files, and what a path says about a note.

The idle agent hook loads this module, so it must not import pathlib, subprocess, hashlib or sqlite3.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Literal

from fedmem.markdown.links import link_target
from fedmem.markdown.text import fold
from fedmem.paths import SETTINGS_FILE
from fedmem.vault.record_paths import is_among_records, is_in_place, is_record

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

# Each project, client and domain is a "member": it has a folder of its own directly under one of these.
MEMBER_FOLDERS = {"project": PROJECTS, "client": CLIENTS, "domain": DOMAINS}

CONTRACT = f"{GLOBAL}/AGENT.md"
RULES = f"{GLOBAL}/RULES.md"
MEMORY = f"{GLOBAL}/MEMORY.md"
USER = f"{GLOBAL}/USER.md"
SKILL_INDEX = f"{SKILLS}/INDEX.md"
TOOL_PATTERNS = f"{SKILLS}/tool-patterns"
DROP_BOX = f"{INBOX}/suggested-memory.md"
REPORTS = f"{INBOX}/reports"
LOCKS = f"{INBOX}/locks"  # Holds <project>/SESSION.lock. Git ignores it.
ARCHIVED_INBOX = f"{ARCHIVE}/inbox"
REVIEW_LOG = f"{ARCHIVE}/review-log.md"
SESSION_LOG = f"{ARCHIVE}/session-log.md"
PACK_USAGE_LOG = f"{ARCHIVE}/pack-usage.log"
PACK_STATUS = f"{ARCHIVE}/pack-status.md"

SKILL_STAGES = ("published", "proposed", "deprecated")

Kind = Literal["note", "decision", "pack", "project", "skill", "tool-pattern", "suggestion", "file"]

# These names are in lower case, and match in any case.
GUIDE_FILES = frozenset({"readme.md", "index.md"})  # They explain a folder, and are plain notes wherever they are.
PROJECT_FILES = frozenset({"project.md", "project_context.md"})
_TEMPLATE_FOLDERS = frozenset({"templates", "_templates"})
_ATTACHMENT_FOLDERS = frozenset({"assets", "attachments", *_TEMPLATE_FOLDERS})

_MEMBER_PREFIXES = tuple(f"{folder}/" for folder in MEMBER_FOLDERS.values())


def is_note(path: str) -> bool:
    return path.endswith((".md", ".MD", ".Md", ".mD"))


def in_inbox(path: str) -> bool:
    return path.startswith(INBOX + "/")


def in_templates(path: str) -> bool:
    """Return whether a file is in a folder of blank forms for new notes, at any depth."""
    *folders, _ = path.lower().split("/")
    return not _TEMPLATE_FOLDERS.isdisjoint(folders)


def stem(path: str) -> str:
    """Return a file's name without its folder and without `.md`."""
    name = path.rpartition("/")[2]
    return name[:-3] if is_note(name) else name


def kind_of(path: str) -> Kind:
    """Return what kind of file a path holds. Anything but Markdown is a "file"."""
    if not is_note(path):
        return "file"
    if is_in_place(path):
        return "decision" if is_record(path) else "note"
    if _has_only_plain_notes(path.rpartition("/")[0]):
        return "note"
    *folders, name = path.lower().split("/")
    if name in GUIDE_FILES:
        return "note"
    top = folders[0]
    if top == INBOX:
        return "note" if path == DROP_BOX else "suggestion"
    if top == SKILLS:
        return _kind_in_skills(folders[1:], name)
    if not _ATTACHMENT_FOLDERS.isdisjoint(folders):
        return "note"
    if top == PACKS:
        return "pack"
    if top not in (GLOBAL, ADAPTERS, ARCHIVE) and is_record(_within_member(path)):
        return "decision"
    if top == PROJECTS and len(folders) == 2 and name in PROJECT_FILES:
        return "project"
    return "note"


@lru_cache(maxsize=4096)  # A large vault has many files in each folder.
def _has_only_plain_notes(folder: str) -> bool:
    """Return True for a folder in which no name could make a note a decision, a PROJECT.md or the like."""
    top, *subfolders = folder.lower().split("/")
    if top in (INBOX, SKILLS, PACKS) or (top == PROJECTS and len(subfolders) == 1):
        return False
    return not is_among_records(f"{folder}/")


def _within_member(path: str) -> str:
    """Leave out the folder of a project, client or domain, which may have any name."""
    return path.split("/", 2)[-1] if path.startswith(_MEMBER_PREFIXES) else path


def in_decisions_folder(path: str) -> bool:
    """Return whether a file is in the folder of decisions that the vault, or one of its members, has as standard."""
    if path.startswith(_MEMBER_PREFIXES):
        return _within_member(path).lower().startswith((f"{DECISIONS}/", "decisions/"))
    return path.startswith(f"{DECISIONS}/")


def _kind_in_skills(subfolders: list[str], name: str) -> Kind:
    if subfolders == ["tool-patterns"]:
        return "tool-pattern"
    if not subfolders or name == "skill.md":
        return "skill"
    if len(subfolders) == 1 and subfolders[0] in SKILL_STAGES:
        return "skill"
    return "note"


def is_project_file(path: str) -> bool:
    """Return whether a path is the PROJECT.md of a project."""
    name = path.rpartition("/")[2]
    return name.lower() in PROJECT_FILES and path.startswith(PROJECTS) and kind_of(path) == "project"


def is_ordinary(path: str) -> bool:
    """Return whether a file is one of the user's own notes, and plays no part in the vault's structure."""
    top, _, rest = path.partition("/")
    if top in MEMBER_FOLDERS.values():
        return "/" in rest and kind_of(path) == "note"
    if not rest or not is_note(path):
        return False
    if top in FOLDERS:
        return top == WORKFLOWS
    return not top.startswith(".")


def member_of(path: str, folder: str) -> str | None:
    """Return the name of the project, domain or client under `folder` whose folder holds `path`."""
    top, _, rest = path.partition("/")
    member, slash, _ = rest.partition("/")
    if top == folder and slash:
        return member
    return None


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """Return the form in which the names of projects, domains and clients are compared.

    `Acme Corp`, `acme_corp` and a link to that client's folder all give `acme-corp`.
    """
    target = fold(link_target(name)).strip(" /")
    if target.startswith(_MEMBER_PREFIXES):
        target = target.split("/")[1].removesuffix(".md")
    return re.sub(r"[\s_-]+", "-", target)


def slug(text: str, limit: int = 60) -> str:
    """Turn a title into a portable file name, cut at the end of a word if possible. The result may be empty."""
    words = re.findall(r"[^\W_]+", fold(text))
    name = "-".join(words)
    if len(name) <= limit:
        return name
    whole_words = name[: limit + 1].rsplit("-", 1)[0]
    return whole_words[:limit]


def is_glob(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern


@lru_cache(maxsize=512)
def glob_matcher(*patterns: str) -> Callable[[str], bool]:
    """Return a function that tells whether a path, or a folder above it, matches one of the patterns.

    Patterns start at the vault's root and ignore case, and `**` crosses folders.
    """
    if not patterns:
        return lambda _: False
    from wcmatch import glob

    globs = []
    for pattern in patterns:
        relative = pattern.replace("\\", "/").removeprefix("./").strip("/")
        globs += [relative, f"{relative}/**"]
    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX | glob.IGNORECASE
    expressions, _ = glob.translate(globs, flags=flags, limit=0)
    compiled = re.compile("|".join(expressions))
    return lambda path: compiled.match(path) is not None
