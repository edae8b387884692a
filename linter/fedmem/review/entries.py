"""Editing part of a note in a plan: a field, or one entry of a file that holds several, such as USER.md."""

import re

from fedmem.errors import NeedsChange, Refusal
from fedmem.markdown.edits import replace_span
from fedmem.markdown.text import fold, lenient_text
from fedmem.vault import core_memory
from fedmem.vault.core_memory import Entry
from fedmem.vault.note import Note, set_field
from fedmem.vault.plan import Plan
from fedmem.vault.suggestions import without_bullet, wording

# Review writes this line under what it adds to an existing note.
_CREDIT = re.compile(r"\*Suggestion \S+ from .*, approved by .*\*")
_UNSPACED_SCRIPT = r"[\u0e00-\u0eff\u1100-\u11ff\u3040-\u9fff\uac00-\ud7af]"  # No space need end a word in these.


def read_note(plan: Plan, path: str) -> Note:
    """Return a note as a plan would leave it."""
    return Note(path, lenient_text(plan.read(path) or b""))


def plan_field(plan: Plan, path: str, name: str, value: object) -> None:
    """Plan to set one field of a note's frontmatter."""
    plan.write(path, set_field(path, plan.read(path) or b"", name, value))


def says_one_thing(note: Note) -> bool:
    """Return whether a note has a single entry, or is one approved suggestion to which nothing was added."""
    found = core_memory.entries(note)
    if note.get("suggestion"):
        return not any(_CREDIT.fullmatch(entry.text) for entry in found)
    return len(found) <= 1


def with_words(note: Note, words: str) -> list[Entry]:
    """Return the entries that are exactly these words or, failing that, those that contain them."""
    wanted = wording(without_bullet(words))
    containing = [entry for entry in core_memory.entries(note) if wanted in wording(entry.text)]
    return [entry for entry in containing if wording(without_bullet(entry.text)) == wanted] or containing


def has_words(text: str, words: list[str]) -> bool:
    """Return whether a text has all of these words, in any order and any case."""
    folded = fold(text)
    whole_words = set(re.findall(r"\w+", re.sub(_UNSPACED_SCRIPT, " ", folded)))
    for word in map(fold, words):
        is_inside = re.search(_UNSPACED_SCRIPT, word) and word in folded
        if word not in whole_words and not is_inside:
            return False
    return True


def find_entry(note: Note, words: str) -> Entry:
    """Return the entry that has these words, as a phrase or else in any order. Raises Refusal unless just one does."""
    found = with_words(note, words)
    separate_words = re.findall(r"\w+", words)
    if separate_words and not found:
        found = [entry for entry in core_memory.entries(note) if has_words(entry.text, separate_words)]
    count = len({wording(entry.text) for entry in found})
    if count != 1:
        message = f"{count or 'no'} entries of {note.path} say `{words[:200]}`"
        raise NeedsChange("supersedes", message, f"Give words that only one entry has, as in '{note.path}#WORDS'.")
    return found[0]


def plan_removal(plan: Plan, path: str, text: str, line: int | None = None) -> None:
    """Plan to take one entry out of a file, and to leave every other byte as it is.

    If several entries have this text, the one that starts at `line` is taken, or else the first.
    """
    note = read_note(plan, path)
    at_line = [entry for entry in with_words(note, text) if entry.line == line]
    entry = at_line[0] if at_line else find_entry(note, text)
    lines = note.body.split("\n")
    start = entry.line - note.body_line
    end = _end_of(lines, start, entry)
    try:
        data = replace_span(plan.read(path) or b"", (entry.line, 1), (note.body_line + end, 1), "")
    except UnicodeDecodeError:
        raise Refusal(f"{path} is not UTF-8, so it was left as it is", "Save it as UTF-8.") from None
    plan.write(path, data)


def _end_of(lines: list[str], start: int, entry: Entry) -> int:
    """Return the index of the first line to keep after an entry.

    Its indented paragraphs and its credit line go with it. So does a separator that would be left beside another.
    """
    end = start + 1
    while end < len(lines) and entry.text not in " ".join(line.strip() for line in lines[start:end]):
        end += 1
    is_indented = lines[start].startswith((" ", "\t"))
    for index in range(end, len(lines)):
        line = lines[index]
        if not line.strip():
            continue
        continues_entry = line.startswith((" ", "\t")) and not is_indented
        if not continues_entry and not _CREDIT.fullmatch(line.strip()):
            break
        end = index + 1
    before = lines[start - 1].strip() if start else ""
    if end < len(lines) - 1 and before in ("", "§") and lines[end].strip() == before:
        end += 1
    return end
