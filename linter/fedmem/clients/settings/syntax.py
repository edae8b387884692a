"""What each kind of settings file provides."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any, Protocol, cast

Route = Sequence[str | int]

_MODULES = {"json": "json_text", "toml": "toml_text", "yaml": "yaml_text"}


class Syntax(Protocol):
    """Each function raises ValueError for text that it cannot read or edit."""

    BLANK: str  # a new file

    def load(self, text: str) -> Any: ...

    def insert(self, text: str, route: Route, key: str | None, value: object) -> str:
        """Add a last member to the mapping at `route`, or with no key to the list there."""

    def remove(self, text: str, route: Route) -> str: ...


def syntax_of(file: str) -> Syntax:
    return cast(Syntax, import_module(f"fedmem.clients.settings.{_MODULES[file.rpartition('.')[2]]}"))
