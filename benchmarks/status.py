"""The commands that a person runs now and then."""

import itertools

from benchmarks.harness import Bench


def run(bench: Bench) -> None:
    vault = bench.vault("status")
    for command in (
        "--help",
        "explain link/missing",
        "checklist",
        "status",
        f"status --html {bench.folder / 'a.html'}",
    ):
        bench.row(command.partition(" /")[0], bench.time([bench.fedmem, *command.split(maxsplit=2)], vault))
    names = (f"Choice {number}" for number in itertools.count())
    times = [
        bench.time([bench.fedmem, "new", "decision", next(names), "--domain", "writing"], vault, runs=1)
        for _ in range(3)
    ]
    bench.row("new decision", min(times))
    remote = bench.folder / "remote.git"
    bench.run(["git", "add", "-A"], vault)
    bench.run(["git", "commit", "--allow-empty", "-qm", "Decide\n\nMemory-Actor: human"], vault)
    bench.run(["git", "clone", "-q", "--bare", vault, remote], vault)
    bench.run(["git", "remote", "add", "origin", remote], vault)
    bench.row("sync, with nothing to do", bench.time([bench.fedmem, "sync"], vault))
    bench.row("init", bench.time([bench.fedmem, "init", bench.folder / "new", "--defaults"], bench.folder, runs=1))
