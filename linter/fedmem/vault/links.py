"""The links in a note, and the files and headings that they point to, resolved as Obsidian resolves them."""

import posixpath
import re
from collections.abc import Iterable
from functools import cached_property

from fedmem.markdown.links import WIKILINK, Link, LinkRow, split_url, split_wikilink
from fedmem.markdown.text import Lines, fold
from fedmem.vault.layout import in_inbox, is_note
from fedmem.vault.note import Header, Note

_LINK_IN_PROPERTY = r"""["']\[[^\[\]\n]*\]\(([^()\s]+)\)["']"""
_EXTERNAL_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//|www\.")
_BLOCK_ID = r"(?m)\^([A-Za-z0-9-]+)[ \t]*$"
_HTML_ANCHOR = r"""<\w+ [^<>]{0,200}?\b(?:id|name)=["']([^"'<>]+)"""
_HIDDEN_MARKUP = r"\]\([^()]*\)|\[\[[^\[\]|]*\||<[^<>]*>"  # the parts of a heading that a reader does not see

_LinkSpan = tuple[int, int, str, str]  # the start and end in the whole note, the target and the fragment


def links_in(note: Note) -> list[Link]:
    """Return the links to files in a note's properties and body, less those in code, comments and placeholders."""
    return [Link(*row) for row in link_rows_in(note)]


def link_rows_in(note: Note) -> list[LinkRow]:
    """Return the links that `links_in` gives, in the form that is cached."""
    if "[" not in note.text:
        return []
    frontmatter = note.text[: len(note.text) - len(note.body)]
    spans = []
    markdown_starts = set()
    for start, end, url in _markdown_links(note, frontmatter):
        markdown_starts.add(start)
        if not _EXTERNAL_URL.match(url):
            spans.append((start, end, *split_url(url)))
    spans += _wikilink_spans(note, frontmatter, markdown_starts)
    spans.sort()

    lines = Lines(note.text)
    links = []
    for start, end, target, fragment in spans:
        destination = target + fragment
        if destination and "{{" not in destination and "<%" not in destination:
            line, column = lines.position(start)
            links.append((target.strip(), fragment.strip(), line, column, end - start))
    return links


def _markdown_links(note: Note, frontmatter: str) -> list[tuple[int, int, str]]:
    """Return the start and end in the whole note, and the URL, of each link in Markdown's own syntax."""
    body_start = len(frontmatter)
    links = [(body_start + start, body_start + end, url) for start, end, url in note.outline.links]
    if "](" in frontmatter:
        links += [(*match.span(), match[1]) for match in re.finditer(_LINK_IN_PROPERTY, frontmatter)]
    return links


def _wikilink_spans(note: Note, frontmatter: str, markdown_starts: set[int]) -> list[_LinkSpan]:
    text = note.text
    spans = []
    for match in WIKILINK.finditer(frontmatter + note.outline.prose):
        start, end = match.span()
        if start in markdown_starts:  # `[[1]](url)` is a Markdown link with brackets in its text
            continue
        character_before = text[start - 1 : start]
        if character_before == "\\" or "://" in match[1]:
            continue
        target, fragment = split_wikilink(text[start + 2 : end - 2])
        if character_before == "!":  # an embed
            start -= 1
        spans.append((start, end, target, fragment))
    return spans


def anchor_key(heading: str) -> str:
    """Return the form in which a heading and a fragment are compared.

    Obsidian ignores a heading's punctuation and case. Ignoring spaces too lets GitHub's `#a-b` match.
    """
    return re.sub(r"[\W_]+", "", fold(heading))


def anchors_in(note: Note) -> list[str]:
    """Return what a fragment may name: headings as written and as shown, block ids with their `^`, and HTML ids."""
    headings = [heading.text for heading in note.outline.headings]
    anchors = list(headings)
    for heading in headings:
        if "](" in heading or "|" in heading or "<" in heading:
            anchors.append(re.sub(_HIDDEN_MARKUP, "", heading))
    # Most notes have neither character, and looking for one is far quicker than running the pattern.
    if "^" in note.body:
        anchors += ["^" + name for name in re.findall(_BLOCK_ID, note.outline.source)]
    if "<" in note.body:
        anchors += re.findall(_HTML_ANCHOR, note.outline.source)
    return anchors


def link_name(target: str) -> str:
    """Return the folded file name without `.md`, which a link shares with every file that it could mean."""
    return fold(target.rpartition("/")[2]).removesuffix(".md")


class Resolver:
    """Finds the file that a link's target means. Letter case and Unicode form do not matter."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = list(paths)
        self._unambiguous: dict[str, str | None] = {}  # the targets that mean the same from every note
        self._by_ending: dict[str, str | None] = {}

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        """Return the files under each `link_name`."""
        found: dict[str, list[str]] = {}
        for path in self._paths:
            found.setdefault(link_name(path), []).append(path)
        return found

    def resolve(self, target: str, source: str) -> str | None:
        """Try the path from the vault's root, then from the folder of `source`, then the shortest that ends so."""
        if target in self._unambiguous:
            return self._unambiguous[target]
        if not target:
            return source

        # Nearly every link is a file name that only one file has. Settling those here, once for each name, saves
        # a lint of a large vault from joining paths for tens of thousands of links.
        candidates = self.by_name.get(link_name(target))
        if not candidates:
            self._unambiguous[target] = None
            return None
        if len(candidates) == 1 and "/" not in target and (is_note(candidates[0]) or not is_note(target)):
            self._unambiguous[target] = candidates[0]
            return candidates[0]

        key = fold(target)
        folder = fold(posixpath.dirname(source))
        from_folder = posixpath.normpath(posixpath.join(folder, key))
        if key.startswith(("./", "../")):
            return self._exact(from_folder)
        if key.startswith("/"):
            return self._exact(from_folder.lstrip("/"))
        return self._exact(key) or self._exact(from_folder) or self._shortest_ending_with(key)

    @cached_property
    def _by_folded_path(self) -> dict[str, str]:
        return {fold(path): path for path in self._paths}

    def _exact(self, key: str) -> str | None:
        return self._by_folded_path.get(key + ".md") or self._by_folded_path.get(key)

    def _shortest_ending_with(self, key: str) -> str | None:
        if key not in self._by_ending:
            endings = (f"/{key}.md", f"/{key}")
            found = [path for path in self.by_name[link_name(key)] if fold(path).endswith(endings)]
            # A suggestion comes last, or an agent could take over the links to a note by using its name.
            self._by_ending[key] = min(found, key=lambda path: (in_inbox(path), len(path), path), default=None)
        return self._by_ending[key]


def has_short_name(header: Header, name: str) -> bool:
    """Return whether this is a note's file name without the suffix that review gave it."""
    short_name = link_name(header.path).rpartition("-")[0]
    return bool(header.get("suggestion")) and short_name == link_name(name)
