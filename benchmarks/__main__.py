"""python -m benchmarks [AREA ...] [--notes N ...] [--shape plain|dense]"""

import argparse
import tempfile
from collections.abc import Sequence
from importlib import import_module
from itertools import product
from pathlib import Path

from benchmarks.harness import Bench

AREAS = (
    "lint",
    "commit",
    "policy",
    "sync",
    "sandbox",
    "inbox",
    "recall",
    "in_place",
    "meaning",
    "hooks",
    "mcp",
    "harvest",
    "status",
    "secrets",
    "capture",
)
SIZE_FREE = ("policy", "sync", "harvest", "secrets", "capture")  # these make their own inputs, so they run once

USUAL_VAULT = ("plain", 10_000)
# A run with no arguments also measures these areas on other vaults.
OTHER_VAULTS = {
    ("dense", 10_000): ("lint", "recall"),
    ("plain", 100): ("lint", "recall", "hooks"),
    ("plain", 100_000): ("lint", "recall"),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("areas", nargs="*", metavar="AREA", help=f"any of {', '.join(AREAS)}; default: all")
    parser.add_argument("--notes", nargs="+", type=int, help="the sizes of vault; default: 10000")
    parser.add_argument("--shape", nargs="+", choices=["plain", "dense"], help="default: plain")
    parser.add_argument("--runs", type=int, default=7, help="timings are the median of this many runs")
    options = parser.parse_args()
    for (shape, notes), areas in _plan(options.areas, options.shape, options.notes).items():
        with tempfile.TemporaryDirectory(prefix="fedmem-bench-") as folder:
            bench = Bench(Path(folder), notes, shape, options.runs)
            for area in areas:
                print(f"\n## {area}" + ("" if area in SIZE_FREE else f": {notes:,} notes, {shape}"), flush=True)
                import_module(f"benchmarks.{area}").run(bench)


def _plan(
    areas: Sequence[str], shapes: Sequence[str] | None, sizes: Sequence[int] | None
) -> dict[tuple[str, int], Sequence[str]]:
    """Return the areas to measure on each shape and size of vault."""
    if not (areas or shapes or sizes):
        return {USUAL_VAULT: AREAS, **OTHER_VAULTS}
    usual_shape, usual_size = USUAL_VAULT
    areas = areas or AREAS
    plan = {}
    for vault in product(shapes or [usual_shape], sizes or [usual_size]):
        plan[vault] = areas
        areas = [area for area in areas if area not in SIZE_FREE]
    return plan


if __name__ == "__main__":
    main()
