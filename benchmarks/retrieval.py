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
from typing import Any

from fedmem.access import Access
from fedmem.actor import PERSON
from fedmem.index.reader import reader_for
from fedmem.recall.search import search
from fedmem.vault.vault import Vault

Question = tuple[str, set[str]]  # its text, and the notes that hold its evidence


def write_notes(root: Path, samples: list[dict[str, Any]]) -> list[Question]:
    """The questions that have usable evidence."""
    questions = []
    (root / "20-domains/chats").mkdir(parents=True)
    for number, sample in enumerate(samples):
        conversation, paths = sample["conversation"], {}
        for key, turns in conversation.items():
            if session := re.fullmatch(r"session_(\d+)", key):
                paths[session[1]] = path = f"20-domains/chats/c{number}s{session[1]}.md"
                bullets = "".join(f"- **{turn['speaker']}:** {turn['text']}\n" for turn in turns)
                (root / path).write_bytes(f"# Chat at {conversation[f'{key}_date_time']}\n\n{bullets}".encode())
        for each in sample["qa"]:
            cited = re.findall(r"D(\d+):", " ".join(each.get("evidence", ())))
            if evidence := {paths[session] for session in cited if session in paths}:
                questions.append((each["question"], evidence))
    return questions


def score(root: Path, questions: list[Question]) -> tuple[float, float]:
    """Recall@5, and the mean reciprocal rank over the top 10."""
    vault = Vault(root)
    vault.state_dir = root.parent / "state"  # not the user's own cache
    reader = reader_for(vault, Access(PERSON))
    recalls, ranks = [], []
    for question, evidence in questions:
        found = [hit.path for hit in search(reader, question, limit=10)]
        recalls.append(len(evidence.intersection(found[:5])) / len(evidence))
        ranks.append(next((1 / rank for rank, path in enumerate(found, 1) if path in evidence), 0))
    return statistics.mean(recalls), statistics.mean(ranks)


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
