"""Removing, from a text that is served, the links and paths that name a withheld note."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from fedmem.markdown.links import link_target
from fedmem.markdown.text import fold
from fedmem.vault import layout
from fedmem.vault.layout import name_key
from fedmem.vault.links import link_name
from fedmem.vault.scope import Scope, ScopeIndex

_WITHHELD = "[withheld]"
_WITHHELD_SHORT = "[-]"

# Every branch starts with a fixed character, which lets `re` skip to the next candidate.
_LINK = r"\[(?:\[[^\[\]\n]+\]\]|[^\[\]\n]*\]\([^()\n]+\))"
# A file's name may hold spaces, so a path runs to `.md` if that comes before another path starts.
_REST_OF_PATH = r"(?:(?:(?!\s/|\s\d\d-)[^\n`()\[\]]){0,200}?\.[mM][dD]\b|[^\s`()\[\]]*)"
_PATH = rf"[0-9][09]-[A-Za-z-]{{5,14}}[/\\]{_REST_OF_PATH}"
_MEMBER_FOLDER = rf"({layout.PROJECTS}|{layout.CLIENTS})/+(?=([^/]*))"


class NamedFile(NamedTuple):
    path: str
    withheld: bool  # The reader may not even see its name.


FindFiles = Callable[[Collection[str]], Iterable[NamedFile]]


class LinkRedactor:
    """Redacts links for one scope. `find_files` returns every file, served or not, that has one of some link names."""

    def __init__(self, scope_index: ScopeIndex, scope: Scope, find_files: FindFiles) -> None:
        self._find_files = find_files
        self._own_members = {layout.PROJECTS: set(scope.projects), layout.CLIENTS: {scope.client or ""}}
        self._all_members = {layout.PROJECTS: scope_index.names["project"], layout.CLIENTS: scope_index.names["client"]}

    def redact(self, texts: Sequence[str]) -> list[str]:
        """Return the redacted texts. None gets longer, so each still fits any budget that it fitted."""
        links = set()
        for text in texts:
            links.update(re.findall(_LINK, text))
            links.update(re.findall(_PATH, text))
        withheld = self._withheld_links(links)
        if not withheld:
            return list(texts)

        def replace(match: re.Match[str]) -> str:
            link = match[0]
            if link not in withheld:
                return link
            return _WITHHELD if len(link) >= len(_WITHHELD) else _WITHHELD_SHORT

        without_links = [re.sub(_LINK, replace, text) for text in texts]
        return [re.sub(_PATH, replace, text) for text in without_links]

    def _withheld_links(self, links: Collection[str]) -> set[str]:
        targets = {link: _target(link) for link in links}
        names = {link: link_name(target) for link, target in targets.items()}
        files_by_name: dict[str, list[NamedFile]] = {}
        for file in self._find_files(set(names.values())):
            files_by_name.setdefault(link_name(file.path), []).append(file)

        withheld = set()
        for link, target in targets.items():
            files = files_by_name.get(names[link], [])
            if self._leads_out_of_scope(target) or _means_only_withheld(target, files):
                withheld.add(link)
        return withheld

    def _leads_out_of_scope(self, target: str) -> bool:
        """Return whether a target is in another client's or project's folder, even if there is no such file."""
        for folder, rest in re.findall(_MEMBER_FOLDER, target):
            member = self._member_at_start(folder, rest)
            if member and member not in self._own_members[folder]:
                return True
        return False

    def _member_at_start(self, folder: str, text: str) -> str | None:
        """Return the longest known name that a text starts with. A name may hold spaces, and prose may follow it."""
        word_ends = [match.end() for match in re.finditer(r"[\w-]+|\W", text)]
        for end in reversed(word_ends):
            name = name_key(text[:end])
            if name in self._all_members[folder]:
                return name
        return None


def _target(link: str) -> str:
    """Return the file that a link or a bare path names, in the form in which paths are compared."""
    file = re.split("[|#]", link_target(link), maxsplit=1)[0]
    return fold(file.replace("\\", "/").strip().rstrip("/"))


def _means_only_withheld(target: str, files: Sequence[NamedFile]) -> bool:
    """Return whether every file that a target may mean is withheld. A name that fits a served note reveals nothing."""
    if not any(file.withheld for file in files):
        return False
    relative = re.sub(r"^(?:\.{0,2}/)+", "", target)
    ending = "/" + relative.removesuffix(".md")
    meant = [file for file in files if f"/{fold(file.path)}".removesuffix(".md").endswith(ending)]
    return bool(meant) and all(file.withheld for file in meant)
