"""Retrieval quality on conversations in LoCoMo's format: `python -m benchmarks.retrieval DATA.json`.

Each session becomes one note, and all conversations are searched together, by the same code as `fedmem search`.
The data is not part of this project. LoCoMo: Maharana et al. 2024, snap-research/LoCoMo, CC BY-NC 4.0.
"""

import argparse
import json
import re
import statistics
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from fedmem.access import Access
from fedmem.actor import PERSON
from fedmem.index.reader import reader_for
from fedmem.recall.search import search
from fedmem.vault.vault import Vault

_FOLDER = "20-domains/chats"


class Question(NamedTuple):
    text: str
    evidence: set[str]  # The notes that hold its answer.


def write_sessions(root: Path, number: int, conversation: dict[str, Any]) -> dict[str, str]:
    """Write each session of a conversation as a note, and return the paths by the session's number."""
    paths = {}
    for key, turns in conversation.items():
        session = re.fullmatch(r"session_(\d+)", key)
        if session is None:
            continue
        path = f"{_FOLDER}/c{number}s{session[1]}.md"
        time = conversation[f"{key}_date_time"]
        bullets = "".join(f"- **{turn['speaker']}:** {turn['text']}\n" for turn in turns)
        (root / path).write_bytes(f"# Chat at {time}\n\n{bullets}".encode())
        paths[session[1]] = path
    return paths


def write_notes(root: Path, samples: list[dict[str, Any]]) -> list[Question]:
    """Write every conversation, and return the questions that have usable evidence."""
    (root / _FOLDER).mkdir(parents=True)
    questions = []
    for number, sample in enumerate(samples):
        paths = write_sessions(root, number, sample["conversation"])
        for item in sample["qa"]:
            cited_sessions = re.findall(r"D(\d+):", " ".join(item.get("evidence", ())))
            evidence = {paths[session] for session in cited_sessions if session in paths}
            if evidence:
                questions.append(Question(item["question"], evidence))
    return questions


def score(root: Path, questions: list[Question]) -> tuple[float, float]:
    """Return recall@5, and the mean reciprocal rank over the top 10."""
    vault = Vault(root)
    vault.state_dir = root.parent / "state"  # This keeps the index out of the user's own cache.
    reader = reader_for(vault, Access(PERSON))
    recalls = []
    reciprocal_ranks = []
    for question in questions:
        found = [hit.path for hit in search(reader, question.text, limit=10)]
        recalls.append(len(question.evidence.intersection(found[:5])) / len(question.evidence))
        reciprocal_ranks.append(_reciprocal_rank(found, question.evidence))
    return statistics.mean(recalls), statistics.mean(reciprocal_ranks)


def _reciprocal_rank(found: list[str], evidence: set[str]) -> float:
    for rank, path in enumerate(found, 1):
        if path in evidence:
            return 1 / rank
    return 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a JSON list of {conversation, qa}")
    samples = json.loads(parser.parse_args().data.read_bytes())
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder) / "vault"
        questions = write_notes(root, samples)
        recall, reciprocal_rank = score(root, questions)
    print(f"{len(questions)} questions: recall@5 {recall:.3f}, MRR {reciprocal_rank:.3f}")


if __name__ == "__main__":
    main()
