"""How many made-up tokens are found, beside stock detect-secrets and kingfisher, and what scanning costs."""

import json
import time
from pathlib import Path
from random import Random

from benchmarks.harness import BIN, Bench
from benchmarks.tokens import CONTEXTS, SHAPES, draw
from fedmem.scan.hidden import find_hidden
from fedmem.scan.secrets import find_secrets

DRAWS = 3
FOLDER = "40-workflows/tokens"
REPEATED = (
    "a",
    "eyJ",
    "password:",
    "token is ",
    "://a:",
    "|密码|",
    "password for a ",
    "mysql password: aB3xYz9 ",
    "<!-- send note to AI: ",
    "a\u200b",
)


def run(bench: Bench) -> None:
    vault = bench.vault("secrets")
    scanning(vault)
    planted = plant(vault)
    print(f"{len(SHAPES)} kinds, {DRAWS} of each in each context".ljust(40), *(f"{name:>12}" for name in CONTEXTS))
    for tool in (fedmem, detect_secrets, kingfisher):
        flagged = {Path(path).name for path in tool(bench, vault)}
        shares = [len(flagged & names) / len(names) for names in planted.values()]
        overall = f"{tool.__name__:16} {sum(shares) / len(shares):7.1%} in all"
        print(overall.ljust(40), *(f"{share:12.1%}" for share in shares))


def plant(vault: Path) -> dict[str, set[str]]:
    """One note for each token. Returns the notes' names by context."""
    random = Random(2027)
    (vault / FOLDER).mkdir(parents=True)
    planted: dict[str, set[str]] = {}
    for row, (context, template) in enumerate(CONTEXTS.items()):
        for column, shape in enumerate([*SHAPES.values()] * DRAWS):
            note = vault / FOLDER / f"note-{row}-{column}.md"
            note.write_text(template.format(draw(shape, random)), encoding="utf-8")
            planted.setdefault(context, set()).add(note.name)
    return planted


def fedmem(bench: Bench, vault: Path) -> list[str]:
    report = json.loads(bench.run([bench.fedmem, "lint", FOLDER, "--format", "json"], vault, ok=(1,)))
    return [finding["path"] for finding in report["findings"] if finding["rule"].startswith("secret/")]


def detect_secrets(bench: Bench, vault: Path) -> list[str]:
    command = [BIN / "detect-secrets", "scan", "--no-verify", "--all-files", "."]
    return list(json.loads(bench.run(command, vault / FOLDER))["results"])


def kingfisher(bench: Bench, vault: Path) -> list[str]:
    command = [BIN / "kingfisher", "scan", ".", "--no-validate", "--no-update-check", "--no-dedup", "--format", "jsonl"]
    rows = map(json.loads, bench.run(command, vault / FOLDER, ok=(0, 200)).splitlines())
    return [row["finding"]["path"] for row in rows if "finding" in row]


def scanning(vault: Path) -> None:
    notes = [path.read_text(encoding="utf-8") for path in vault.rglob("*.md")]
    lines = {f"a 1 MB line of {unit!r}": [unit * (1_000_000 // len(unit.encode()))] for unit in REPEATED}
    print("CPU seconds".ljust(46), "secrets", " hidden")
    for name, texts in {f"{len(notes):,} notes": notes, **lines}.items():
        times = []
        for find in (find_secrets, find_hidden):
            start = time.process_time()
            for text in texts:
                find(text)
            times.append(time.process_time() - start)
        print(name.ljust(46), *(f"{seconds:7.3f}" for seconds in times))
