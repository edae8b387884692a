"""Finding the files that a pack's Use and Avoid lists name."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from fedmem.markdown.text import fold
from fedmem.vault import layout
from fedmem.vault.layout import glob_matcher, is_glob, name_key
from fedmem.vault.links import Resolver
from fedmem.vault.note import Header
from fedmem.vault.packs import PLACEHOLDER, Item, Pack, Target
from fedmem.vault.scope import names_in_fields
from fedmem.vault.trust import trust


class Match(NamedTuple):
    """The files that one path in a pack stands for."""

    written: str  # the reading of the target that was taken
    paths: list[str]
    exists: bool = False  # it can be true with no paths, as for an empty folder
    escapes: bool = False  # it leads out of the vault
    placeholder: bool = False  # it holds one such as <project>, which means whichever project is in scope


class Sources:
    """Looks up the paths of packs among `paths`. `header` reads a note's fields, for status and domain filters."""

    def __init__(self, paths: Iterable[str], header: Callable[[str], Header]) -> None:
        self._paths = {fold(path): path for path in paths}
        self._header = header
        self._matches: dict[tuple[str, Target], Match] = {}
        self._sources: dict[str, list[tuple[Item, list[str]]]] = {}

    def used_by(self, pack: Pack) -> list[tuple[Item, list[str]]]:
        """Return each Use bullet with its files, less those under Avoid.

        A conditional Avoid removes some of a bullet's files, but is ignored where it would remove them all.
        """
        if pack.path not in self._sources:
            self._sources[pack.path] = self._find_sources(pack)
        return self._sources[pack.path]

    def files(self, pack: Pack, item: Item) -> list[str]:
        """Return the files that one bullet names and that pass its filters, each once."""
        found = []
        for target in item.targets:
            found += self.match(pack, target).paths
        paths = list(dict.fromkeys(found))
        if not item.domains and not item.statuses:
            return paths
        return [path for path in paths if layout.is_note(path) and _passes_filters(item, self._header(path))]

    def match(self, pack: Pack, target: Target) -> Match:
        key = (pack.path, target)
        if key not in self._matches:
            self._matches[key] = self._match_target(pack, target)
        return self._matches[key]

    def _find_sources(self, pack: Pack) -> list[tuple[Item, list[str]]]:
        always_avoided: set[str] = set()
        conditionally_avoided: set[str] = set()
        for item in pack.avoid:
            if item.conditional:
                conditionally_avoided.update(self.files(pack, item))
            else:
                always_avoided.update(self.files(pack, item))

        sources = []
        for item in pack.use:
            allowed = [path for path in self.files(pack, item) if path not in always_avoided]
            preferred = [path for path in allowed if path not in conditionally_avoided]
            sources.append((item, preferred or allowed))
        return sources

    def _match_target(self, pack: Pack, target: Target) -> Match:
        """Take the longest reading that exists, or else the shortest that names a note, or else the shortest."""
        if target.linked:
            written = target.readings[0]
            path = self._resolver.resolve(written, pack.path)
            if path is None:
                return Match(written, [])
            return Match(written, [path], exists=True)

        matches = [self._match_reading(pack, reading) for reading in target.readings]
        for match in matches:
            if match.exists:
                return match
        for match in reversed(matches):
            if layout.is_note(match.written):
                return match
        return matches[-1]

    def _match_reading(self, pack: Pack, written: str) -> Match:
        path = unquote(written).replace("\\", "/")
        if ".md#" in path:
            path = path.partition(".md#")[0] + ".md"

        key = self._folded_vault_path(pack, path)
        if key.startswith(("..", "~")) or re.match(r"[a-z]:/", key):
            return Match(written, [], escapes=True)

        exact = self._paths.get(key) or self._paths.get(key + ".md")
        if exact:
            return Match(written, [exact], exists=True)

        pattern = PLACEHOLDER.sub("*", key)
        if "/" not in path and not is_glob(pattern):
            by_name = self._resolver.resolve(path, pack.path)
            if by_name:
                return Match(written, [by_name], exists=True)
        return self._match_folder_or_glob(written, key, pattern)

    def _folded_vault_path(self, pack: Pack, path: str) -> str:
        """Read a path from the pack's folder if it starts with `../` or exists there, and else from the root."""
        from_pack = posixpath.join(posixpath.dirname(pack.path), path)
        from_pack = fold(posixpath.normpath(from_pack))
        if path.startswith("../") or from_pack in self._paths:
            return from_pack
        return fold(posixpath.normpath(path.lstrip("/")))

    def _match_folder_or_glob(self, written: str, key: str, pattern: str) -> Match:
        if is_glob(pattern):
            prefix = re.split(r"[*?]", pattern)[0]
            found = self._starting_with(prefix)
            takes_whole_folder = pattern.removeprefix(prefix) in ("*", "**")
            if found and not takes_whole_folder:
                found = list(filter(glob_matcher(pattern), found))
        else:
            prefix = key + "/"
            found = self._starting_with(prefix)

        has_placeholder = pattern != key
        exists = bool(found)
        if has_placeholder and not exists:
            # A placeholder may stand for nothing yet, but the folder above it must exist.
            folder = prefix[: prefix.rfind("/") + 1]
            exists = bool(self._starting_with(folder))

        paths = [self._paths[folded] for folded in found if "/." not in folded]
        return Match(written, paths, exists=exists, placeholder=has_placeholder)

    def _starting_with(self, prefix: str) -> list[str]:
        """Return the folded paths that start with `prefix`. They are one run of the sorted paths."""
        first = bisect_left(self._sorted, prefix)
        last = bisect_left(self._sorted, prefix + "\U0010ffff")
        return self._sorted[first:last]

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self._paths)

    @cached_property
    def _resolver(self) -> Resolver:
        return Resolver(self._paths.values())


def _passes_filters(item: Item, header: Header) -> bool:
    if item.domains and _domains_of(header).isdisjoint(item.domains):
        return False
    return not item.statuses or trust(header) in item.statuses


def _domains_of(header: Header) -> set[str]:
    """Return the domains that a note's fields name, and the one whose folder holds it."""
    domains = set(names_in_fields(header, "domain"))
    domains.update(name_key(name) for name in header.items("scope"))
    domains.add(name_key(layout.member_of(header.path, layout.DOMAINS) or ""))
    return domains
