"""The structure of a Markdown text, as pyromark reads it: headings, links, code and list items."""

import re
from collections.abc import Iterable
from functools import cache, cached_property
from operator import itemgetter
from typing import Any, NamedTuple

Span = tuple[int, int]  # a start and an end offset

_COMMENT = r"(?s)<!--.*?(?:-->|\Z)|%%.*?%%"
# The parser says where a list item is, but not how much of it the marker and the task box take.
_ITEM_PREFIX = r"(?:[-*+]|[0-9]+[.)])[ \t]*(?:\[[ xX]\][ \t]+)?"
_NO_BREAK_SPACES = "\u00a0\u2007\u202f"
_HEADING_LEVELS = {"H1": 1, "H2": 2, "H3": 3, "H4": 4, "H5": 5, "H6": 6}
_BYTE_SPAN = itemgetter("start", "end")


class Heading(NamedTuple):
    start: int
    level: int
    text: str


class MarkdownLink(NamedTuple):
    """A link or an image in Markdown's own syntax. Wikilinks are read by `markdown.links`."""

    start: int
    end: int
    url: str


class CodeBlock(NamedTuple):
    start: int
    end: int  # a fence that is never closed runs to the end of the text, or of the list item or quote that holds it
    fenced: bool  # False for an indented block


class ListItem(NamedTuple):
    start: int  # at the marker
    content_start: int  # after the marker and any task box
    end: int  # the end of its own text, before any nested list and without trailing white space
    depth: int  # 0 for an item that is inside no other


class Outline:
    """The structure of `body`. Offsets count its characters. `source` and `prose` keep its length and its lines."""

    def __init__(
        self,
        body: str,
        source: str,
        prose: str,
        headings: list[Heading],
        links: list[MarkdownLink],
        code_blocks: list[CodeBlock],
        comments: list[Span],
    ) -> None:
        self.body = body
        self.source = source  # the body, with code blanked
        self.prose = prose  # the body, with code and comments blanked
        self.headings = headings
        self.links = links
        self.code_blocks = code_blocks
        self.comments = comments

    @cached_property
    def unfenced(self) -> str:
        """Return the body with comments and fenced code blanked. Inline code and indented code stay."""
        fences = [(block.start, block.end) for block in self.code_blocks if block.fenced]
        return _blank(_blank(self.body, fences), self.comments)

    @cached_property
    def items(self) -> list[ListItem]:
        """Return the list items outside comments, in order. They are read on first use, as few callers need them."""
        return [item for item in _list_items(self.body) if self.prose[item.start] != " "]


def outline(body: str) -> Outline:
    """Parse a note's body."""
    span_of = _BYTE_SPAN if body.isascii() else _Offsets(body).span
    code: list[Span] = []
    code_blocks: list[CodeBlock] = []
    headings: list[Heading] = []
    links: list[MarkdownLink] = []

    # An event, and the tag that it starts, is either a bare name or a dictionary with that name as its only key.
    for event, byte_range in _parser().events_with_range(body, merge_text=True):
        if "End" in event or "Text" in event:
            continue
        if "Start" in event:
            tag = event["Start"]
            if type(tag) is str:
                continue
            if "Heading" in tag:
                start, end = span_of(byte_range)
                level = _HEADING_LEVELS[tag["Heading"]["level"]]
                headings.append(Heading(start, level, _heading_text(body[start:end])))
            elif "CodeBlock" in tag:
                start, end = span_of(byte_range)
                code.append((start, end))
                code_blocks.append(CodeBlock(start, end, fenced=tag["CodeBlock"] != "Indented"))
            elif "Link" in tag or "Image" in tag:
                link = tag.get("Link") or tag["Image"]
                if link["link_type"] != "Email":
                    start, end = span_of(byte_range)
                    links.append(MarkdownLink(start, end, link["dest_url"]))
        elif "Code" in event or "DisplayMath" in event or ("InlineMath" in event and not _is_price(event)):
            code.append(span_of(byte_range))

    source = _blank(body, code)
    prose = source
    comments: list[Span] = []
    if "<" in source or "%" in source:  # One character is found much sooner than several.
        comments = [match.span() for match in re.finditer(_COMMENT, source)]
        prose = _blank(source, comments)
        links = [link for link in links if prose[link.start] != " "]
    return Outline(body, source, prose, headings, links, code_blocks, comments)


def line_item(line: str) -> ListItem | None:
    """Return the list item that a line opens when it is read alone, however far it is indented.

    Use this where a bullet must count even though Markdown would take it for indented code or for part of the
    paragraph above. Otherwise use `Outline.items`.
    """
    unindented = line.lstrip()
    items = _list_items(unindented)
    if not items or items[0].start != 0:
        return None
    indent = len(line) - len(unindented)
    content_start = indent + items[0].content_start
    return ListItem(indent, content_start, end=max(content_start, len(line.rstrip())), depth=0)


def _list_items(text: str) -> list[ListItem]:
    # Text pasted from a web page or a word processor often has a no-break space after the marker.
    for space in _NO_BREAK_SPACES:
        text = text.replace(space, " ")

    offsets = _Offsets(text)
    prefix_pattern = re.compile(_ITEM_PREFIX)
    items: list[ListItem] = []
    depth = 0
    for event, byte_range in _parser().events_with_range(text, merge_text=True):
        if event == {"End": "Item"}:
            depth -= 1
            if items[-1].depth == depth:  # it holds no nested list
                items[-1] = items[-1]._replace(end=offsets.character(byte_range["end"]))
        elif event == {"Start": "Item"}:
            start = offsets.character(byte_range["start"])
            prefix = prefix_pattern.search(text, start)  # the range may begin in the indentation
            assert prefix is not None
            if items and items[-1].depth < depth:
                items[-1] = items[-1]._replace(end=start)  # the parent's own text stops here
            items.append(ListItem(prefix.start(), prefix.end(), end=prefix.end(), depth=depth))
            depth += 1
    return [_without_trailing_space(item, text) for item in items]


def _without_trailing_space(item: ListItem, text: str) -> ListItem:
    content = text[item.content_start : item.end].rstrip()
    return item._replace(end=item.content_start + len(content))


@cache
def _parser() -> Any:
    import pyromark

    options = pyromark.Options
    return pyromark.Markdown(options=options.ENABLE_TABLES | options.ENABLE_FOOTNOTES | options.ENABLE_MATH)


class _Offsets:
    """Turns the parser's byte offsets into character offsets. Each is counted from the one asked for before it."""

    def __init__(self, text: str) -> None:
        self._data = text.encode()
        self._byte = 0
        self._character = 0

    def span(self, byte_range: dict[str, int]) -> Span:
        return self.character(byte_range["start"]), self.character(byte_range["end"])

    def character(self, byte: int) -> int:
        if byte >= self._byte:
            self._character += len(self._data[self._byte : byte].decode())
        else:
            self._character -= len(self._data[byte : self._byte].decode())
        self._byte = byte
        return self._character


def _is_price(event: dict[str, str]) -> bool:
    """Tell whether inline math is really the prose between two prices, as in `R$50 or R$60`."""
    formula = event["InlineMath"]
    return formula[0].isdigit() and " " in formula


def _heading_text(written: str) -> str:
    if not written.startswith("#"):
        above_underline = written.strip().rpartition("\n")[0]
        return above_underline.strip()
    text = written.lstrip("#").strip()
    without_closing_hashes = text.rstrip("#")
    if without_closing_hashes.endswith(" "):
        return without_closing_hashes.rstrip()
    return text


def _blank(text: str, spans: Iterable[Span]) -> str:
    """Replace the characters in each span with spaces, keeping the line ends."""
    parts: list[str] = []
    done = 0
    for start, end in spans:
        parts.append(text[done:start])
        for line in text[start:end].split("\n"):
            parts += (" " * len(line), "\n")
        parts.pop()  # No line end follows the span's last line.
        done = end
    parts.append(text[done:])
    return "".join(parts)
