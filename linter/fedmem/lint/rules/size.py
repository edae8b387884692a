"""MEMORY.md and USER.md are loaded in every session, so they are kept small."""

from collections.abc import Iterator

from fedmem.lint.model import TOP, Finding, Rule
from fedmem.lint.view import File
from fedmem.vault import core_memory, layout
from fedmem.vault.links import anchor_key

CORE = Rule(
    "size/core-memory",
    "error",
    "MEMORY.md is over 2,200 characters, or USER.md over 1,375.",
    "Every session pays for them. A warning comes at 80% of the limit.",
    bad={layout.USER: "- " + "Likes long answers. " * 70 + "\n"},
    good={layout.USER: "- Likes short answers.\n"},
)
DUPLICATE = Rule(
    "size/duplicate-entry",
    "warning",
    "MEMORY.md or USER.md says the same thing twice.",
    "It takes room that a new fact will need.",
    bad={layout.USER: "- Likes short answers.\n- likes short answers\n"},
    good={layout.USER: "- Likes short answers.\n"},
)
RULES = [CORE, DUPLICATE]


def check_file(file: File) -> Iterator[Finding]:
    if file.path not in core_memory.LIMITS or file.note is None:
        return
    size, limit = core_memory.size(file.text), core_memory.LIMITS[file.path]
    remedy = "Merge entries, or move details to a domain's notes."
    if size > limit:
        yield CORE.at(file.path, TOP, f"it has {size:,} characters, past the limit of {limit:,}", remedy)
    elif size >= limit * core_memory.WARN_SHARE:
        message = f"it has {size:,} characters, {size * 100 // limit}% of the limit of {limit:,}"
        yield CORE.at(file.path, TOP, message, remedy, severity="warning")
    first: dict[str, int] = {}
    for line, text in core_memory.entries(file.note):
        if (key := anchor_key(text)) and first.setdefault(key, line) != line:
            message = f"this repeats the entry on line {first[key]}"
            yield DUPLICATE.at(file.path, (line, 1), message, "Delete one.", related=(file.path, first[key]))
