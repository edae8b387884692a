"""A throw-away vault that holds only what one scope is served, to be shown in the real one's place."""

import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit

from fedmem.errors import TooLarge
from fedmem.git import setup
from fedmem.index.reader import Reader
from fedmem.scan.secrets import redact
from fedmem.vault import layout
from fedmem.vault.layout import glob_matcher, name_key

# Not memory, so never served, but an agent started in the vault looks for them.
_FIXTURES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", f"{layout.INBOX}/README.md")
_SETTINGS = ("format", "owner", "inbox", "packs", "capture", "personas")


def write_scoped_copy(reader: Reader, root: Path) -> None:
    """Its one commit has no past, and its notes have lost their links to what is withheld."""
    snapshot = reader.vault.commit(reader.commit or "HEAD")
    wanted = {*reader.paths(), *(header.path for header, _ in reader.decisions()), *_FIXTURES} - {layout.CONFIG}
    paths = [path for path in wanted if snapshot.is_file(path)]
    notes = {path: text for path in paths if layout.is_note(path) and (text := snapshot.text(path)) is not None}
    files = {path: redact(text).encode() for path, text in zip(notes, reader.screen([*notes.values()]), strict=True)}
    for path in paths:
        if not layout.is_note(path):
            with suppress(TooLarge):  # the linter refuses such a file, and recall cannot serve it
                files[path] = snapshot.read(path)
    settings = tomllib.loads(snapshot.text(layout.CONFIG) or "")
    files[layout.CONFIG] = tomlkit.dumps(_own_settings(settings, reader, paths)).encode()
    files[layout.DROP_BOX] = b""
    for folder in {*layout.FOLDERS, *(path.rpartition("/")[0] for path in files)}:
        (root / folder).mkdir(parents=True, exist_ok=True)
    for path, data in files.items():
        (root / path).write_bytes(data)
    setup.commit_as_is(root)


def _own_settings(settings: dict[str, Any], reader: Reader, paths: list[str]) -> dict[str, Any]:
    """The settings that recall and propose read, less those that name another client."""
    mcp = reader.config.mcp
    clients = {name: tools for name, tools in mcp.clients.items() if name_key(name) == reader.scope.client}
    places = {glob: place for glob, place in reader.config.scope.places.items() if any(map(glob_matcher(glob), paths))}
    kept = {name: settings[name] for name in _SETTINGS if name in settings}
    return {**kept, "mcp": {**mcp._asdict(), "clients": clients}, "scope": {"places": places}}
