"""Model-labelled turns, and the judge's score on them.

In `turns/*.txt` a turn begins with `= KINDS` or `= none`. `P:` is the person and `A:` the agent; indented lines
continue either.
"""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from fedmem.capture.cue_judge import CueJudge
from fedmem.vault.cache import Cache
from fedmem.vault.config import load_config

SETS = sorted((Path(__file__).parent / "turns").glob("*.txt"))
HELD_OUT = Path(__file__).parent / "turns" / "held_out.txt"  # the cues were tuned on all the other sets
SETTINGS = load_config(None, Cache(None)).capture


class Turn(NamedTuple):
    kinds: list[str]
    person: str
    agent: str


class Score(NamedTuple):
    precision: float
    recall: float
    wrong: list[str]


def read_turns(file):
    turns = []
    for entry in re.split(r"(?m)^= ", file.read_text(encoding="utf-8"))[1:]:
        kinds, _, said = entry.partition("\n")
        person, _, agent = said.partition("\nA: ")
        messages = (text.removeprefix("P: ").replace("\n  ", "\n").strip() for text in (person, agent))
        turns.append(Turn([kind for kind in kinds.split() if kind != "none"], *messages))
    return turns


def score(turns):
    """Counted by suggestion: a second one for the same statement, or one of the wrong kind, is junk."""
    judge = CueJudge(SETTINGS)
    right = made = 0
    wrong = []
    for turn in turns:
        found = judge(turn.person, turn.agent)
        kinds = Counter(statement.kind for statement in found)
        right += (kinds & Counter(turn.kinds)).total()
        made += len(found)
        if kinds != Counter(turn.kinds):
            wrong.append(f"{turn} -> {found}")
    return Score(right / made, right / sum(len(turn.kinds) for turn in turns), wrong)
