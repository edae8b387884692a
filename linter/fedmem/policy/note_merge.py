"""Merging two versions of a note by its entries, such as bullets and paragraphs, where git goes by lines.

Git reports a conflict whenever two changes touch. Here they conflict only if they are to the same entry, or if one
would put the other's entry under a different heading.
"""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from typing import NamedTuple

from fedmem.markdown.blocks import line_item
from fedmem.markdown.entries import split_entries
from fedmem.markdown.line_ends import restore_bom_and_crlf, strip_bom_and_crlf
from fedmem.markdown.text import lenient_text
from fedmem.policy.joins import Versions
from fedmem.vault.note import Note
from fedmem.vault.rules import Rule, is_rules_file, read_rules

# Levels 1 to 6 are those of headings. An entry belongs under the nearest one above it that has a lower level.
_PARAGRAPH = 7
_LIST_ITEM = 8  # A table's row counts as one too.


@dataclass(frozen=True)
class _Entry:
    """Two entries are equal if they say the same under the same headings."""

    text: str
    context: tuple[str, ...]  # the headings above it, and a line such as `Never:` that introduces its list
    level: int = field(compare=False)
    blank_lines: str = field(compare=False)  # those above it
    written: str = field(compare=False)  # `text` with the file's own line ends


class _Change(NamedTuple):
    """One side's replacement of some entries of the common ancestor. If there are none, it is an addition."""

    old: range
    new: list[_Entry]


class _Edits(NamedTuple):
    """All that one side did to the common ancestor."""

    changes: list[_Change]
    respaced: dict[int, _Entry]  # the entries in which only white space changed, by their old index


def merge_entries(versions: Versions) -> bytes | None:
    """Return the note with both sides' changes, or None if they conflict."""
    try:
        base, ours, theirs = (_split(strip_bom_and_crlf(data).decode()) for data in versions)
    except UnicodeDecodeError:
        return None
    our_edits = _compare(base, ours)
    their_edits = _compare(base, theirs)
    their_changes = [change for change in their_edits.changes if change not in our_edits.changes]
    changed_by_us = {index for change in our_edits.changes for index in change.old}
    if any(not changed_by_us.isdisjoint(change.old) for change in their_changes):
        return None

    for index, entry in (their_edits.respaced | our_edits.respaced).items():
        base[index] = entry
    entries = _apply(base, our_edits.changes, their_changes)
    text = "".join(entry.blank_lines + entry.written for entry in entries)
    if _split(text) != entries:  # An entry has come under another heading, or has run into its neighbour.
        return None
    return restore_bom_and_crlf(text.encode(), like=versions.ours)


def rules_disagree(path: str, versions: Versions) -> bool:
    """Return whether the two sides have different new versions of one rule, wherever in the file they are."""
    default_level = "dev" if is_rules_file(path) else None
    base, ours, theirs = (_rules_in(path, data, default_level) for data in versions)
    only_ours = ours - base - theirs
    only_theirs = theirs - base - ours
    our_keys = {(rule.level, rule.heading, rule.key) for rule in only_ours}
    their_keys = {(rule.level, rule.heading, rule.key) for rule in only_theirs}
    # A rule without a key has no name. Both may have reworded it if it is gone from both sides.
    gone_keys = {(rule.level, rule.heading, rule.key) for rule in base - ours - theirs}
    return any(key or (level, heading, key) in gone_keys for level, heading, key in our_keys & their_keys)


def _rules_in(path: str, data: bytes, default_level: str | None) -> set[Rule]:
    rules = read_rules(Note(path, lenient_text(data)), default_level)
    return {rule._replace(line=0) for rule in rules}


# Splitting a note


def _split(text: str) -> list[_Entry]:
    """Split a note into entries. Its frontmatter, a code block and a comment are never divided."""
    written_lines = [f"{line}\n" for line in text.removesuffix("\n").split("\n")]
    lines = [line.rstrip() for line in written_lines]
    note = Note("note.md", "\n".join(lines) + "\n")
    heading_levels = {}
    for heading in note.outline.headings:
        heading_levels[_line_index(note, heading.start)] = heading.level

    entries = []
    above: list[_Entry] = []  # the entries that the next one may be under
    previous_end = 0
    for span in _entry_spans(note, lines):
        level = heading_levels.get(span.start) or _level_of_text(lines[span.start])
        above = [entry for entry in above if entry.level < level]
        entry = _Entry(
            text="\n".join(lines[span.start : span.stop]),
            context=tuple(entry.text for entry in above),
            level=level,
            blank_lines="".join(written_lines[previous_end : span.start]),
            written="".join(written_lines[span.start : span.stop]),
        )
        entries.append(entry)
        if level < _PARAGRAPH or entry.text.rstrip("*_").endswith(":"):
            above.append(entry)
        previous_end = span.stop
    return entries


def _entry_spans(note: Note, lines: list[str]) -> list[range]:
    """Return the indexes of each entry's lines."""
    body_start = note.body_line - 1
    undivided = set(range(1, body_start))
    code_blocks = [(block.start, block.end) for block in note.outline.code_blocks]
    for start, end in [*code_blocks, *note.outline.comments]:
        undivided.update(range(_line_index(note, start) + 1, _line_index(note, end - 1) + 1))

    spans: list[range] = []
    for span in split_entries(lines):
        if spans and span.start in undivided:
            span = range(spans.pop().start, span.stop)
        spans.append(span)
    return spans


def _line_index(note: Note, offset: int) -> int:
    """Return the index of the file's line that holds an offset in the note's body."""
    return note.body_line - 1 + note.body.count("\n", 0, offset)


def _level_of_text(first_line: str) -> int:
    if first_line.startswith("|") or line_item(first_line):
        return _LIST_ITEM
    return _PARAGRAPH


# Combining the changes


def _compare(base: list[_Entry], edited: list[_Entry]) -> _Edits:
    edits = _Edits(changes=[], respaced={})
    for action, old_start, old_end, new_start, new_end in SequenceMatcher(a=base, b=edited).get_opcodes():
        new = edited[new_start:new_end]
        if action != "equal":
            edits.changes.append(_Change(range(old_start, old_end), new))
            continue
        for index, entry in enumerate(new, old_start):
            if entry.blank_lines != base[index].blank_lines or entry.written != base[index].written:
                edits.respaced[index] = entry
    return edits


def _apply(base: list[_Entry], our_changes: list[_Change], their_changes: list[_Change]) -> list[_Entry]:
    """Make both sides' changes, no two of which replace the same entry."""
    replacements: dict[int, list[_Entry]] = {}
    # The entries that each side adds, by the index of the old entry that they come before.
    our_additions: dict[int, list[_Entry]] = defaultdict(list)
    their_additions: dict[int, list[_Entry]] = defaultdict(list)
    for changes, additions in ((our_changes, our_additions), (their_changes, their_additions)):
        for change in changes:
            for position, index in enumerate(change.old):
                replacements[index] = change.new[position : position + 1]
            additions[change.old.stop] += change.new[len(change.old) :]

    entries = []
    for index, entry in enumerate(base):
        entries += _interleave(our_additions[index], their_additions[index])
        entries += replacements.get(index, [entry])
    return entries + _interleave(our_additions[len(base)], their_additions[len(base)])


def _interleave(ours: list[_Entry], theirs: list[_Entry]) -> list[_Entry]:
    """Order what both sides added at one place, so that neither's entries come under the other's headings."""
    if not ours or not theirs:
        return ours or theirs
    # A paragraph such as "Then wait." may be needed twice, unless both sides began with it. No other entry is.
    repeats = {entry for entry in ours if entry.level != _PARAGRAPH}
    for our_entry, their_entry in zip(ours, theirs, strict=False):
        if our_entry != their_entry:
            break
        repeats.add(our_entry)
    placed = _with_lowest_levels(ours)
    placed += [(level, entry) for level, entry in _with_lowest_levels(theirs) if entry not in repeats]
    placed.sort(key=lambda pair: -pair[0])

    our_entries = set(ours)
    entries: list[_Entry] = []
    for _, entry in placed:
        if entries and (entries[-1] in our_entries) != (entry in our_entries):
            is_same_list = entries[-1].level == entry.level == _LIST_ITEM
            entry = replace(entry, blank_lines="" if is_same_list else "\n")
        entries.append(entry)
    return entries


def _with_lowest_levels(entries: list[_Entry]) -> list[tuple[int, _Entry]]:
    """Pair each entry with the lowest level so far. Sorting by that keeps an entry below its heading."""
    pairs = []
    lowest = _LIST_ITEM
    for entry in entries:
        lowest = min(lowest, entry.level)
        pairs.append((lowest, entry))
    return pairs
