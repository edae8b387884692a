"""What a `find` command would find in a vault, and what it would do with it."""

import os
from fnmatch import fnmatchcase
from glob import glob
from typing import NamedTuple

from fedmem.guard.command import UNKNOWN, Command
from fedmem.guard.locations import vault_parts_under, walk
from fedmem.session.context import SessionContext

_RUNNING = ("-exec", "-execdir", "-ok", "-okdir")
_TESTS = ("-name", "-iname", "-path", "-ipath", "-wholename", "-type")
_NEGATIONS = ("!", "-not")
_MAX_RESULTS = 200


class _Test(NamedTuple):
    name: str
    value: str
    negated: bool

    def passes(self, shown: str, real: str) -> bool:
        """`shown` is the path as find prints it."""
        if self.name == "-type":
            result = ("d" if os.path.isdir(real) else "f") in self.value
        else:
            subject = os.path.basename(shown) if self.name in ("-name", "-iname") else shown
            if self.name.startswith("-i"):
                result = fnmatchcase(subject.lower(), self.value.lower())
            else:
                result = fnmatchcase(subject, self.value)
        return result != self.negated


class Find:
    """A `find` command. A test that is not understood is taken to pass, so that too much is found."""

    def __init__(self, command: Command) -> None:
        self._folder = command.folder
        self.runs: list[list[str]] = []  # the words of each -exec
        self.deletes = False
        self.output_files: list[str] = []
        self._max_depth: int | None = None
        self._wanted: list[list[_Test]] = [[]]  # a path is found if it passes all the tests of one of these
        self._pruned: list[list[_Test]] = []

        words = [word for word in command.arguments if word not in ("-H", "-L", "-P", "-E")]
        self._starts = []
        while words and not words[0].startswith(("-", "(", "!")):
            self._starts.append(words.pop(0))
        self._read_expression(words)

    def _read_expression(self, words: list[str]) -> None:
        remaining = iter(words)
        negated = False
        understood = True
        for word in remaining:
            if word in _TESTS:
                test = _Test(word, next(remaining, "").replace(UNKNOWN, "*"), negated)
                self._wanted[-1].append(test)
            elif word in ("-o", "-or", ","):
                self._wanted.append([])
            elif word == "-prune" and "-o" in words and self._wanted[-1]:
                self._pruned.append(self._wanted.pop())
                self._wanted.append([_Test("-name", "", negated=False)])  # this branch finds nothing
            elif word == "-maxdepth" and (depth := next(remaining, "")).isdecimal():
                self._max_depth = int(depth)
            elif word == "-delete":
                self.deletes = True
            elif word.startswith(("-fprint", "-fls")):
                self.output_files.append(next(remaining, ""))
            elif word in _RUNNING:
                self.runs.append([])
                while (part := next(remaining, ";")) not in (";", "+"):
                    self.runs[-1].append(part)
            elif word == "(" and negated:
                understood = False
            negated = word in _NEGATIONS
        if not understood:
            self._wanted = [[]]

    def results(self, context: SessionContext) -> list[str]:
        """Return the paths in vaults that it finds, or patterns that stand for them."""
        results = []
        for written in self._starts or ["."]:
            if UNKNOWN in written:
                results.append(f"{written}/**")
                continue
            for start in glob(written, root_dir=self._folder) or [written]:
                results += self._results_under(context, start)
        return results

    def _results_under(self, context: SessionContext, start: str) -> list[str]:
        real_start = os.path.realpath(os.path.join(self._folder, start))
        found = []
        for top in vault_parts_under(context, real_start):
            for path in walk(top):
                if self._finds(start, real_start, path):
                    found.append(path)
        if len(found) > _MAX_RESULTS:
            return [os.path.join(real_start, "**")]
        return found

    def _finds(self, start: str, real_start: str, path: str) -> bool:
        names = []
        if path != real_start:
            names = os.path.relpath(path, real_start).split(os.sep)
        if self._max_depth is not None and len(names) > self._max_depth:
            return False
        for depth in range(len(names) + 1):
            if self._pruned and _passes_any(self._pruned, start, real_start, names[:depth]):
                return False
        return _passes_any(self._wanted, start, real_start, names)


def _passes_any(branches: list[list[_Test]], start: str, real_start: str, names: list[str]) -> bool:
    shown = "/".join([start.rstrip("/"), *names])
    real = os.path.join(real_start, *names)
    return any(all(test.passes(shown, real) for test in tests) for tests in branches)
