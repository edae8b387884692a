"""How often a held memory is shown beside a new one: `python -m benchmarks.neighbours DATA.json [--model MODEL]`.

The data is `{"pairs": [{"held", "new", "label"}]}`, and is not part of this project. Every held memory is put in one
vault. The pairs are reported in two halves, so that one can be kept back from tuning.
"""

import argparse
import json
import subprocess
from collections import Counter
from pathlib import Path

from benchmarks.retrieval import NOTES_FOLDER, scratch_vault
from fedmem import Memory
from fedmem.api.embeddings import install_embeddings
from fedmem.inbox.neighbours import Neighbours
from fedmem.vault.suggestions import Suggestion


def report(name: str, finder: Neighbours, pairs: list[dict[str, str]]) -> None:
    shown: Counter[str] = Counter()
    close: Counter[str] = Counter()
    for pair in pairs:
        for neighbour in finder.of(Suggestion("new", "", {}, pair["new"])):
            if neighbour.text == pair["held"]:
                shown[pair["label"]] += 1
                close[pair["label"]] += neighbour.is_close
    for label, total in Counter(pair["label"] for pair in pairs).items():
        print(f"{name}, {label}: {shown[label]} of {total} shown, {close[label]} as close")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", help="compare meanings, with this embedding model's name or folder")
    options = parser.parse_args()
    pairs = json.loads(options.data.read_bytes())["pairs"]
    with scratch_vault() as root:
        for number, text in enumerate(dict.fromkeys(pair["held"] for pair in pairs)):
            (root / NOTES_FOLDER / f"{number}.md").write_bytes(f"{text}\n".encode())
        commit_all(root)
        memory = Memory(root, "human")
        if options.model:
            install_embeddings(memory, options.model, lambda done, total: None)
        finder = Neighbours(memory.vault, memory.access)
        report("first half", finder, pairs[: len(pairs) // 2])
        report("second half", finder, pairs[len(pairs) // 2 :])


def commit_all(root: Path) -> None:
    """Only committed memory is compared."""
    identity = ["-c", "user.name=Vault Owner", "-c", "user.email=owner@example.org"]
    for arguments in (["init", "-q"], ["add", "-A"], [*identity, "commit", "-qm", "Add notes\n\nMemory-Actor: human"]):
        subprocess.run(["git", *arguments], cwd=root, check=True)


if __name__ == "__main__":
    main()
