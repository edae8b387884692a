"""The files that fedmem copies into a connected repository: skills, and a brief for agents without hooks.

A user-wide folder would show one client's skill in another's repository. The copies hide themselves from git, and
hooks update them to the vault's last commit. A record in git's folder says which files are fedmem's.
"""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from fedmem.agents.model import Profile
from fedmem.errors import Refusal
from fedmem.git.trees import EXECUTABLE, blob_id
from fedmem.index.reader import Document, Reader
from fedmem.index.store import UNDER, under
from fedmem.markdown.edits import render_note
from fedmem.paths import Checkout, is_within
from fedmem.recall.brief import brief
from fedmem.scan.sanitize import sanitize
from fedmem.vault import layout
from fedmem.vault.cache import digest
from fedmem.vault.plan import Plan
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
        [sanitize(note.get("description") or skill.abstract or skill.title), sanitize(note.body)]
    )
    return File(render_note({"name": name, "description": description[:_DESCRIPTION_CHARACTERS]}, body))


def _extra(reader: Reader, snapshot: Snapshot, path: str) -> File:
    if layout.is_note(path):
        return File(reader.screen([sanitize(snapshot.note(path).text)])[0].encode())
    return File(snapshot.read(path), snapshot.modes.get(path) == EXECUTABLE)


def briefing(reader: Reader, profile: Profile, notice: str = "", reserved: int = 0) -> str:
    """`notice` follows the brief, and `reserved` is left free for what else the answer holds."""
    tail = f"\n{notice}" if notice else ""
    room = characters = profile.cap - reserved - profile.size(tail)
    while (size := profile.size(text := brief(reader, characters))) > room:
        characters = len(text) * room // size - 1
    return text + tail


_RECORDS = "fedmem-copies"
_NOTICE = "# Copied from the memory vault by fedmem. Change it there.\n"

Bundle = dict[str, bytes]  # files that are written together or not at all, by absolute path


class Record(NamedTuple):
    source: str  # the vault, project and commit that the copies were made from
    top: str
    bundles: list[dict[str, str]]  # absolute path -> content id


class Changes:
    """Edits to the copies in one repository."""

    def __init__(self) -> None:
        self.plan = Plan(None)
        self.records = Plan(None)
        self.executables: set[str] = set()
        self.kept: list[str] = []  # folders that are the user's, and stay as they are
        self._tops: set[str] = set()

    def remove_all(self, checkout: Checkout) -> None:
        """In every worktree."""
        for file in Path(checkout.common, _RECORDS).glob("*.json"):
            self._remove(str(file))

    def update(self, checkout: Checkout, profile: Profile, reader: Reader) -> None:
        record_file = _record_file(checkout, profile)
        self._remove(record_file)
        written = []
        for bundle in self._bundles(checkout, profile, reader):
            folder = os.path.commonpath(list(bundle))
            if self._is_free(checkout, folder, bundle):
                for path, data in bundle.items():
                    self.plan.write(path, data)
                written.append({path: blob_id(data) for path, data in bundle.items()})
            else:
                self.kept.append(folder)
        self.records.write(record_file, json.dumps(Record(_source(reader), checkout.top, written)).encode())

    def apply(self) -> None:
        self.plan.apply()
        self.records.apply()
        for edit in (*self.plan.edits, *self.records.edits):
            if edit.after is None:
                self._remove_empty(os.path.dirname(edit.path))
            elif edit.path in self.executables:
                os.chmod(edit.path, 0o755)

    def _remove(self, record_file: str) -> None:
        record = _read(self.records.read(record_file))
        self.records.write(record_file, None)
        self._tops.add(record.top)
        for bundle in record.bundles:
            present = {path: data for path in bundle if (data := self.plan.read(path)) is not None}
            if all(blob_id(data) == bundle[path] for path, data in present.items()):
                for path in reversed(present):
                    self.plan.write(path, None)
            else:
                self.kept.append(os.path.commonpath(list(bundle)))

    def _bundles(self, checkout: Checkout, profile: Profile, reader: Reader) -> list[Bundle]:

        bundles = []
        for name, files in skill_folders(reader).items():
            folder = Path(os.path.realpath(Path(checkout.top, profile.skills)), name)
            bundle = {str(folder / path): file.data for path, file in files.items() if path != ".gitignore"}
            bundles.append({str(folder / ".gitignore"): f"{_NOTICE}*\n".encode(), **bundle})
            self.executables |= {str(folder / path) for path, file in files.items() if file.executable}
        if profile.brief_file:
            file, header = Path(checkout.top, profile.brief_file.path), profile.brief_file.header
            ignored = {str(file.with_name(".gitignore")): f"{_NOTICE}/.gitignore\n/{file.name}\n".encode()}
            bundles.append({**ignored, str(file): f"{header}{briefing(reader, profile)}\n".encode()})
        return bundles

    def _is_free(self, checkout: Checkout, folder: str, bundle: Bundle) -> bool:
        """A folder that links out of the repository, or a repository that is the home folder, is shared with others."""
        is_home = checkout.top == os.path.realpath(os.path.expanduser("~"))
        if is_home or not is_within(os.path.realpath(folder), checkout.top) or os.path.islink(folder):
            return False
        return all(self.plan.read(path) in (None, data) for path, data in bundle.items())

    def _remove_empty(self, folder: str) -> None:
        with suppress(OSError):
            while folder not in self._tops:
                os.rmdir(folder)
                folder = os.path.dirname(folder)


def refresh(checkout: Checkout, profiles: Iterable[Profile], reader: Reader) -> bool:
    """Bring these clients' copies up to date. Returns whether any changed."""
    changes = Changes()
    for profile in profiles:
        record = _read(changes.records.read(_record_file(checkout, profile)))
        paths = (path for bundle in record.bundles for path in bundle)
        if record.source != _source(reader) or not all(map(os.path.exists, paths)):
            changes.update(checkout, profile, reader)
    with suppress(Refusal):  # another hook is doing the same
        changes.apply()
    return bool(changes.plan.edits)


def _record_file(checkout: Checkout, profile: Profile) -> str:
    folder = os.path.realpath(os.path.join(checkout.top, profile.skills))
    return os.path.join(checkout.common, _RECORDS, f"{digest(folder)[:16]}.json")


def _source(reader: Reader) -> str:
    return digest((str(reader.vault.root), reader.scope.project, reader.commit))


def _read(data: bytes | None) -> Record:
    with suppress(ValueError, TypeError):
        return Record(*json.loads(data or b""))
    return Record("", "", [])
