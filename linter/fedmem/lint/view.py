"""The whole vault as the checks see it: a snapshot, its settings, and the cached facts of its files."""

import posixpath
import weakref
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from functools import cached_property, lru_cache, partial

from fedmem.git import history
from fedmem.lint.facts import NO_FACTS, Facts, Packed, pack_facts, pack_mentions, unpack_facts, unpack_mentions
from fedmem.lint.link_index import LinkIndex
from fedmem.lint.near_names import NearNames
from fedmem.markdown.links import LinkRow
from fedmem.scan.secrets import mask_secrets
from fedmem.vault import layout
from fedmem.vault.cache import ComputeBatch, Computed, digest
from fedmem.vault.config import Config, ConfigError, ConfigProblem, default_config
from fedmem.vault.decisions import Decisions
from fedmem.vault.links import Resolver
from fedmem.vault.mentions import Mention, Names, is_media
from fedmem.vault.note import Header, Note
from fedmem.vault.pack_sources import Sources
from fedmem.vault.packs import Pack, read_pack
from fedmem.vault.scope import Ownership, ScopeIndex
from fedmem.vault.snapshot import Snapshot
from fedmem.vault.vault import Vault

Inspect = Callable[[Snapshot, Sequence[str], Names | None], list[Facts]]

FACTS_CACHE = "facts"  # the name that facts are cached under
MENTIONS_CACHE = "mentions"

# Looking only in these folders saves classifying every path of a large vault.
_FOLDER_OF_KIND = {
    "pack": layout.PACKS,
    "skill": layout.SKILLS,
    "tool-pattern": layout.SKILLS,
    "suggestion": layout.INBOX,
}


class View:
    """A snapshot with its settings and facts. Make one with `engine.view_of`.

    `focus` is the set of files whose findings are wanted, or None for all. A check may use it to save work.
    `inspect` computes the facts that are not cached. It is a parameter because it runs rules, which import this module.
    """

    def __init__(self, vault: Vault, snapshot: Snapshot, inspect: Inspect, focus: Collection[str] | None) -> None:
        self.vault = vault
        self.snapshot = snapshot
        self.focus = focus
        self.today = date.today()
        self._inspect = inspect
        self._facts: dict[str, Facts] = {}
        self._names: Names | None = None  # the clients' names, if they are looked for while files are inspected
        self._awaited: Collection[str] = ()  # the notes that `inspecting_everything` has started on
        self._arriving: Computed = iter(())  # their facts
        self._paths_by_kind: dict[str, list[str]] = {}
        self._notes: dict[str, Note] = {}
        self._ownerships: dict[str, Ownership] = {}

    # Settings

    @property
    def config(self) -> Config:
        """The snapshot's settings, or the defaults if they are not valid."""
        config, _ = self._settings
        return config

    @property
    def config_problems(self) -> list[ConfigProblem]:
        _, problems = self._settings
        return problems

    @cached_property
    def _settings(self) -> tuple[Config, list[ConfigProblem]]:
        try:
            return self.vault.config_in(self.snapshot), []
        except ConfigError as error:
            return default_config(), error.problems

    # Facts

    def in_focus(self, path: str) -> bool:
        return self.focus is None or path in self.focus

    @property
    def focused(self) -> dict[str, Facts]:
        """The facts of the files in focus."""
        if self.focus is None:
            return self.all_facts
        return self.facts_of(self.focus)

    @cached_property
    def all_facts(self) -> dict[str, Facts]:
        """The facts of every file. Loading them is slow in a large vault."""
        return self.facts_of(self.snapshot.ids)

    @contextmanager
    def inspecting_everything(self) -> Iterator[None]:
        """Load the cached facts, and have other processes start on the ordinary notes that are not cached.

        This process inspects the other files. The block then runs, until it first asks for one of those notes' facts.
        """
        ids = self._ids_of_files(self.snapshot)
        self._keep(self.vault.cache.lookup(FACTS_CACHE, ids))
        # Looking for clients' names now saves `client_mentions` from reading every note a second time.
        # The names do not depend on the settings, and checking those can wait until the workers have started.
        owners = self._scope_index_with(default_config())
        if owners.names["client"]:
            self._names = owners.owner_names

        notes = {}
        for path in ids:
            if path not in self._facts and _holds_ordinary_notes(path.rpartition("/")[0]):
                notes[path] = ids[path]
        with self.vault.cache.computing(FACTS_CACHE, notes, self._compute_facts) as self._arriving:
            self._awaited = notes
            self.load(path for path in ids if path not in notes)
            yield
            self._await_notes()

    def load(self, paths: Iterable[str]) -> None:
        """Load the facts of many files in one query. Call this first if you will then ask about them one by one."""
        not_loaded = [path for path in paths if path not in self._facts]
        if self._awaited and any(path in self._awaited for path in not_loaded):
            self._await_notes()
            not_loaded = [path for path in not_loaded if path not in self._facts]
        ids = self._ids_of_files(not_loaded)
        if ids:
            self._keep(self.vault.cache.derive_batches(FACTS_CACHE, ids, self._compute_facts))

    def facts_of(self, paths: Collection[str]) -> dict[str, Facts]:
        """Return the facts of those paths that are regular files."""
        self.load(paths)
        return {path: self._facts[path] for path in paths if path in self._facts}

    def _ids_of_files(self, paths: Iterable[str]) -> dict[str, str]:
        snapshot = self.snapshot
        ids = {path: snapshot.ids[path] for path in paths if path in snapshot.ids}
        for path in ids.keys() & snapshot.modes.keys():
            if not snapshot.is_file(path):
                del ids[path]
        return ids

    @property
    def _compute_facts(self) -> ComputeBatch:
        return partial(_inspect_and_pack, self._inspect, self.snapshot, self._names)

    def _await_notes(self) -> None:
        for _ in self._arrivals():
            pass

    def _arrivals(self) -> Iterator[tuple[str, Facts]]:
        """Keep and yield the facts of each note that `inspecting_everything` has started on."""
        for path, row in self._arriving:
            facts = self._facts[path] = unpack_facts(row)
            yield path, facts
        self._awaited = ()

    def _keep(self, rows: Mapping[str, Packed]) -> None:
        for path, row in rows.items():
            self._facts[path] = unpack_facts(row)

    def facts(self, path: str) -> Facts:
        """Return one file's facts, which are empty if it is not a regular file."""
        if path not in self._facts:
            self.load([path])
        return self._facts.get(path, NO_FACTS)

    def client_mentions(self, files: Mapping[str, Facts]) -> dict[str, Sequence[Mention]]:
        """Return where these files name a client's work. It is cached until a file or one of the names changes."""
        names = self.scope_index.owner_names
        mentions = {}
        ids = {}  # of the files whose facts were computed with other names, or with none
        for path, facts in files.items():
            if facts.names_id != names.id:
                ids[path] = self.snapshot.ids[path] + names.id
            elif facts.mentions:
                mentions[path] = facts.mentions
        rows = self.vault.cache.derive_batches(MENTIONS_CACHE, ids, partial(_find_mentions, names, self.snapshot))
        for path, packed in rows.items():
            mentions[path] = unpack_mentions(packed)
        return mentions

    # Single files

    def header(self, path: str) -> Header:
        """Return a note's cached fields, without reading the note."""
        facts = self.facts(path)
        return Header(path, facts.fields, facts.positions, facts.parsed_ok)

    def ownership(self, path: str) -> Ownership:
        """Return the clients, projects and domains that a file belongs to."""
        if path not in self._ownerships:
            self._ownerships[path] = self.scope_index.ownership_of(self.header(path))
        return self._ownerships[path]

    def note(self, path: str) -> Note:
        """Read and parse a whole note, with its secrets masked."""
        if path not in self._notes:
            self._notes[path] = Note(path, self.text(path))
        return self._notes[path]

    def text(self, path: str) -> str:
        """Return a file's text with its secrets masked, or an empty string if it cannot be read."""
        text = self.snapshot.text(path) or ""
        if any(finding.rule.startswith("secret/") for finding in self.facts(path).findings):
            return mask_secrets(text)
        return text

    # The whole vault

    def of_kind(self, kind: layout.Kind) -> list[str]:
        """Return the sorted paths of all decisions, packs, skills or the like, and load their facts."""
        if kind not in self._paths_by_kind:
            paths = [path for path in self._candidates_for(kind) if layout.kind_of(path) == kind]
            self._paths_by_kind[kind] = list(self.facts_of(paths))
        return self._paths_by_kind[kind]

    def _candidates_for(self, kind: layout.Kind) -> list[str]:
        if kind in _FOLDER_OF_KIND:
            return self.snapshot.under(_FOLDER_OF_KIND[kind])
        if kind == "project":
            return [path for path in self.snapshot.under(layout.PROJECTS) if path.count("/") == 2]
        if kind == "decision":
            return sorted(path for path in self.snapshot if "decis" in path.lower() or "adr" in path.lower())
        return sorted(self.snapshot)

    @cached_property
    def decisions(self) -> Decisions:
        return Decisions(map(self.header, self.of_kind("decision")))

    @cached_property
    def scope_index(self) -> ScopeIndex:
        return self._scope_index_with(self.config)

    def _scope_index_with(self, config: Config) -> ScopeIndex:
        scope_index = ScopeIndex.from_snapshot(self.snapshot, config, self._weak_header_reader())
        self.load(scope_index.member_files)
        return scope_index

    @cached_property
    def packs(self) -> list[Pack]:
        """The context packs that can be parsed."""
        return [read_pack(self.note(path)) for path in self.of_kind("pack") if self.facts(path).parsed_ok]

    @cached_property
    def sources(self) -> Sources:
        """Finds the files that the packs' bullets name."""
        self.of_kind("decision")  # Packs mostly filter decisions, and this loads them in one query.
        return Sources(self.snapshot, self._weak_header_reader())

    def _weak_header_reader(self) -> Callable[[str], Header]:
        # A reference cycle would keep the snapshot's git process alive after the view, and a review makes many views.
        return partial(View.header, weakref.proxy(self))

    @cached_property
    def near_names(self) -> NearNames:
        return NearNames(self.snapshot)

    @cached_property
    def resolver(self) -> Resolver:
        return Resolver(self.snapshot)

    @cached_property
    def links(self) -> LinkIndex:
        """The links of the notes in focus."""
        return LinkIndex(self.resolver, self._links_as_ready())

    def _links_as_ready(self) -> Iterator[tuple[str, Sequence[LinkRow]]]:
        """Yield each note's links as its facts arrive, so that they are resolved while the workers go on."""
        awaited = self._awaited
        for path, facts in self._arrivals():
            yield path, facts.links
        for path, facts in self.focused.items():
            if path not in awaited:
                yield path, facts.links

    def last_changed(self, paths: Collection[str]) -> dict[str, date]:
        """Return the day of each file's last commit. A file that was never committed is left out."""
        if not paths or self.vault.repository is None:
            return {}
        head = self.vault.git.resolve("HEAD")
        if not head:
            return {}

        def read_history() -> dict[str, int]:
            days = history.last_changed(self.vault.git, head, self.vault.prefix, paths)
            return {path: day.toordinal() for path, day in days.items()}

        key = digest("\0".join([head, *sorted(paths)]))
        ordinals = self.vault.cache.memo("ages", key, read_history)
        return {path: date.fromordinal(ordinal) for path, ordinal in ordinals.items()}


@lru_cache(maxsize=4096)
def _holds_ordinary_notes(folder: str) -> bool:
    """Return whether the vault checks can usually do without a folder's files. A wrong guess only costs time."""
    return layout.is_ordinary(posixpath.join(folder, "note.md"))


def _inspect_and_pack(inspect: Inspect, snapshot: Snapshot, names: Names | None, paths: Sequence[str]) -> list[Packed]:
    return [pack_facts(facts) for facts in inspect(snapshot, paths, names)]


def _find_mentions(names: Names, snapshot: Snapshot, paths: Sequence[str]) -> list[list[Packed]]:
    snapshot.prefetch([path for path in paths if not is_media(path)])
    rows = []
    for path in paths:
        text = None
        if not is_media(path):
            with suppress(OSError):  # A file check reports it.
                text = snapshot.text(path)
        rows.append(pack_mentions(names.client_mentions(path, text or "")))
    return rows
