"""The `fedmem` command. Hooks run on every tool call and commit, so they start before any parser is built."""

import gc
import os
import sys

from fedmem.error_handler import run_with_error_handler


def main() -> int:
    # Commands build many small objects and few cycles, so the collector's usual pace and its last sweep are wasted.
    gc.set_threshold(1_000_000, 50, 50)
    try:
        return _dispatch(sys.argv[1:])
    finally:
        gc.freeze()


def _dispatch(arguments: list[str]) -> int:
    if sys.getfilesystemencoding() != "utf-8":  # a vault's names are UTF-8, as git's are, whatever the locale
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    if arguments[:1] in (["hook"], ["mcp"]):
        _drop_pythonpath()
    if len(arguments) > 1 and "-h" not in arguments and "--help" not in arguments:
        if arguments[0] == "hook":
            from fedmem.hooks import agent

            return agent.main(arguments[1:])
        if arguments[0] == "git-hook":
            return run_with_error_handler(_git_hook, arguments[1:])
    return run_with_error_handler(_command, arguments)


def _drop_pythonpath() -> None:
    """An agent passes on its project's PYTHONPATH, whose modules must not stand in for the libraries of fedmem."""
    variable = os.environ.get("PYTHONPATH")
    if not variable or sys.flags.ignore_environment:
        return
    folders = {os.path.abspath(folder) for folder in variable.split(os.pathsep)}
    if os.path.dirname(os.path.dirname(__file__)) not in folders:  # otherwise that is how fedmem is installed
        sys.path[:] = [folder for folder in sys.path if folder not in folders]


# These import inside the error handler, since loading takes long enough for a Ctrl-C to land in it.
def _git_hook(arguments: list[str]) -> int:
    from fedmem.hooks import git

    return git.main(arguments)


def _command(arguments: list[str]) -> int:
    from fedmem.cli import app

    return app.main(arguments)


if __name__ == "__main__":
    sys.exit(main())
