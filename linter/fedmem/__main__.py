"""The `fedmem` command. Hooks run on every tool call and commit, so they start before any parser is built."""

import gc
import os
import sys

from fedmem.error_handler import run_with_error_handler


def run() -> None:
    """Run fedmem as a program, and end the process."""
    status = main()
    if _runs_hook(sys.argv[1:], "hook") or sys.argv[1:2] in (["search"], ["context"], ["lint"]):
        # Someone waits for the process to end, and unloading the modules takes up to a twentieth of the time.
        # Nothing is lost, since these close each file that they write, and flush all that they print.
        os._exit(status)
    sys.exit(status)


def main() -> int:
    """Run the command in `sys.argv`, and return its exit status."""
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
    if _runs_hook(arguments, "hook"):
        from fedmem.hooks import agent

        return agent.main(arguments[1:])
    if _runs_hook(arguments, "git-hook"):
        return run_with_error_handler(_git_hook, arguments[1:])
    return run_with_error_handler(_command, arguments)


def _runs_hook(arguments: list[str], command: str) -> bool:
    """Return whether the arguments run this hook command, and do not ask for its help."""
    if "-h" in arguments or "--help" in arguments:
        return False
    return len(arguments) > 1 and arguments[0] == command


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
    run()
