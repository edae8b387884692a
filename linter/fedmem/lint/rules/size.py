"""The `size` rules: limits on files and notes, and on the two core memory files that every session loads."""

from collections.abc import Iterator

from fedmem import limits
from fedmem.lint.facts import File
from fedmem.lint.model import TOP, Finding, Location, Rule
from fedmem.vault import core_memory, layout
from fedmem.vault.links import anchor_key
from fedmem.vault.note import Note

_MEGABYTE = 2**20

FILE = Rule(
    "size/file",
    "error",
    "A file is larger than 10 MB.",
    "Git keeps every version for ever, and a file this large is not scanned for secrets. Keep videos and data sets "
    "elsewhere, and link to them.",
)
NOTE = Rule(
    "size/note",
    "error",
    "A note is larger than 4 MB, or has a line of more than 1,000,000 characters.",
    "Such a note is still scanned for secrets, but it is not parsed.",
)
CORE_MEMORY = Rule(
    "size/core-memory",
    "error",
    "MEMORY.md has more than 2,200 characters, or USER.md more than 1,375.",
    "They take up context in every session. There is a warning from 80% of the limit.",
    bad={layout.USER: "- " + "Likes long answers. " * 70 + "\n"},
    good={layout.USER: "- Likes short answers.\n"},
)
DUPLICATE_ENTRY = Rule(
    "size/duplicate-entry",
    "warning",
    "MEMORY.md or USER.md has the same entry twice.",
    "These files are kept small, and the duplicate takes space that a new fact will need.",
    bad={layout.USER: "- Likes short answers.\n- likes short answers\n"},
    good={layout.USER: "- Likes short answers.\n"},
)
RULES = [FILE, NOTE, CORE_MEMORY, DUPLICATE_ENTRY]


def file_too_large(path: str, size: int) -> Finding:
    """Return the finding for a file that `inspection` could not read because of its size."""
    message = f"the file is {size / _MEGABYTE:.1f} MB, over the limit of 10 MB, so it was not scanned for secrets"
    return FILE.at(path, TOP, message, "Keep it outside the vault, and link to it.")


def check_note_limits(path: str, size: int, text: str) -> Iterator[Finding]:
    """Report a note that is too large to parse. `inspection` calls this before it parses one."""
    if size > limits.MAX_NOTE_BYTES:
        message = f"the note is {size / _MEGABYTE:.1f} MB, over the limit of 4 MB"
        yield NOTE.at(path, TOP, message, "Split it into several notes.")
    elif size > limits.MAX_LINE_CHARACTERS:
        for line, row in enumerate(text.split("\n"), 1):
            if len(row) > limits.MAX_LINE_CHARACTERS:
                message = f"the line has {len(row):,} characters, over the limit of {limits.MAX_LINE_CHARACTERS:,}"
                yield NOTE.at(path, (line, 1), message, "Move embedded data to a separate file.", subject="line")


def check_file(file: File) -> Iterator[Finding]:
    if file.note and file.path in core_memory.LIMITS:
        yield from _check_core_memory_size(file)
        yield from _check_duplicate_entries(file.note)


def _check_core_memory_size(file: File) -> Iterator[Finding]:
    size = core_memory.size(file.text)
    limit = core_memory.LIMITS[file.path]
    remedy = "Merge entries, or move details to a domain's notes."
    if size > limit:
        message = f"the file has {size:,} characters, over the limit of {limit:,}"
        yield CORE_MEMORY.at(file.path, TOP, message, remedy, subject="over")
    elif size >= limit * core_memory.WARN_SHARE:
        message = f"the file has {size:,} characters, {size * 100 // limit}% of the limit of {limit:,}"
        yield CORE_MEMORY.at(file.path, TOP, message, remedy, subject="near", severity="warning")


def _check_duplicate_entries(note: Note) -> Iterator[Finding]:
    first_lines: dict[str, int] = {}
    for line, text in core_memory.entries(note):
        key = anchor_key(text)  # It ignores letter case, spaces and punctuation.
        first_line = first_lines.setdefault(key, line)
        if key and first_line != line:
            message = f"this repeats the entry on line {first_line}"
            related = Location(note.path, first_line)
            yield DUPLICATE_ENTRY.at(note.path, (line, 1), message, "Delete one of them.", related=related)
