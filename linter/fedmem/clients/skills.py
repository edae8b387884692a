"""The approved skills in a reader's scope, as the folders that agents discover."""

from pathlib import PurePosixPath
from typing import NamedTuple

from fedmem.git.trees import EXECUTABLE
from fedmem.guards.display import clean
from fedmem.recall.reader import Document, Reader
from fedmem.recall.store import UNDER, under
from fedmem.vault import layout
from fedmem.vault.edits import render_note
from fedmem.vault.skills import PUBLISHED, published, skill_name
from fedmem.vault.snapshot import Snapshot

_NAME_CHARACTERS = 64
_DESCRIPTION_CHARACTERS = 1024


class File(NamedTuple):
    data: bytes
    executable: bool = False


def skill_folders(reader: Reader) -> dict[str, dict[str, File]]:
    """Each skill's name, with its files by their paths in its folder."""
    notes = [note for note in reader.documents(UNDER, under(PUBLISHED)) if note.status == "approved"]
    skills = {layout.slug(skill_name(note.path), _NAME_CHARACTERS): note for note in notes if note.kind == "skill"}
    if not (skills and reader.commit):
        return {}
    snapshot = reader.vault.commit(reader.commit, [PUBLISHED])
    assets = [path for path in reader.paths() if snapshot.is_file(path) and not layout.is_note(path)]
    # A file belongs to the nearest skill above it, which may be one that is out of scope.
    homes = {path.rpartition("/")[0] for path in published(snapshot)}
    extras = {
        path: next((folder for folder in map(str, PurePosixPath(path).parents) if folder in homes), None)
        for path in (*assets, *(note.path for note in notes if note.kind != "skill"))
    }
    folders = {}
    for name, skill in skills.items():
        home = skill.path.rpartition("/")[0]
        own = [path for path, folder in extras.items() if folder == home != PUBLISHED]
        files = {path.removeprefix(f"{home}/"): _extra(reader, snapshot, path) for path in own}
        folders[name or "skill"] = {**files, "SKILL.md": _entry(reader, snapshot, name or "skill", skill)}
    return folders


def _entry(reader: Reader, snapshot: Snapshot, name: str, skill: Document) -> File:
    """Of the frontmatter, only what tells an agent when to use it: `allowed-tools` and the like would grant rights."""
    note = snapshot.note(skill.path)
    description, body = reader.screen(
        [clean(note.get("description") or skill.abstract or skill.title), clean(note.body)]
    )
    return File(render_note({"name": name, "description": description[:_DESCRIPTION_CHARACTERS]}, body))


def _extra(reader: Reader, snapshot: Snapshot, path: str) -> File:
    if layout.is_note(path):
        return File(reader.screen([clean(snapshot.note(path).text)])[0].encode())
    return File(snapshot.read(path), snapshot.modes.get(path) == EXECUTABLE)
