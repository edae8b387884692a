"""Every rule, and the checks that observe them.

A module lists its RULES, and has any of three checks. `check_file` sees one file, and is cached by its content.
`check_notes` judges each note in focus against the rest of the vault. `check_vault` judges the vault's structure,
which editing the prose of an ordinary note cannot change.
"""

from collections.abc import Callable, Iterable

from fedmem.lint.model import Finding, Rule
from fedmem.lint.rules import (
    adapter,
    checklist,
    custom_schemas,
    decision,
    files,
    frontmatter,
    hidden,
    inbox,
    link,
    pack,
    pack_usage,
    policy,
    scope,
    secret,
    settings,
    size,
    skill,
    tool_pattern,
)
from fedmem.lint.view import File, View

_MODULES = (
    settings,
    files,
    frontmatter,
    custom_schemas,
    decision,
    pack,
    skill,
    adapter,
    link,
    scope,
    secret,
    hidden,
    size,
    checklist,
    policy,
    pack_usage,
    inbox,
    tool_pattern,
)

RULES: dict[str, Rule] = {rule.id: rule for module in _MODULES for rule in module.RULES}
FILE_CHECKS: list[Callable[[File], Iterable[Finding]]] = [
    module.check_file for module in _MODULES if hasattr(module, "check_file")
]
NOTE_CHECKS: list[Callable[[View], Iterable[Finding]]] = [
    module.check_notes for module in _MODULES if hasattr(module, "check_notes")
]
STRUCTURE_CHECKS: list[Callable[[View], Iterable[Finding]]] = [
    module.check_vault for module in _MODULES if hasattr(module, "check_vault")
]
