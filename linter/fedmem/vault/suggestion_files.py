"""Reading the inbox's files as suggestions, whoever wrote them."""

import re

from fedmem.vault import layout
from fedmem.vault.entries import UNPARSED, Entry, parse_entries
from fedmem.vault.entry_fields import normalise, read_block
from fedmem.vault.note import Note
from fedmem.vault.suggestions import MOST_CHARACTERS, Suggestion, short_hash, text_of, trimmed

_ID = re.compile(r"[A-Za-z0-9][\w-]{0,79}", re.ASCII)
_FILE = re.compile(r"\s*---[ \t]*\n(.*?\n)---[ \t]*(?:\n|\Z)(.*)", re.DOTALL)


def parse_file(path: str, text: str) -> list[Suggestion]:
    """One suggestion, if the file has its own name as its `id`. Otherwise each entry that it holds."""
    name, parts = layout.stem(path), _FILE.fullmatch(text)
    fields, faults = normalise(read_block(parts[1].split("\n")) if parts else ())
    if parts and fields.get("id") == name and _ID.fullmatch(name):
        problems = [problem.message for problem in Note(path, text).problems]
        return [completed(Suggestion(name, path, fields, text_of(parts[2]), (*faults, *problems)))]
    entries = parse_entries(text) or [Entry(1, "", {}, "", ())]
    if len(entries) == 1 and entries[0].faults == (UNPARSED,) and fields:
        entries = [entries[0]._replace(fields=fields)]  # a note with fields of its own: `client` still confines it
    prefix = layout.slug(name.encode("ascii", "ignore").decode(), 24) or "note"
    return [
        completed(Suggestion(f"{prefix}-{short_hash(path, str(number), entry.written)[:8]}", path, *entry[2:]))
        for number, entry in enumerate(entries)
    ]


def completed(suggestion: Suggestion) -> Suggestion:
    """With the faults that its fields record or imply."""
    faults = list(suggestion.faults)
    if noted := suggestion.get("fault"):
        faults.append(noted)
    if suggestion.type == "tool_pattern":
        if not suggestion.get("tool"):
            faults.append("a tool pattern needs a `tool`")
        suggestion = suggestion._replace(text=suggestion.text or suggestion.get("symptom") or "")
    if not trimmed(suggestion.text):
        faults.append("it has no text")
    if len(suggestion.text) > MOST_CHARACTERS:
        faults.append(f"its text is past the limit of {MOST_CHARACTERS:,} characters")
    return suggestion._replace(faults=tuple(dict.fromkeys(faults)))
