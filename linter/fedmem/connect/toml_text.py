"""Editing TOML text with tomlkit, which keeps comments and layout."""

import tomllib
from typing import Any

import tomlkit

from fedmem.connect.routes import Route, follow

BLANK = ""


def load(text: str) -> Any:
    return tomllib.loads(text)


def insert(text: str, route: Route, key: str | None, value: object) -> str:
    document = tomlkit.parse(text)
    _, container = follow(document, route)
    if key is None:
        container.append(value)
    else:
        container[key] = value
    return tomlkit.dumps(document)


def remove(text: str, route: Route) -> str:
    document = tomlkit.parse(text)
    _, container = follow(document, route[:-1])
    del container[route[-1]]
    return tomlkit.dumps(document)
