"""Time search by meaning against search by words, and against basic-memory if that is on the PATH.

This downloads the default model, unless FEDMEM_BENCH_MODEL names a folder that holds it.
"""

import os
import shutil
import sys
from pathlib import Path

from benchmarks.harness import Bench
from benchmarks.recall import QUESTION

_MAX_NOTES_FOR_PEER = 1000  # It takes minutes to index more.


def run(bench: Bench) -> None:
    vault = bench.vault("meaning")
    search = [bench.fedmem, "search", QUESTION, "--project", "site"]
    with_model = {"XDG_DATA_HOME": str(bench.folder / "model")}  # The other areas are timed without it.
    for_download = {name: value for name, value in os.environ.items() if name.startswith(("HF_", "SSL_"))}
    install = [bench.fedmem, "embeddings", "install", *filter(None, [os.environ.get("FEDMEM_BENCH_MODEL")])]

    bench.run(search, vault)
    bench.row("installing, with the first vectors", bench.time(install, vault, env=with_model | for_download, runs=1))
    by_meaning = bench.time(search, vault, env=with_model)
    bench.row("search by meaning", by_meaning, "search by words", bench.time(search, vault))
    if sys.platform == "linux":
        _, megabytes = bench.time_and_memory(search, vault, env=with_model)
        print(f"its peak memory: {megabytes:.0f} MB")
    peer = shutil.which("basic-memory")
    if peer and bench.notes <= _MAX_NOTES_FOR_PEER:
        bench.row("search by meaning", by_meaning, "basic-memory, by words", _time_peer(bench, peer, vault))


def _time_peer(bench: Bench, peer: str, vault: Path) -> float:
    notes = bench.folder / "peer-notes"  # basic-memory rewrites the notes that it indexes.
    shutil.copytree(vault, notes, ignore=shutil.ignore_patterns(".*"))
    env = {
        "BASIC_MEMORY_HOME": str(notes),
        "BASIC_MEMORY_DEFAULT_SEARCH_TYPE": "text",
        "BASIC_MEMORY_AUTO_UPDATE": "false",
        "BASIC_MEMORY_NO_PROMOS": "1",
    }
    bench.run([peer, "reindex", "--search"], notes, env=env)
    search = [peer, "tool", "search-notes", "retry timeout queue worker"]
    if "note-" not in bench.run(search, notes, env=env):
        raise SystemExit("basic-memory found nothing, so its time would mean nothing")
    return bench.time(search, notes, env=env)
