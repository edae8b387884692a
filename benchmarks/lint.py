"""The linter beside rumdl, kingfisher and the plain stack."""

import itertools
import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import corpus
from benchmarks.harness import BIN, Bench, Command

PLAIN_STACK = [sys.executable, str(Path(__file__).with_name("plain_stack.py"))]
KINGFISHER = [str(BIN / "kingfisher"), "scan", ".", "--no-validate", "--no-update-check", "--git-history", "none"]
# Without these four style rules rumdl has next to nothing to print, as fedmem has not.
RUMDL = [str(BIN / "rumdl"), "check", "--disable", "MD013,MD025,MD057,MD059"]
FINDINGS_OR_NONE = (0, 1, 200)  # the exit codes; 200 is kingfisher's for findings
MAX_NOTES_FOR_PLAIN_STACK = 1_000  # It takes about 15 ms a note.


def run(bench: Bench) -> None:
    vault = bench.vault("lint")
    (vault / ".git/info").mkdir(exist_ok=True)
    (vault / ".git/info/exclude").write_text(".rumdl_cache\n")
    lint = [bench.fedmem, "lint"]
    edits = itertools.count()

    def forget() -> None:
        shutil.rmtree(vault / ".git/fedmem", ignore_errors=True)

    def edit() -> None:
        with (vault / corpus.NOTE).open("a") as note:
            note.write(f"\nEdit {next(edits)}.\n")

    def stage() -> None:
        edit()
        bench.run(["git", "add", corpus.NOTE], vault)

    def once(command: Command, before: Callable[[], None] | None = None) -> Callable[[], float]:
        return partial(bench.time, command, vault, ok=FINDINGS_OR_NONE, before=before, runs=1)

    runs = min(bench.runs, 3) if bench.notes > 10_000 else bench.runs * 2 + 1
    cold, rumdl, kingfisher = bench.in_turns(
        once(lint, forget), once([*RUMDL, "--no-cache", "."]), once(KINGFISHER), runs=runs
    )
    bench.row("cold lint", cold, f"rumdl {rumdl:.2f} + kingfisher {kingfisher:.2f}", rumdl + kingfisher)
    if bench.notes <= MAX_NOTES_FOR_PLAIN_STACK:
        bench.row("cold lint", cold, "the plain stack", bench.time(PLAIN_STACK, vault, runs=1))
    for name, before in (("warm lint", None), ("warm lint, one note changed", edit)):
        warm, peer = bench.in_turns(once(lint, before), once([*RUMDL, "."], before), runs=runs)
        bench.row(name, warm, "rumdl, cached", peer)
    staged, one_note = bench.in_turns(once([*lint, "--staged"], stage), once([*PLAIN_STACK, corpus.NOTE]), runs=runs)
    bench.row("lint --staged, one note changed", staged, "the plain stack on that note", one_note)

    if sys.platform == "linux":
        forget()
        _, megabytes = bench.time_and_memory(lint, vault, ok=FINDINGS_OR_NONE)
        print(f"cold lint, peak memory of the largest process: {megabytes:.0f} MB")
