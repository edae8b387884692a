"""The answers to the template's questions, as typed after `--data` and as recorded in a vault."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml

from fedmem.errors import FedmemError
from fedmem.markdown.line_ends import restore_bom_and_crlf, strip_bom_and_crlf
from fedmem.resources import data_root
from fedmem.scan.sanitize import require_safe
from fedmem.vault.schemas import did_you_mean

RECORD = ".copier-answers.yml"
# A copy of the record that exists from the first write of `fedmem init` until its commit. Git ignores it.
UNFINISHED = ".init.fedmem-tmp"

Answers = dict[str, Any]


def questions() -> dict[str, Any]:
    """Return the questions that the template asks, by name. Copier's settings and computed values are left out."""
    entries = yaml.safe_load((data_root() / "copier.yml").read_bytes())
    asked = {}
    for name, entry in entries.items():
        if not name.startswith("_") and entry.get("when", True):
            asked[name] = entry
    return asked


def parse_data(pairs: Iterable[str]) -> Answers:
    """Parse the NAME=VALUE arguments of `--data`. Raises FedmemError for an unknown question or choice."""
    asked = questions()
    answers: Answers = {}
    for pair in pairs:
        require_safe(pair)
        name, equals, value = pair.partition("=")
        if not equals or name not in asked:
            remedy = f"{did_you_mean(name, asked)}Write NAME=VALUE, where NAME is one of {', '.join(asked)}."
            raise FedmemError(f"--data `{name}` does not answer any of the template's questions", remedy)
        if "choices" in asked[name]:
            answers[name] = _parse_choice(name, asked[name], value)
        else:
            answers[name] = value
    return answers


def _parse_choice(name: str, question: Mapping[str, Any], value: str) -> str | list[str]:
    choices = list(question["choices"].values())
    if not question.get("multiselect"):
        return _require_choice(name, value.strip().lower(), choices)

    # Copier expects several choices as `[a, b]`, but people also type `a, b`.
    chosen = []
    for part in value.strip("[] ").lower().split(","):
        word = part.strip(" '\"")
        if word:
            chosen.append(_require_choice(name, word, choices))
    return chosen


def _require_choice(name: str, word: str, choices: list[str]) -> str:
    if word not in choices:
        remedy = f"{did_you_mean(word, choices)}The choices are {', '.join(choices)}."
        raise FedmemError(f"`{word}` is not a choice for {name}", remedy)
    return word


def read_record(root: Path, name: str = RECORD) -> Answers | None:
    """Return the answers recorded in a folder, or None if fedmem's template did not create it."""
    try:
        record = yaml.safe_load((root / name).read_bytes())
    except FileNotFoundError:
        return None
    except yaml.YAMLError:
        raise FedmemError(f"{name} is not valid YAML", f"Restore it with `git checkout HEAD -- {name}`.") from None
    # Other Copier templates use the same file name. Only this one records `seeded`.
    if isinstance(record, dict) and "seeded" in record:
        return record
    return None


def given_in(record: Answers) -> Answers:
    """Return the part of a record that answers the template's questions."""
    return {name: record[name] for name in questions() if name in record}


def agree(data: Answers, record: Answers) -> bool:
    """Return whether a record has each of these answers already. The order of several choices does not matter."""
    for name, value in data.items():
        recorded = record.get(name)
        if isinstance(value, list) and isinstance(recorded, list):
            if set(value) != set(recorded):
                return False
        elif value != recorded:
            return False
    return True


def parse_record(record: bytes) -> Answers:
    """Parse a record that Copier has just written, and that therefore needs no checking."""
    answers: Answers = yaml.safe_load(record)
    return answers


def render_record(answers: Answers) -> bytes:
    return yaml.safe_dump(answers, allow_unicode=True, width=1000).encode()


def with_own_files(record: bytes, paths: Iterable[str]) -> bytes:
    """Add paths to a record's `own_files`: the files that are the user's, although the template has the same names."""
    answers = parse_record(record)
    answers["own_files"] = sorted({*answers["own_files"], *paths})
    return with_answers(record, answers)


def with_answers(record: bytes, answers: Answers) -> bytes:
    """Return a record with other answers. It keeps its opening comments, line ends and byte order mark."""
    comments = b""
    for line in strip_bom_and_crlf(record).splitlines(keepends=True):
        if not line.startswith(b"#"):
            break
        comments += line
    return restore_bom_and_crlf(comments + render_record(answers), like=record)
