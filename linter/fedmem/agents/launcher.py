"""The launcher: a shell script at a fixed place in the home folder, through which every agent starts fedmem.

Only the launcher knows where this machine's Python is. So the lines in agents' settings are the same on every machine,
and they do nothing where fedmem is missing.
"""

import os
import shlex
import sys

_PLACE = "~/.local/share/fedmem/launcher.sh"

_SCRIPT = """\
# Written by `fedmem connect`, and removed by `fedmem disconnect`. Agents' hooks start fedmem through this file.
[ -x {python} ] || exit 0
[ "$1" = hook ] || exec {fedmem} "$@"

# A hook refuses with status 2. Some agents take any other failure for a refusal too, so none is passed on.
{fedmem} "$@"
[ $? -ne 2 ] || exit 2
exit 0
"""


def launcher_file() -> str:
    return os.path.normpath(os.path.expanduser(_PLACE))


def launcher_script() -> bytes:
    """Return a launcher that starts this installation of fedmem."""
    command = _direct_command()
    return os.fsencode(_SCRIPT.format(python=shlex.quote(command[0]), fedmem=shlex.join(command)))


def fedmem_command(*arguments: str) -> list[str]:
    """Return the command with which an agent runs fedmem. It needs no shell around it."""
    if os.name == "nt":  # Windows has no `sh`
        return [*_direct_command(), *arguments]
    # This says `~` and not `$HOME`, because some agents fill in the variables in their settings without quoting them.
    return ["sh", "-c", f"test ! -r {_PLACE} || . {_PLACE}", "fedmem", *arguments]


def _direct_command() -> list[str]:
    # The path is absolute because an editor's PATH may lack fedmem. -E and -P keep a project's PYTHON variables and
    # files from deciding what is imported. -I would also hide a fedmem that was installed with `pip install --user`.
    python = sys.executable.replace(os.sep, "/")
    return [python, "-E", "-P", "-X", "utf8", "-m", "fedmem"]
