"""`fedmem git-hook`: what git runs."""

import sys

from fedmem.api.git_hooks import (
    check_commit_message,
    check_push,
    install_server_hook,
    run_message_hook,
    run_pre_commit_hook,
)
from fedmem.api.memory import Memory
from fedmem.errors import FedmemError


def main(arguments: list[str]) -> int:
    match arguments:
        case ["pre-commit"]:
            return run_pre_commit_hook(Memory(), _lint_staged)
        case ["prepare-commit-msg" | "commit-msg" as stage, file, *origin]:
            return run_message_hook(Memory(), stage, file, origin)
        case ["message", *files]:  # there is no file if the hook runner's `exclude` setting has filtered it out
            check_commit_message(Memory(), files)
        case ["probe"]:  # a hook script asks whether this fedmem starts, and knows the stages above
            pass
        case ["pre-receive"]:
            check_push(sys.stdin.buffer.read().splitlines())
        case ["install", folder]:
            print(f"Installed {install_server_hook(folder)}")
        case _:
            raise FedmemError(f"git-hook cannot run {' '.join(arguments)!r}", "See `fedmem git-hook --help`.")
    return 0


def _lint_staged(memory: Memory) -> int:
    from fedmem.api.checks import lint_staged
    from fedmem.lint import reports  # the message hooks must not load the linter

    findings = lint_staged(memory)
    if not findings:
        return 0
    return reports.show(findings, "text", memory.vault.prefix, memory.vault.index)
