"""Retrieval quality: `python -m benchmarks.retrieval DATA.json [--model MODEL]`.

Each question is asked with `fedmem search --format json`, through the command's entry point but in this process. A
sample is asked again in real processes, which must give the same results.

The data is not part of this project, and has one of two forms:

- LoCoMo's (Maharana et al. 2024, snap-research/LoCoMo, CC BY-NC 4.0). Each session becomes one note, and all
  conversations are searched together.
- `{"notes": {ID: text}, "questions": [{"question", "note", "kind"}], "no_answer": [prompt]}`.

Each group of questions is also reported in two halves, so that one can be kept back from tuning.
"""

import argparse
import io
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from fedmem.access import Access
from fedmem.actor import PERSON
from fedmem.cli import app
from fedmem.index.reader import reader_for
from fedmem.recall.prompt_matches import clear_matches
from fedmem.vault.vault import Vault

NOTES_FOLDER = "20-domains/chats"
_PROCESSES_PER_GROUP = 20
_MONTH = r"\b(January|February|March|April|May|June|July|August|September|October|November|December)\b"


class Question(NamedTuple):
    text: str
    evidence: set[str]  # The notes that hold its answer.
    group: str


@contextmanager
def scratch_vault() -> Iterator[Path]:
    """Make an empty vault, and point this process at a temporary home folder."""
    with tempfile.TemporaryDirectory() as folder:
        for name in ("HOME", "USERPROFILE", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"):
            os.environ[name] = folder
        os.environ["FEDMEM_ACTOR"] = "human"
        root = Path(folder, "vault")
        (root / NOTES_FOLDER).mkdir(parents=True)
        (root / ".fedmem.toml").write_bytes(b"format = 1\n")
        yield root


def write_sessions(root: Path, number: int, conversation: dict[str, Any], date_field: bool) -> dict[str, str]:
    """Write each session of a conversation as a note, and return the paths by the session's number."""
    paths = {}
    for key, turns in conversation.items():
        session = re.fullmatch(r"session_(\d+)", key)
        if session is None:
            continue
        path = f"{NOTES_FOLDER}/c{number}s{session[1]}.md"
        time = conversation[f"{key}_date_time"]
        opening = f"# Chat at {time}"
        if date_field:
            day = datetime.strptime(time.partition(" on ")[2], "%d %B, %Y").date()
            opening = f"---\ndate: {day}\n---\n# Chat"
        bullets = "".join(f"- **{turn['speaker']}:** {turn['text']}\n" for turn in turns)
        (root / path).write_bytes(f"{opening}\n\n{bullets}".encode())
        paths[session[1]] = path
    return paths


def write_conversations(root: Path, samples: list[dict[str, Any]], date_field: bool) -> list[Question]:
    """Write every conversation, and return the questions that have usable evidence."""
    questions = []
    for number, sample in enumerate(samples):
        paths = write_sessions(root, number, sample["conversation"], date_field)
        for item in sample["qa"]:
            cited_sessions = re.findall(r"D(\d+):", " ".join(item.get("evidence", ())))
            evidence = {paths[session] for session in cited_sessions if session in paths}
            if evidence and not date_field:
                questions.append(Question(item["question"], evidence, "all"))
            elif evidence and re.search(_MONTH, item["question"]):
                questions.append(Question(item["question"], evidence, "dated"))
    return questions


def write_memories(root: Path, data: dict[str, Any]) -> list[Question]:
    """Write each one-line memory as a note, and return the questions."""
    for name, text in data["notes"].items():
        (root / NOTES_FOLDER / f"{name}.md").write_bytes(f"{text}\n".encode())
    return [
        Question(item["question"], {f"{NOTES_FOLDER}/{item['note']}.md"}, item["kind"]) for item in data["questions"]
    ]


def run_fedmem(arguments: list[str]) -> str:
    """Run a command in this process, and return what it prints."""
    output = io.TextIOWrapper(io.BytesIO(), encoding="utf-8")
    with redirect_stdout(output):
        status = app.main(arguments)
    if status:
        raise SystemExit(f"fedmem {arguments} exited {status}")
    output.seek(0)
    return output.read()


def search_all(root: Path, questions: list[Question]) -> list[list[str]]:
    """Return the paths that each question finds, best first."""
    commands = [["search", "--vault", str(root), "--format", "json", "--", item.text] for item in questions]
    answers = [json.loads(run_fedmem(command)) for command in commands]
    step = max(len(commands) // _PROCESSES_PER_GROUP, 1)
    for command, answer in zip(commands[::step], answers[::step], strict=True):
        process = subprocess.run([sys.executable, "-m", "fedmem", *command], check=True, capture_output=True)
        if json.loads(process.stdout) != answer:
            raise SystemExit(f"a real process gave other results for fedmem {command}")
    print(f"{len(commands[::step])} real processes gave the same results")
    return [[hit["path"] for hit in answer["results"]] for answer in answers]


def report(root: Path, group: str, questions: list[Question]) -> None:
    """Print recall@5, and the mean reciprocal rank over the top 10."""
    recalls = []
    ranks = []
    for question, found in zip(questions, search_all(root, questions), strict=True):
        recalls.append(len(question.evidence.intersection(found[:5])) / len(question.evidence))
        ranks.append(_reciprocal_rank(found, question.evidence))
    middle = len(questions) // 2
    for name, part in ((group, slice(None)), ("  first half", slice(middle)), ("  second half", slice(middle, None))):
        figures = f"recall@5 {statistics.mean(recalls[part]):.4f}, MRR {statistics.mean(ranks[part]):.4f}"
        print(f"{name}, {len(recalls[part])} questions: {figures}")


def report_prompts(root: Path, questions: list[Question], no_answer: list[str]) -> None:
    """Print how often a prompt recalls the right note, and how often one with no answer recalls any."""
    reader = reader_for(Vault(root), Access(PERSON))

    def recalled(prompt: str) -> set[str]:
        return set(clear_matches(reader, prompt, max_characters=2000)[1])

    for group in dict.fromkeys(question.group for question in questions):
        found = [bool(recalled(item.text) & item.evidence) for item in questions if item.group == group]
        print(f"{group}, as prompts: {sum(found)} of {len(found)} recall their note")
    print(
        f"prompts with no answer: {sum(bool(recalled(prompt)) for prompt in no_answer)} of {len(no_answer)} recall one"
    )


def _reciprocal_rank(found: list[str], evidence: set[str]) -> float:
    for rank, path in enumerate(found, 1):
        if path in evidence:
            return 1 / rank
    return 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", help="also search by meaning, with this embedding model's name or folder")
    parser.add_argument("--date-field", action="store_true", help="put LoCoMo's dates in frontmatter, not in titles")
    options = parser.parse_args()
    data = json.loads(options.data.read_bytes())
    with scratch_vault() as root:
        if isinstance(data, list):
            questions = write_conversations(root, data, options.date_field)
        else:
            questions = write_memories(root, data)

        if options.model:
            run_fedmem(["embeddings", "install", "--vault", str(root), options.model])
        for group in dict.fromkeys(question.group for question in questions):
            report(root, group, [question for question in questions if question.group == group])
        if isinstance(data, dict):
            report_prompts(root, questions, data["no_answer"])


if __name__ == "__main__":
    main()
