"""A simple command, which is what a shell's parser yields and what the allow-list judges."""

import os
from collections.abc import Collection, Mapping
from typing import NamedTuple

# Stands in a word for a value that cannot be known without running something.
UNKNOWN = "\ufffc"

Texts = list[str]  # The values that a word may have, or the texts that a command may print.


class Command(NamedTuple):
    """One program with its words, after quotes, variables and wrappers such as `sudo` have been dealt with."""

    word: str  # the program as it was written; empty if there are only redirections
    arguments: list[str]
    folder: str
    variables: Mapping[str, str]  # what the line puts in its environment; empty means unset, and "*" stands for all
    stdin: list[str] | None = None  # the text that it is fed, if it is fed any
    patterns: Collection[str] = ()  # the arguments whose wildcards the shell expands
    reads: Collection[str] = ()  # the files of `<`
    overwrites: Collection[str] = ()  # the files of `>`
    appends: Collection[str] = ()  # the files of `>>`

    @property
    def program(self) -> str:
        name = self.word.replace("\\", "/").rpartition("/")[2]
        if os.name == "nt" or name.lower().endswith(".exe"):  # Windows finds a program in any letter case
            name = name.lower()
        return name.removesuffix(".exe")


class Arguments:
    """A command's options and operands. `valued` lists, with spaces between, the options that take a value."""

    def __init__(self, words: list[str], valued: str = "") -> None:
        self.options: list[tuple[str, str]] = []
        self.operands: list[str] = []
        self.with_separator = self.operands  # the same, with the `--` in its place if there is one
        takes_value = valued.split()
        remaining = iter(words)
        for word in remaining:
            if word == "--":
                rest = list(remaining)
                self.with_separator = [*self.operands, "--", *rest]
                self.operands += rest
            elif word.startswith("--"):
                name, equals, value = word.partition("=")
                if name in takes_value and not equals:
                    value = next(remaining, "")
                self.options.append((name, value))
            elif word.startswith("-"):
                for end, letter in enumerate(word[1:], 2):
                    if f"-{letter}" in takes_value:
                        self.options.append((f"-{letter}", word[end:] or next(remaining, "")))
                        break
                    self.options.append((f"-{letter}", ""))
            else:
                self.operands.append(word)

    def values(self, names: str) -> list[str]:
        """Return the value of each use of these options."""
        wanted = names.split()
        return [value for name, value in self.options if name in wanted]

    def has(self, names: str) -> bool:
        return bool(self.values(names))
