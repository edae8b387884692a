"""The `fedmem` command. Hooks run on every tool call and commit, so they start before any parser is built."""

import gc
import os
import sys


def main() -> int:
    # Commands build many small objects and few cycles, so the collector's usual pace and its last sweep are waste.
    gc.set_threshold(200_000, 50, 50)
    try:
        return _dispatch()
    finally:
        gc.freeze()


def _dispatch() -> int:
    arguments = sys.argv[1:]
    if sys.getfilesystemencoding() != "utf-8":  # a vault's names are UTF-8, as git's are, whatever the locale
        os.execv(sys.executable, [sys.executable, "-X", "utf8", "-P", "-m", "fedmem", *arguments])
    fast = arguments[0] if len(arguments) > 1 and {"-h", "--help"}.isdisjoint(arguments) else None
    if fast == "hook":
        from fedmem.hooks import agent

        return agent.main(arguments[1:])

    from fedmem.output import run_with_error_handler

    return run_with_error_handler(_git_hook if fast == "git-hook" else _command, arguments)


# These import inside the boundary, since loading takes long enough for a Ctrl-C to land in it.
def _git_hook(arguments: list[str]) -> int:
    from fedmem.hooks import git

    return git.main(arguments[1:])


def _command(arguments: list[str]) -> int:
    if arguments == ["lint", "--staged"]:
        from fedmem.hooks import staged

        return staged.main(arguments)

    from fedmem.cli import app

    return app.main(arguments)


if __name__ == "__main__":
    sys.exit(main())
