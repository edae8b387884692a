"""Reading each file once: its own findings, and what other files' rules need to know of it."""

import codecs
from collections.abc import Sequence
from typing import Any

from fedmem import limits
from fedmem.errors import TooLarge
from fedmem.lint.allows import allows_in
from fedmem.lint.catalog import FILE_CHECKS
from fedmem.lint.model import Finding
from fedmem.lint.rules import files
from fedmem.lint.view import NO_FACTS, Facts, File
from fedmem.markdown.text import Lines, decode
from fedmem.scan.secrets import Secret, find_secrets, mask
from fedmem.vault import layout
from fedmem.vault.links import anchors_in, links_in
from fedmem.vault.note import GOVERNING, Note
from fedmem.vault.snapshot import Snapshot

# Of an ordinary note, other files' rules read only these.
_SHARED_FIELDS = GOVERNING | {"aliases", "alias", "review_date", "next_review"}


def inspect(snapshot: Snapshot, paths: Sequence[str]) -> list[tuple[Any, ...]]:
    """The Facts of each file in one of `snapshot.batches`, which go through each step together."""
    snapshot.expect(paths)
    contents = [_read(snapshot, path) for path in paths]
    scanned = [find_secrets(text) for text, _ in contents]
    batch = [_parse(path, *content, secrets) for path, content, secrets in zip(paths, contents, scanned, strict=True)]
    for file in batch:
        _ = file.note and file.note.outline
    findings = [refusals for _, refusals in contents]
    for check in FILE_CHECKS:
        for file, found in zip(batch, findings, strict=True):
            found += check(file)
    return list(map(_facts, batch, findings))


def _read(snapshot: Snapshot, path: str) -> tuple[str, list[Finding]]:
    """The text to scan, and why it cannot be parsed as a note, if it cannot."""
    try:
        data = snapshot.read(path)
    except TooLarge as error:
        return "", [files.too_large(path, error.size)]
    except OSError as error:
        return "", [files.unreadable(path, error)]
    is_note = layout.is_note(path)
    try:
        text = decode(data)
    except UnicodeDecodeError as error:
        if not is_note and b"\0" in data and not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return "", []  # an image, or the like
        # Keys are ASCII, so they show in any other encoding once its padding is gone.
        text = decode(data.replace(b"\0", b"").decode(errors="replace").encode())
        return text, [files.not_utf8(path, data.count(b"\n", 0, error.start) + 1)] if is_note else []
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        return text.replace("\0", ""), [files.holds_nul(path, line)] if is_note else []
    return text, list(files.note_limits(path, len(data), text)) if is_note and len(
        data
    ) > limits.LINE_CHARACTERS else []


def _parse(path: str, text: str, refusals: list[Finding], secrets: list[Secret]) -> File:
    text = mask(text, secrets) if secrets else text
    return File(path, text, secrets, Lines(text), Note(path, text) if layout.is_note(path) and not refusals else None)


def _facts(file: File, findings: list[Finding]) -> tuple[Any, ...]:
    if file.secrets:  # a fix is made from the masked text, and would write the mask
        findings = [finding._replace(fix=None) for finding in findings]
    packed, allows = tuple(map(Finding.packed, findings)), tuple(map(tuple, allows_in(file)))
    note = file.note
    if note is None:
        return tuple(NO_FACTS._replace(findings=packed, parsed_ok=not layout.is_note(file.path), allows=allows))
    keys = note.fields.keys() & _SHARED_FIELDS if note.kind == "note" else note.fields.keys()
    fields, places = {key: note.fields[key] for key in keys}, {key: note.places[key] for key in keys}
    links, anchors = tuple(map(tuple, links_in(note))), tuple(anchors_in(note))
    return tuple(Facts(packed, fields, places, note.parsed_ok, links, anchors, allows))
