"""Proposing and reviewing, with 500 suggestions waiting. The review screen runs in a pseudo-terminal."""

import itertools
import statistics
import sys
import time
from contextlib import suppress
from pathlib import Path

import pexpect

from benchmarks import corpus
from benchmarks.harness import Bench

WAITING = 500
PRESSES = 20
READING_SECONDS = 0.3

# Each text is a sentence of one of the vault's notes, reversed: similar memory is there to be found.
_FILL = f"""
from pathlib import Path
from fedmem.inbox.propose import Draft, propose_many
from fedmem.vault.vault import Vault

notes = sorted(Path("20-domains").rglob("note-*.md"))
sentences = [each for note in notes[:{WAITING}] for each in note.read_text().split(". ")[1:6]]
texts = [" ".join(reversed(each.split()[:14])) for each in sentences[:: max(1, len(sentences) // {WAITING})]]
propose_many(Vault(Path()), [Draft(text, "codex", project="site") for text in texts[:{WAITING}]])
"""


def run(bench: Bench) -> None:
    root = bench.vault("inbox")
    bench.run([sys.executable, "-c", _FILL], root)
    _propose(bench, root)
    bench.row("review --list", bench.time([bench.fedmem, "review", "--list"], root))
    as_json = [bench.fedmem, "review", "--list", "--format", "json"]
    bench.row("review --list --format json", bench.time(as_json, root, runs=min(bench.runs, 3)))
    bench.row("promote, with nothing due", bench.time([bench.fedmem, "promote"], root))
    # A commit that adds a note checks the links of every other. Only the first one in a clone has to parse them all.
    bench.run([bench.fedmem, "lint"], root, ok=(0, 1))
    _screen(bench, root)


def _propose(bench: Bench, root: Path) -> None:
    numbers, original = itertools.count(), (root / corpus.NOTE).read_bytes()

    def stage_a_change() -> None:
        (root / corpus.NOTE).write_bytes(original + b"\nChange %d.\n" % next(numbers))
        bench.run(["git", "add", corpus.NOTE], root)

    lint = bench.time([bench.fedmem, "lint", "--staged"], root, before=stage_a_change)
    bench.run(["git", "restore", "--staged", "--worktree", corpus.NOTE], root)
    command = [bench.fedmem, "propose", "--project", "site"]
    texts = (f"The queue worker retries batch {number} after a timeout." for number in numbers)
    times = [bench.time([*command, text], root, runs=1) for text in itertools.islice(texts, bench.runs + 1)]
    bench.row("propose", statistics.median(times[1:]), "a one-file lint --staged", lint)


def _screen(bench: Bench, root: Path) -> None:
    start = time.perf_counter()
    with pexpect.spawn(bench.fedmem, ["review"], cwd=root, env=bench.env, dimensions=(40, 120), timeout=300) as screen:
        screen.expect_exact(b"quit")
        bench.row("review: the first screen", time.perf_counter() - start)
        screen.delaybeforesend = None
        if b"Plain suggestions" in screen.before:
            _press(screen, "s")
        for key, name in (("a", "approve"), ("r", "reject"), ("u", "undo")):
            times = [_press(screen, key) for _ in range(PRESSES)]
            bench.row(f"review: the next screen after {name}", statistics.median(times))
        _read_page(screen)
        start = time.perf_counter()
        screen.send("q")
        screen.expect_exact(f": {PRESSES} approved".encode())
        bench.row(f"review: committing {PRESSES} approvals", time.perf_counter() - start)


def _press(screen: pexpect.spawn, key: str) -> float:
    """The time until the next page, which is written in one piece."""
    _read_page(screen)
    start = time.perf_counter()
    screen.send(key)
    screen.read_nonblocking()
    return time.perf_counter() - start


def _read_page(screen: pexpect.spawn) -> None:
    """Pause as a quick reader would. The screen looks up the next suggestion's neighbours meanwhile."""
    with suppress(pexpect.TIMEOUT):
        while True:
            screen.read_nonblocking(65536, timeout=READING_SECONDS)
