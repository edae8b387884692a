"""Timing whole processes, with a temporary HOME and a cleared environment."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from benchmarks import corpus

Command = Sequence[str | Path]

BIN = Path(sys.executable).parent
MEGABYTE = 1_000_000
# A command starts with the peak memory of the process that starts it, so a new and small one does that.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""
GIT_CONFIG = "[user]\nname = Vault Owner\nemail = owner@example.org\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n"


class Bench:
    """`folder` is scratch space, and `notes` and `shape` describe the vault to measure."""

    def __init__(self, folder: Path, notes: int, shape: str, runs: int) -> None:
        self.folder, self.notes, self.shape, self.runs = folder.resolve(), notes, shape, runs
        self.home = self.folder / "home"
        self.home.mkdir()
        (self.home / ".gitconfig").write_text(GIT_CONFIG)
        path = f"{BIN}{os.pathsep}{os.environ['PATH']}"
        self.env = {"HOME": str(self.home), "PATH": path, "LANG": "C.UTF-8", "GIT_CONFIG_NOSYSTEM": "1"}
        self.fedmem = str(BIN / "fedmem")

    def run(
        self,
        command: Command,
        cwd: Path,
        *,
        stdin: str = "",
        env: Mapping[str, str] | None = None,
        ok: Sequence[int] = (0,),
    ) -> str:
        """A command's output. An exit status outside `ok` stops the benchmark: a failure is not a timing."""
        result = subprocess.run(
            command, cwd=cwd, env={**self.env, **(env or {})}, input=stdin.encode(), capture_output=True
        )
        if result.returncode not in ok:
            raise SystemExit(
                f"{command} exited {result.returncode}:\n{(result.stdout + result.stderr)[-2000:].decode()}"
            )
        return result.stdout.decode()

    def time(
        self,
        command: Command,
        cwd: Path,
        *,
        stdin: str = "",
        env: Mapping[str, str] | None = None,
        ok: Sequence[int] = (0,),
        before: Callable[[], object] | None = None,
        runs: int | None = None,
    ) -> float:
        """The median wall time in seconds, after one run to warm up unless `runs` is 1. `before` is not timed."""
        count = runs or self.runs
        times = []
        for _ in range(count + (count > 1)):
            if before:
                before()
            start = time.perf_counter()
            self.run(command, cwd, stdin=stdin, env=env, ok=ok)
            times.append(time.perf_counter() - start)
        return statistics.median(times[-count:])

    def time_and_memory(
        self, command: Command, cwd: Path, *, env: Mapping[str, str] | None = None, ok: Sequence[int] = (0,)
    ) -> tuple[float, float]:
        """The seconds that one run takes, and the peak size of its largest process in megabytes. POSIX only."""
        seconds, peak = self.run([sys.executable, "-c", _MEASURE, *command], cwd, env=env, ok=ok).split()
        bytes_per_unit = 1 if sys.platform == "darwin" else 1024
        return float(seconds), int(peak) * bytes_per_unit / MEGABYTE

    def in_turns(self, *timings: Callable[[], float], runs: int | None = None) -> list[float]:
        """The median of each timing. They take turns, so that none gains from the order or from a drift in speed."""
        seconds: list[list[float]] = [[] for _ in timings]
        order = list(zip(timings, seconds, strict=True))
        for _ in range(runs or self.runs):
            for timing, results in order:
                results.append(timing())
            order.reverse()
        return list(map(statistics.median, seconds))

    def bare_python(self) -> float:
        """Measured anew beside each row, since a shared machine's speed drifts."""
        return self.time([sys.executable, "-c", "pass"], self.folder, runs=21)

    def row(
        self, name: str, seconds: float, peer: str = "a bare Python start", peer_seconds: float | None = None
    ) -> None:
        """Print one timing as a ratio to its peer's."""
        other = self.bare_python() if peer_seconds is None else peer_seconds
        print(f"{name:46} {seconds:7.3f} s  {seconds / other:7.3f} x {peer} ({other:.3f} s)", flush=True)

    def vault(self, name: str) -> Path:
        """A committed vault of its own, without hooks or caches; see `corpus` for what it holds."""
        root = self.folder / name
        shutil.copytree(self._original, root, symlinks=True, ignore=shutil.ignore_patterns("fedmem"))
        self.settle(root)
        return root

    def settle(self, root: Path) -> None:
        """Bring git's index up to date with files that were just written."""
        time.sleep(1)  # git rereads every file that is as new as its index
        self.run(["git", "update-index", "-q", "--really-refresh", "--force-write-index"], root)

    @cached_property
    def _original(self) -> Path:
        root = self.folder / "original"
        self.create_vault(root, self.fedmem)
        return root

    def create_vault(self, root: Path, fedmem: str | Path) -> None:
        """Make a vault without hooks with this `fedmem` program, and commit the notes."""
        answers = [f"--data={name}={value}" for name, value in corpus.ANSWERS.items()]
        self.run([fedmem, "init", root, "--defaults", *answers], self.folder)
        shutil.rmtree(root / ".git" / "hooks")
        corpus.fill(root, self.notes, self.shape)
        self.run(["git", "add", "-A"], root)
        self.run(["git", "commit", "-qm", "Add notes\n\nMemory-Actor: human"], root)
        self.run(["git", "gc", "-q"], root)
