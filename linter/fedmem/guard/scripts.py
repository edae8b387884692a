"""Parsing a command line with the right parser, and each script that it hands to the other kind of shell."""

import re
import shlex

from fedmem.guard import programs
from fedmem.guard.command import SHELLS, Arguments, Command
from fedmem.paths import native_path
from fedmem.session.context import SessionContext

# A shell does nothing with these characters but split them into words and remove the quotes.
_PLAIN_LINE = r"""[A-Za-z0-9 _./:,@%+='"-]+"""


def parse(context: SessionContext, text: str, folder: str, *, is_powershell: bool) -> tuple[list[Command], bool]:
    """Return a line's simple commands, and whether all of the line was understood."""
    if not is_powershell and (command := plain_command(text, folder)):
        return [command], True
    from fedmem.guard import shell  # Loading its grammar is a fifth of the hook's time.

    if is_powershell:
        from fedmem.guard import powershell  # It compiles many patterns, and most systems never use it.

        line: powershell.Line | shell.Line = powershell.Line(context, text, folder)
    else:
        line = shell.Line(context, text, folder)
    commands = []
    is_understood = line.is_understood
    for command in line.commands:
        script = _script_of(command)
        if script is None:
            commands.append(command)
            continue
        inner, understood = parse(context, script, command.folder, is_powershell=command.program not in SHELLS)
        commands.append(command._replace(word="", arguments=[]))  # its redirections remain
        commands += [each._replace(variables={**command.variables, **each.variables}) for each in inner]
        is_understood = is_understood and understood
    return commands, is_understood


def plain_command(text: str, folder: str) -> Command | None:
    """Return the command in a line such as `git status`, which is a known program and plain words, or else None."""
    if not re.fullmatch(_PLAIN_LINE, text):
        return None
    try:
        words = [native_path(word) for word in shlex.split(text)]
    except ValueError:  # A quote is never closed.
        return None
    if words and (words[0] == "git" or programs.is_on_allow_list(words[0])):
        return Command(words[0], words[1:], folder, variables={}, patterns=set(words))
    return None


def _script_of(command: Command) -> str | None:
    """Return the script that a command gives to a shell on its command line."""
    if command.program in SHELLS:
        arguments = Arguments(command.arguments, "-o -O")
        if arguments.has("-c") and len(arguments.operands) == 1:
            return arguments.operands[0]
    elif command.program in ("powershell", "pwsh"):
        for position, word in enumerate(command.arguments):
            rest = command.arguments[position + 1 :]
            if len(word) > 1 and "-command".startswith(word.lower()) and rest not in ([], ["-"]):
                return " ".join(rest)
    return None
