"""The files that a pack's Use and Avoid lists mean."""

import posixpath
import re
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import chain
from typing import NamedTuple
from urllib.parse import unquote

from fedmem.markdown.text import fold, fold_all
from fedmem.vault import layout
from fedmem.vault.layout import glob_matcher, is_glob, name_key
from fedmem.vault.links import Resolver
from fedmem.vault.note import Header
from fedmem.vault.packs import PLACEHOLDER, Item, Pack, Target
from fedmem.vault.scope import named
from fedmem.vault.trust import trust


class Match(NamedTuple):
    written: str  # the reading of the target that was taken
    paths: list[str]
    exists: bool = False  # as an empty folder does
    escapes: bool = False  # it leads out of the vault
    placeholder: bool = False  # such as <project>: whichever one is in scope


class Sources:
    """Looks packs' paths up among `paths`; `header` reads a note's fields, for status and domain filters."""

    def __init__(self, paths: Iterable[str], header: Callable[[str], Header]) -> None:
        listed = list(paths)
        self._paths = dict(zip(fold_all(listed), listed, strict=True))
        self._header = header
        self._matches: dict[tuple[str, Target], Match] = {}
        self._sources: dict[str, list[tuple[Item, list[str]]]] = {}

    def of(self, pack: Pack) -> list[tuple[Item, list[str]]]:
        """Each Use bullet with its files, less those under Avoid.

        A conditional Avoid takes its part of a bullet's files, but yields where it would take them all.
        """
        if pack.path not in self._sources:
            always, perhaps = (
                {path for item in pack.avoid if item.conditional == conditional for path in self.files(pack, item)}
                for conditional in (False, True)
            )
            used = [(item, [path for path in self.files(pack, item) if path not in always]) for item in pack.use]
            self._sources[pack.path] = [(item, [p for p in paths if p not in perhaps] or paths) for item, paths in used]
        return self._sources[pack.path]

    def files(self, pack: Pack, item: Item) -> list[str]:
        found = dict.fromkeys(chain.from_iterable(self.match(pack, target).paths for target in item.targets))
        if not (item.domains or item.statuses):
            return list(found)
        return [path for path in found if layout.is_note(path) and self._passes(item, self._header(path))]

    def match(self, pack: Pack, target: Target) -> Match:
        if (pack.path, target) not in self._matches:
            self._matches[pack.path, target] = self._match(pack, target)
        return self._matches[pack.path, target]

    def _match(self, pack: Pack, target: Target) -> Match:
        if target.linked:
            found = self._resolver.resolve(target.readings[0], pack.path)
            return Match(target.readings[0], [found] if found else [], found is not None)
        matches = [self._reading(pack, reading) for reading in target.readings]
        named_file = (match for match in reversed(matches) if layout.is_note(match.written))
        return next((match for match in matches if match.exists), None) or next(named_file, matches[-1])

    def _reading(self, pack: Pack, written: str) -> Match:
        path = unquote(written).replace("\\", "/")
        path = path.partition(".md#")[0] + ".md" if ".md#" in path else path
        beside = fold(posixpath.normpath(posixpath.join(posixpath.dirname(pack.path), path)))
        key = beside if path.startswith("../") or beside in self._paths else fold(posixpath.normpath(path.lstrip("/")))
        if key.startswith(("..", "~")) or re.match(r"[a-z]:/", key):
            return Match(written, [], escapes=True)
        if exact := self._paths.get(key) or self._paths.get(key + ".md"):
            return Match(written, [exact], True)
        pattern = PLACEHOLDER.sub("*", key)
        if "/" not in path and not is_glob(pattern) and (by_name := self._resolver.resolve(path, pack.path)):
            return Match(written, [by_name], True)
        # Paths are sorted, so those under the pattern's fixed start are one run.
        fixed = re.split(r"[*?]", pattern)[0] if is_glob(pattern) else key + "/"
        found = self._starting(fixed)
        if found and is_glob(pattern) and pattern[len(fixed) :] not in ("*", "**"):
            found = list(filter(glob_matcher(pattern), found))
        placeholder = pattern != key  # it may stand for nothing yet, but the folder above it must exist
        exists = bool(found or (placeholder and self._starting(fixed[: fixed.rfind("/") + 1])))
        return Match(written, [self._paths[key] for key in found if "/." not in key], exists, placeholder=placeholder)

    def _starting(self, start: str) -> list[str]:
        from bisect import bisect_left

        return self._sorted[bisect_left(self._sorted, start) : bisect_left(self._sorted, start + "\U0010ffff")]

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self._paths)

    @cached_property
    def _resolver(self) -> Resolver:
        return Resolver(self._paths.values())

    @staticmethod
    def _passes(item: Item, header: Header) -> bool:
        domains = {*named(header, "domain"), *map(name_key, header.items("scope"))}
        domains.add(name_key(layout.member_of(header.path, layout.DOMAINS) or ""))
        in_domain = not item.domains or not domains.isdisjoint(item.domains)
        return in_domain and (not item.statuses or trust(header) in item.statuses)
