"""Time search and context as whole processes, for a person and an agent, and a first index against a cold lint."""

import shutil
import sys
from itertools import count

from benchmarks import corpus
from benchmarks.harness import Bench

QUESTION = "what is the retry timeout of the queue worker?"
ACTORS = {"person": {}, "agent": {"FEDMEM_ACTOR": "agent"}}

# What a hook adds to these is measured by the `hooks` area.
_READER = (
    "from fedmem.access import Access; from fedmem.actor import AGENT;"
    "from pathlib import Path; from fedmem.vault.vault import Vault; from fedmem.index.reader import reader_for;"
    "reader = reader_for(Vault(Path()), Access(AGENT), project='site');"
)
_INJECTED = {
    "brief": "from fedmem.recall.brief import brief; assert brief(reader, 9000).text",
    "prompt matches": f"from fedmem.recall.prompt_matches import clear_matches;"
    f"clear_matches(reader, {QUESTION!r}, max_characters=1500)",
}


def run(bench: Bench) -> None:
    vault = bench.vault("recall")
    commands = {
        "search": [bench.fedmem, "search", QUESTION, "--project", "site"],
        "context": [bench.fedmem, "context", "code-work", "--project", "site"],
    }
    edits = count()

    def delete_caches() -> None:
        shutil.rmtree(vault / ".git" / "fedmem", ignore_errors=True)

    def edit() -> None:
        with (vault / corpus.NOTE).open("a", encoding="utf-8") as note:
            note.write(f"\nEdit {next(edits)}.\n")

    def commit() -> None:
        edit()
        bench.run(["git", "commit", "-qam", "Edit a note\n\nMemory-Actor: human"], vault)

    lint = bench.time([bench.fedmem, "lint"], vault, ok=(0, 1), before=delete_caches, runs=1)
    first_index = bench.time(commands["search"], vault, before=delete_caches, runs=1)
    bench.row("first index", first_index, "a cold lint", lint)
    for name, command in commands.items():
        for actor, env in ACTORS.items():
            bench.row(f"{name}, {actor}, warm", bench.time(command, vault, env=env))
    for name, code in _INJECTED.items():
        bench.row(f"{name}, warm", bench.time([sys.executable, "-c", _READER + code], vault))
    for name, command in commands.items():
        bench.row(f"{name}, person, after an edit", bench.time(command, vault, before=edit))
        bench.row(f"{name}, agent, after a commit", bench.time(command, vault, env=ACTORS["agent"], before=commit))
