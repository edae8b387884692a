"""Reading the suggestions in the inbox's files. Secrets are redacted before a file is parsed, cached or shown."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from fedmem import limits
from fedmem.errors import TooLarge
from fedmem.markdown.text import lenient_text
from fedmem.scan.sanitize import sanitize
from fedmem.scan.secrets import redact
from fedmem.vault import layout, logs
from fedmem.vault.plan import Plan
from fedmem.vault.snapshot import Snapshot
from fedmem.vault.suggestion_parser import parse_file
from fedmem.vault.suggestions import Suggestion, archive_path, is_suggestion_file, short_hash
from fedmem.vault.vault import Vault

# The problem that is recorded on a suggestion whose text had to be sanitised.
REDACTED = "it held a secret or hidden characters, which were taken out"

_MAX_COMPARED_BYTES = 100_000


class Decoded(NamedTuple):
    text: str
    was_redacted: bool


def decode(data: bytes) -> Decoded:
    """Turn any bytes into text that has no secrets or hidden characters."""
    original = lenient_text(data)
    text = sanitize(original)
    return Decoded(text, was_redacted=text != original)


def parse_bytes(path: str, data: bytes) -> list[Suggestion]:
    """Return the suggestions in one file's content."""
    decoded = decode(data)
    suggestions = parse_file(path, decoded.text)
    if not decoded.was_redacted:
        return suggestions
    return [suggestion._replace(problems=(*suggestion.problems, REDACTED)) for suggestion in suggestions]


def read_files(vault: Vault, snapshot: Snapshot) -> list[Suggestion]:
    """Return the suggestions in the inbox's files, apart from the drop box. Each file is parsed once and cached."""
    content_ids = {}
    for path in snapshot.under(layout.INBOX):
        if is_suggestion_file(path) and snapshot.is_file(path):
            content_ids[path] = snapshot.ids[path]
    cached = vault.cache.derive("suggestions", content_ids, partial(_parse_for_cache, snapshot))

    suggestions = []
    for path in content_ids:
        suggestions += [Suggestion(**stored) for stored in cached[path]]
    return suggestions


def _parse_for_cache(snapshot: Snapshot, path: str) -> list[dict[str, Any]]:
    content_id = snapshot.ids[path]
    return [suggestion._replace(content=content_id)._asdict() for suggestion in _read_file(snapshot, path)]


def _read_file(snapshot: Snapshot, path: str) -> list[Suggestion]:
    """Parse a file. One that cannot be read gives an empty suggestion that says why, so that a person sees it."""
    try:
        return parse_bytes(path, snapshot.read(path, limits.MAX_NOTE_BYTES))
    except FileNotFoundError:  # A review has just moved it.
        return []
    except TooLarge as error:
        problem = f"it was not read: {error.message}"
    except OSError as error:
        problem = f"it was not read: {error.strerror}"
    return [Suggestion(id=short_hash(path), path=path, fields={}, text="", problems=(problem,))]


def files_on_disk(vault: Vault) -> Iterator[tuple[str, bytes]]:
    """Yield the path and the start of each readable file at the top of the inbox.

    For a few hundred files, this is quicker than asking git.
    """
    with suppress(FileNotFoundError), os.scandir(vault.root / layout.INBOX) as listing:
        for file in listing:
            path = f"{layout.INBOX}/{file.name}"
            if file.is_file(follow_symlinks=False) and is_suggestion_file(path):
                with suppress(OSError), open(file, "rb", buffering=0) as stream:
                    yield path, stream.read(_MAX_COMPARED_BYTES)


def remove_prompts_from_reports(vault: Vault) -> None:
    """Take the prompt text out of the session reports that an earlier release left. The vault must be locked."""
    plan = Plan(vault.root)
    for file in (vault.root / layout.REPORTS).glob("session-*"):
        if file.is_file() and file.resolve() == file:
            path = f"{layout.REPORTS}/{file.name}"
            plan.write(path, logs.without_prompts(plan.read(path) or b""))
    plan.apply()


def without_secrets(data: bytes) -> bytes:
    """Return a file's bytes as they are or, if they hold a secret, as text in which it is redacted."""
    text = lenient_text(data)
    redacted = redact(text)
    return data if redacted == text else redacted.encode()


def is_archived(vault: Vault, suggestion_id: str) -> bool:
    return (vault.root / archive_path(suggestion_id)).exists()


def is_leftover(vault: Vault, suggestion: Suggestion) -> bool:
    """Return whether the archive has an exact copy of this suggestion's file.

    A merge leaves such a file in the inbox when two clones emptied the same drop box.
    """
    if not is_archived(vault, suggestion.id):
        return False
    disk = Plan(vault.root)
    return disk.read(suggestion.path) == disk.read(archive_path(suggestion.id))
