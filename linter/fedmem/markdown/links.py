"""Link syntax: wikilinks and Markdown links. `vault.links` finds the files that they point to.

The idle agent hook loads this module, so it must import nothing slow.
"""

import re
from typing import NamedTuple

WIKILINK = re.compile(r"\[\[([^\[\]\n]+)\]\]")
_MARKDOWN_LINK = r"(?s)!?\[[^\[\]]*\]\((.*)\)"
_LIST_ITEM = r"(?:\[\[[^\[\]]*\]\]|\[[^\[\]]*\]\([^()]*\)|\([^()]*\)|[^,])+"
_QUERY = r"\?(?:[\w.-]+=.*|raw|plain)$"  # Any other `?` may be part of a note's name.


class Link(NamedTuple):
    target: str  # empty for a link within the note
    fragment: str  # what follows the first `#`
    line: int
    column: int
    length: int


LinkRow = tuple[str, str, int, int, int]  # A Link as the cache holds it. Few of them ever need to become one again.


def split_wikilink(inside: str) -> tuple[str, str]:
    """Return the target and the fragment of `target#fragment|text`."""
    destination = inside.partition("|")[0]
    destination = destination.removesuffix("\\")  # in a table the bar is escaped
    target, _, fragment = destination.partition("#")
    return target, fragment


def split_url(url: str) -> tuple[str, str]:
    """Return the target and the fragment of a Markdown link's destination, decoded and without a query."""
    target, _, fragment = url.partition("#")
    if "?" in target:
        target = re.sub(_QUERY, "", target)
    if "%" not in url:
        return target, fragment
    from urllib.parse import unquote  # too slow to load in the idle hook

    return unquote(target), unquote(fragment)


def split_at_commas(text: str) -> list[str]:
    """Split a list of names or links. A comma inside a link or parentheses does not split it."""
    return re.findall(_LIST_ITEM, text)


def link_target(text: str) -> str:
    """Return the bare target of `[[a#b|c]]`, `![[a]]`, `[t](a%20b.md)`, a name in backticks, or a plain name.

    The link must be the whole text. A plain name keeps its `#`, since `C#` and `C` are different projects. It loses
    stray brackets and a `|label`, which is what YAML leaves of an unquoted wikilink. Case and slashes are kept.
    """
    text = text.strip().strip("`").strip()

    wikilink = WIKILINK.fullmatch(text.removeprefix("!"))
    if wikilink:
        target, _ = split_wikilink(wikilink[1])
        return target.strip()

    markdown_link = re.fullmatch(_MARKDOWN_LINK, text) if text.endswith(")") else None
    if markdown_link:
        url_without_title = markdown_link[1].partition(' "')[0]
        target, _ = split_url(url_without_title.strip("<> "))
        return target.strip()

    return text.strip("[]` ").partition("|")[0].strip()
