"""`fedmem git-hook`: what git runs. This is on the path of every commit, so each job imports only its own needs."""

from fedmem.errors import FedmemError


def main(arguments: list[str]) -> int:
    match arguments:
        case ["message", *files]:
            from fedmem.hooks import commit_message

            commit_message.check_and_stamp(files)
        case _:
            raise FedmemError(f"git-hook cannot run {' '.join(arguments)!r}", "See `fedmem git-hook --help`.")
    return 0
