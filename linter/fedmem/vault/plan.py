"""A Plan is a list of edits with the content that each expects: dry run, diff and atomic writes exist once."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from fedmem.errors import Refusal


class Edit(NamedTuple):
    """`before` is None for a new file, and `after` is None for a deletion."""

    path: str
    before: bytes | None
    after: bytes | None


class Plan:
    """Edits under `root`, which no path or symlink may leave. With no root, paths are absolute.

    Hold `Vault.lock()` from reading to applying when other fedmem processes may change the same files.
    """

    def __init__(self, root: Path | None, edits: Iterable[Edit] = ()) -> None:
        self.root = root
        self._edits = {edit.path: edit for edit in edits}

    @property
    def edits(self) -> list[Edit]:
        return [edit for edit in self._edits.values() if edit.before != edit.after]

    @property
    def paths(self) -> list[str]:
        return [edit.path for edit in self.edits]

    def read(self, path: str) -> bytes | None:
        """A file as it will be once the plan is applied. Applying expects it unchanged from this first read."""
        if path not in self._edits:
            current = _read(self._file(path))
            self._edits[path] = Edit(path, current, current)
        return self._edits[path].after

    def write(self, path: str, data: bytes | None) -> None:
        """Plan a file's new content, or with None its deletion."""
        self.read(path)
        self._edits[path] = self._edits[path]._replace(after=data)

    def create(self, path: str, data: bytes) -> None:
        if self.read(path) is not None:
            raise Refusal(f"{path} already exists", "Choose another name.")
        self.write(path, data)

    def inverse(self) -> "Plan":
        return Plan(self.root, [Edit(edit.path, edit.after, edit.before) for edit in reversed(self.edits)])

    def diff(self) -> str:
        from difflib import unified_diff

        def rows(data: bytes | None) -> list[str]:
            return [row.decode(errors="replace") for row in (data or b"").splitlines()]

        def name(side: str, edit: Edit, data: bytes | None) -> str:
            return "/dev/null" if data is None else f"{side}/{edit.path}" if self.root else edit.path

        return "".join(
            row + "\n"
            for edit in self.edits
            for row in unified_diff(
                rows(edit.before),
                rows(edit.after),
                name("a", edit, edit.before),
                name("b", edit, edit.after),
                lineterm="",
            )
        )

    def apply(self) -> None:
        """Make the edits, in order, or refuse them all. One already made is skipped, so a cut-off plan can be rerun."""
        pending = []
        for edit in self.edits:
            current = _read(self._file(edit.path))
            if current == edit.before:
                pending.append(edit)
            elif current != edit.after:
                raise Refusal(f"{edit.path} changed while fedmem was working, so nothing was written", "Run it again.")
        for edit in pending:
            if edit.after is None:
                self._file(edit.path).unlink(missing_ok=True)
            else:
                write_atomically(self._file(edit.path), edit.after)

    def _file(self, path: str) -> Path:
        if self.root is None:
            return Path(os.path.realpath(path))  # settings are often links into a dotfiles repository
        file = self.root / path
        if os.path.normcase(os.path.realpath(file)) != os.path.normcase(file) or not file.is_relative_to(self.root):
            raise Refusal(f"{path} is not a plain path inside the vault", "Name a file in one of its folders.")
        return file


def write_atomically(file: Path, data: bytes) -> None:
    """A reader sees the old content or the new, never a part. An existing file keeps its permissions."""
    file.parent.mkdir(parents=True, exist_ok=True)
    temporary = file.with_name(f".{os.urandom(6).hex()}.fedmem-tmp")
    try:
        with temporary.open("xb") as stream:
            if file.exists():
                temporary.chmod(file.stat().st_mode)
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        temporary.replace(file)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(file)) from None
    finally:
        if temporary.exists():
            temporary.unlink()


def _read(file: Path) -> bytes | None:
    try:
        return file.read_bytes()
    except FileNotFoundError:
        return None
