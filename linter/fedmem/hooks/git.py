"""`fedmem git-hook`: what git runs."""

import sys

from fedmem import api
from fedmem.errors import FedmemError


def main(arguments: list[str]) -> int:
    match arguments:
        case ["pre-commit"]:
            return api.Memory().run_pre_commit_hook(_lint_staged)
        case ["prepare-commit-msg" | "commit-msg" as stage, file, *origin]:
            return api.Memory().run_message_hook(stage, file, origin)
        case ["message", *files]:  # there is no file if the hook runner's `exclude` setting has filtered it out
            api.Memory().check_commit_message(files)
        case ["probe"]:  # a hook script asks whether this fedmem starts, and knows the stages above
            pass
        case ["pre-receive"]:
            api.check_push(sys.stdin.buffer.read().splitlines())
        case ["install", folder]:
            print(f"Installed {api.install_server_hook(folder)}")
        case _:
            raise FedmemError(f"git-hook cannot run {' '.join(arguments)!r}", "See `fedmem git-hook --help`.")
    return 0


def _lint_staged(memory: api.Memory) -> int:
    from fedmem.lint import reports  # the message hooks must not load the linter

    findings = memory.lint_staged()
    if not findings:
        return 0
    return reports.show(findings, "text", memory.vault.prefix, memory.vault.index)
