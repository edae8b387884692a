"""The `layout` rules about single files: each must be readable, and git must be able to check it out anywhere."""

import posixpath
import re
from collections.abc import Iterator

from fedmem.git import trees
from fedmem.lint.facts import File
from fedmem.lint.model import TOP, Finding, Rule
from fedmem.lint.rules.examples import NOTE
from fedmem.lint.view import View
from fedmem.markdown.text import fold
from fedmem.vault.snapshot import Snapshot

_CONFLICT_START = "<" * 7
_CONFLICT_END = ">" * 7
_INVALID_ON_WINDOWS = r'(?i)[<>:"|?*\\\x01-\x1f]|[. ]/|/(?:con|prn|aux|nul|com\d|lpt\d)[./]'  # searched in "/PATH/"
_MAX_SYMLINK_HOPS = 40

ENCODING = Rule(
    "layout/encoding",
    "error",
    "A note is not UTF-8 text.",
    "Obsidian and agents read UTF-8, so the note would look garbled. It is never served to agents.",
    bad={NOTE: "Q\0u\0e\0u\0e\0s\0"},
    good={NOTE: "Queues\n"},
)
UNREADABLE = Rule(
    "layout/unreadable",
    "error",
    "A file cannot be opened.",
    "The linter cannot check it for secrets.",
)
SYMLINK = Rule(
    "layout/symlink",
    "error",
    "A symbolic link loops, is broken, or points outside the vault.",
    "It means something different on each machine, and can lead an agent to files outside the vault. fedmem itself "
    "never follows a symbolic link.",
)
NESTED_REPOSITORY = Rule(
    "layout/nested-repository",
    "warning",
    "A folder is a separate git repository.",
    "Its files are not part of the vault, so they are not checked, served or synced.",
)
NAME_COLLISION = Rule(
    "layout/name-collision",
    "error",
    "Two names differ only in letter case or Unicode form.",
    "macOS and Windows treat them as the same name, so a checkout there loses one of the files.",
    bad={NOTE: "# A\n", "20-domains/engineering/Queues.md": "# B\n"},
    good={NOTE: "# A\n"},
)
INVALID_NAME = Rule(
    "layout/name",
    "warning",
    "A name is not allowed on Windows.",
    'There, git cannot check out a name with any of `< > : " | ? * \\`, a name that ends in a dot or a space, or a '
    "reserved name such as `aux`.",
    bad={"20-domains/engineering/aux.md": "# Auxiliary\n"},
    good={"20-domains/engineering/auxiliary.md": "# Auxiliary\n"},
)
MERGE_MARKER = Rule(
    "layout/merge-marker",
    "error",
    "A file has an unresolved merge conflict.",
    "An agent would take both sides as true. Markers inside a code block count as an example, and are not reported.",
    bad={NOTE: f"{_CONFLICT_START} HEAD\nRetry twice.\n=======\nNever retry.\n{_CONFLICT_END} laptop\n"},
    good={NOTE: "Retry twice.\n"},
)
RULES = [ENCODING, UNREADABLE, SYMLINK, NESTED_REPOSITORY, NAME_COLLISION, INVALID_NAME, MERGE_MARKER]


# `inspection` reports these three while it reads a file.


def unreadable(path: str, error: OSError) -> Finding:
    return UNREADABLE.at(path, TOP, f"the file cannot be read: {error.strerror}", "Check its permissions.")


def not_utf8(path: str, line: int) -> Finding:
    return ENCODING.at(path, (line, 1), "the note is not UTF-8 text", "Save it again with the UTF-8 encoding.")


def encrypted(path: str) -> Finding:
    message = "the git-crypt filter encrypts this note in git, and agents are served only what is committed"
    remedy = "Take it out of `filter=git-crypt` in .gitattributes, or keep it outside the vault."
    return ENCODING.at(path, (1, 1), message, remedy)


def has_nul_byte(path: str, line: int) -> Finding:
    message = "the note has a NUL byte, so it may be UTF-16 or binary"
    return ENCODING.at(path, (line, 1), message, "Save it again with the UTF-8 encoding, or delete the byte.")


def check_file(file: File) -> Iterator[Finding]:
    if "<" not in file.text or _CONFLICT_START not in file.text:  # One character is found much sooner than several.
        return
    text = file.text
    if file.note:
        frontmatter = text.removesuffix(file.note.body)
        text = frontmatter + file.note.outline.source  # Code blocks are blanked there.

    # A start marker counts only if an end marker comes after it.
    before_last_end, _, _ = text.rpartition(f"\n{_CONFLICT_END}")
    for match in re.finditer(rf"^{_CONFLICT_START}(?: |$)", before_last_end, re.MULTILINE):
        position = file.lines.position(match.start())
        remedy = "Keep the correct side, and delete the three marker lines."
        yield MERGE_MARKER.at(file.path, position, "unresolved merge conflict", remedy, length=len(_CONFLICT_START))


def check_notes(view: View) -> Iterator[Finding]:
    snapshot = view.snapshot
    for path, mode in snapshot.modes.items():
        if mode == trees.NESTED_REPOSITORY:
            remedy = "Move it out of the vault, or remove its `.git` to make its files part of the vault."
            yield NESTED_REPOSITORY.at(path, TOP, "the folder is a separate git repository", remedy)
        elif mode == trees.SYMLINK:
            yield from _check_symlink(snapshot, path)

    candidates = snapshot if view.focus is None else view.focus
    yield from _check_windows_names([path for path in candidates if path in snapshot])
    yield from _check_name_collisions(snapshot)


def _check_symlink(snapshot: Snapshot, path: str) -> Iterator[Finding]:
    def finding(subject: str, problem: str) -> Finding:
        remedy = "Replace it with a copy, or with a Markdown link."
        return SYMLINK.at(path, TOP, f"the symbolic link {problem}", remedy, subject=subject)

    link = path
    for _ in range(_MAX_SYMLINK_HOPS):
        written = snapshot.read(link).decode(errors="replace").replace("\\", "/")
        target = posixpath.normpath(posixpath.join(posixpath.dirname(link), written))
        if target.startswith(("/", "../")) or target == ".." or ":" in written:
            yield finding("outside", "points outside the vault")
            return
        if target == "." or link.startswith(f"{target}/"):
            yield finding("parent", "points to a folder that contains it")
            return
        if snapshot.modes.get(target) != trees.SYMLINK:
            if target not in snapshot and target not in snapshot.folders:
                yield finding("broken", "points to a file that does not exist")
            return
        link = target
    yield finding("loop", "is part of a loop")


def _check_windows_names(paths: list[str]) -> Iterator[Finding]:
    import re2

    # One search of all the names nearly always finds nothing, and is much quicker than a search of each.
    all_names = f"/{'/'.join(paths)}/".encode(errors="replace").decode()
    if not re2.search(_INVALID_ON_WINDOWS, all_names):
        return
    for path in paths:
        match = re.search(_INVALID_ON_WINDOWS, f"/{path}/")
        if match:
            message = f"Windows does not allow a name with `{match[0].strip('/')}`"
            yield INVALID_NAME.at(path, TOP, message, "Rename it.")


def _check_name_collisions(snapshot: Snapshot) -> Iterator[Finding]:
    names = [*snapshot, *snapshot.folders]
    if len(set(map(fold, names))) == len(names):
        return
    first_spellings: dict[str, str] = {}
    for name in sorted(names):
        other = first_spellings.setdefault(fold(name), name)
        # If two folders collide, that is reported once, and not again for each name inside them.
        if other == name or posixpath.dirname(other) != posixpath.dirname(name):
            continue
        path = name if name in snapshot else snapshot.under(name)[0]
        message = f"`{name}` and `{other}` are the same name on macOS and Windows"
        yield NAME_COLLISION.at(path, TOP, message, "Rename one of them.", subject=other)
