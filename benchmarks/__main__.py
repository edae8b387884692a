"""python -m benchmarks [AREA ...] [--notes N ...] [--shape plain|dense]"""

import argparse
import tempfile
from importlib import import_module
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


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("areas", nargs="*", metavar="AREA", help=f"any of {', '.join(AREAS)}; default: all")
    parser.add_argument("--notes", nargs="+", type=int, default=[10_000])
    parser.add_argument("--shape", nargs="+", choices=["plain", "dense"], default=["plain"])
    parser.add_argument("--runs", type=int, default=7, help="timings are the median of this many runs")
    options = parser.parse_args()
    vaults = [(shape, notes) for shape in options.shape for notes in options.notes]
    for number, (shape, notes) in enumerate(vaults):
        with tempfile.TemporaryDirectory(prefix="fedmem-bench-") as folder:
            bench = Bench(Path(folder), notes, shape, options.runs)
            for area in options.areas or AREAS:
                if number == 0 or area not in SIZE_FREE:
                    print(f"\n## {area}" + ("" if area in SIZE_FREE else f": {notes:,} notes, {shape}"), flush=True)
                    import_module(f"benchmarks.{area}").run(bench)


if __name__ == "__main__":
    main()
