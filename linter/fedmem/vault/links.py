"""Wikilinks and Markdown links, resolved as Obsidian resolves them."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import unquote

from fedmem.markdown.links import WIKILINK, split_wikilink
from fedmem.markdown.links import Link as Link
from fedmem.markdown.text import Lines, fold, fold_all
from fedmem.vault.layout import is_note

if TYPE_CHECKING:
    from fedmem.vault.note import Note

_QUOTED_LINK = r"""["']\[[^\[\]\n]*\]\(([^()\s]+)\)["']"""  # in a property
_EXTERNAL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//|www\.")
_BLOCK = r"(?m)\^([A-Za-z0-9-]+)[ \t]*$"
_HTML_ANCHOR = r"""<\w+ [^<>]{0,200}?\b(?:id|name)=["']([^"'<>]+)"""
_MARKUP = r"\]\([^()]*\)|\[\[[^\[\]|]*\||<[^<>]*>"
_NOT_WORD = r"[\W_]+"


def links_in(note: Note) -> list[Link]:
    """The links to files, in properties and body. Code, comments, URLs and template placeholders hold none."""
    if "[" not in note.text:
        return []
    lines = Lines(note.text)
    return [
        Link(target.strip(), fragment.strip(), *lines.place(start), end - start)
        for start, end, target, fragment in sorted(_spans(note))
        if (target or fragment) and "{{" not in target + fragment and "<%" not in target + fragment
    ]


def _spans(note: Note) -> Iterator[tuple[int, int, str, str]]:
    shift = len(note.text) - len(note.body)
    head = note.text[:shift]
    urls = [(start + shift, end + shift, url) for start, end, url in note.outline.links]
    if "](" in head:
        urls += [(*match.span(), match[1]) for match in re.finditer(_QUOTED_LINK, head)]
    for start, end, url in urls:
        if not _EXTERNAL.match(url):
            target, _, fragment = url.partition("#")
            yield start, end, unquote(target), unquote(fragment)
    starts = {start for start, _, _ in urls}  # `[[1]](url)` is a Markdown link with brackets in its text
    for match in WIKILINK.finditer(head + note.outline.prose):
        start, end = match.span()
        mark = note.text[start - 1 : start]  # an escape, or an embed's `!`
        if mark != "\\" and start not in starts and "://" not in match[1]:
            yield start - (mark == "!"), end, *split_wikilink(note.text[start + 2 : end - 2])


def anchor_key(heading: str) -> str:
    """Obsidian ignores a heading's punctuation and case. Ignoring spaces too lets GitHub's `#a-b` pass."""
    return re.sub(_NOT_WORD, "", fold(heading))


def anchors_in(note: Note) -> list[str]:
    """What a fragment may name: headings as written, and block ids with their `^`."""
    anchors = [text for _, _, text in note.outline.headings]
    anchors += [re.sub(_MARKUP, "", text) for text in anchors if "](" in text or "|" in text or "<" in text]  # as shown
    if "^" in note.body:
        anchors += ["^" + name for name in re.findall(_BLOCK, note.outline.source)]
    if "<" in note.body:
        anchors += re.findall(_HTML_ANCHOR, note.outline.source)
    return anchors


def link_name(target: str) -> str:
    """What a link and every file that it could mean have in common."""
    return fold(target.rpartition("/")[2]).removesuffix(".md")


class Resolver:
    """Letter case and Unicode form do not matter."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = list(paths)
        self._sure: dict[str, str | None] = {}  # the targets that mean the same from every note
        self._by_ending: dict[str, str | None] = {}

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        """The files under each `link_name`."""
        found: dict[str, list[str]] = {}
        for folded, path in zip(self._folded, self._paths, strict=True):
            found.setdefault(folded.rpartition("/")[2].removesuffix(".md"), []).append(path)
        return found

    def resolve(self, target: str, source: str) -> str | None:
        """The exact vault path, else the linking note's own folder, else the shortest path that ends so."""
        if target in self._sure:
            return self._sure[target]
        if not target:
            return source
        key = fold(target)
        named = self.by_name.get(link_name(key), ())
        if not named or (len(named) == 1 and "/" not in key and (is_note(named[0]) or key[-3:] != ".md")):
            self._sure[target] = named[0] if named else None
            return self._sure[target]
        beside = posixpath.normpath(posixpath.join(fold(posixpath.dirname(source)), key))
        if key.startswith(("./", "../")):
            return self._exact(beside)
        if key.startswith("/"):
            return self._exact(beside.lstrip("/"))
        return self._exact(key) or self._exact(beside) or self._ending(key)

    @cached_property
    def _folded(self) -> list[str]:
        return fold_all(self._paths)

    @cached_property
    def _by_path(self) -> dict[str, str]:
        return dict(zip(self._folded, self._paths, strict=True))

    def _exact(self, key: str) -> str | None:
        return self._by_path.get(key + ".md") or self._by_path.get(key)

    def _ending(self, key: str) -> str | None:
        if key not in self._by_ending:
            endings = (f"/{key}.md", f"/{key}")
            found = [path for path in self.by_name[link_name(key)] if fold(path).endswith(endings)]
            self._by_ending[key] = min(found, key=lambda path: (len(path), path), default=None)
        return self._by_ending[key]
