"""Starting `fedmem sandbox` for one project in a vault with 300 MB of images, beside the same vault without them."""

import os
import random
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.harness import Bench

IMAGES = 300
IMAGE_BYTES = 1024 * 1024
FOLDER = "20-domains/engineering/images"
NOTE = "20-domains/engineering/edited.md"
QUICK_RUNS = 21


def run(bench: Bench) -> None:
    if not shutil.which("bwrap"):
        print("skipped, because bubblewrap is not installed")
        return
    plain = bench.vault("sandbox-plain")
    with_images = bench.vault("sandbox-images")
    _add_images(bench, with_images)
    code = bench.folder / "sandbox-code"
    code.mkdir()

    def sandbox(vault: Path, *command: str | Path) -> list[str | Path]:
        return [bench.fedmem, "sandbox", "--vault", vault, "--project", "site", "--", *command]

    def start(vault: Path, prepare: Callable[[Bench, Path], None] | None) -> float:
        if prepare:
            prepare(bench, vault)
        os.sync()  # No start should pay for writing out the files of the one before it.
        return bench.time(sandbox(vault, "true"), code, runs=1)

    def compare(name: str, runs: int, prepare: Callable[[Bench, Path], None] | None = None) -> None:
        peer, seconds = bench.in_turns(partial(start, plain, prepare), partial(start, with_images, prepare), runs=runs)
        bench.row(f"sandbox with {IMAGES} MB of images, {name}", seconds, "the same without them", peer)

    compare("the first start", bench.runs, _delete_caches)
    compare("after a commit", bench.runs, _commit_an_edit)
    compare("a later start", QUICK_RUNS)

    size = bench.run(sandbox(with_images, "sh", "-c", 'cat "$0"/* | wc -c', with_images / FOLDER), code)
    if int(size) != IMAGES * IMAGE_BYTES:
        raise SystemExit(f"the sandbox shows only {int(size):,} bytes of the images")


def _delete_caches(bench: Bench, vault: Path) -> None:
    shutil.rmtree(vault / ".git/fedmem", ignore_errors=True)


def _commit_an_edit(bench: Bench, vault: Path) -> None:
    with (vault / NOTE).open("a") as stream:
        stream.write("One more line.\n")
    bench.run(["git", "add", NOTE], vault)
    bench.run(["git", "commit", "-qm", "Edit a note\n\nMemory-Actor: human"], vault)


def _add_images(bench: Bench, vault: Path) -> None:
    """Commit files of random bytes, which compress as badly as photographs do."""
    chance = random.Random(1)
    (vault / FOLDER).mkdir()
    for number in range(IMAGES):
        data = b"\x89PNG\r\n\x1a\n" + chance.randbytes(IMAGE_BYTES)
        (vault / FOLDER / f"image-{number}.png").write_bytes(data[:IMAGE_BYTES])
    bench.run(["git", "-c", "core.compression=0", "add", "-A"], vault)
    bench.run(["git", "commit", "-qm", "Add images\n\nMemory-Actor: human"], vault)
    bench.settle(vault)
