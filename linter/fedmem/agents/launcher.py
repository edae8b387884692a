"""The launcher: a shell script at a fixed place in the home folder, through which every agent starts fedmem.

Only the launcher knows where this machine's Python is. So the lines in agents' settings are the same on every machine,
and they do nothing where fedmem is missing. PowerShell may be forbidden to run scripts, so on Windows a text file
beside the launcher holds Python's path for it.
"""

import os
import shlex
import sys

_PLACE = "~/.local/share/fedmem/launcher.sh"
_PYTHON_NOTE = ".local/share/fedmem/python.txt"
_START_SECONDS = 30
ON_WINDOWS = os.name == "nt"

# One line for both shells, since on Windows an agent's shell depends on what is installed. To sh, the backticks are an
# empty command and `#>` starts a comment; to PowerShell, all from `<#` to `#>` is a comment. PowerShell's `set` keeps
# the event if it is piped in, as Cursor does. template/_parts/hook.jinja uses the same form.
_FOR_BOTH_SHELLS = "set fedmemEvent -Description `# <#`; {posix}; exit #>; {powershell}"

# It has no double quotes, which Windows mangles on the way to PowerShell, and no `$env:`, which Gemini CLI would take
# for the variable ENV. PowerShell turns any failing status into 1 unless it is passed on with `exit`.
_POWERSHELL = (
    "$fedmemPython = Get-Content -LiteralPath ((Get-Content Env:USERPROFILE) + '/{note}') -Encoding UTF8 -EA Ignore; "
    "if ($fedmemPython -and (Test-Path -LiteralPath $fedmemPython)) {{ "
    "if ($fedmemEvent) {{ $fedmemEvent | & $fedmemPython {arguments} }} else {{ & $fedmemPython {arguments} }}; "
    "if ($LASTEXITCODE -eq 2) {{ exit 2 }} }}; exit 0"
)

# A hook is short, and starts a little sooner than with `-m` if no garbage is collected while its modules load.
_QUICK_START = "import gc; gc.disable(); from fedmem.__main__ import run; run()"

_SCRIPT = """\
# Written by `fedmem connect`, and removed by `fedmem disconnect`. Agents' hooks start fedmem through this file.
[ -x {python} ] || exit 0
[ "$1" = hook ] || exec {fedmem} "$@"

# A hook refuses with status 2. Some agents take any other failure for a refusal too, so none is passed on.
{hook} "$@"
[ $? -ne 2 ] || exit 2
exit 0
"""


def launcher_file() -> str:
    return os.path.normpath(os.path.expanduser(_PLACE))


def launcher_files() -> dict[str, bytes]:
    """Return the content of each file through which agents start this installation of fedmem."""
    command = _direct_command()
    hook = [*command[: command.index("-m")], "-c", _QUICK_START]
    script = _SCRIPT.format(python=shlex.quote(command[0]), fedmem=shlex.join(command), hook=shlex.join(hook))
    files = {launcher_file(): os.fsencode(script)}
    if ON_WINDOWS:
        files[os.path.normpath(os.path.expanduser(f"~/{_PYTHON_NOTE}"))] = os.fsencode(command[0])
    return files


def fedmem_command(*arguments: str) -> list[str]:
    """Return the command with which an agent runs fedmem. It needs no shell around it."""
    if ON_WINDOWS:  # it has no `sh` outside Git Bash
        return [*_direct_command(), *arguments]
    return _through_launcher(arguments)


def posix_line(*arguments: str) -> str:
    """Return a line that runs fedmem in a POSIX shell."""
    return shlex.join(_through_launcher(arguments))


def windows_line(*arguments: str) -> str:
    """Return a line that runs fedmem in PowerShell, in Git Bash, and on any other system that shares the settings."""
    powershell = _POWERSHELL.format(note=_PYTHON_NOTE, arguments=" ".join([*_direct_command()[1:], *arguments]))
    return _FOR_BOTH_SHELLS.format(posix=posix_line(*arguments), powershell=powershell)


def posix_part(line: str) -> str:
    """Return what a POSIX shell runs of a `windows_line`, or an empty string for any other line."""
    start, _, end = _FOR_BOTH_SHELLS.removesuffix("{powershell}").partition("{posix}")
    if not line.startswith(start):
        return ""
    return line.removeprefix(start).partition(end)[0]


def launcher_works() -> bool:
    """Return whether agents' hooks reach a fedmem that runs."""
    import subprocess  # an idle hook loads this module

    if ON_WINDOWS and not all(_holds(file, data) for file, data in launcher_files().items()):
        return False
    try:
        command = fedmem_command("--version")
        result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_START_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return result.returncode == 0 and bool(result.stdout)


def _holds(file: str, data: bytes) -> bool:
    try:
        with open(file, "rb") as stream:
            return stream.read() == data
    except OSError:
        return False


def _through_launcher(arguments: tuple[str, ...]) -> list[str]:
    # This says `~` and not `$HOME`, because some agents fill in the variables in their settings without quoting them.
    return ["sh", "-c", f"test ! -r {_PLACE} || . {_PLACE}", "fedmem", *arguments]


def _direct_command() -> list[str]:
    # The path is absolute because an editor's PATH may lack fedmem. -E and -P keep a project's PYTHON variables and
    # files from deciding what is imported. -I would also hide a fedmem that was installed with `pip install --user`.
    python = sys.executable.replace(os.sep, "/")
    return [python, "-E", "-P", "-X", "utf8", "-m", "fedmem"]
