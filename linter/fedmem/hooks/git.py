"""`fedmem git-hook`: what git runs. This is on the path of every commit, so each job imports only its own needs."""

import sys

from fedmem.errors import FedmemError


def main(arguments: list[str]) -> int:
    match arguments:
        case ["message", *files]:
            from fedmem.policy import commit_message

            commit_message.check_and_stamp(files)
        case ["pre-receive"]:
            from fedmem.policy import server

            server.check_push(sys.stdin.buffer.read().splitlines())
        case ["install", folder]:
            from pathlib import Path

            from fedmem.policy import server

            print(f"Installed {server.install(Path(folder))}")
        case _:
            raise FedmemError(f"git-hook cannot run {' '.join(arguments)!r}", "See `fedmem git-hook --help`.")
    return 0
