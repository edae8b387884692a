"""Joining two versions of a file that reviews on two clones have added to. No join brings back a deleted line."""

import re
from collections import Counter
from typing import NamedTuple

from fedmem.git import merges
from fedmem.git.repository import Repository
from fedmem.markdown.text import newline_of
from fedmem.vault.suggestion_parser import split_drop_box

# What an approval adds to an existing note: a text, and then the line that credits it.
_APPROVED_TEXT = re.compile(rb"(?s).*?\n\*Suggestion (?P<id>\S+) from [^\n]*, approved by [^\n]*\*\r?\n")


class Versions(NamedTuple):
    """A file's content in the common ancestor and on each side."""

    base: bytes
    ours: bytes
    theirs: bytes


def join_log(versions: Versions) -> bytes:
    """Return our lines, less those that they removed or rotated away, and then the lines that only they added."""
    base = Counter(entry.strip() for entry in _entries(versions.base))
    ours = Counter(entry.strip() for entry in _entries(versions.ours))
    theirs = Counter(entry.strip() for entry in _entries(versions.theirs))
    removed_only_by_them = (base - theirs) - (base - ours)
    kept = _without(_entries(versions.ours), removed_only_by_them)
    return _appended(b"".join(kept), _without(_entries(versions.theirs), base | ours))


def join_list(repository: Repository, versions: Versions) -> bytes | None:
    """Merge the edits to a list's old entries, and append both sides' new ones. Return None if those edits conflict."""
    base = _appended(versions.base, [])
    our_text, our_additions = _split_additions(base, versions.ours)
    their_text, their_additions = _split_additions(base, versions.theirs)
    if their_text in (base, our_text):
        merged = our_text
    elif our_text == base:
        merged = their_text
    else:
        result = merges.merge_text(repository, base=base, ours=our_text, theirs=their_text)
        if result is None:
            return None
        merged = result

    # An entry that both sides added appears once.
    old = Counter(entry.strip() for entry in _entries(base))
    for additions in (our_additions, their_additions):
        already_added = Counter(entry.strip() for entry in _entries(merged)) - old
        new_entries = _without(additions, already_added)
        if merged != base and not b"".join(additions[:1]).strip():  # The blank line before a file's first entry.
            new_entries = [entry for entry in new_entries if entry.strip()]
        merged = _appended(merged, new_entries)
    return merged


def join_drop_box(versions: Versions) -> bytes | None:
    """Return a drop box with the entries that still wait on either side, or None if both changed its explanation."""
    for one, other in ((versions.theirs, versions.ours), (versions.ours, versions.theirs)):
        if one.startswith(versions.base):
            return _appended(other, [one.removeprefix(versions.base)])

    base, ours, theirs = map(split_drop_box, versions)
    preambles = {ours.preamble, theirs.preamble} - {base.preamble}
    if len(preambles) > 1:
        return None
    # An entry's id comes from its text, so one that is here twice, or is already a file, is still one suggestion.
    joined = preambles.pop() if preambles else base.preamble
    for section in ours.sections + theirs.sections:
        joined = _appended(joined, [section.data])
    return joined


def join_note(versions: Versions) -> bytes | None:
    """If one side only added approved suggestions to a note, return the other side's version with them appended."""
    for one, other in ((versions.theirs, versions.ours), (versions.ours, versions.theirs)):
        if not one.startswith(versions.base):
            continue
        rest = one.removeprefix(versions.base)
        additions = []
        while match := _APPROVED_TEXT.match(rest):
            if b"*Suggestion %b from " % match["id"] not in other:
                additions.append(match[0])
            rest = rest[match.end() :]
        if not rest:
            return _appended(other, additions)
    return None


def _split_additions(base: bytes, data: bytes) -> tuple[bytes, list[bytes]]:
    """Split a list after what used to be its last entry. If that entry was changed, nothing counts as an addition."""
    data = _appended(data, [])
    entries = _entries(data)
    if not base:
        return b"", entries
    last = _entries(base)[-1]
    keys = [entry.strip() for entry in entries]
    occurrences = [index for index, key in enumerate(keys) if key == last.strip()]
    old_count = [entry.strip() for entry in _entries(base)].count(last.strip())
    if len(occurrences) < old_count:
        return data, []

    index = occurrences[old_count - 1]
    before = b"".join(entries[:index])
    if not entries[index].startswith(last):
        return before + entries[index], entries[index + 1 :]
    blank_lines = entries[index].removeprefix(last)
    additions = [blank_lines] if blank_lines else []
    return before + last, additions + entries[index + 1 :]


def _entries(data: bytes) -> list[bytes]:
    """Split a file into entries. An entry is an unindented line with the indented and blank lines below it."""
    return [entry for entry in re.split(rb"(?m)^(?=\S)", data) if entry]


def _without(entries: list[bytes], unwanted: Counter[bytes]) -> list[bytes]:
    """Leave out each unwanted entry as many times as it is counted."""
    unwanted = unwanted.copy()
    kept = []
    for entry in entries:
        if unwanted[entry.strip()] > 0:
            unwanted[entry.strip()] -= 1
        else:
            kept.append(entry)
    return kept


def _appended(data: bytes, entries: list[bytes]) -> bytes:
    """End a file's last line, and add entries after it."""
    if data and not data.endswith(b"\n"):
        data += newline_of(data)
    return data + b"".join(entries)
