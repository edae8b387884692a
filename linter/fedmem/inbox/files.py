"""The suggestions in the inbox's files. Secrets are redacted before a file is parsed, cached or shown."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from fedmem import limits
from fedmem.errors import TooLarge
from fedmem.markdown.text import lenient_text
from fedmem.vault import layout
from fedmem.vault.plan import Plan
from fedmem.vault.snapshot import Snapshot
from fedmem.vault.suggestions import Suggestion, archive_path, is_suggestion_file, short_hash
from fedmem.vault.vault import Vault

DEFUSED = "it held a secret or hidden characters, which were taken out"

_LARGEST_COMPARED = 100_000  # bytes


def read_files(vault: Vault, snapshot: Snapshot) -> list[Suggestion]:
    """Each file is parsed once. The drop box is not among them."""
    paths = [path for path in snapshot.under(layout.INBOX) if is_suggestion_file(path) and snapshot.is_file(path)]
    rows = vault.cache.derive("suggestions", {path: snapshot.ids[path] for path in paths}, partial(_rows, snapshot))
    return [Suggestion._make((*row, snapshot.ids[path])) for path in paths for row in rows[path]]


def files_on_disk(vault: Vault) -> Iterator[tuple[str, bytes]]:
    """The files at the top of the inbox that can be read. For a few hundred, this is quicker than asking git."""
    with suppress(FileNotFoundError), os.scandir(vault.root / layout.INBOX) as listing:
        for file in listing:
            path = f"{layout.INBOX}/{file.name}"
            if file.is_file(follow_symlinks=False) and is_suggestion_file(path):
                with suppress(OSError), open(file, "rb", buffering=0) as stream:
                    yield path, stream.read(_LARGEST_COMPARED)


def parse_bytes(path: str, data: bytes) -> list[Suggestion]:
    from fedmem.vault.suggestion_parser import parse_file

    text, defused = readable(data)
    return [each._replace(faults=each.faults + (DEFUSED,) * defused) for each in parse_file(path, text)]


def readable(data: bytes) -> tuple[str, bool]:
    """Any bytes as harmless text, and whether something had to be taken out."""
    from fedmem.scan.sanitize import sanitize

    text = lenient_text(data)
    return (harmless := sanitize(text)), harmless != text


def is_archived(vault: Vault, suggestion_id: str) -> bool:
    return (vault.root / archive_path(suggestion_id)).exists()


def is_leftover(vault: Vault, suggestion: Suggestion) -> bool:
    """Whether the archive has this very file. A merge leaves one when two clones emptied the same drop box."""
    if not is_archived(vault, suggestion.id):
        return False
    disk = Plan(vault.root)
    return disk.read(suggestion.path) == disk.read(archive_path(suggestion.id))


def _rows(snapshot: Snapshot, path: str) -> list[tuple[Any, ...]]:
    try:
        return [each[:5] for each in parse_bytes(path, snapshot.read(path, limits.NOTE_BYTES))]
    except FileNotFoundError:  # a review has just moved it
        return []
    except (TooLarge, OSError) as error:
        cause = error.message if isinstance(error, TooLarge) else error.strerror
        return [(short_hash(path), path, {}, "", (f"it was not read: {cause}",))]
