"""The packs in a reader's scope."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from fedmem.errors import FedmemError
from fedmem.index.reader import FOLDER_PAGES, Document, Reader, last_changed_dates
from fedmem.index.store import UNDER, under
from fedmem.markdown import text
from fedmem.markdown.dates import date_or_none
from fedmem.vault import layout
from fedmem.vault.layout import name_key
from fedmem.vault.note import Header
from fedmem.vault.pack_sources import Sources
from fedmem.vault.packs import PLACEHOLDER, Item, Pack, Target, read_pack
from fedmem.vault.trust import SERVED


class Listed(NamedTuple):
    name: str
    path: str
    goal: str
    usual: bool  # the project's PROJECT.md names it


def list_packs(reader: Reader) -> list[Listed]:
    """The project's usual packs come first."""
    projects = reader.headers("kind = 'project'").values() if reader.scope.project else ()
    usual = {name_key(layout.stem(name)) for project in projects for name in project.items("packs")}
    listed = [
        Listed(name, pack.path, pack.abstract.removeprefix("Goal:").strip(), name_key(name) in usual)
        for pack in reader.documents("kind = 'pack'")
        for name in [layout.stem(pack.path)]
    ]
    return sorted(listed, key=lambda pack: not pack.usual)


def find_pack(reader: Reader, name: str) -> Document:
    """By name, path or title, not yet screened. One out of scope fails just as one that does not exist."""
    paths = list(reader.headers("kind = 'pack'"))
    ending = "/" + name_key(name.replace("\\", "/").removeprefix("./").lstrip("/")).removesuffix(".md") + ".md"
    found = [path for path in paths if name_key(f"/{path}").endswith(ending)]
    if found:
        return reader.documents("path = ?", (min(found, key=len),), screened=False)[0]
    for pack in reader.documents("kind = 'pack'", screened=False):
        if name_key(pack.title.rpartition(":")[2]) == name_key(name):
            return pack
    from fedmem.vault.schemas import did_you_mean

    hint = did_you_mean(name, map(layout.stem, paths))
    raise FedmemError("there is no such pack in this scope", f"{hint}`fedmem context` lists the packs.")


class Wanted(NamedTuple):
    path: str
    named: bool  # a bullet means this file alone, not a folder or a glob
    last: int | None  # only so many of its last entries


class PackResolver:
    """Only files that the reader is served are looked at, so no bullet can reach or reveal another."""

    def __init__(self, reader: Reader, document: Document) -> None:
        self._reader, self._document = reader, document
        self.pack = _filled_in(read_pack(document.note), reader.project_folder)
        self._headers: dict[str, Header] = {}
        self._sources = Sources(_candidates(reader, self.pack), self._header)

    def instructions(self) -> str:
        """The pack's text, less the bullets that stand for files and the lines that name what is withheld."""
        use = {item.line for item in self.pack.use if item.targets}
        avoid = {item.line for item in self.pack.avoid if item.targets and not self._reaches(item)}
        dropped = use | avoid
        if "use" in self.pack.sections and len(use) == len(self.pack.use):
            dropped.add(self.pack.sections["use"].line)
        rows = [row for line, row in enumerate(self._document.text.split("\n"), 1) if line not in dropped]
        rows = [row for row, shown in zip(rows, self._reader.screen(rows), strict=True) if row == shown]
        return "\n".join(row for row, above in zip(rows, ["", *rows], strict=False) if row.strip() or above.strip())

    def wanted(self) -> list[Wanted]:
        """In the pack's order; within a bullet by path, but decisions newest first. Unverified notes come last."""
        found: dict[str, Wanted] = {}
        for item, paths in self._sources.of(self.pack):
            named = len(paths) <= len(item.targets) and all(
                _names_a_file(target.readings, paths) for target in item.targets
            )
            for path in paths if named else self._ordered(item, self._less_blurbs(paths)):
                if path != self.pack.path and path not in found:
                    found[path] = Wanted(path, named, item.last if named else None)
        unverified = set(self._reader.paths(trusts=SERVED - {"approved"}))
        return sorted(found.values(), key=lambda each: each.path in unverified) if unverified else list(found.values())

    def _less_blurbs(self, paths: list[str]) -> list[str]:
        """Less the pages that explain the vault's own folders, and any README that has only its title."""
        readmes = self._reader.documents_at([path for path in paths if path.endswith("/README.md")], screened=False)
        blurbs = FOLDER_PAGES.union(each.path for each in readmes if not each.untitled)
        return [path for path in paths if path not in blurbs]

    def _ordered(self, item: Item, paths: list[str]) -> list[str]:
        """A folder's README or index explains it, and is not one of its last entries."""
        if item.last is not None:
            notes = [
                path for path in paths if layout.is_note(path) and layout.stem(path).lower() not in ("readme", "index")
            ]
            changed = last_changed_dates(self._reader, notes)
            return sorted(notes, key=lambda path: (self._day(path) or str(changed.get(path, "~")), path))[::-1][
                : item.last
            ]
        days = {path: self._day(path) for path in paths if "decisions/" in path}
        return sorted(paths, key=lambda path: days.get(path, ""), reverse=True) if days else paths

    def _day(self, path: str) -> str:
        return str(date_or_none(self._header(path).get("date")) or "")

    def _reaches(self, item: Item) -> bool:
        return all(self._sources.match(self.pack, target).paths for target in item.targets)

    def _header(self, path: str) -> Header:
        if path not in self._headers:  # its neighbours will be asked for next
            folder = path.rpartition("/")[0]
            self._headers |= self._reader.headers(*((UNDER, under(folder)) if folder else ("path = ?", (path,))))
        return self._headers.get(path) or Header(path, {}, {}, False)


def _filled_in(pack: Pack, project_folder: str | None) -> Pack:
    """With the project at hand for `10-projects/<project>`. Any other placeholder stands for all that is in scope."""
    if project_folder is None:
        return pack
    pattern = f"{layout.PROJECTS}/(?:{PLACEHOLDER.pattern})"

    def filled(target: Target) -> Target:
        return target._replace(
            readings=tuple(re.sub(pattern, lambda _: project_folder, each) for each in target.readings)
        )

    return pack._replace(use=[item._replace(targets=tuple(map(filled, item.targets))) for item in pack.use])


def _names_a_file(readings: Sequence[str], paths: Sequence[str]) -> bool:
    names = {text.fold(layout.stem(path)) for path in paths}
    return any(text.fold(layout.stem(reading.replace("\\", "/").partition("#")[0])) in names for reading in readings)


def _candidates(reader: Reader, pack: Pack) -> list[str]:
    """The served files that the pack's paths could mean. A large vault has many more, which take time to list."""
    used, avoided = ([target for item in items for target in item.targets] for items in (pack.use, pack.avoid))
    if any(each.linked or ".." in each.readings[0] or _top(each) not in layout.FOLDERS for each in (*used, *avoided)):
        return reader.paths()
    # Of a whole domain that is only avoided, one file is enough to show that it is in scope.
    whole = {target: folder for target in avoided if (folder := _domain(reader, target, whole=True))}
    listed = {_domain(reader, each) or _top(each) for each in (*used, *(set(avoided) - whole.keys()))}
    return reader.paths(listed) + reader.paths(set(whole.values()) - listed, most=1)


def _top(target: Target) -> str:
    return target.readings[-1].lstrip("/").partition("/")[0]


def _domain(reader: Reader, target: Target, *, whole: bool = False) -> str | None:
    """The domain's folder that a target lies in, or with `whole`, that it is."""
    top, name, rest = [*target.readings[0].lstrip("/").split("/", 2), "", ""][:3]
    known = top == layout.DOMAINS and name in reader.owners.names["domain"].values()
    return f"{top}/{name}" if known and not (whole and rest not in ("", "*", "**")) else None
