"""Reading one file, once: its own findings, and what other files' rules need to know of it."""

import codecs
from typing import Any

from fedmem.errors import TooLarge
from fedmem.guards.secrets import find_secrets, mask
from fedmem.lint.allows import allows_in
from fedmem.lint.catalog import FILE_CHECKS
from fedmem.lint.model import Finding
from fedmem.lint.rules import files
from fedmem.lint.view import NO_FACTS, Facts, File
from fedmem.vault import layout, limits
from fedmem.vault.links import anchors_in, links_in
from fedmem.vault.note import GOVERNING, Note
from fedmem.vault.snapshot import Snapshot
from fedmem.vault.text import Lines, decode

# Of an ordinary note, other files' rules read only these.
_SHARED_FIELDS = GOVERNING | {"aliases", "alias", "review_date", "next_review"}


def inspect(snapshot: Snapshot, path: str) -> tuple[Any, ...]:
    """A file's Facts."""
    try:
        data = snapshot.read(path)
    except TooLarge as error:
        return _unread([files.too_large(path, error.size)])
    except OSError as error:
        return _unread([files.unreadable(path, error)])
    is_note = layout.is_note(path)
    refusals: list[Finding] = []
    try:
        text = decode(data)
    except UnicodeDecodeError as error:
        if not is_note and b"\0" in data and not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return tuple(NO_FACTS)  # an image, or the like
        # Keys are ASCII, so they show in any other encoding once its padding is gone.
        text = decode(data.replace(b"\0", b"").decode(errors="replace").encode())
        refusals += [files.not_utf8(path, data.count(b"\n", 0, error.start) + 1)] if is_note else []
    else:
        if "\0" in text:
            refusals += [files.holds_nul(path, text.count("\n", 0, text.index("\0")) + 1)] if is_note else []
            text = text.replace("\0", "")
    secrets = find_secrets(text)
    text = mask(text, secrets) if secrets else text
    if is_note and len(data) > limits.LINE_CHARACTERS:
        refusals += files.note_limits(path, len(data), text)
    note = Note(path, text) if is_note and not refusals else None
    file = File(path, text, secrets, Lines(text), note)
    findings = refusals + [finding for check in FILE_CHECKS for finding in check(file)]
    if secrets:  # a fix is made from the masked text, and would write the mask
        findings = [finding._replace(fix=None) for finding in findings]
    packed, allows = tuple(finding.packed() for finding in findings), tuple(map(tuple, allows_in(file)))
    if note is None:
        return tuple(NO_FACTS._replace(findings=packed, sound=not is_note, allows=allows))
    keys = note.fields.keys() & _SHARED_FIELDS if note.kind == "note" else note.fields.keys()
    fields, places = {key: note.fields[key] for key in keys}, {key: note.places[key] for key in keys}
    links, anchors = tuple(map(tuple, links_in(note))), tuple(anchors_in(note))
    return tuple(Facts(packed, fields, places, note.sound, links, anchors, allows))


def _unread(findings: list[Finding]) -> tuple[Any, ...]:
    return tuple(NO_FACTS._replace(findings=tuple(finding.packed() for finding in findings), sound=False))
