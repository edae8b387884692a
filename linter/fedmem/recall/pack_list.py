"""The packs in a reader's scope."""

from collections.abc import Sequence
from typing import NamedTuple

from fedmem.errors import FedmemError
from fedmem.recall.reader import Document, Reader
from fedmem.vault import layout
from fedmem.vault.layout import name_key


class Listed(NamedTuple):
    name: str
    path: str
    goal: str
    usual: bool  # the project's PROJECT.md names it


def list_packs(reader: Reader) -> list[Listed]:
    """The project's usual packs come first."""
    projects = reader.headers("kind = 'project'").values() if reader.scope.project else ()
    usual = {name_key(layout.stem(name)) for project in projects for name in project.items("packs")}
    listed = [
        Listed(name, pack.path, pack.abstract.removeprefix("Goal:").strip(), name_key(name) in usual)
        for pack in reader.documents("kind = 'pack'")
        for name in [layout.stem(pack.path)]
    ]
    return sorted(listed, key=lambda pack: not pack.usual)


def render_packs(packs: Sequence[Listed]) -> str:
    rows = [f"- {pack.name}{' (usual here)' * pack.usual}: {pack.goal}".removesuffix(": ") for pack in packs]
    return "\n".join(rows) or "No pack is in scope."


def find_pack(reader: Reader, name: str) -> Document:
    """By name, path or title, not yet screened. One out of scope fails just as one that does not exist."""
    paths = list(reader.headers("kind = 'pack'"))
    ending = "/" + name_key(name.replace("\\", "/").removeprefix("./").lstrip("/")).removesuffix(".md") + ".md"
    found = [path for path in paths if name_key(f"/{path}").endswith(ending)]
    if found:
        return reader.documents("path = ?", (min(found, key=len),), screened=False)[0]
    for pack in reader.documents("kind = 'pack'", screened=False):
        if name_key(pack.title.rpartition(":")[2]) == name_key(name):
            return pack
    from fedmem.vault.schemas import did_you_mean

    hint = did_you_mean(name, map(layout.stem, paths))
    raise FedmemError("there is no such pack in this scope", f"{hint}`fedmem context` lists the packs.")
