"""Driving the inbox's commands in this process."""

import json
import os
import sys
from datetime import date, timedelta

from click.testing import CliRunner

from fedmem.cli import app
from fedmem.error_handler import run_with_error_handler
from fedmem.inbox.propose import Draft, propose_many
from fedmem.lint.engine import lint_tree
from fedmem.vault.logs import parse_events
from fedmem.vault.note import Note
from fedmem.vault.vault import Vault
from tests.support import Folder

BOX = "90-inbox/suggested-memory.md"
LOG = "99-archive/review-log.md"
DUE = {"confidence": "verified", "risk": "low"}


def propose(vault, text, **fields):
    return propose_many(vault, [Draft(text, **fields)])[0]


def fake_token():
    return "gh" + "p_" + "Zx81QmT4vLp0Rk7sYb3NcW9dHf2JgA6uEo5i"


def days_ago(days):
    return (date.today() - timedelta(days)).isoformat()


def block(text, **fields):
    """An entry in the contract's form."""
    fields = {"source": "codex", "type": "fact", "confidence": "hypothesis", "risk": "low", **fields}
    return "---\n" + "".join(f"{name}: {value}\n" for name, value in fields.items()) + f"---\n{text}\n"


class Inbox(Folder):
    @property
    def vault(self):
        return Vault(self.root)

    def call(self, *arguments, env=None, stdin=""):
        """The exit code, standard output and standard error."""
        with CliRunner().isolation(input=stdin, env=env) as (out, err, _):
            code = run_with_error_handler(app.main, ["--vault", str(self.root), *arguments])
            sys.stderr.flush()
            printed = [stream.getvalue().decode().replace(os.linesep, "\n") for stream in (out, err)]
            return code, *printed

    def ok(self, *arguments, **options):
        code, out, err = self.call(*arguments, **options)
        assert code == 0, out + err
        return out

    def data(self, *arguments):
        return json.loads(self.ok(*arguments, "--format", "json"))

    def propose(self, text, **fields):
        result = propose(self.vault, text, **{"source": "codex", **fields})
        assert result.is_new, result
        return result.id

    def listed(self, *filters):
        return self.data("review", "--list", *filters)["suggestions"]

    def approve(self, name, *options):
        """The path that it was written to."""
        return self.data("review", "--approve", name, *options)["results"][0]["path"]

    def remember(self, text, *options, **fields):
        return self.approve(self.propose(text, **fields), *options)

    def refused(self, *arguments):
        """What a review that is refused says. It must leave the vault as it was."""
        before = self.files()
        code, _, err = self.call("review", *arguments)
        assert code in (1, 2) and self.files() == before, err
        return err

    def age(self, days):
        self.commit("Suggest", stamp="agent", date=days_ago(days))

    def note(self, path):
        return Note(path, self.read(path))

    def events(self):
        return parse_events(self.read(LOG))

    def problems(self):
        return [(finding.rule, finding.path) for finding in lint_tree(self.vault)]

    def files(self):
        names = self.git("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
        return {name: (self.root / name).read_bytes() for name in names if (self.root / name).is_file()}
