"""Reading a file, running the file checks on it, and summarising it as `Facts`."""

import codecs
import re
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from fedmem.errors import TooLarge
from fedmem.git.trees import GIT_CRYPT_MARK
from fedmem.lint.allows import allows_in
from fedmem.lint.catalog import FILE_CHECKS
from fedmem.lint.facts import NO_FACTS, Facts, File
from fedmem.lint.model import Finding
from fedmem.lint.rules import files, size
from fedmem.markdown.links import LinkRow
from fedmem.markdown.text import Lines, decode, line_at
from fedmem.scan.hidden import find_hidden
from fedmem.scan.sanitize import is_plainly_safe
from fedmem.scan.secrets import find_secrets, mask
from fedmem.vault import layout
from fedmem.vault.links import anchors_in, link_rows_in
from fedmem.vault.mentions import SHARED_FIELD, Mention, Names
from fedmem.vault.note import GOVERNING, Note
from fedmem.vault.snapshot import Snapshot

# These are the only fields of an ordinary note that are cached. Add a field here before a note check reads it.
_CACHED_FIELDS = GOVERNING | {"aliases", "alias", "review_date", "next_review", SHARED_FIELD}


class _Content(NamedTuple):
    path: str
    text: str  # as much as can be scanned for secrets
    errors: list[Finding]  # why the file cannot be parsed as a note


def inspect(snapshot: Snapshot, paths: Sequence[str], names: Names | None = None) -> list[Facts]:
    """Return the facts of each file in a small batch. With `names`, they include where each note names a client.

    Each step is done for the whole batch before the next one starts, which is faster (see `snapshot.batches`).
    """
    snapshot.prefetch(paths)
    contents = [_read(snapshot, path) for path in paths]
    are_plainly_safe = [is_plainly_safe(content.text) for content in contents]
    batch = list(map(_parse, contents, are_plainly_safe))
    for file in batch:
        if file.note:
            _ = file.note.outline  # This parses the Markdown now, as a step of its own.

    findings = {content.path: content.errors for content in contents}
    for check in FILE_CHECKS:
        for finding in chain.from_iterable(map(check, batch)):
            findings[finding.path].append(finding)
    links = [link_rows_in(file.note) if file.note else [] for file in batch]
    mentions = [_mentions_in(file, names) for file in batch]
    return list(map(_summarise, batch, findings.values(), links, mentions))


def load_parsers() -> None:
    """Load what inspecting a note needs, which takes much longer than the inspection does."""
    text = "---\ntitle: Title\n---\n"
    _ = Note("note.md", text).outline
    is_plainly_safe(text)


def _read(snapshot: Snapshot, path: str) -> _Content:
    try:
        data = snapshot.read(path)
    except TooLarge as error:
        return _Content(path, "", [size.file_too_large(path, error.size)])
    except OSError as error:
        return _Content(path, "", [files.unreadable(path, error)])

    if data.startswith(GIT_CRYPT_MARK):
        return _Content(path, "", [files.encrypted(path)] if layout.is_note(path) else [])

    try:
        text = decode(data)
    except UnicodeDecodeError as error:
        return _read_other_encoding(path, data, error)

    if not layout.is_note(path):
        return _Content(path, text.replace("\0", ""), [])
    if "\0" in text:
        line = line_at(text, text.index("\0"))
        return _Content(path, text.replace("\0", ""), [files.has_nul_byte(path, line)])
    return _Content(path, text, list(size.check_note_limits(path, len(data), text)))


def _read_other_encoding(path: str, data: bytes, error: UnicodeDecodeError) -> _Content:
    errors = []
    if layout.is_note(path):
        line = data.count(b"\n", 0, error.start) + 1
        errors.append(files.not_utf8(path, line))
    elif b"\0" in data and not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return _Content(path, "", [])  # It is an image or another binary file.
    # Secrets are ASCII, so they can be found in any encoding once the padding bytes are removed.
    readable = data.replace(b"\0", b"").decode(errors="replace")
    return _Content(path, decode(readable.encode()), errors)


def _parse(content: _Content, is_safe: bool) -> File:
    text = content.text
    secrets = []
    hidden = []
    if not is_safe:
        secrets = find_secrets(text)
        text = mask(text, secrets)
        hidden = find_hidden(text)
    note = None
    if layout.is_note(content.path) and not content.errors:
        note = Note(content.path, text)
    return File(content.path, text, secrets, hidden, Lines(text), note)


def _mentions_in(file: File, names: Names | None) -> tuple[str, list[Mention]]:
    """Return the id of the names that were looked for, if any were, and where they are."""
    if names is None or file.note is None or file.secrets:  # A secret's mask may cover a name.
        return "", []
    return names.id, names.client_mentions(file.path, file.text)


def _summarise(file: File, findings: list[Finding], links: list[LinkRow], named: tuple[str, list[Mention]]) -> Facts:
    if file.secrets:
        # A fix is made from the masked text, so it could write the mask over the secret.
        findings = [finding._replace(fix=None) for finding in findings]

    note = file.note
    if note is None:
        return NO_FACTS._replace(findings=findings, parsed_ok=not layout.is_note(file.path), allows=allows_in(file))

    fields = {}
    positions = {}
    for key, value in note.fields.items():
        if key in _CACHED_FIELDS or note.kind != "note":
            fields[key] = value
            positions[key] = note.positions[key]

    names_id, mentions = named
    anchors = anchors_in(note)
    commented = _commented_links(note)
    allows = allows_in(file)
    return Facts(fields, positions, note.parsed_ok, links, anchors, names_id, findings, commented, allows, mentions)


def _commented_links(note: Note) -> list[LinkRow]:
    comments = note.outline.comments
    if not comments or not any("[" in note.body[start:end] for start, end in comments):
        return []
    uncommented = re.sub("<!--|-->|%%", lambda match: "." * len(match[0]), note.text)
    visible = link_rows_in(note)
    return [link for link in link_rows_in(Note(note.path, uncommented)) if link not in visible]
