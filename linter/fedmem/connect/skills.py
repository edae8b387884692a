"""Turning the vault's published skills into the files that an agent loads. `copies.py` writes them."""

import posixpath
from collections.abc import Collection
from pathlib import PurePosixPath
from typing import NamedTuple

from fedmem.git.trees import EXECUTABLE
from fedmem.index.documents import Document
from fedmem.index.filters import Filter
from fedmem.index.reader import Reader
from fedmem.markdown.edits import render_note
from fedmem.scan.sanitize import sanitize
from fedmem.scan.secrets import redact_file
from fedmem.vault import layout
from fedmem.vault.note import Note, field_key, flatten
from fedmem.vault.skills import PUBLISHED, published, skill_name
from fedmem.vault.snapshot import Snapshot

_MAX_NAME_LENGTH = 64
_MAX_DESCRIPTION_LENGTH = 1024

# These keys narrow when a skill runs or what it may do, or name its arguments. Any other key is dropped, since some
# grant rights: `allowed-tools` skips the person's approval, and `hooks` runs commands.
_KEPT_KEYS = (
    "disable-model-invocation",
    "user-invocable",
    "disallowed-tools",
    "paths",
    "globs",
    "context",
    "agent",
    "when_to_use",
    "argument-hint",
    "arguments",
)
# Codex ignores `disable-model-invocation`, and reads the same choice from this file.
_CODEX_POLICY_FILE = "agents/openai.yaml"
_CODEX_POLICY = b"policy:\n  allow_implicit_invocation: false\n"


class SkillFile(NamedTuple):
    data: bytes
    executable: bool = False


def render_skills(reader: Reader) -> dict[str, dict[str, SkillFile]]:
    """Return each approved skill in the reader's scope by name, with its files by their paths in its folder."""
    skills = {}
    supporting_notes = []
    for note in reader.documents(Filter(folder=PUBLISHED)):
        if note.status != "approved":
            continue
        if note.kind == "skill":
            name = layout.slug(skill_name(note.path), _MAX_NAME_LENGTH) or "skill"
            skills[name] = note
        else:
            supporting_notes.append(note.path)
    if not skills or not reader.commit:
        return {}

    snapshot = reader.snapshot([PUBLISHED])
    assets = [path for path in reader.paths() if snapshot.is_file(path) and not layout.is_note(path)]
    supporting_files = _group_by_skill_folder(snapshot, assets + supporting_notes)

    rendered = {}
    for name, skill in skills.items():
        folder = posixpath.dirname(skill.path)
        files = {}
        for path in supporting_files.get(folder, []):
            files[path.removeprefix(f"{folder}/")] = _render_supporting_file(reader, snapshot, path)
        files["SKILL.md"] = _render_skill_md(reader, snapshot, name, skill)
        if _is_manual(snapshot.note(skill.path)):
            files.setdefault(_CODEX_POLICY_FILE, SkillFile(_CODEX_POLICY))
        rendered[name] = files
    return rendered


def _group_by_skill_folder(snapshot: Snapshot, paths: Collection[str]) -> dict[str, list[str]]:
    """Give each file to the nearest skill above it, even if that skill is out of scope."""
    skill_folders = {posixpath.dirname(path) for path in published(snapshot)}
    skill_folders.discard(PUBLISHED)  # a skill that is a single note there has no files of its own
    groups: dict[str, list[str]] = {}
    for path in paths:
        for parent in PurePosixPath(path).parents:
            if str(parent) in skill_folders:
                groups.setdefault(str(parent), []).append(path)
                break
    return groups


def _render_skill_md(reader: Reader, snapshot: Snapshot, name: str, skill: Document) -> SkillFile:
    """Keep only the frontmatter that says when to use the skill, or that restricts it."""
    note = snapshot.note(skill.path)
    description = note.get("description") or skill.abstract or skill.title
    description, body = reader.screen([sanitize(description), sanitize(note.body)])
    frontmatter: dict[str, object] = {"name": name, "description": description[:_MAX_DESCRIPTION_LENGTH]}
    for key in _KEPT_KEYS:
        frontmatter[key] = _screened_value(reader, note.fields.get(field_key(key)))
    return SkillFile(render_note(frontmatter, body))


def _screened_value(reader: Reader, value: object) -> object:
    if isinstance(value, list):
        return [_screened_value(reader, item) for item in flatten(value)]
    if isinstance(value, str):
        (text,) = reader.screen([sanitize(value)])
        return text
    return None if isinstance(value, dict) else value


def _is_manual(skill: Note) -> bool:
    """Return whether only a person may start a skill."""
    value = skill.get("disable_model_invocation") or ""
    return value.lower() in ("true", "yes", "on", "1")


def _render_supporting_file(reader: Reader, snapshot: Snapshot, path: str) -> SkillFile:
    if layout.is_note(path):
        (text,) = reader.screen([sanitize(snapshot.note(path).text)])
        return SkillFile(text.encode())
    return SkillFile(redact_file(snapshot.read(path)), executable=snapshot.modes.get(path) == EXECUTABLE)
