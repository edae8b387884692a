"""`fedmem lint --since` over 1,000 commits, beside `git log -p` over them plus one warm lint."""

import random
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Bench

COMMITS = 1000


def run(bench: Bench) -> None:
    for name, merge_every in (("in a line", 0), ("one in ten a merge", 10)):
        vault = bench.vault(f"policy-{merge_every}")
        base = bench.run(["git", "rev-parse", "HEAD"], vault).strip()
        bench.run(["git", "fast-import", "--quiet"], vault, stdin="".join(_history(vault, base, merge_every)))
        bench.run(["git", "reset", "-q", "--hard"], vault)
        bench.run(["git", "gc", "-q"], vault)
        assert int(bench.run(["git", "rev-list", "--count", f"{base}.."], vault)) == COMMITS
        peer = bench.time(["git", "log", "-p", f"{base}.."], vault) + bench.time([bench.fedmem, "lint"], vault)
        seconds = bench.time([bench.fedmem, "lint", "--since", base], vault)
        bench.row(f"{COMMITS:,} commits, {name}", seconds, "git log -p and a warm lint", peer)


def _history(vault: Path, base: str, merge_every: int) -> Iterator[str]:
    """Half are a person's edits and half are suggestions. A merge is an agent's, as those of `fedmem sync` are."""
    chance = random.Random(1)
    notes = sorted(file.relative_to(vault).as_posix() for file in vault.glob("20-domains/**/*.md"))
    tip, side = base, ""
    for number in range(1, COMMITS + 1):
        suggestion = file_command(f"90-inbox/{number}.md", f"---\nid: s{number}\nsource: codex\n---\nFact {number}.\n")
        if merge_every and number % merge_every == 1:
            side = suggestion
            yield commit_command(number, "side", "agent", f"from {tip}\n{side}")
            continue
        if merge_every and number % merge_every == 0:
            yield commit_command(number, "main", "agent", f"from {tip}\nmerge :{number - merge_every + 1}\n{side}")
        elif number % 2:
            yield commit_command(number, "main", "agent", f"from {tip}\n{suggestion}")
        else:
            path = chance.choice(notes)
            text = (vault / path).read_text("utf-8") + f"\nOne more line, number {number}.\n"
            yield commit_command(number, "main", "human", f"from {tip}\n{file_command(path, text)}")
        tip = f":{number}"


def commit_command(number: int, branch: str, actor: str, rest: str) -> str:
    """Return a commit for `git fast-import`. Later ones can refer to it as `:NUMBER`."""
    committer = f"committer Vault Owner <owner@example.org> {1_790_000_000 + number} +0000"
    message = _data(f"Change {number}\n\nMemory-Actor: {actor}\n")
    return f"commit refs/heads/{branch}\nmark :{number}\n{committer}\n{message}{rest}\n"


def file_command(path: str, text: str) -> str:
    return f"M 100644 inline {path}\n{_data(text)}"


def _data(text: str) -> str:
    return f"data {len(text.encode())}\n{text}\n"
