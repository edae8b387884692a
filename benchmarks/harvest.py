"""Harvest and session search on one 200 MB transcript: time and peak memory. POSIX only."""

import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.harness import Bench

MEGABYTE = 1_000_000
TRANSCRIPT_BYTES = 200 * MEGABYTE
MAX_MEMORY = 150 * MEGABYTE
_TOOL_CALLS = 6
_PROMPTS = (
    "Why do the webhook retries stop after the third attempt?",
    "Add a health route, and run the tests.",
    "The flag is defined but never read. Remove it.",
    "We decided to use Postgres for orders.",
)
_REPORT = "I changed `worker.py` so that a failed job goes back on the queue, and added a test. All tests pass."


def run(bench: Bench) -> None:
    vault, repository = bench.folder / "harvest-vault", bench.folder / "harvest-code"
    bench.run([bench.fedmem, "init", vault, "--defaults", "--data=projects=shop"], bench.folder)
    bench.run(["git", "init", "-q", repository], bench.folder)
    bench.run([bench.fedmem, "connect", "--project", "shop", "--vault", vault, "--yes", "claude"], repository)
    transcript = bench.home / ".claude" / "projects" / "shop" / "long.jsonl"
    print(f"one transcript of {TRANSCRIPT_BYTES // MEGABYTE} MB, with {_write(transcript, repository):,} turns")
    parse = [sys.executable, "-c", "import json, sys\nfor line in open(sys.argv[1], 'rb'): json.loads(line)"]
    peer = bench.time([*parse, transcript], repository, runs=1)
    search = ["search", "--sessions", "webhook retries"]
    steps = {"harvest": ["harvest"], "harvest again": ["harvest"], "first search": search, "search again": search}
    for name, arguments in steps.items():
        seconds, memory = _measure(bench, arguments, repository)
        bench.row(f"{name}, peak {memory / MEGABYTE:.0f} MB", seconds, "only parsing its JSON", peer)
        if memory > MAX_MEMORY:
            raise SystemExit(f"{name} took more than {MAX_MEMORY // MEGABYTE} MB")
    bench.run([bench.fedmem, "disconnect", "--yes"], repository)
    transcript.unlink()


def _write(file: Path, repository: Path) -> int:
    """Turns, each made distinct and given a report, between tool results of 0.2 to 8 kB."""
    chance = random.Random(1)
    file.parent.mkdir(parents=True)
    count = 0
    with file.open("w", encoding="utf-8") as stream:

        def record(kind: str, content: object) -> None:
            fields = {"type": kind, "cwd": str(repository), "timestamp": "2026-05-04T10:00:00Z"}
            stream.write(json.dumps(fields | {"message": {"content": content}}) + "\n")

        while stream.tell() < TRANSCRIPT_BYTES:
            count += 1
            record("user", f"Ticket {count}.\n\n{chance.choice(_PROMPTS)}")
            for _ in range(_TOOL_CALLS):
                record("user", [{"type": "tool_result", "content": "    return rows[0]\n" * chance.randint(10, 400)}])
            reply = "\n\n".join([*[_REPORT] * 5, f"That was ticket {count}."])
            record("assistant", [{"type": "text", "text": reply}])
    os.utime(file, (time.time() - 3600,) * 2)
    return count


def _measure(bench: Bench, arguments: list[str], folder: Path) -> tuple[float, int]:
    """Seconds, and the peak resident size in bytes."""
    start = time.perf_counter()
    with subprocess.Popen([bench.fedmem, *arguments], cwd=folder, env=bench.env, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"fedmem {arguments[0]} failed")
    return time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
