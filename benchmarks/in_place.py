"""The brief and search in a repository whose decision records are served in place."""

import itertools
from pathlib import Path

from benchmarks.harness import Bench

RECORDS = 300
AGENT = {"FEDMEM_ACTOR": "agent"}
PROJECT = "---\nsources: [docs/adr]\n---\n# records\n"
CONTEXT = "The service has outgrown its first design, and the team has compared several ways to go on. " * 12


def _write_record(code: Path, number: int) -> None:
    status = f"Accepted\n\nSupersedes ADR-{number - 1}" if number % 10 == 0 else "Accepted"
    text = (
        f"# {number}. Use queue {number}\n\nDate: 2026-{number % 12 + 1:02}-{number % 28 + 1:02}\n\n"
        f"## Status\n\n{status}\n\n## Context\n\n{CONTEXT}\n\n## Decision\n\nJobs of kind k{number} get a queue.\n"
    )
    (code / "docs/adr" / f"{number:04}-use-a-queue.md").write_text(text)


def _commit(bench: Bench, folder: Path) -> None:
    bench.run(["git", "add", "-A"], folder)
    bench.run(["git", "commit", "-qm", "Add records\n\nMemory-Actor: human"], folder)


def run(bench: Bench) -> None:
    vault = bench.vault("in-place")
    (vault / "10-projects/records").mkdir()
    (vault / "10-projects/records/PROJECT.md").write_text(PROJECT)
    _commit(bench, vault)
    code = bench.folder / "code-with-records"
    (code / "docs/adr").mkdir(parents=True)
    bench.run(["git", "init", "-q"], code)
    for number in range(1, RECORDS + 1):
        _write_record(code, number)
    _commit(bench, code)
    bench.run([bench.fedmem, "connect", "--vault", vault, "--project", "records", "claude", "--yes"], code)

    search = [bench.fedmem, "search", "queue for k123 jobs"]
    if "repo:docs/adr/0123" not in bench.run(search, code, env=AGENT):
        raise SystemExit("the records are not served")
    bench.row(f"brief, {RECORDS} records in place", bench.time([bench.fedmem, "brief"], code, env=AGENT))
    bench.row(f"search, {RECORDS} records in place", bench.time(search, code, env=AGENT))
    numbers = itertools.count(RECORDS + 1)

    def commit_a_record() -> None:
        _write_record(code, next(numbers))
        _commit(bench, code)

    bench.row("search, after a commit there", bench.time(search, code, env=AGENT, before=commit_a_record))
