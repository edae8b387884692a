"""`fedmem lint --staged` as the pre-commit hook calls it: with no options to parse, and mostly nothing to say."""

import os
from contextlib import suppress

from fedmem.lint.reports import show
from fedmem.policy.staged import lint_staged
from fedmem.vault.vault import find_vault


def main(arguments: list[str]) -> int:
    vault = find_vault(below=True, at_hand_first=True)
    findings = lint_staged(vault)
    if "GIT_INDEX_FILE" in os.environ:  # git sets it for its hooks
        with suppress(OSError):
            vault.hook_marker.touch()
    return show(findings, "text", vault.prefix, vault.index)
