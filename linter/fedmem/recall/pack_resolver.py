"""Finding the context packs in a reader's scope, and the files that one of them asks for."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from fedmem.errors import FedmemError
from fedmem.index.documents import Document
from fedmem.index.filters import FOLDER_PAGES, Filter, typed_path
from fedmem.index.reader import Reader
from fedmem.markdown.dates import date_or_none
from fedmem.markdown.text import fold
from fedmem.vault import layout
from fedmem.vault.layout import name_key
from fedmem.vault.note import Header
from fedmem.vault.pack_sources import Sources
from fedmem.vault.packs import PLACEHOLDER, Item, Pack, Target, read_pack
from fedmem.vault.schemas import did_you_mean

_PACKS = Filter(kinds=["pack"])
_UNVERIFIED = Filter(trusts=frozenset({"unverified"}))
_AFTER_ANY_DATE = "~"  # An uncommitted note has no date, and counts as the newest.


class ListedPack(NamedTuple):
    """A pack in the list of packs. The fields are the JSON keys."""

    name: str
    path: str
    goal: str
    usual: bool  # The project's PROJECT.md names it.


class PackFile(NamedTuple):
    """A file that a pack asks for."""

    path: str
    named: bool  # A bullet names this very file, and not a folder or a glob.
    last_entries: int | None  # Only this many of its last entries are wanted.


def list_packs(reader: Reader) -> list[ListedPack]:
    """Return the packs in scope, with the project's usual ones first."""
    usual_names: set[str] = set()
    if reader.scope.project:
        for project in reader.headers(Filter(kinds=["project"])).values():
            usual_names.update(name_key(layout.stem(name)) for name in project.items("packs"))
    packs = []
    for document in reader.documents(_PACKS):
        name = layout.stem(document.path)
        goal = document.abstract.removeprefix("Goal:").strip()
        packs.append(ListedPack(name, document.path, goal, usual=name_key(name) in usual_names))
    return sorted(packs, key=lambda pack: not pack.usual)


def find_pack(reader: Reader, name: str) -> Document:
    """Return the pack with this name, path or title, not yet screened. One out of scope fails like a missing one."""
    paths = sorted(reader.paths(_PACKS))
    ending = f"/{name_key(typed_path(name)).removesuffix('.md')}.md"
    matching = [path for path in paths if name_key(f"/{path}").endswith(ending)]
    if matching:
        return reader.documents_at([min(matching, key=len)], screened=False)[0]

    for document in reader.documents(_PACKS, screened=False):
        name_in_title = document.title.rpartition(":")[2]  # A title reads "Context Pack: NAME".
        if name_key(name_in_title) == name_key(name):
            return document
    hint = did_you_mean(name, map(layout.stem, paths))
    raise FedmemError("there is no such pack in this scope", f"{hint}`fedmem context` lists the packs.")


class PackResolver:
    """Turns a pack's bullets into files. It looks only at served files, so no bullet can load or reveal another."""

    def __init__(self, reader: Reader, document: Document) -> None:
        self._reader = reader
        self._document = document
        self._headers: dict[str, Header] = {}
        self.pack = read_pack(document.note)
        if reader.project_folder:
            self.pack = _fill_in_project(self.pack, reader.project_folder)
        self._sources = Sources(_candidate_paths(reader, self.pack), self._header)

    def instructions(self) -> str:
        """Return the pack's text, without the bullets that stand for files and the lines that name withheld ones."""
        dropped = self._file_bullet_lines()
        lines = [line for number, line in enumerate(self._document.text.split("\n"), 1) if number not in dropped]
        kept: list[str] = []
        for line, screened in zip(lines, self._reader.screen(lines), strict=True):
            follows_text = bool(kept) and bool(kept[-1].strip())
            if line == screened and (line.strip() or follows_text):
                kept.append(line)
        return "\n".join(kept)

    def files(self) -> list[PackFile]:
        """Return the files in the order of the pack's bullets, except that unverified notes come last."""
        files: dict[str, PackFile] = {}
        for item, paths in self._sources.used_by(self.pack):
            if _names_each_file(item, paths):
                found = [PackFile(path, named=True, last_entries=item.last) for path in paths]
            else:
                found = [PackFile(path, named=False, last_entries=None) for path in self._folder_files(item, paths)]
            for file in found:
                files.setdefault(file.path, file)
        files.pop(self.pack.path, None)
        unverified = set(self._reader.paths(_UNVERIFIED))
        return sorted(files.values(), key=lambda file: file.path in unverified)

    def _file_bullet_lines(self) -> set[int]:
        """Return the lines of the Use bullets that name files, and of the Avoid bullets that name no served file."""
        lines = {item.line for item in self.pack.use if item.targets}
        if "use" in self.pack.sections and len(lines) == len(self.pack.use):
            lines.add(self.pack.sections["use"].line)  # Nothing is left under the label.
        for item in self.pack.avoid:
            if not all(self._sources.match(self.pack, target).paths for target in item.targets):
                lines.add(item.line)
        return lines

    def _folder_files(self, item: Item, paths: list[str]) -> list[str]:
        """Select and order the files of a folder or a glob. They go by path, but decisions go newest first."""
        paths = self._without_folder_pages(paths)
        if item.last is not None:
            return self._newest_notes(paths)[: item.last]
        days = {path: self._stated_day(path) for path in paths if "decisions/" in path}
        return sorted(paths, key=lambda path: days.get(path, ""), reverse=True)

    def _without_folder_pages(self, paths: list[str]) -> list[str]:
        """Leave out the pages that explain the vault's own folders, and any README that has only a title."""
        readme_paths = [path for path in paths if path.endswith("/README.md")]
        readmes = self._reader.documents_at(readme_paths, screened=False)
        skipped = FOLDER_PAGES.union(readme.path for readme in readmes if not readme.untitled)
        return [path for path in paths if path not in skipped]

    def _newest_notes(self, paths: list[str]) -> list[str]:
        """Return the notes from new to old. A folder's README or index explains it, and is not one of its entries."""
        notes = []
        for path in paths:
            file_name = path.rpartition("/")[2]
            if layout.is_note(path) and file_name.lower() not in layout.GUIDE_FILES:
                notes.append(path)
        changed = self._reader.last_changed(notes)
        days = {path: self._stated_day(path) or str(changed.get(path, _AFTER_ANY_DATE)) for path in notes}
        return sorted(notes, key=lambda path: (days[path], path), reverse=True)

    def _stated_day(self, path: str) -> str:
        day = date_or_none(self._header(path).get("date"))
        return day.isoformat() if day else ""

    def _header(self, path: str) -> Header:
        if path not in self._headers:
            # The other notes in its folder will be asked for next, so they are loaded together.
            folder = path.rpartition("/")[0]
            wanted = Filter(folder=folder) if folder else Filter(paths=[path])
            self._headers.update(self._reader.headers(wanted))
        return self._headers.get(path) or Header(path, {}, {}, False)


def _fill_in_project(pack: Pack, project_folder: str) -> Pack:
    """Replace `10-projects/<project>` with the project's folder. Any other placeholder means all that is in scope."""
    pattern = re.compile(f"{layout.PROJECTS}/(?:{PLACEHOLDER.pattern})")

    def fill_in(target: Target) -> Target:
        readings = [pattern.sub(lambda _: project_folder, reading) for reading in target.readings]
        return target._replace(readings=tuple(readings))

    use = [item._replace(targets=tuple(map(fill_in, item.targets))) for item in pack.use]
    return pack._replace(use=use)


def _names_each_file(item: Item, paths: Sequence[str]) -> bool:
    """Return whether a bullet names its files one by one, and not by a folder or a glob."""
    if len(paths) > len(item.targets):
        return False
    file_names = {fold(layout.stem(path)) for path in paths}
    for target in item.targets:
        written_names = {_file_name(reading) for reading in target.readings}
        if file_names.isdisjoint(written_names):
            return False
    return True


def _file_name(reading: str) -> str:
    path = reading.replace("\\", "/").partition("#")[0]
    return fold(layout.stem(path))


def _candidate_paths(reader: Reader, pack: Pack) -> list[str]:
    """Return the served files that the pack's paths could mean.

    Every served file would do, but listing and matching them all takes tens of milliseconds in a large vault.
    """
    used = _targets(pack.use)
    avoided = _targets(pack.avoid)
    if any(map(_may_be_anywhere, used + avoided)):
        return reader.paths()

    folders = {_folder_around(reader, target) for target in used}
    avoided_domains = set()
    for target in avoided:
        folder = _folder_around(reader, target)
        if _is_whole_domain(target, folder):
            avoided_domains.add(folder)
        else:
            folders.add(folder)

    paths = []
    for folder in sorted(folders):
        paths += reader.paths(Filter(folder=folder))
    for folder in sorted(avoided_domains - folders):
        paths += reader.paths(Filter(folder=folder), limit=1)  # One file shows that the domain is in scope.
    return paths


def _targets(items: Sequence[Item]) -> list[Target]:
    targets: list[Target] = []
    for item in items:
        targets += item.targets
    return targets


def _may_be_anywhere(target: Target) -> bool:
    return target.linked or ".." in target.readings[0] or _top_folder(target) not in layout.FOLDERS


def _top_folder(target: Target) -> str:
    return target.readings[-1].lstrip("/").partition("/")[0]


def _folder_around(reader: Reader, target: Target) -> str:
    """Return the folder of the domain that a target is in, or else its top folder."""
    top, _, rest = target.readings[0].lstrip("/").partition("/")
    domain = rest.partition("/")[0]
    if top == layout.DOMAINS and domain in reader.scope_index.folder_names("domain"):
        return f"{top}/{domain}"
    return _top_folder(target)


def _is_whole_domain(target: Target, folder: str) -> bool:
    if not folder.startswith(f"{layout.DOMAINS}/"):
        return False
    return target.readings[0].lstrip("/").removeprefix(folder) in ("", "/", "/*", "/**")
