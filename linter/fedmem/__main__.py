"""The `fedmem` command. Hooks run on every tool call and commit, so they start before any parser is built."""

import gc
import os
import sys

from fedmem.error_handler import run_with_error_handler


def main() -> int:
    # Commands build many small objects and few cycles, so the collector's usual pace and its last sweep are wasted.
    gc.set_threshold(200_000, 50, 50)
    try:
        return _dispatch(sys.argv[1:])
    finally:
        gc.freeze()


def _dispatch(arguments: list[str]) -> int:
    if sys.getfilesystemencoding() != "utf-8":  # a vault's names are UTF-8, as git's are, whatever the locale
        os.execv(sys.executable, [sys.executable, "-X", "utf8", "-P", "-m", "fedmem", *arguments])
    if len(arguments) > 1 and "-h" not in arguments and "--help" not in arguments:
        if arguments[0] == "hook":
            from fedmem.hooks import agent

            return agent.main(arguments[1:])
        if arguments[0] == "git-hook":
            return run_with_error_handler(_git_hook, arguments[1:])
    return run_with_error_handler(_command, arguments)


# These import inside the error handler, since loading takes long enough for a Ctrl-C to land in it.
def _git_hook(arguments: list[str]) -> int:
    from fedmem.hooks import git

    return git.main(arguments)


def _command(arguments: list[str]) -> int:
    from fedmem.cli import app

    return app.main(arguments)


if __name__ == "__main__":
    sys.exit(main())
