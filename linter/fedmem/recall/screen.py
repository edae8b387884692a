"""A note in scope may name one that is not. This takes such links and paths out of the text that is served."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence

from fedmem.vault import layout
from fedmem.vault.layout import fold, name_key
from fedmem.vault.scope import Owners, Scope

WITHHELD = "[withheld]"

_LINK = r"!?\[\[(?P<wiki>[^\[\]\n]+)\]\]|!?\[[^\[\]\n]*\]\((?P<url>[^()\n]+)\)"
# A file's name may hold spaces, so a path runs to `.md` if that comes before another path starts.
_REST = r"(?:(?:(?!\s/|\s\d\d-)[^\n`()\[\]]){0,200}?\.md\b|[^\s`()\[\]]*)"
_PATH = rf"\b\d\d-[a-z-]{{5,14}}[/\\]{_REST}"
_OWNED = rf"({layout.PROJECTS}|{layout.CLIENTS})/+(?=([^/]*))"

Lookup = Callable[[Collection[str]], Iterable[tuple[str, bool]]]


class Screen:
    """`lookup` gives the files that have some link names, each with whether it is withheld."""

    def __init__(self, owners: Owners, scope: Scope, lookup: Lookup) -> None:
        self._lookup = lookup
        self._others = {
            layout.PROJECTS: owners.names["project"].keys() - scope.projects,
            layout.CLIENTS: owners.names["client"].keys() - {scope.client},
        }

    def __call__(self, texts: Sequence[str]) -> list[str]:
        mention = re.compile(f"{_LINK}|{_PATH}", re.IGNORECASE)
        mentions = {
            match[0]: _target(match) for text in texts if _may_mention(text) for match in mention.finditer(text)
        }
        if not mentions:
            return list(texts)
        from fedmem.vault.links import link_name

        files: dict[str, list[tuple[str, bool]]] = {}
        for path, withheld in self._lookup(set(map(link_name, mentions.values()))):
            files.setdefault(link_name(path), []).append((f"/{fold(path)}".removesuffix(".md"), withheld))
        hidden = {
            written
            for written, target in mentions.items()
            if self._is_anothers(written)
            or self._is_anothers(target)
            or _all_withheld(target, files.get(link_name(target), ()))
        }
        if not hidden:
            return list(texts)
        return [mention.sub(lambda match: WITHHELD if match[0] in hidden else match[0], text) for text in texts]

    def _is_anothers(self, mention: str) -> bool:
        """Whether it leads into the folder of another client or project, be there such a file or not."""
        return any(
            name_key(spelling) in self._others[folder]
            for folder, rest in re.findall(_OWNED, fold(mention).replace("\\", "/"))
            for spelling in (rest, re.split(r"[^\w-]", rest)[0])
        )


def _may_mention(text: str) -> bool:
    return "[[" in text or "](" in text or "0-" in text or "99-" in text


def _target(match: re.Match[str]) -> str:
    written = match["wiki"] or match[0]
    if match["url"]:
        from urllib.parse import unquote

        written = unquote(match["url"].partition(' "')[0].strip("<> "))
    return fold(re.split(r"\\?\||#", written)[0].strip().replace("\\", "/"))


def _all_withheld(target: str, files: Iterable[tuple[str, bool]]) -> bool:
    """A name that also fits a served note gives nothing away."""
    ending = "/" + re.sub(r"^(?:\.{0,2}/)+", "", target).removesuffix(".md")
    meant = [withheld for path, withheld in files if path.endswith(ending)]
    return bool(meant) and all(meant)
