import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from fedmem.access import Access
from fedmem.actor import AGENT, PERSON
from fedmem.cli import app
from fedmem.error_handler import run_with_error_handler
from fedmem.index.reader import reader_for
from fedmem.vault.connections import Connection, registry_file, repository_key
from fedmem.vault.vault import Vault
from tests.support import Folder

FILES = {
    ".fedmem.toml": "format = 1\n",
    "10-projects/site/PROJECT.md": "---\nclient: acme\ndomains: [engineering, writing]\n---\n# site\n",
    "10-projects/app/PROJECT.md": "---\nclient: globex\ndomains: [engineering]\n---\n# app\n",
    "20-domains/engineering/.gitkeep": "",
    "20-domains/writing/.gitkeep": "",
    "20-domains/research/.gitkeep": "",
    "30-clients/acme/.gitkeep": "",
    "30-clients/globex/.gitkeep": "",
}


class Memory(Folder):
    def add(self, files, date=None):
        for path, content in files.items():
            self.write(path, content)
        return self.commit(date=date)

    def reader(self, project="site", agent=True, **options):
        return reader_for(Vault(self.root), Access(AGENT if agent else PERSON), project=project, **options)

    def person(self, project="site", **options):
        return self.reader(project, agent=False, **options)


@pytest.fixture(scope="session")
def bare(tmp_path_factory, session_home):
    made = Memory(tmp_path_factory.mktemp("bare") / "vault")
    made.root.mkdir()
    made.git("init", "-q", "--template=")
    made.add(FILES, date="2026-01-01")
    return made


@pytest.fixture
def copy_memory(tmp_path_factory, bare):
    return lambda: Memory(shutil.copytree(bare.root, tmp_path_factory.mktemp("memory") / "vault"))


@pytest.fixture
def memory(copy_memory):
    """A committed vault with no notes but the PROJECT.md of `site`, which is acme's, and of `app`, globex's."""
    return copy_memory()


@pytest.fixture
def run(memory, monkeypatch, capsys):
    """The command line, in this process."""

    def run(*arguments, agent=False, cwd=None):
        monkeypatch.chdir(cwd or memory.root)
        monkeypatch.setenv("FEDMEM_ACTOR", "agent" if agent else "human")
        code = run_with_error_handler(app.main, [str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, out=out, err=err, json=lambda: json.loads(out))

    return run


@pytest.fixture
def code_repository(tmp_path, memory):
    """A repository that is connected to `memory` as project `site`."""
    folder = Folder(tmp_path / "code")
    folder.root.mkdir()
    folder.git("init", "-q")
    connection = Connection(repository_key(str(folder.root)), str(memory.root), "site")
    Path(registry_file()).parent.mkdir(parents=True)
    Path(registry_file()).write_text(json.dumps({"connections": [connection._asdict()]}))
    return folder.root
