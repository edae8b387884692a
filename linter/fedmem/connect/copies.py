"""The files that fedmem copies into a connected repository: skills, and a brief for agents whose hooks cannot give one.

They go in the repository because a user-wide folder would show one client's skill in another client's work. The copies
hide themselves from git, and hooks update them to the vault's last commit. A manifest in git's folder says which files
are fedmem's.
"""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fedmem.access import other_work
from fedmem.agents.model import Profile, all_profiles
from fedmem.connect.skills import render_skills
from fedmem.errors import Refusal
from fedmem.git.trees import blob_id
from fedmem.index.reader import Reader
from fedmem.paths import Checkout, is_within
from fedmem.recall.brief import brief
from fedmem.vault import places
from fedmem.vault.cache import digest
from fedmem.vault.plan import Plan

_MANIFEST_FOLDER = "fedmem-copies"
_FORMAT = 2  # raise this when the same skill is copied differently, so that existing copies are made again
_GITIGNORE_HEADER = "# Copied from the memory vault by fedmem. Change it there.\n"

Bundle = dict[str, bytes]  # files that are written together or not at all, by absolute path


class Manifest(NamedTuple):
    """What was copied for one skills folder. It is stored as a JSON list of these fields."""

    source: str  # a digest of the vault, project and commit that the copies were made from
    top: str  # the root of the work tree
    bundles: list[dict[str, str]]  # for each bundle, the blob id of each file by its absolute path


class CopyChanges:
    """Planned edits to the copies in one repository."""

    def __init__(self) -> None:
        self.plan = Plan(None)  # the edits to the copies themselves
        self.kept: list[str] = []  # folders that are left alone, because they are shared or hold the user's own files
        self._manifests = Plan(None)
        self._executables: set[str] = set()
        self._work_trees: set[str] = set()

    def remove_all(self, checkout: Checkout) -> None:
        """Plan to remove the copies from every worktree of a repository."""
        self._remove_moved(checkout)
        submodules = Path(checkout.common, "modules")
        for git_folder in (Path(checkout.common), *(head.parent for head in submodules.glob("**/HEAD"))):
            for manifest_file in _manifest_files(git_folder):
                self._remove(manifest_file, self._read_manifest(manifest_file))

    def is_current(self, checkout: Checkout, profile: Profile, reader: Reader) -> bool:
        """Return whether an agent's copies all exist, and come from the commit that the reader serves."""
        manifest = self._read_manifest(_manifest_file(checkout, profile))
        if manifest.source != _source(checkout, reader):
            return False
        for bundle in manifest.bundles:
            for path in bundle:
                if not os.path.exists(path):
                    return False
        return True

    def update(self, checkout: Checkout, profile: Profile, reader: Reader) -> None:
        """Plan to replace an agent's copies with what the reader serves."""
        manifest_file = _manifest_file(checkout, profile)
        self._remove_moved(checkout)
        self._remove(manifest_file, self._read_manifest(manifest_file))

        written = []
        for bundle in self._bundles(checkout, profile, reader):
            if not self._can_write(checkout, bundle):
                self.kept.append(_common_folder(bundle))
                continue
            for path, data in bundle.items():
                self.plan.write(path, data)
            written.append({path: blob_id(data) for path, data in bundle.items()})

        manifest = Manifest(source=_source(checkout, reader), top=checkout.top, bundles=written)
        self._manifests.write(manifest_file, json.dumps(manifest).encode())

    def apply(self) -> None:
        self.plan.apply()
        self._manifests.apply()
        for edit in (*self.plan.edits, *self._manifests.edits):
            if edit.after is None:
                self._remove_empty_folders(os.path.dirname(edit.path))
            elif edit.path in self._executables:
                os.chmod(edit.path, 0o755)

    def _read_manifest(self, manifest_file: str) -> Manifest:
        """Return a manifest, which is empty if its file is missing or damaged."""
        try:
            source, top, bundles = json.loads(self._manifests.read(manifest_file) or b"")
        except (ValueError, TypeError):
            return Manifest(source="", top="", bundles=[])
        return Manifest(source=source, top=top, bundles=bundles)

    def _remove_moved(self, checkout: Checkout) -> None:
        """Plan to remove the copies that came along when a work tree was moved or copied.

        Their manifests name the old place, where the files may now be another repository's.
        """
        manifests = {file: self._read_manifest(file) for file in _manifest_files(Path(checkout.common))}
        is_known_here = any(manifest.top == checkout.top for manifest in manifests.values())
        for manifest_file, manifest in manifests.items():
            there = places.place_around(manifest.top) if manifest.top else None
            if there and there.top == manifest.top and there.common == checkout.common:
                continue
            bundles = []
            if not is_known_here:
                for bundle in manifest.bundles:
                    bundles.append({checkout.top + path.removeprefix(manifest.top): bundle[path] for path in bundle})
            self._remove(manifest_file, Manifest(source="", top=checkout.top, bundles=bundles))

    def _remove(self, manifest_file: str, manifest: Manifest) -> None:
        """Plan to remove a manifest and its bundles. A bundle in which the user has changed a file is kept."""
        self._manifests.write(manifest_file, None)
        self._work_trees.add(manifest.top)
        for blob_ids in manifest.bundles:
            present = {}
            for path in blob_ids:
                data = self.plan.read(path)
                if data is not None:
                    present[path] = data
            if any(blob_id(data) != blob_ids[path] for path, data in present.items()):
                self.kept.append(_common_folder(blob_ids))
                continue
            for path in reversed(present):  # .gitignore is written first and removed last
                self.plan.write(path, None)

    def _bundles(self, checkout: Checkout, profile: Profile, reader: Reader) -> list[Bundle]:
        """Return a bundle for each skill, and one for the brief if the agent needs it in a file."""
        bundles: list[Bundle] = []
        if _holds_other_work(checkout, reader):
            return bundles
        for name, files in render_skills(reader).items():
            folder = Path(_skills_folder(checkout, profile), name)
            bundle = {str(folder / ".gitignore"): f"{_GITIGNORE_HEADER}*\n".encode()}
            for relative_path, file in files.items():
                path = str(folder / relative_path)
                bundle.setdefault(path, file.data)  # a skill's own .gitignore must not replace fedmem's
                if file.executable:
                    self._executables.add(path)
            bundles.append(bundle)

        if profile.brief_file:
            brief_path = Path(checkout.top, profile.brief_file.path)
            gitignore = f"{_GITIGNORE_HEADER}/.gitignore\n/{brief_path.name}\n"
            page = brief(reader, profile.max_context_size, profile.measure)
            text = f"{profile.brief_file.header}{page.text}\n"
            bundles.append(
                {str(brief_path.with_name(".gitignore")): gitignore.encode(), str(brief_path): text.encode()}
            )
        return bundles

    def _can_write(self, checkout: Checkout, bundle: Bundle) -> bool:
        # Other repositories would see a copy in the home folder, or in a folder that links out of this repository.
        if checkout.top == os.path.realpath(os.path.expanduser("~")):
            return False
        folder = _common_folder(bundle)
        if os.path.islink(folder) or not is_within(os.path.realpath(folder), checkout.top):
            return False
        # A file that is already there with other content is the user's.
        return all(self.plan.read(path) in (None, data) for path, data in bundle.items())

    def _remove_empty_folders(self, folder: str) -> None:
        """Remove a folder and then its parents, until one is not empty or is a work tree's root."""
        with suppress(OSError):
            while folder not in self._work_trees:
                os.rmdir(folder)
                folder = os.path.dirname(folder)


def refresh(checkout: Checkout, profiles: Iterable[Profile], reader: Reader) -> bool:
    """Bring these agents' copies up to date, and return whether any changed."""
    changes = CopyChanges()
    for profile in profiles:
        if not changes.is_current(checkout, profile, reader):
            changes.update(checkout, profile, reader)
    with suppress(Refusal):  # another hook is doing the same
        changes.apply()
    return bool(changes.plan.edits)


def copied_folders(checkout: Checkout) -> list[str]:
    """Return the folders that hold a copy, whether or not a manifest still lists it."""
    ignore_files: set[Path] = set()
    for profile in all_profiles().values():
        ignore_files.update(Path(_skills_folder(checkout, profile)).glob("*/.gitignore"))
        if profile.brief_file:
            ignore_files.add(Path(checkout.top, profile.brief_file.path).with_name(".gitignore"))
    folders = []
    for file in sorted(ignore_files):
        with suppress(OSError):
            if file.read_bytes().startswith(_GITIGNORE_HEADER.strip().encode()):
                folders.append(str(file.parent))
    return folders


def _skills_folder(checkout: Checkout, profile: Profile) -> str:
    return os.path.realpath(os.path.join(checkout.top, profile.skills_folder))


def _manifest_file(checkout: Checkout, profile: Profile) -> str:
    """Return the manifest's path. Agents that use the same skills folder share one."""
    name = digest(_skills_folder(checkout, profile))[:16]
    return os.path.join(checkout.common, _MANIFEST_FOLDER, f"{name}.json")


def _manifest_files(git_folder: Path) -> list[str]:
    return [str(file) for file in (git_folder / _MANIFEST_FOLDER).glob("*.json")]


def _source(checkout: Checkout, reader: Reader) -> str:
    is_withheld = _holds_other_work(checkout, reader)
    return digest((_FORMAT, str(reader.vault.root), reader.scope.project, reader.commit, is_withheld))


def _holds_other_work(checkout: Checkout, reader: Reader) -> bool:
    """Return whether a folder inside is connected to other work, whose agents would load the copies around it too."""
    others = other_work(reader.scope_index, reader.scope, reader.vault.root)
    return any(places.is_inside(other.repository, checkout.common) for other in others)


def _common_folder(paths: Iterable[str]) -> str:
    return os.path.commonpath(list(paths))
