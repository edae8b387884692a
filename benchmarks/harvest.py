"""Harvest and session search on one 200 MB transcript: time and peak memory. POSIX only."""

import json
import os
import random
import sys
import time
from pathlib import Path

from benchmarks.harness import MEGABYTE, Bench

TRANSCRIPT_BYTES = 200 * MEGABYTE
MAX_MEGABYTES = 150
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
        seconds, megabytes = bench.time_and_memory([bench.fedmem, *arguments], repository)
        bench.row(f"{name}, peak {megabytes:.0f} MB", seconds, "only parsing its JSON", peer)
        if megabytes > MAX_MEGABYTES:
            raise SystemExit(f"{name} took more than {MAX_MEGABYTES} MB")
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
