"""Starting `fedmem sandbox` for one project in a vault with 300 MB of images, beside the same vault without them."""

import random
import shutil
from pathlib import Path

from benchmarks.harness import Bench

IMAGES = 300
IMAGE_BYTES = 1024 * 1024
FOLDER = "20-domains/engineering/images"
MAX_RUNS = 3  # A start takes seconds in a large vault.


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

    for name, runs in (("the first start", 1), ("a later start", min(bench.runs, MAX_RUNS))):
        peer = bench.time(sandbox(plain, "true"), code, runs=runs)
        seconds = bench.time(sandbox(with_images, "true"), code, runs=runs)
        bench.row(f"sandbox with {IMAGES} MB of images, {name}", seconds, "the same without them", peer)

    size = bench.run(sandbox(with_images, "sh", "-c", 'cat "$0"/* | wc -c', with_images / FOLDER), code)
    if int(size) != IMAGES * IMAGE_BYTES:
        raise SystemExit(f"the sandbox shows only {int(size):,} bytes of the images")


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
