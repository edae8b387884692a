"""Clones of one vault, and their remote."""

import json
from contextlib import contextmanager

from fedmem.cli import app
from fedmem.error_handler import run_with_error_handler
from tests.support import Folder


class Repository(Folder):
    @property
    def head(self):
        return self.git("rev-parse", "HEAD")


class Remote(Repository):
    @contextmanager
    def unreachable(self):
        away = self.root.rename(self.root.with_suffix(".away"))
        try:
            yield
        finally:
            away.rename(self.root)


class Machine(Repository):
    """A clone whose fedmem commands run in this process, which is many times faster than starting one."""

    def __init__(self, root, capsys):
        super().__init__(root)
        self._capsys = capsys

    def call(self, *arguments, expect=0):
        code = run_with_error_handler(app.main, [*arguments, "--vault", str(self.root)])
        output = self._capsys.readouterr()
        assert code == expect, output.out + output.err
        if code:
            return output.out + output.err
        return output.out

    def sync(self, expect=0):
        output = self.call("sync", expect=expect)
        assert not (self.root / ".git/MERGE_HEAD").exists()
        assert self.git("ls-files", "--unmerged") == ""
        return output

    def waiting(self):
        return json.loads(self.call("review", "--list", "--format", "json"))["suggestions"]

    def propose(self, text, *options):
        """Propose a text and return the suggestion's id."""
        self.call("propose", text, *options)
        ids = [suggestion["id"] for suggestion in self.waiting() if suggestion["text"] == text]
        return ids[0]

    def holding(self, text, folder="."):
        """Return the committed files that hold the text."""
        return self.run("git", "grep", "-lF", text, "HEAD", "--", folder).stdout.replace("HEAD:", "").split()


def entry(text):
    """Return a suggestion as an agent without fedmem adds it to the drop box."""
    return f"\n---\ndate: 2026-03-15\nsource: codex\ntype: fact\nconfidence: hypothesis\nrisk: low\n---\n{text}\n"


def sync_all(*machines):
    """Sync until every machine has every commit, and check that they agree."""
    for machine in (*machines, *machines[:-1]):
        machine.sync()
    assert len({machine.head for machine in machines}) == 1
    for machine in machines:
        assert machine.git("status", "--porcelain") == ""
