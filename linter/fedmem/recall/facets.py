"""A note's types and tags, as one text that a search can filter on."""

import re
from collections.abc import Sequence

from fedmem.vault.layout import name_key
from fedmem.vault.note import Note


def facets(note: Note) -> str:
    """A nested tag, `a/b`, is also `a`."""
    tags = [tag for field in ("tags", "tag") for item in note.items(field) for tag in (item, *item.split())]
    if "#" in note.body:
        tags += re.findall(r"#(?<!\S#)([^\W\d][\w/-]*)", note.outline.prose)
    nested = ["/".join(parts[: end + 1]) for tag in tags for parts in [tag.split("/", 16)] for end in range(len(parts))]
    types = [note.kind, *note.items("type"), *(["override"] if "rule_override" in note.fields else [])]
    return "".join(dict.fromkeys([*(_facet("type", name) for name in types), *(_facet("tag", tag) for tag in nested)]))


def filter_on(types: Sequence[str], tags: Sequence[str]) -> tuple[str, list[str]]:
    """An SQL condition on `files`, with its arguments: any of the types, and all of the tags."""
    if not types and not tags:
        return "1", []
    has = "instr(facets, ?)"
    tests = [" OR ".join([has] * len(types)) or "1", *[has] * len(tags)]
    condition = f"EXISTS (SELECT 1 FROM notes WHERE notes.id = files.id AND ({') AND ('.join(tests)}))"
    return condition, [*(_facet("type", name) for name in types), *(_facet("tag", tag) for tag in tags)]


def _facet(kind: str, name: str) -> str:
    return f"\n{kind}:{name_key(name.encode(errors='replace').decode().lstrip('#'))}\n"
