"""Keeping links and paths pointed at the same files when a folder gets a new name."""

import posixpath
import re
from collections.abc import Iterable
from urllib.parse import quote, unquote

from fedmem.lifecycle.renamed_fields import name_pattern
from fedmem.lifecycle.renaming import Renaming
from fedmem.markdown.links import split_url
from fedmem.vault import layout
from fedmem.vault.links import Resolver, links_in
from fedmem.vault.note import Note

_WIKILINK_TARGET = re.compile(r"!?\[\[\s*([^\[\]|#]*?)\s*(?:\\?\||#|\]\](?!\())")
_URL_TARGET = re.compile(r"""\]\(\s*(?:<([^<>#]*)|((?:[^\s()#]|\([^\s()]*\))+))(?!.*\]\()""")
_DEFINITION_TARGET = re.compile(r" {0,3}\[[^\[\]^]+\]:\s*(?:<([^<>#]*)|([^\s#]+))")


class LinkRenamer:
    """Rewrites the references in one vault. `members` are the names of all the folders beside the renamed one."""

    def __init__(self, paths: Iterable[str], members: Iterable[str], renaming: Renaming) -> None:
        paths = list(paths)
        self._renaming = renaming
        self._before = Resolver(paths)
        self._after = Resolver(map(renaming.moved, paths))
        # The longest name is tried first, so that `site v2` is not taken for `site`.
        names = sorted({*members, renaming.old, renaming.new}, key=len, reverse=True)
        spellings = "|".join(f"{name_pattern(name)}|{re.escape(quote(name))}" for name in names)
        self._path = re.compile(rf"(?i)(?<![\w-])({renaming.folder}[/\\]+)({spellings})(?![\w-]|\.(?!md\b)\w)")

    def rename_links(self, lines: list[str], note: Note) -> None:
        """Edit the links that would lead to another file, or to none, after the move."""
        for link in reversed(links_in(note)):
            line = lines[link.line - 1]
            start = link.column - 1
            end = start + link.length
            match = _WIKILINK_TARGET.match(line, start, end) or _URL_TARGET.search(line, start, end)
            if match:
                lines[link.line - 1] = self._with_new_target(match, note.path)
        for index, prose in enumerate(note.outline.prose.split("\n"), start=note.body_line - 1):
            if _DEFINITION_TARGET.match(prose) and (match := _DEFINITION_TARGET.match(lines[index])):
                lines[index] = self._with_new_target(match, note.path)

    def renamed_paths(self, text: str) -> str:
        """Return a text with the new name in each path that spells out the folder, as `10-projects/site/` does."""

        def replace(match: re.Match[str]) -> str:
            line_start = text.rfind("\n", 0, match.start()) + 1
            is_in_url = re.search(r"://\S*$", text[line_start : match.start()])
            if is_in_url or not self._renaming.is_old(unquote(match[2])):
                return match[0]
            return match[1] + self._renaming.new

        return self._path.sub(replace, text)

    def _with_new_target(self, match: re.Match[str], source: str) -> str:
        """Return the matched line with the target that the link needs. The last group that matched is the target."""
        assert match.lastindex
        start, end = match.span(match.lastindex)
        is_url = match.re is not _WIKILINK_TARGET
        target = self._new_target(match[match.lastindex], source, is_url=is_url)
        return match.string[:start] + target + match.string[end:]

    def _new_target(self, written: str, source: str, *, is_url: bool) -> str:
        def plain(target: str) -> str:
            return split_url(target)[0] if is_url else target

        def encoded(target: str) -> str:
            return re.sub(r"[ %()]", lambda match: quote(match[0]), target) if is_url else target

        if not written or "://" in written:
            return written
        candidates = [written]
        parts = written.split("/")
        for index, part in enumerate(parts):
            stem = layout.stem(part)
            if self._renaming.is_old(plain(stem)):
                new_part = encoded(self._renaming.new) + part.removeprefix(stem)
                candidates.append("/".join([*parts[:index], new_part, *parts[index + 1 :]]))

        new_source = self._renaming.moved(source)
        file = self._before.resolve(plain(written), source)
        if file is None:
            # It may lead to a folder, or to a file that is not committed.
            wanted = self._renaming.moved(_joined(source, plain(written)), is_folder=True)
            return next((each for each in candidates if _joined(new_source, plain(each)) == wanted), written)

        wanted = self._renaming.moved(file)
        if self._renaming.is_old(self._renaming.new):
            candidates.reverse()  # Only the spelling changes, and not every host ignores letter case.
        for candidate in candidates:
            if self._after.resolve(plain(candidate), new_source) == wanted:
                return candidate
        if is_url:
            return encoded(posixpath.relpath(wanted, posixpath.dirname(new_source) or "."))
        return wanted.removesuffix(".md")


def _joined(source: str, target: str) -> str:
    """Return the path from the vault's root that a link's target spells out."""
    if target.lstrip("/").partition("/")[0] in layout.FOLDERS:
        return posixpath.normpath(target.lstrip("/"))
    return posixpath.normpath(posixpath.join(posixpath.dirname(source), target))
