"""Checking a sandbox, and running a command in it."""

import json
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from fedmem.errors import Refusal
from fedmem.sandbox.mounts import Mount, arguments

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
