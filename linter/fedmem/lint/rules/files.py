"""Files that cannot be read as notes, or cannot be checked out everywhere."""

import posixpath
import re
from collections.abc import Iterator

from fedmem import limits
from fedmem.git import trees
from fedmem.lint.model import TOP, Finding, Rule
from fedmem.lint.rules.examples import NOTE
from fedmem.lint.view import File, View
from fedmem.markdown.text import fold, fold_all
from fedmem.vault.snapshot import Snapshot

ENCODING = Rule(
    "layout/encoding",
    "error",
    "A note is not UTF-8 text.",
    "Obsidian and agents read UTF-8, so the note would be garbled, and it is never served.",
    bad={NOTE: "Q\0u\0e\0u\0e\0s\0"},
    good={NOTE: "Queues\n"},
)
UNREADABLE = Rule(
    "layout/unreadable",
    "error",
    "A file cannot be opened.",
    "What cannot be read cannot be checked for secrets.",
)
SYMLINK = Rule(
    "layout/symlink",
    "error",
    "A symbolic link loops, dangles or leaves the vault.",
    "It means something else on each machine, and can lead an agent to files outside the vault. fedmem never reads "
    "through a link.",
)
NESTED = Rule(
    "layout/nested-repository",
    "warning",
    "A folder is a git repository of its own.",
    "Its files are not part of the vault: they are not checked, served or synced.",
)
COLLISION = Rule(
    "layout/name-collision",
    "error",
    "Two names differ only in letter case or Unicode form.",
    "macOS and Windows hold only one of them, so a checkout there loses the other.",
    bad={NOTE: "# A\n", "20-domains/engineering/Queues.md": "# B\n"},
    good={NOTE: "# A\n"},
)
PORTABLE = Rule(
    "layout/name",
    "warning",
    "A name is not allowed on Windows.",
    'Git cannot check out a name with any of `< > : " | ? * \\`, a final dot or space, or a name such as `aux`.',
    bad={"20-domains/engineering/aux.md": "# Auxiliary\n"},
    good={"20-domains/engineering/auxiliary.md": "# Auxiliary\n"},
)
MERGE_MARKER = Rule(
    "layout/merge-marker",
    "error",
    "A merge conflict was left in a file.",
    "An agent would read both sides as true. Markers inside a code block are taken as an example.",
    bad={NOTE: "<" * 7 + " HEAD\nRetry twice.\n=======\nNever retry.\n" + ">" * 7 + " laptop\n"},
    good={NOTE: "Retry twice.\n"},
)
FILE_SIZE = Rule(
    "size/file",
    "error",
    "A file is over 10 MB.",
    "Git keeps every version for ever, and a file this large is not scanned for secrets. Keep videos and data sets "
    "elsewhere, and link to them.",
)
NOTE_SIZE = Rule(
    "size/note",
    "error",
    "A note is over 4 MB, or has a line of over 1,000,000 characters.",
    "It is still scanned for secrets, but it is not parsed.",
)
RULES = [ENCODING, UNREADABLE, SYMLINK, NESTED, COLLISION, PORTABLE, MERGE_MARKER, FILE_SIZE, NOTE_SIZE]

_NOT_ON_WINDOWS = r'(?i)[<>:"|?*\\\x01-\x1f]|[. ]/|/(?:con|prn|aux|nul|com\d|lpt\d)[./]'  # in "/PATH/"
_MAX_HOPS = 40


def too_large(path: str, size: int) -> Finding:
    message = f"the file has {size / 2**20:.1f} MB, past the limit of 10 MB, so it was not scanned for secrets"
    return FILE_SIZE.at(path, TOP, message, "Keep it outside the vault, and link to it.")


def unreadable(path: str, error: OSError) -> Finding:
    return UNREADABLE.at(path, TOP, f"the file cannot be read: {error.strerror}", "Check its permissions.")


def not_utf8(path: str, line: int) -> Finding:
    return ENCODING.at(path, (line, 1), "the note is not UTF-8 text", "Save it again with the UTF-8 encoding.")


def holds_nul(path: str, line: int) -> Finding:
    remedy = "Save it again with the UTF-8 encoding, or delete the byte."
    return ENCODING.at(path, (line, 1), "the note has a NUL byte, as UTF-16 and binary files do", remedy)


def note_limits(path: str, size: int, text: str) -> Iterator[Finding]:
    if size > limits.NOTE_BYTES:
        message = f"the note has {size / 2**20:.1f} MB, past the limit of 4 MB"
        yield NOTE_SIZE.at(path, TOP, message, "Split it into several notes.")
        return
    for line, row in enumerate(text.split("\n"), 1):
        if len(row) > limits.LINE_CHARACTERS:
            message = f"the line has {len(row):,} characters, past the limit of {limits.LINE_CHARACTERS:,}"
            yield NOTE_SIZE.at(path, (line, 1), message, "Move embedded data to a file of its own.")


def check_file(file: File) -> Iterator[Finding]:
    if "<" * 7 not in file.text:
        return
    note = file.note
    text = file.text[: len(file.text) - len(note.body)] + note.outline.source if note else file.text
    closing = text.rfind("\n" + ">" * 7)
    for match in re.finditer(r"^<{7}(?: |$)", text[: max(closing, 0)], re.MULTILINE):
        remedy = "Keep the side that is right, and delete the three marker lines."
        yield MERGE_MARKER.at(file.path, file.lines.place(match.start()), "unresolved merge conflict", remedy, length=7)


def check_notes(view: View) -> Iterator[Finding]:
    snapshot = view.snapshot
    for path, mode in snapshot.modes.items():
        if mode == trees.NESTED_REPOSITORY:
            remedy = "Move it out of the vault, or remove its `.git` to make its files part of the vault."
            yield NESTED.at(path, TOP, "the folder is another git repository", remedy)
        elif mode == trees.SYMLINK and (fault := _symlink_fault(snapshot, path)):
            yield SYMLINK.at(
                path, TOP, f"the symbolic link {fault}", "Replace it with a copy, or with a Markdown link."
            )
    yield from _not_on_windows(list(snapshot if view.focus is None else filter(snapshot.__contains__, view.focus)))
    yield from _collisions(snapshot)


def _not_on_windows(paths: list[str]) -> Iterator[Finding]:
    import re2

    # One pass over all the names is much quicker than one each, and nearly always finds nothing.
    if re2.search(_NOT_ON_WINDOWS, f"/{'/'.join(paths)}/".encode(errors="replace").decode()):
        for path in paths:
            if match := re.search(_NOT_ON_WINDOWS, f"/{path}/"):
                yield PORTABLE.at(path, TOP, f"Windows cannot hold a name with `{match[0].strip('/')}`", "Rename it.")


def _symlink_fault(snapshot: Snapshot, path: str) -> str | None:
    for _ in range(_MAX_HOPS):
        link, target = path, snapshot.read(path).decode(errors="replace").replace("\\", "/")
        path = posixpath.normpath(posixpath.join(posixpath.dirname(link), target))
        if path.startswith(("/", "../")) or path == ".." or ":" in target:
            return "leaves the vault"
        if path == "." or link.startswith(path + "/"):
            return "loops back to a folder above it"
        if snapshot.modes.get(path) != trees.SYMLINK:
            return None if path in snapshot or path in snapshot.folders else "points to nothing"
    return "loops"


def _collisions(snapshot: Snapshot) -> Iterator[Finding]:
    names = [*snapshot, *snapshot.folders]
    if len(set(fold_all(names))) == len(names):
        return
    first: dict[str, str] = {}
    for name in sorted(names):
        other = first.setdefault(fold(name), name)
        if other != name and posixpath.dirname(other) == posixpath.dirname(name):
            path = name if name in snapshot else snapshot.under(name)[0]
            yield COLLISION.at(path, TOP, f"`{name}` and `{other}` are one name on macOS and Windows", "Rename one.")
