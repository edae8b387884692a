"""The answers to the template's questions: as typed after `--data`, and as a vault records them."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml

from fedmem.errors import FedmemError
from fedmem.resources import data_root
from fedmem.scan.sanitize import require_safe
from fedmem.vault.schemas import did_you_mean

RECORD = ".copier-answers.yml"

Answers = dict[str, Any]


def questions() -> dict[str, Any]:
    settings = yaml.safe_load((data_root() / "copier.yml").read_bytes())
    return {name: each for name, each in settings.items() if name[0] != "_" and each.get("when", True)}


def parse_data(pairs: Iterable[str]) -> Answers:
    asked = questions()
    answers: Answers = {}
    for pair in pairs:
        require_safe(pair)
        name, equals, value = pair.partition("=")
        if not equals or name not in asked:
            remedy = f"{did_you_mean(name, asked)}Write NAME=VALUE, where NAME is one of {', '.join(asked)}."
            raise FedmemError(f"--data `{name}` answers no question", remedy)
        answers[name] = _chosen(name, asked[name], value) if "choices" in asked[name] else value
    return answers


def read_record(root: Path) -> Answers | None:
    """None if this template did not make the folder."""
    try:
        record = yaml.safe_load((root / RECORD).read_bytes())
    except FileNotFoundError:
        return None
    except yaml.YAMLError:
        raise FedmemError(f"{RECORD} is not valid YAML", f"Restore it with `git checkout HEAD -- {RECORD}`.") from None
    return record if isinstance(record, dict) and "seeded" in record else None


def parse_record(record: bytes) -> Answers:
    """A record that Copier has just written."""
    answers: Answers = yaml.safe_load(record)
    return answers


def with_own_files(record: bytes, paths: Iterable[str]) -> bytes:
    """The record, naming more files that are the user's although the template has one of that name."""
    answers = parse_record(record)
    answers["own_files"] = sorted({*answers["own_files"], *paths})
    return record.partition(b"\n")[0] + b"\n" + dump(answers)


def dump(answers: Answers) -> bytes:
    return yaml.safe_dump(answers, allow_unicode=True, width=1000).encode()


def _chosen(name: str, question: Mapping[str, Any], value: str) -> str | list[str]:
    """Copier wants several choices as `[a, b]`. People also type `a, b`."""
    choices = list(question["choices"].values())
    words = [word for part in value.strip("[] ").lower().split(",") if (word := part.strip(" '\""))]
    chosen = words if question.get("multiselect") else [value.strip().lower()]
    for word in chosen:
        if word not in choices:
            remedy = f"{did_you_mean(word, choices)}The choices are {', '.join(choices)}."
            raise FedmemError(f"`{word}` is not a choice for {name}", remedy)
    return chosen if question.get("multiselect") else chosen[0]
