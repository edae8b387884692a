"""What the sandbox shows at each path, as data, and as bubblewrap's arguments."""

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

Access = Literal["read", "write", "scratch", "hide"]  # scratch: an empty folder, thrown away at the end


class Mount(NamedTuple):
    path: Path
    access: Access
    source: Path | None = None  # what is shown there, if not the path's own content


def settle(mounts: Iterable[Mount]) -> list[Mount]:
    """The mounts to make, outermost first. Of two at one path, the later holds."""
    settled: dict[Path, Mount] = {}
    for mount in sorted({mount.path: mount for mount in mounts}.values(), key=lambda mount: len(mount.path.parts)):
        around = next((settled[parent] for parent in mount.path.parents if parent in settled), None)
        if around and not _is_needed(mount, around):
            continue
        if around and around.access == "write" and not around.source:
            # A mount point cannot be renamed, but a folder above it can, and another could then take its place.
            between = [parent for parent in mount.path.parents if around.path in parent.parents]
            settled.update((parent, Mount(parent, "write")) for parent in reversed(between))
        settled[mount.path] = mount
    return list(settled.values())


def _is_needed(mount: Mount, around: Mount) -> bool:
    if around.access == "hide" or (around.source and not mount.source):
        return False  # nothing real shows through what is hidden or replaced
    if around.access == "scratch":
        return mount.access != "hide"  # covering what is already out of sight would only give its name away
    return bool(around.source) or mount.path.exists()  # no mount point is ever made among the user's files


def arguments(mounts: Iterable[Mount]) -> Iterator[str | Path]:
    for path, access, source in mounts:
        if access == "scratch":
            yield from ("--tmpfs", path)
        elif access != "hide":
            yield from ("--bind" if access == "write" else "--ro-bind", source or path, path)
        elif path.is_dir():
            yield from ("--tmpfs", path, "--remount-ro", path)
        else:
            yield from ("--ro-bind", os.devnull, path)


_ELSEWHERE = "docs/sandbox.md describes a separate user and a container, which work without it."
_ISOLATION = (
    *("--unshare-all", "--share-net"),  # an agent needs its model
    *("--dev", "/dev", "--proc", "/proc"),
    *("--cap-drop", "ALL"),
    "--new-session",  # or it could type into the user's terminal
    "--die-with-parent",
)

# Takes pairs of an expectation and a path, and prints the first that does not hold.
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


def find_program() -> str:
    if sys.platform != "linux":
        raise Refusal("the sandbox needs Linux and bubblewrap", _ELSEWHERE)
    if program := shutil.which("bwrap"):
        return program
    raise Refusal("bubblewrap (`bwrap`) is not installed", f"Install the system's `bubblewrap` package. {_ELSEWHERE}")


class Sandbox:
    def __init__(self, program: str, mounts: Sequence[Mount], folder: Path, environment: Mapping[str, str]) -> None:
        self._start = [program, *arguments(mounts), *_ISOLATION, "--chdir", folder]
        self._environment = environment

    def require(self, expectations: Sequence[tuple[str, Path]]) -> None:
        """Look from the inside, and refuse unless each path is "read-only", "writable" or "hidden", as expected."""
        probe = [
            *self._start,
            "--",
            "/bin/sh",
            "-c",
            _PROBE,
            "probe",
            *(part for pair in expectations for part in pair),
        ]
        environment = {**self._environment, "PATH": os.defpath + os.pathsep + self._environment.get("PATH", "")}
        result = subprocess.run(probe, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
        if result.returncode:
            raise Refusal(
                f"nothing was run, since it cannot be confined here: {result.stderr.decode(errors='replace').strip()}",
                f"Bubblewrap needs user namespaces, which some systems and containers forbid. {_ELSEWHERE}",
            )

    def run(self, command: Sequence[str]) -> int:
        """The command's exit status, as a shell reports it."""
        reading, writing = os.pipe()
        start = [*self._start, "--info-fd", str(writing), "--", *command]
        group: list[int] = []
        # In a session of its own, bubblewrap outlives a Ctrl-C, and the command decides what that means.
        with (
            _forwarding(group),
            subprocess.Popen(start, env=self._environment, pass_fds=[writing], start_new_session=True) as process,
        ):
            os.close(writing)
            with open(reading) as report:
                group.append(json.loads(report.read() or "{}").get("child-pid", process.pid))
            status = process.wait()
        return status if status >= 0 else 128 - status


@contextmanager
def _forwarding(group: Sequence[int]) -> Iterator[None]:
    """Pass on what the terminal would have sent the command, and stay alive to deliver its suggestions."""

    def forward(number: int, _: object) -> None:
        for leader in group:
            with suppress(ProcessLookupError):
                os.killpg(leader, number)

    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGWINCH)
    before = {number: signal.signal(number, forward) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
