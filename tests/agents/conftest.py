import io
import json
import sys

import pytest

from fedmem.cli import app
from fedmem.error_handler import run_with_error_handler
from fedmem.hooks import agent
from tests.agents import payloads
from tests.support import Folder


class Machine:
    """One user's computer, on which fedmem runs in this process."""

    def __init__(self, folder, home, vault, monkeypatch, capfd):
        self.folder, self.home, self.vault = folder, Folder(home), vault
        self._monkeypatch, self._capfd = monkeypatch, capfd

    def repository(self, name):
        made = Folder(self.folder / name)
        made.write("main.py", "print()\n")
        made.git("init", "-q")
        made.commit()
        return made

    def fedmem(self, folder, *arguments):
        """The exit code, and all that was printed."""
        self._monkeypatch.chdir(folder.root)
        self._capfd.readouterr()
        return run_with_error_handler(app.main, list(map(str, arguments))), "".join(self._capfd.readouterr())

    def connect(self, folder, project, *arguments, vault=None):
        named = ("--vault", (vault or self.vault).root, "--project", project)
        code, said = self.fedmem(folder, "connect", *named, "--yes", *arguments)
        assert code == 0, said
        return said

    def connected(self, project, *arguments, vault=None):
        self.connect(made := self.repository(f"{project}-code"), project, *arguments or ["claude"], vault=vault)
        return made

    def disconnect(self, folder):
        code, said = self.fedmem(folder, "disconnect", "--yes")
        assert code == 0, said
        return said

    def send(self, arguments, payload):
        """A hook's exit code, stdout and stderr."""
        data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        self._monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        self._capfd.readouterr()
        return agent.main(arguments), *self._capfd.readouterr()

    def hook(self, client, kind, folder, **details):
        self._monkeypatch.chdir(folder.root)
        named = [payloads.EVENTS[client][kind]] if client in ("copilot", "opencode") else []
        return self.send([client, *named], payloads.payload(client, kind, folder.root, **details))

    def told(self, client, kind, folder, **details):
        """What a hook gives the model."""
        code, out, err = self.hook(client, kind, folder, **details)
        assert (code, err) == (0, "")
        return payloads.context(client, out)

    def refusal(self, folder, tool, arguments, client="claude"):
        code, out, err = self.hook(client, "tool", folder, call=(tool, arguments))
        assert client == "windsurf" or not err
        return payloads.denial(client, code, out, err)

    def suggestions(self):
        return self.vault.json("review", "--list")["suggestions"]


@pytest.fixture
def machine(tmp_path, home, vault, monkeypatch, capfd):
    return Machine(tmp_path, home, vault, monkeypatch, capfd)
