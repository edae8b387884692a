"""A note's types and tags, stored as one text that a search can filter on."""

import re

from fedmem.vault.decisions import is_override
from fedmem.vault.layout import name_key
from fedmem.vault.note import Note

_INLINE_TAG = r"#(?<!\S#)([^\W\d][\w/-]*)"
_MAX_TAG_DEPTH = 16


def facet(kind: str, name: str) -> str:
    """Return the text that stands for one "type" or "tag". It is never part of the text for another."""
    storable = name.encode(errors="replace").decode()
    return f"\n{kind}:{name_key(storable.lstrip('#'))}\n"


def facets_of(note: Note) -> str:
    """Return the `facet` of each of a note's types and tags, joined together."""
    types = [note.kind, *note.items("type")]
    if is_override(note):
        types.append("override")
    facets = [facet("type", name) for name in types]
    for tag in _tags(note):
        facets += [facet("tag", name) for name in _with_parents(tag)]
    return "".join(dict.fromkeys(facets))


def _tags(note: Note) -> list[str]:
    tags = []
    for item in note.items("tags") + note.items("tag"):
        tags += [item, *item.split()]
    if "#" in note.body:
        tags += re.findall(_INLINE_TAG, note.outline.prose)
    return tags


def _with_parents(tag: str) -> list[str]:
    """Return `a` and `a/b` for the nested tag `a/b`."""
    parts = tag.split("/", _MAX_TAG_DEPTH)
    return ["/".join(parts[: depth + 1]) for depth in range(len(parts))]
