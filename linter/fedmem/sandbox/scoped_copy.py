"""Writing a vault that holds only what one scope may see. The sandbox shows it in place of the real one."""

import posixpath
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit

from fedmem.agents.model import all_profiles
from fedmem.errors import TooLarge
from fedmem.git import setup, trees
from fedmem.index.reader import Reader
from fedmem.sandbox.attachments import Attachments
from fedmem.scan.secrets import redact, redact_file
from fedmem.vault import layout
from fedmem.vault.layout import glob_matcher, name_key
from fedmem.vault.snapshot import Snapshot, batches

# Recall and propose read these settings, and none of them names a client.
_COPIED_SETTINGS = ("format", "owner", "inbox", "packs", "capture", "personas")


def write_scoped_copy(reader: Reader, root: Path) -> None:
    """Write the copy at `root`. It has one commit with no history, and its notes have no links to what is withheld."""
    snapshot = reader.snapshot()
    paths = served_paths(reader, snapshot)
    # A skill's files are copied to repositories from the commit, so the commit must hold their contents.
    candidates = [path for path in paths if not layout.is_note(path) and not path.startswith(f"{layout.SKILLS}/")]
    files = read_files(reader, snapshot, sorted(set(paths).difference(candidates)))
    files[layout.CONFIG] = tomlkit.dumps(scoped_settings(reader, snapshot, paths)).encode()
    files[layout.DROP_BOX] = b""
    _write_files(root, snapshot, files)

    # This comes after the notes, so that an edit has little time to fall between git's check of a file and its copy.
    attachments = Attachments(reader.vault, snapshot, candidates)
    _write_files(root, snapshot, read_files(reader, snapshot, sorted(set(candidates).difference(attachments.paths))))
    # The attachments are copied while Python only waits for git. Beside the work above, the thread would slow it.
    with ThreadPoolExecutor(max_workers=1) as pool:
        linking = pool.submit(attachments.link_into, root)
        setup.commit_as_is(root, without_content=attachments.paths)
        linking.result()


def _write_files(root: Path, snapshot: Snapshot, files: dict[str, bytes]) -> None:
    for folder in {*layout.FOLDERS, *map(posixpath.dirname, files)}:
        (root / folder).mkdir(parents=True, exist_ok=True)
    for path, data in files.items():
        (root / path).write_bytes(data)
        if snapshot.modes.get(path) == trees.EXECUTABLE:
            (root / path).chmod(0o755)


def served_paths(reader: Reader, snapshot: Snapshot) -> list[str]:
    """Return the files that the reader is served, with the earlier decisions and the agents' entry points."""
    paths = set(reader.paths())
    paths.update(header.path for header, _ in reader.decisions())
    paths.discard(layout.CONFIG)

    # These are not memory, so recall never serves them, but an agent that starts in the vault looks for them.
    paths.add(f"{layout.INBOX}/README.md")
    for profile in all_profiles().values():
        is_at_root = not posixpath.dirname(profile.entry_point)
        if is_at_root:
            paths.add(profile.entry_point)
    return [path for path in paths if snapshot.is_file(path)]


def read_files(reader: Reader, snapshot: Snapshot, paths: list[str]) -> dict[str, bytes]:
    """Read each file. Text files lose their secrets, and notes also their links to what is out of scope."""
    notes = {}
    for batch in batches([path for path in paths if layout.is_note(path)]):
        snapshot.prefetch(batch)
        for path in batch:
            text = snapshot.text(path)
            if text is not None:
                notes[path] = reader.without_withheld_entries(path, text)

    files = {}
    for path in paths:
        if not layout.is_note(path):
            with suppress(TooLarge):  # The linter refuses such a file, and recall cannot serve it.
                files[path] = redact_file(snapshot.read(path))

    screened = reader.screen(list(notes.values()))
    for path, text in zip(notes, screened, strict=True):
        files[path] = redact(text).encode()
    return files


def scoped_settings(reader: Reader, snapshot: Snapshot, paths: list[str]) -> dict[str, Any]:
    """Return the settings that recall and propose read, without any that name another client."""
    original = tomllib.loads(snapshot.text(layout.CONFIG) or "")
    settings = {name: original[name] for name in _COPIED_SETTINGS if name in original}

    mcp = reader.config.mcp
    own_client = {name: tools for name, tools in mcp.clients.items() if name_key(name) == reader.scope.client}
    settings["mcp"] = mcp._replace(clients=own_client)._asdict()

    places = {}
    for glob, ownership in reader.config.scope.places.items():
        matches = glob_matcher(glob)
        if any(matches(path) for path in paths):
            places[glob] = ownership
    settings["scope"] = {"places": places}
    return settings
