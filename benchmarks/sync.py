"""A first `fedmem sync` to an empty remote, beside the same with a tenth of the history.

Each step of the history is a suggestion and its review, which adds a note, archives the suggestion and makes the
review log longer. One step in ten is made on a second machine, and merged.
"""

import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Bench
from benchmarks.policy import commit_command, file_command

STEPS = 200
MERGE_EVERY = 10
MAX_RUNS = 3
LOG = "99-archive/review-log.md"


def run(bench: Bench) -> None:
    short, short_count = _time_first_sync(bench, STEPS)
    long, long_count = _time_first_sync(bench, 10 * STEPS)
    bench.row(f"a first sync of {long_count:,} commits", long, f"one of {short_count:,}", short)


def _time_first_sync(bench: Bench, steps: int) -> tuple[float, int]:
    """Return the seconds that it takes, and the number of commits. Other notes would hide the history's share."""
    vault = bench.folder / f"sync-{steps}"
    remote = bench.folder / f"sync-{steps}.git"
    bench.run([bench.fedmem, "init", vault, "--defaults"], bench.folder)
    base = bench.run(["git", "rev-parse", "HEAD"], vault).strip()
    bench.run(
        ["git", "-c", "pack.compression=0", "fast-import", "--quiet"],
        vault,
        stdin="".join(_history(vault, base, steps)),
    )
    bench.run(["git", "reset", "-q", "--hard"], vault)
    bench.run(["git", "repack", "-qadf"], vault)  # fast-import chooses worse deltas than git's own packing.
    bench.run(["git", "remote", "add", "origin", remote], vault)

    def start_again() -> None:
        shutil.rmtree(remote, ignore_errors=True)
        shutil.rmtree(vault / ".git/fedmem", ignore_errors=True)
        bench.run(["git", "update-ref", "-d", "refs/remotes/origin/main"], vault)
        bench.run(["git", "init", "-q", "--bare", remote], bench.folder)

    seconds = bench.time([bench.fedmem, "sync"], vault, before=start_again, runs=min(bench.runs, MAX_RUNS))
    return seconds, int(bench.run(["git", "rev-list", "--count", "main"], remote)) - 1


def _history(vault: Path, base: str, steps: int) -> Iterator[str]:
    log = (vault / LOG).read_text("utf-8")
    tip = base
    for step in range(1, steps + 1):
        name = f"{step * 2654435761 % 16**12:012x}"
        fact = f"The queue of service {step} retries {step % 7 + 2} times before it gives up.\n"
        suggestion = f"---\nid: {name}\nsource: codex\n---\n{fact}"
        note = f"20-domains/engineering/service-{step}.md"
        proposed, merged, reviewed = 3 * step, 3 * step + 1, 3 * step + 2

        adding = file_command(f"90-inbox/{name}.md", suggestion)
        if step % MERGE_EVERY:
            yield commit_command(proposed, "main", "agent", f"from {tip}\n{adding}")
            tip = f":{proposed}"
        else:
            before_last_review = proposed - 3
            yield commit_command(proposed, "side", "agent", f"from :{before_last_review}\n{adding}")
            yield commit_command(merged, "main", "agent", f"from {tip}\nmerge :{proposed}\n{adding}")
            tip = f":{merged}"

        log += f'- 2026-03-01T09:30:00Z approved id={name} digest={name[::-1]} by="Vault Owner" to={note}\n'
        changes = [
            f"D 90-inbox/{name}.md\n",
            file_command(f"99-archive/inbox/{name}.md", suggestion),
            file_command(note, f"# Service {step}\n\n{fact}"),
            file_command(LOG, log),
        ]
        yield commit_command(reviewed, "main", "human", f"from {tip}\n{''.join(changes)}")
        tip = f":{reviewed}"
