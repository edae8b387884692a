"""The approved skills in a reader's scope, as the folders that agents discover."""

from typing import NamedTuple

from fedmem.git.trees import EXECUTABLE
from fedmem.recall.reader import Document, Reader
from fedmem.recall.store import UNDER, under
from fedmem.vault import layout
from fedmem.vault.edits import render_note
from fedmem.vault.skills import PUBLISHED, skill_name

_NAME_CHARACTERS = 64
_DESCRIPTION_CHARACTERS = 1024


class File(NamedTuple):
    data: bytes
    executable: bool = False


def skill_folders(reader: Reader) -> dict[str, dict[str, File]]:
    """Each skill's name, with its files by their paths in its folder."""
    assert reader.commit
    notes = [note for note in reader.documents(UNDER, under(PUBLISHED)) if note.status == "approved"]
    assets = [path for path in reader.paths() if path.startswith(f"{PUBLISHED}/") and not layout.is_note(path)]
    files = {note.path: File(note.text.encode()) for note in notes if note.kind != "skill"}
    if assets:
        snapshot = reader.vault.commit(reader.commit, [PUBLISHED])
        files |= {
            path: File(snapshot.read(path), snapshot.modes.get(path) == EXECUTABLE)
            for path in assets
            if snapshot.is_file(path)
        }
    folders = {}
    for skill in (note for note in notes if note.kind == "skill"):
        if name := layout.slug(skill_name(skill.path), _NAME_CHARACTERS):
            home = skill.path.rpartition("/")[0] + "/"
            own = {path[len(home) :]: file for path, file in files.items() if path.startswith(home)}
            folders[name] = {**(own if home != f"{PUBLISHED}/" else {}), "SKILL.md": _entry(reader, name, skill)}
    return folders


def _entry(reader: Reader, name: str, skill: Document) -> File:
    """Of the frontmatter, only what tells an agent when to use it: `allowed-tools` and the like would grant rights."""
    [description] = reader.screen([skill.header.get("description") or skill.abstract or skill.title])
    return File(render_note({"name": name, "description": description[:_DESCRIPTION_CHARACTERS]}, skill.text))
