"""Edits to TOML."""

import operator
import tomllib
from functools import reduce
from typing import Any

import tomlkit

from fedmem.connect.additions import Route

BLANK = ""


def load(text: str) -> Any:
    return tomllib.loads(text)


def insert(text: str, route: Route, key: str | None, value: object) -> str:
    document: Any = tomlkit.parse(text)
    container = reduce(operator.getitem, route, document)
    if key is None:
        container.append(value)
    else:
        container[key] = value
    return tomlkit.dumps(document)


def remove(text: str, route: Route) -> str:
    document: Any = tomlkit.parse(text)
    del reduce(operator.getitem, route[:-1], document)[route[-1]]
    return tomlkit.dumps(document)
