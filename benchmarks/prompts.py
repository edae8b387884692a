"""Recall on a prompt: `python -m benchmarks.prompts FOLDER`.

FOLDER holds `obsidian-vault/`, `conversations/turns.jsonl` and `retrieval/engineering.json`, which are not part of
this project. No prompt concerns that vault, so each one that recalls a note is a false alarm. The repositories are
split in two by name, so that thresholds can be tuned on one half and reported on the other.
"""

import argparse
import json
import shutil
from pathlib import Path

from benchmarks.retrieval import scratch_vault
from fedmem.access import Access
from fedmem.actor import PERSON
from fedmem.index.model_install import install_model
from fedmem.index.reader import Reader, reader_for
from fedmem.recall.prompt_matches import clear_matches
from fedmem.vault.vault import Vault

_DOMAIN = "20-domains/notes"


def open_reader(root: Path) -> Reader:
    vault = Vault(root)
    vault.state_dir = root.with_name(f"{root.name}-state")  # This keeps the index out of the user's own cache.
    return reader_for(vault, Access(PERSON))


def recalled(reader: Reader, prompt: str) -> list[str]:
    _, paths = clear_matches(reader, prompt, max_characters=1800)
    return paths


def report_false_alarms(data: Path, root: Path, halves: list[str], *, verbose: bool) -> None:
    shutil.copytree(data / "obsidian-vault", root / _DOMAIN)
    reader = open_reader(root)
    turns = [json.loads(line) for line in (data / "conversations/turns.jsonl").read_bytes().splitlines()]
    repositories = sorted({turn["repo"] for turn in turns})
    repositories_by_half = {"tuning": repositories[::2], "held-out": repositories[1::2]}
    for half in halves:
        prompts = [turn["person"] for turn in turns if turn["repo"] in repositories_by_half[half]]
        alarms = 0
        for prompt in prompts:
            if paths := recalled(reader, prompt):
                alarms += 1
                if verbose:
                    print(f"  {prompt[:120]!r}: {paths}")
        print(f"{half} half: {alarms} of {len(prompts)} prompts recall a note ({alarms / len(prompts):.2%})")


def report_questions(data: Path, root: Path) -> None:
    sample = json.loads((data / "retrieval/engineering.json").read_bytes())
    (root / _DOMAIN).mkdir(parents=True)
    for name, text in sample["notes"].items():
        (root / _DOMAIN / f"{name}.md").write_bytes(text.encode())
    reader = open_reader(root)
    for kind in ("keyword", "paraphrase"):
        questions = [item for item in sample["questions"] if item["kind"] == kind]
        found = sum(f"{_DOMAIN}/{item['note']}.md" in recalled(reader, item["question"]) for item in questions)
        print(f"{kind} questions: {found} of {len(questions)} get their note")
    alarms = sum(bool(recalled(reader, prompt)) for prompt in sample["no_answer"])
    print(f"prompts with no answer: {alarms} of {len(sample['no_answer'])} recall a note")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of samples")
    parser.add_argument("--half", choices=["tuning", "held-out"], help="measure only this half")
    parser.add_argument("--verbose", action="store_true", help="print each false alarm")
    parser.add_argument("--model", help="also compare meanings, with this embedding model's name or folder")
    options = parser.parse_args()
    halves = [options.half] if options.half else ["tuning", "held-out"]
    with scratch_vault() as root:
        if options.model:
            install_model(options.model)
        report_false_alarms(options.data, root.parent / "personal", halves, verbose=options.verbose)
        report_questions(options.data, root.parent / "engineering")


if __name__ == "__main__":
    main()
