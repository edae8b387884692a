"""Capture: its score on the model-labelled turns, and what a turn costs a hook."""

import sys

from benchmarks.harness import Bench
from tests.capture.labelled import HELD_OUT, SETS, read_turns, score

_JUDGE = """
import sys
from fedmem.capture.cue_judge import CueJudge
CueJudge({"languages": ["en", "pt"], "cues": {}})(*sys.argv[1:])
"""
_TURNS = {
    "no cue word": ("Add a health route.", "Done."),
    "near misses": ("Use the old router.", "I added `/health`. It was missing because nobody needed it."),
    "a decision": ("We decided to use Postgres.", "Understood."),
}


def run(bench: Bench) -> None:
    for file in SETS:
        turns = read_turns(file)
        result, misses = score(turns), sum(not turn.kinds for turn in turns)
        name = f"{file.stem}{'' if file == HELD_OUT else ' (tuned on)'}: {len(turns)} turns, {misses} near misses"
        print(f"{name:54} precision {result.precision:.3f}, recall {result.recall:.3f}")
    for name, turn in _TURNS.items():
        bench.row(f"judge in a new process, {name}", bench.time([sys.executable, "-c", _JUDGE, *turn], bench.folder))
