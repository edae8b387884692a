"""Planning edits to files, so that every command shares one dry run, one diff and one way to write atomically."""

import errno
import os
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from fedmem.errors import Refusal

_ATTEMPTS_WHILE_OPEN = 20


class Edit(NamedTuple):
    """A change to one file. `before` is None for a new file, and `after` is None for a deletion."""

    path: str
    before: bytes | None
    after: bytes | None


class Plan:
    """A list of edits, each with the content that it expects to find.

    Paths are relative to `root`, and no path or symlink may lead out of it. With no root, paths are absolute.
    Hold `Vault.lock()` from reading to applying if other fedmem processes may change the same files.
    """

    def __init__(self, root: Path | None, edits: Iterable[Edit] = ()) -> None:
        self.root = root
        self._edits = {edit.path: edit for edit in edits}

    @property
    def edits(self) -> list[Edit]:
        """The edits that change something."""
        return [edit for edit in self._edits.values() if edit.before != edit.after]

    @property
    def paths(self) -> list[str]:
        return [edit.path for edit in self.edits]

    def read(self, path: str) -> bytes | None:
        """Return a file as the plan would leave it. If the plan edits it, `apply` expects what the first read saw."""
        if path not in self._edits:
            current = _read(self._file(path))
            self._edits[path] = Edit(path, before=current, after=current)
        return self._edits[path].after

    def write(self, path: str, data: bytes | None) -> None:
        """Plan a file's new content, or its deletion if `data` is None."""
        self.read(path)
        self._edits[path] = self._edits[path]._replace(after=data)

    def create(self, path: str, data: bytes) -> None:
        """Plan a new file. Raises Refusal if it exists."""
        if self.read(path) is not None:
            raise Refusal(f"{path} already exists", "Choose another name.")
        self.write(path, data)

    def inverse(self) -> "Plan":
        """Return the plan that undoes this one."""
        edits = [Edit(edit.path, before=edit.after, after=edit.before) for edit in reversed(self.edits)]
        return Plan(self.root, edits)

    def diff(self) -> str:
        """Return the edits as a unified diff."""
        from difflib import unified_diff

        lines: list[str] = []
        for edit in self.edits:
            lines += unified_diff(
                _lines(edit.before),
                _lines(edit.after),
                fromfile=self._name_in_diff("a", edit.path, edit.before),
                tofile=self._name_in_diff("b", edit.path, edit.after),
                lineterm="",
            )
        return "".join(f"{line}\n" for line in lines)

    def _name_in_diff(self, side: str, path: str, data: bytes | None) -> str:
        if data is None:
            return "/dev/null"
        return f"{side}/{path}" if self.root else path

    def apply(self) -> None:
        """Make the edits in order, or refuse them all if a file has changed.

        An edit that is already made is skipped, so a plan that was interrupted can be applied again.
        """
        pending = []
        for edit in self.edits:
            current = _read(self._file(edit.path))
            if current == edit.before:
                pending.append(edit)
            elif current != edit.after:
                raise Refusal(f"{edit.path} changed while fedmem was working, so nothing was written", "Run it again.")
        for edit in pending:
            file = self._file(edit.path)
            if edit.after is None:
                file.unlink(missing_ok=True)
            else:
                write_atomically(file, edit.after)

    def _file(self, path: str) -> Path:
        if self.root is None:
            return Path(os.path.realpath(path))  # Settings files are often links into a dotfiles repository.
        file = self.root / path
        is_direct = os.path.normcase(os.path.realpath(file)) == os.path.normcase(file)  # It has no symlink and no `..`.
        if not is_direct or not file.is_relative_to(self.root):
            raise Refusal(f"{path} is not a plain path inside the vault", "Name a file in one of its folders.")
        return file


def write_atomically(file: Path, data: bytes) -> None:
    """Write a file so that a reader sees all of the old content or all of the new. Its permissions are kept."""
    file.parent.mkdir(parents=True, exist_ok=True)
    temporary = file.with_name(f".{os.urandom(6).hex()}.fedmem-tmp")
    try:
        with temporary.open("xb") as stream:
            if file.exists():
                temporary.chmod(file.stat().st_mode)
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        move_over(temporary, file, shown=file)
    except OSError as error:
        # Name the file that the user knows, and not the temporary one.
        raise OSError(error.errno, error.strerror, str(file)) from None
    finally:
        if temporary.exists():
            temporary.unlink()


def move_over(source: Path, target: Path, *, shown: Path) -> None:
    """Rename a file, replacing `target`. If either stays open in another program, the error names `shown`.

    Windows cannot move or replace a file that is open. An indexer or a virus scanner lets go of one within moments.
    """
    for _ in range(_ATTEMPTS_WHILE_OPEN):
        try:
            source.replace(target)
            return
        except PermissionError:
            if os.name != "nt":
                raise
            time.sleep(0.1)
    raise PermissionError(
        errno.EACCES, "It is read-only, or open in another program. Close it and try again", str(shown)
    )


def _read(file: Path) -> bytes | None:
    try:
        return file.read_bytes()
    except FileNotFoundError:
        return None


def _lines(data: bytes | None) -> list[str]:
    if data is None:
        return []
    return [line.decode(errors="replace") for line in data.splitlines()]
