"""What rules are given: one File, or a View of the whole vault."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import date
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from fedmem.markdown.text import Lines
from fedmem.vault import layout
from fedmem.vault.cache import digest
from fedmem.vault.config import Config, ConfigError, ConfigProblem, load_config
from fedmem.vault.decisions import Decisions
from fedmem.vault.links import Resolver
from fedmem.vault.note import Header, Note
from fedmem.vault.scope import Ownership, ScopeIndex
from fedmem.vault.snapshot import Snapshot
from fedmem.vault.vault import Vault

if TYPE_CHECKING:
    from fedmem.lint.near_names import NearNames
    from fedmem.scan.secrets import Secret
    from fedmem.vault.pack_sources import Sources
    from fedmem.vault.packs import Pack

Rows = tuple[tuple[Any, ...], ...]

_KIND_FOLDERS = {  # where to look, which spares classifying every path in a large vault
    "pack": layout.PACKS,
    "skill": layout.SKILLS,
    "tool-pattern": layout.SKILLS,
    "suggestion": layout.INBOX,
}


class File(NamedTuple):
    """One text file. Its secrets are masked before it is parsed, so no rule can quote or cache one."""

    path: str
    text: str
    secrets: list[Secret]
    lines: Lines
    note: Note | None


class Facts(NamedTuple):
    """All that is kept of a file between runs, as plain tuples."""

    findings: Rows  # packed Findings
    fields: dict[str, Any]
    places: dict[str, tuple[int, int]]
    parsed_ok: bool
    links: Rows  # Links
    anchors: tuple[str, ...]
    allows: Rows  # Allows


class View:
    """A snapshot with its settings and facts.

    `focus` is the files whose own findings are wanted, or None for all. A rule may use it to save work.
    """

    def __init__(
        self,
        vault: Vault,
        snapshot: Snapshot,
        inspect: Callable[[Snapshot, Sequence[str]], list[tuple[Any, ...]]],
        focus: Collection[str] | None = None,
    ) -> None:
        self.vault, self.snapshot, self.focus = vault, snapshot, focus
        self.today = date.today()
        self.config_faults: list[ConfigProblem] = []
        try:
            self.config: Config = vault.config_in(snapshot)
        except ConfigError as error:
            self.config, self.config_faults = load_config(None, vault.cache), error.faults
        self._inspect = inspect
        self._facts: dict[str, Facts] = {}
        self._kinds: dict[str, list[str]] = {}
        self._notes: dict[str, Note] = {}
        self._places: dict[str, Ownership] = {}

    def with_snapshot(self, snapshot: Snapshot) -> View:
        return View(self.vault, snapshot, self._inspect)

    def in_focus(self, path: str) -> bool:
        return self.focus is None or path in self.focus

    @property
    def focused(self) -> dict[str, Facts]:
        return self._everything if self.focus is None else self.facts_of(self.focus)

    @cached_property
    def _everything(self) -> dict[str, Facts]:
        return self.facts_of(self.snapshot)

    def facts_of(self, paths: Iterable[str]) -> dict[str, Facts]:
        """The facts of those paths that are regular files. Ask for many at once: that is one query."""
        ids, special = self.snapshot.ids, self.snapshot.modes
        wanted = [path for path in paths if path in ids and (path not in special or self.snapshot.is_file(path))]
        if missing := {path: ids[path] for path in wanted if path not in self._facts}:
            rows = self.vault.cache.derive_batches("facts", missing, partial(self._inspect, self.snapshot))
            self._facts.update(zip(rows, map(Facts._make, rows.values()), strict=True))
        return {path: self._facts[path] for path in wanted}

    def facts(self, path: str) -> Facts:
        return self._facts.get(path) or self.facts_of([path]).get(path, NO_FACTS)

    def header(self, path: str) -> Header:
        facts = self.facts(path)
        return Header(path, facts.fields, facts.places, facts.parsed_ok)

    def place(self, path: str) -> Ownership:
        if path not in self._places:
            self._places[path] = self.owners.place(self.header(path))
        return self._places[path]

    def note(self, path: str) -> Note:
        """A whole note, with its secrets masked."""
        if path not in self._notes:
            self._notes[path] = Note(path, self.text(path))
        return self._notes[path]

    def text(self, path: str) -> str:
        """A file's text with its secrets masked; empty if it cannot be read."""
        text = self.snapshot.text(path) or ""
        if any(row[0].startswith("secret/") for row in self.facts(path).findings):
            from fedmem.scan.secrets import find_secrets, mask

            return mask(text, find_secrets(text))
        return text

    def of_kind(self, kind: layout.Kind) -> list[str]:
        if kind not in self._kinds:
            if kind in _KIND_FOLDERS:
                likely = self.snapshot.under(_KIND_FOLDERS[kind])
            elif kind == "project":
                likely = [path for path in self.snapshot.under(layout.PROJECTS) if path.count("/") == 2]
            else:
                likely = sorted(path for path in self.snapshot if kind != "decision" or "decisions/" in path.lower())
            self._kinds[kind] = list(self.facts_of(path for path in likely if layout.kind_of(path) == kind))
        return self._kinds[kind]

    @cached_property
    def decisions(self) -> Decisions:
        return Decisions(map(self.header, self.of_kind("decision")))

    @cached_property
    def owners(self) -> ScopeIndex:
        folders = (layout.PROJECTS, layout.DOMAINS, layout.CLIENTS)
        homes = [f"{folder}/{name}/" for folder in folders for name in self.snapshot.members(folder)]
        return ScopeIndex(
            homes + self.of_kind("project"), partial(View.header, weakref.proxy(self)), self.config.scope.places
        )

    @cached_property
    def packs(self) -> list[Pack]:
        from fedmem.vault.packs import read_pack

        return [read_pack(self.note(path)) for path in self.of_kind("pack") if self.facts(path).parsed_ok]

    @cached_property
    def sources(self) -> Sources:
        from fedmem.vault.pack_sources import Sources

        self.of_kind("decision")  # the usual subject of a pack's filters
        # Held weakly: in a cycle the snapshot's git process would outlive the view, and a long review makes many.
        return Sources(self.snapshot, partial(View.header, weakref.proxy(self)))

    @cached_property
    def near_names(self) -> NearNames:
        from fedmem.lint.near_names import NearNames

        return NearNames(self.snapshot)

    def last_changed(self, paths: Collection[str]) -> dict[str, date]:
        """The day of each file's last commit. One that is in no commit is left out."""
        from fedmem.git.history import last_changed

        head = paths and self.vault.repository and self.vault.git.resolve("HEAD")
        if not head:
            return {}

        def days() -> dict[str, int]:
            found = last_changed(self.vault.git, str(head), self.vault.prefix, paths)
            return {path: day.toordinal() for path, day in found.items()}

        known = self.vault.cache.memo("ages", digest("\0".join([str(head), *sorted(paths)])), days)
        return {path: date.fromordinal(day) for path, day in known.items()}

    @cached_property
    def resolver(self) -> Resolver:
        return Resolver(self.snapshot)

    @cached_property
    def resolved_links(self) -> list[tuple[str, tuple[Any, ...], str | None]]:
        """Each link of the notes in focus: its note, the Link's fields, and the file that it means.

        What waits in the inbox or rests in the archive is not memory, and its links are nobody's to mend.
        """
        resolve = self.resolver.resolve
        return [
            (path, link, resolve(link[0], path))
            for path, facts in self.focused.items()
            if facts.links and not path.startswith((layout.INBOX, layout.ARCHIVE))
            for link in facts.links
        ]


NO_FACTS = Facts((), {}, {}, True, (), (), ())
