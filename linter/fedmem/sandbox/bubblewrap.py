"""Running a command under bubblewrap with a list of mounts, after checking from the inside that they hold."""

import json
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from fedmem.errors import Refusal

_ALTERNATIVES = "docs/sandbox.md describes a separate user and a container, which work without it."
_ISOLATION_FLAGS = (
    "--unshare-all",
    "--share-net",  # an agent must reach its model
    *("--dev", "/dev"),
    *("--proc", "/proc"),
    *("--cap-drop", "ALL"),
    "--new-session",  # without this, the command could type into the user's terminal
    "--die-with-parent",
)

# This script takes pairs of an expectation and a path, and prints the first that does not hold.
_PROBE = """
while [ $# -gt 0 ]; do
    case $1 in
        read-only) [ -e "$2" ] && [ ! -w "$2" ] ;;
        writable) [ -w "$2" ] ;;
        hidden) if [ -d "$2" ]; then [ -z "$(ls -A "$2")" ]; else [ ! -s "$2" ] && [ ! -S "$2" ]; fi ;;
    esac || { printf '%s is not %s' "$2" "$1" >&2; exit 1; }
    shift 2
done
"""


class Mount(NamedTuple):
    path: Path
    access: Literal["read", "write", "scratch", "hide"]  # "scratch" is an empty folder that is thrown away at the end
    source: Path | None = None  # what is shown at the path in place of its own content


def resolve_mounts(mounts: Iterable[Mount]) -> list[Mount]:
    """Return the mounts to make, outermost first. Of two mounts at one path, the later one wins."""
    by_path = {mount.path: mount for mount in mounts}
    resolved: dict[Path, Mount] = {}
    for mount in sorted(by_path.values(), key=lambda mount: len(mount.path.parts)):
        outer = _enclosing_mount(mount.path, resolved)
        if outer and not _is_needed(mount, outer):
            continue
        if outer and outer.access == "write" and not outer.source:
            # A mount point cannot be renamed, but a folder above it can, and another could then take its name.
            # So every folder in between becomes a mount point too.
            for parent in reversed(mount.path.parents):
                if outer.path in parent.parents:
                    resolved[parent] = Mount(parent, "write")
        resolved[mount.path] = mount
    return list(resolved.values())


def _enclosing_mount(path: Path, mounts: dict[Path, Mount]) -> Mount | None:
    for parent in path.parents:
        if parent in mounts:
            return mounts[parent]
    return None


def _is_needed(mount: Mount, outer: Mount) -> bool:
    if outer.access == "hide" or (outer.source and not mount.source):
        return False  # no real file may show through a folder that is hidden or replaced
    if outer.access == "scratch":
        return mount.access != "hide"  # hiding what is already out of sight would only give its name away
    if outer.source:
        return True
    return mount.path.exists()  # no mount point is ever created among the user's files


def find_program() -> str:
    """Return the path of bubblewrap, or raise Refusal if this machine has none."""
    if sys.platform != "linux":
        raise Refusal("the sandbox needs Linux and bubblewrap", _ALTERNATIVES)
    program = shutil.which("bwrap")
    if program is None:
        remedy = f"Install the system's `bubblewrap` package. {_ALTERNATIVES}"
        raise Refusal("bubblewrap (`bwrap`) is not installed", remedy)
    return program


class Sandbox:
    """A set of mounts, a working folder and an environment in which to run commands."""

    def __init__(self, program: str, mounts: Sequence[Mount], folder: Path, environment: Mapping[str, str]) -> None:
        self._bwrap: list[str | Path] = [program]
        for mount in mounts:
            self._bwrap += _mount_flags(mount)
        self._bwrap += [*_ISOLATION_FLAGS, "--chdir", folder]
        self._environment = environment

    def require(self, expectations: Sequence[tuple[str, Path]]) -> None:
        """Raise Refusal unless each path, seen from inside, is "read-only", "writable" or "hidden" as expected."""
        command = [*self._bwrap, "--", "/bin/sh", "-c", _PROBE, "probe"]
        for expectation, path in expectations:
            command += [expectation, path]
        environment = dict(self._environment)
        environment["PATH"] = os.defpath + os.pathsep + environment.get("PATH", "")

        result = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
        if result.returncode:
            cause = result.stderr.decode(errors="replace").strip()
            raise Refusal(
                f"nothing was run, because the sandbox does not work on this machine: {cause}",
                f"Bubblewrap needs user namespaces, which some systems and containers forbid. {_ALTERNATIVES}",
            )

    def run(self, command: Sequence[str]) -> int:
        """Run a command, and return its exit status as a shell would report it."""
        read_end, write_end = os.pipe()
        arguments = [*self._bwrap, "--info-fd", str(write_end), "--", *command]
        process_groups: list[int] = []
        # In a session of its own, bubblewrap survives Ctrl-C, and the command decides what that means.
        with (
            _forward_signals(process_groups),
            subprocess.Popen(arguments, env=self._environment, pass_fds=[write_end], start_new_session=True) as process,
        ):
            os.close(write_end)
            with open(read_end) as stream:
                info = json.loads(stream.read() or "{}")
            process_groups.append(info.get("child-pid", process.pid))
            status = process.wait()
        if status < 0:  # a signal ended it
            return 128 - status
        return status


def _mount_flags(mount: Mount) -> list[str | Path]:
    if mount.access == "read":
        return ["--ro-bind", mount.source or mount.path, mount.path]
    if mount.access == "write":
        return ["--bind", mount.source or mount.path, mount.path]
    if mount.access == "scratch":
        return ["--tmpfs", mount.path]
    # A hidden folder is covered by an empty read-only one, and a hidden file by the null device.
    if mount.path.is_dir():
        return ["--tmpfs", mount.path, "--remount-ro", mount.path]
    return ["--ro-bind", os.devnull, mount.path]


@contextmanager
def _forward_signals(process_groups: Sequence[int]) -> Iterator[None]:
    """Pass the terminal's signals on to the command, so that fedmem stays alive to deliver its suggestions.

    The caller adds to `process_groups` once the command has started.
    """

    def forward(number: int, _frame: object) -> None:
        for group in process_groups:
            with suppress(ProcessLookupError):
                os.killpg(group, number)

    old_handlers = {}
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGWINCH):
        old_handlers[number] = signal.signal(number, forward)
    try:
        yield
    finally:
        for number, handler in old_handlers.items():
            signal.signal(number, handler)
