"""`fedmem lint --staged` as the pre-commit hook calls it: with no options to parse, and mostly nothing to say."""

from fedmem.lint.engine import lint_staged
from fedmem.lint.reports.render import show
from fedmem.vault.locate import find_vault


def main(arguments: list[str]) -> int:
    vault = find_vault(below=True, at_hand_first=True)
    return show(lint_staged(vault), "text", vault.prefix, vault.index)
