"""Every rule, and the checks that observe them."""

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
    link,
    pack,
    pack_usage,
    policy,
    scope,
    secret,
    settings,
    size,
    skill,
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
)

RULES: dict[str, Rule] = {rule.id: rule for module in _MODULES for rule in module.RULES}
FILE_CHECKS: list[Callable[[File], Iterable[Finding]]] = [
    module.check_file for module in _MODULES if hasattr(module, "check_file")
]
VAULT_CHECKS: list[Callable[[View], Iterable[Finding]]] = [
    module.check_vault for module in _MODULES if hasattr(module, "check_vault")
]
