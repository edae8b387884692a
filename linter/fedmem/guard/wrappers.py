"""Programs that run another command, such as `env`, `sudo` and `xargs`, and the command that each one runs."""

import os
import re

from fedmem.guard.command import UNKNOWN, Command

# Each with the options that take a value.
_WRAPPERS = {
    "builtin": "",
    "command": "",
    "exec": "-a",
    "nohup": "",
    "time": "-f",
    "nice": "-n",
    "stdbuf": "-i -o -e",
    "timeout": "-s -k --signal --kill-after",
    "sudo": "-u -g",
    "env": "-u -C --unset --chdir",
    "xargs": "-I -n -P -L -d -s -E",
    "uvx": "--from --with --python",
    "uv run": "--with --python --project",
    "pipx run": "--spec",
}


def unwrap(command: Command) -> Command:
    """Return the command that is really run. One that has no wrapper is returned as it is."""
    while True:
        wrapper, words = command.program, list(command.arguments)
        if words[:1] == ["run"]:
            wrapper = f"{wrapper} {words.pop(0)}"
        if re.fullmatch(r"python[\d.]*", wrapper) and words[:2] in (["-m", "fedmem"], ["-m", "pre_commit"]):
            return command._replace(word=words[1], arguments=words[2:])
        if wrapper not in _WRAPPERS:
            return command

        options = _take_options(words, _WRAPPERS[wrapper].split())
        if wrapper == "timeout":
            words = words[1:]  # the first is the time
        elif wrapper == "command" and ("-v" in options or "-V" in options):
            words = ["which", *words]
        elif wrapper in ("env", "sudo"):
            command = _with_environment(command, options, words)
        elif wrapper == "xargs":
            words = _with_input(command, options, words or ["echo"])
            command = command._replace(stdin=None, patterns=[*command.patterns, *(command.stdin or ())])
        command = command._replace(word=words[0] if words else "", arguments=words[1:])


def fields(texts: list[str], folder: str) -> list[str]:
    """Split texts into words at white space, but keep whole a line that is the name of a file."""
    words = []
    for text in texts:
        for line in text.splitlines():
            if os.path.lexists(os.path.join(folder, line)):
                words.append(line)
            else:
                words += line.split()
    return words


def _take_options(words: list[str], valued: list[str]) -> dict[str, list[str]]:
    """Remove the leading options from `words`, and return the values of each."""
    options: dict[str, list[str]] = {}
    while words and words[0].startswith("-"):
        word = words.pop(0)
        name, _, value = word.partition("=")
        if word in valued and words:
            value = words.pop(0)
        elif word[:2] in valued:
            name, value = word[:2], word[2:]
        options.setdefault(name, []).append(value)
    return options


def _with_environment(command: Command, options: dict[str, list[str]], words: list[str]) -> Command:
    """Apply the options of `env`, and the assignments at the start of `words`, which are removed."""
    variables = dict(command.variables)
    folder = command.folder
    for name, values in options.items():
        if name in ("-i", "-", "--ignore-environment"):
            variables["*"] = ""
        elif name in ("-u", "--unset"):
            variables.update(dict.fromkeys(values, ""))
        elif name in ("-C", "--chdir"):
            folder = os.path.join(folder, values[-1])
    while words and "=" in words[0]:
        name, _, value = words.pop(0).partition("=")
        variables[name] = value
    return command._replace(variables=variables, folder=folder)


def _with_input(command: Command, options: dict[str, list[str]], words: list[str]) -> list[str]:
    """Return the words of the command that `xargs` runs."""
    items = fields(command.stdin or [UNKNOWN], command.folder)
    if "-I" in options:
        return substitute(words, options["-I"][-1], items)
    return words + items


def substitute(words: list[str], placeholder: str, items: list[str]) -> list[str]:
    """Put each item in the place of a placeholder such as `{}`."""
    result = []
    for word in words:
        if not placeholder or placeholder not in word:
            result.append(word)
        elif " " in word:  # it is a script, as in `sh -c 'cat {}'`
            result.append("\n".join(word.replace(placeholder, item) for item in items))
        else:
            result += [word.replace(placeholder, item) for item in items]
    return result
