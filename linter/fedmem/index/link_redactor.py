"""A note in scope may name one that is not. This takes such links and paths out of the text that is served."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence

from fedmem.markdown.text import fold
from fedmem.vault import layout
from fedmem.vault.layout import name_key
from fedmem.vault.scope import Scope, ScopeIndex

_WITHHELD = "[withheld]"

# Every branch starts with a fixed character, which lets `re` skip to the next candidate.
_LINK = r"\[(?:\[(?P<wiki>[^\[\]\n]+)\]\]|[^\[\]\n]*\]\((?P<url>[^()\n]+)\))"
# A file's name may hold spaces, so a path runs to `.md` if that comes before another path starts.
_REST = r"(?:(?:(?!\s/|\s\d\d-)[^\n`()\[\]]){0,200}?\.[mM][dD]\b|[^\s`()\[\]]*)"
_PATH = rf"[0-9][09]-[A-Za-z-]{{5,14}}[/\\]{_REST}"
_OWNED = rf"({layout.PROJECTS}|{layout.CLIENTS})/+(?=([^/]*))"

Lookup = Callable[[Collection[str]], Iterable[tuple[str, bool]]]


class LinkRedactor:
    """`lookup` gives the files that have some link names, each with whether it is withheld.

    A screened text is never longer than it was, so it still fits any budget that it fitted.
    """

    def __init__(self, owners: ScopeIndex, scope: Scope, lookup: Lookup) -> None:
        self._lookup = lookup
        self._own = {layout.PROJECTS: set(scope.projects), layout.CLIENTS: {scope.client or ""}}
        self._known = {layout.PROJECTS: owners.names["project"], layout.CLIENTS: owners.names["client"]}

    def __call__(self, texts: Sequence[str]) -> list[str]:
        found = [match for text in texts for pattern in (_LINK, _PATH) for match in re.finditer(pattern, text)]
        hidden = self._hidden({match[0]: _target(match) for match in found}) if found else set()
        if not hidden:
            return list(texts)

        def shown(match: re.Match[str]) -> str:
            if match[0] not in hidden:
                return match[0]
            return _WITHHELD if len(match[0]) >= len(_WITHHELD) else "[-]"

        return [re.sub(_PATH, shown, re.sub(_LINK, shown, text)) for text in texts]

    def _hidden(self, targets: dict[str, str]) -> set[str]:
        from fedmem.vault.links import link_name

        names = {target: link_name(target) for target in targets.values()}
        files: dict[str, list[tuple[str, bool]]] = {}
        for path, withheld in self._lookup(set(names.values())):
            files.setdefault(link_name(path), []).append((path, withheld))
        return {
            written
            for written, target in targets.items()
            if self._is_anothers(target) or _all_withheld(target, files.get(names[target], ()))
        }

    def _is_anothers(self, target: str) -> bool:
        """Whether it leads into the folder of another client or project, be there such a file or not."""
        for folder, rest in re.findall(_OWNED, target) if "0-" in target else ():
            # Prose may follow the folder's name, which may itself hold spaces: the longest known name is meant.
            ends = [match.end() for match in re.finditer(r"[\w-]+|\W", rest)]
            names = (name_key(rest[:end]) for end in reversed(ends))
            name = next((name for name in names if name in self._known[folder]), None)
            if name and name not in self._own[folder]:
                return True
        return False


def _target(match: re.Match[str]) -> str:
    parts = match.groupdict()
    written = parts.get("wiki") or match[0]
    if url := parts.get("url"):
        from urllib.parse import unquote

        written = unquote(url.partition(' "')[0].strip("<> "))
    return fold(written.partition("|")[0].partition("#")[0].replace("\\", "/").strip().rstrip("/"))


def _all_withheld(target: str, files: Sequence[tuple[str, bool]]) -> bool:
    """A name that also fits a served note gives nothing away."""
    if not any(withheld for _, withheld in files):
        return False
    ending = "/" + re.sub(r"^(?:\.{0,2}/)+", "", target).removesuffix(".md")
    meant = [withheld for path, withheld in files if f"/{fold(path)}".removesuffix(".md").endswith(ending)]
    return bool(meant) and all(meant)
