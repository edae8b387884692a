"""A whole `git commit` of one edited note, beside the same commit under release 0.1.0 and its own hooks.

The release is installed from this repository's history, so this needs a full clone and a package index.
"""

import itertools
import os
import sys
from pathlib import Path

from benchmarks import corpus
from benchmarks.harness import BIN, Bench

RELEASE = "313c730"
REPOSITORY = Path(__file__).resolve().parent.parent
# The environment is cleared, but pip must still find its index.
NETWORK_VARIABLES = ("PIP_", "SSL_CERT_", "REQUESTS_CA_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")


def run(bench: Bench) -> None:
    network = {name: value for name, value in os.environ.items() if name.upper().startswith(NETWORK_VARIABLES)}
    old_vault = _released_vault(bench, network)
    vault = bench.vault("commit")
    bench.run([bench.fedmem, "init", "."], vault)

    released = _time_commit(bench, old_vault, network)
    bench.row("git commit", _time_commit(bench, vault, {}), f"the same under {RELEASE}", released)


def _released_vault(bench: Bench, network: dict[str, str]) -> Path:
    """Install the release in its own virtual environment, and have it make a vault with the same notes."""
    source = bench.folder / "release"
    bench.run(["git", "clone", "-q", "--no-checkout", REPOSITORY, source], bench.folder)
    bench.run(["git", "checkout", "-q", "-B", "release", RELEASE], source)
    bench.run(["git", "remote", "remove", "origin"], source)

    environment = bench.folder / "release-venv"
    programs = environment / BIN.name
    bench.run([sys.executable, "-m", "venv", "--without-pip", environment], bench.folder)
    install = [sys.executable, "-m", "pip", "--python", environment, "install", "-q", "--no-compile", source]
    bench.run(install, bench.folder, env=network)

    vault = bench.folder / "commit-release"
    bench.create_vault(vault, programs / "fedmem")
    bench.settle(vault)
    bench.run([programs / "fedmem", "init", "."], vault)
    return vault


def _time_commit(bench: Bench, vault: Path, env: dict[str, str]) -> float:
    edits = itertools.count()

    def stage() -> None:
        with (vault / corpus.NOTE).open("a") as note:
            note.write(f"\nEdit {next(edits)}.\n")
        bench.run(["git", "add", corpus.NOTE], vault)

    command = ["git", "commit", "-qm", "Edit a note"]
    stage()
    bench.run(command, vault, env=env)  # Under the release, pre-commit installs the hooks' environment now.
    seconds = bench.time(command, vault, before=stage)
    if "Memory-Actor: human" not in bench.run(["git", "log", "-1"], vault):
        raise SystemExit(f"the git hooks did not run in {vault}")
    return seconds
