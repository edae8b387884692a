"""Capture: how often the cues fire on real prompts, how often they are right, and what a turn costs a hook.

    python -m benchmarks.capture TURNS.jsonl [--half tuning|held-out] [--show]

Each line of the sample has `repo` and `person`, and may have `captured`: sentences with a `text` and a `label`. The
repositories are sorted by name and dealt in turn to the tuning half and the held-out half. capture_labels.json has
model-made labels for the sentences that the sample does not label, each under a hash of its text.
"""

import argparse
import hashlib
import json
import sys
from collections import Counter
from pathlib import Path

from benchmarks.harness import Bench
from fedmem.capture.cues import find_statements
from fedmem.vault.config import CaptureSettings

_HALVES = ("tuning", "held-out")
_RIGHT = ("keep", "marginal")
_LABELS = Path(__file__).with_name("capture_labels.json")
_FIND = """
import sys
from fedmem.capture.cues import find_statements
from fedmem.vault.config import CaptureSettings
find_statements(sys.argv[1], CaptureSettings(True, ["en", "pt"], {}))
"""
_PROMPTS = {
    "no cue word": "Add a health route.",
    "a near miss": "The flag is never read.",
    "a decision": "We decided to use Postgres.",
}


def run(bench: Bench) -> None:
    for name, prompt in _PROMPTS.items():
        bench.row(f"cues in a new process, {name}", bench.time([sys.executable, "-c", _FIND, prompt], bench.folder))


def score(sample: Path, half: str, *, show: bool) -> None:
    turns = [json.loads(line) for line in sample.read_bytes().splitlines()]
    repositories = sorted({turn["repo"] for turn in turns})[_HALVES.index(half) :: 2]
    turns = [turn for turn in turns if turn["repo"] in repositories]
    own_labels = json.loads(_LABELS.read_text(encoding="utf-8"))
    settings = CaptureSettings(enabled=True, languages=["en", "pt"], cues={})

    labels: Counter[str] = Counter()
    from_sample = 0
    durable_turns = Counter[bool]()
    for turn in turns:
        sample_labels = {captured["text"]: captured["label"] for captured in turn.get("captured") or []}
        statements = find_statements(turn["person"], settings)
        if turn.get("durable"):
            durable_turns[bool(statements)] += 1
        for statement in statements:
            key = hashlib.sha256(statement.text.encode()).hexdigest()[:12]
            label = sample_labels.get(statement.text) or own_labels.get(key, "unlabelled")
            labels[label] += 1
            from_sample += statement.text in sample_labels
            if show:
                print(key, label, json.dumps(statement.text))

    total = labels.total()
    right = sum(labels[label] for label in _RIGHT)
    print(f"{half}: {len(repositories)} repositories, {len(turns):,} turns")
    print(f"{total} suggestions, {100 * total / len(turns):.2f} in 100 turns; {right} worth keeping or marginal")
    print(f"labels: {dict(labels)}; {from_sample} are the sample's own")
    print(f"{durable_turns[True]} of the {durable_turns.total()} turns labelled durable gave a suggestion")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.capture")
    parser.add_argument("sample", type=Path)
    parser.add_argument("--half", choices=_HALVES, default="tuning")
    parser.add_argument("--show", action="store_true", help="print each suggestion, with its hash and label")
    options = parser.parse_args()
    score(options.sample, options.half, show=options.show)


if __name__ == "__main__":
    main()
