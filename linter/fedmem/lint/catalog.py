"""The tables of all rules and checks.

To add a rule:

1. Declare a `Rule`, with a bad and a good example, in its family's module under `rules/`. Add it to the `RULES` there.
2. Yield `RULE.at(...)` from one of the module's checks. If the module or the check is new, add it to a table below.
3. Run `fedmem explain --all > docs/rules.md`. The examples run as tests, in tests/lint/test_examples.py.
"""

from collections.abc import Callable, Iterable
from functools import partial

from fedmem.lint.facts import File
from fedmem.lint.model import Finding, Rule
from fedmem.lint.rules import (
    adapter,
    checklist,
    decision,
    files,
    frontmatter,
    hidden,
    inbox,
    link,
    pack,
    policy,
    scope,
    secret,
    settings,
    size,
    skill,
)
from fedmem.lint.view import View

_ALL_RULES = [
    *adapter.RULES,
    *checklist.RULES,
    *decision.RULES,
    *files.RULES,  # the `layout` rules about single files
    *frontmatter.RULES,
    *hidden.RULES,
    *inbox.RULES,
    *link.RULES,
    *pack.RULES,
    *policy.RULES,
    *scope.RULES,
    *secret.RULES,
    *settings.RULES,  # the `layout` rules about the vault's folders and settings
    *size.RULES,
    *skill.RULES,
]
RULES: dict[str, Rule] = {rule.id: rule for rule in _ALL_RULES}

# A file check sees one file and nothing else. Its findings are cached until that file changes.
FILE_CHECKS: list[Callable[[File], Iterable[Finding]]] = [
    decision.check_file,
    files.check_file,
    frontmatter.check_file,
    hidden.check_file,
    inbox.check_file,
    link.check_file,
    secret.check_file,
    settings.check_file,
    size.check_file,
    skill.check_file,
    skill.check_tool_pattern,
]

# A note check compares each file in `view.focused` with the rest of the vault. It runs after every change.
NOTE_CHECKS: list[Callable[[View], Iterable[Finding]]] = [
    files.check_notes,  # It needs no note's facts, so it runs while the workers are still busy.
    decision.check_notes,
    frontmatter.check_custom_schemas,
    link.check_notes,
    scope.check_notes,
    secret.check_file_names,
]

# A vault check looks at the vault's structure. It is skipped when a change only edits the prose of ordinary notes,
# or only adds a shared note or a suggestion, so it must not depend on those.
VAULT_CHECKS: list[Callable[[View], Iterable[Finding]]] = [
    adapter.check_vault,
    checklist.check_vault,
    decision.check_vault,
    inbox.check_vault,
    pack.check_vault,
    policy.check_vault,
    scope.check_vault,
    settings.check_vault,
    partial(settings.check_severities, rule_ids=RULES),
    skill.check_index,
]
