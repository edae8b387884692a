"""The clients and projects that are not a session's own, and whether a text names one."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from fedmem.vault.layout import name_key

if TYPE_CHECKING:
    from fedmem.vault.scope import Owners, Scope


def others(owners: Owners, scope: Scope) -> set[str]:
    return {*owners.names["client"], *owners.names["project"]} - {scope.client, *scope.projects}


def mentions(text: str, names: set[str]) -> bool:
    text = name_key(text.replace("|", " "))
    return any(name in text and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) for name in names)
