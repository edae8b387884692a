"""`fedmem git-hook`: what git runs."""

import sys

from fedmem import api
from fedmem.errors import FedmemError


def main(arguments: list[str]) -> int:
    match arguments:
        case ["message", *files]:  # there is no file if the hook runner's `exclude` setting has filtered it out
            api.Memory().check_commit_message(files)
        case ["pre-receive"]:
            api.check_push(sys.stdin.buffer.read().splitlines())
        case ["install", folder]:
            print(f"Installed {api.install_server_hook(folder)}")
        case _:
            raise FedmemError(f"git-hook cannot run {' '.join(arguments)!r}", "See `fedmem git-hook --help`.")
    return 0
