"""Parsing a command line with the right parser, and each script that it hands to the other kind of shell."""

from fedmem.guard import shell
from fedmem.guard.command import Arguments, Command
from fedmem.session.context import SessionContext


def parse(context: SessionContext, text: str, folder: str, *, is_powershell: bool) -> tuple[list[Command], bool]:
    """Return a line's simple commands, and whether all of the line was understood."""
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
        inner, understood = parse(context, script, command.folder, is_powershell=command.program not in shell.SHELLS)
        commands.append(command._replace(word="", arguments=[]))  # its redirections remain
        commands += [each._replace(variables={**command.variables, **each.variables}) for each in inner]
        is_understood = is_understood and understood
    return commands, is_understood


def _script_of(command: Command) -> str | None:
    """Return the script that a command gives to a shell on its command line."""
    if command.program in shell.SHELLS:
        arguments = Arguments(command.arguments, "-o -O")
        if arguments.has("-c") and len(arguments.operands) == 1:
            return arguments.operands[0]
    elif command.program in ("powershell", "pwsh"):
        for position, word in enumerate(command.arguments):
            rest = command.arguments[position + 1 :]
            if len(word) > 1 and "-command".startswith(word.lower()) and rest not in ([], ["-"]):
                return " ".join(rest)
    return None
