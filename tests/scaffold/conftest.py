import os
import shutil

import pytest

from tests.support import Folder


@pytest.fixture(scope="session")
def shared_caches(tmp_path_factory):
    folder = tmp_path_factory.mktemp("caches")
    return {"PRE_COMMIT_HOME": str(folder / "pre-commit"), "PIP_CACHE_DIR": str(folder / "pip")}


@pytest.fixture(autouse=True)
def caches(home, monkeypatch, shared_caches):
    """pre-commit installs the linter once for each pin, and not once for each test."""
    for name, value in shared_caches.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def init(tmp_path, source):
    """Runs `fedmem init` from the committed copy of the project, so that the pin is that copy's."""

    def run(folder, *arguments, checkout=source, env=None):
        env = {"PYTHONPATH": str(checkout.root / "linter"), "PYTHONPYCACHEPREFIX": cache, **(env or {})}
        return Folder(tmp_path).fedmem("init", folder, *arguments, env=env)

    cache = str(source.root.parent / "bytecode")
    return run


@pytest.fixture
def upstream(tmp_path, source):
    """A copy of the project that a test may change."""
    return Folder(shutil.copytree(source.root, tmp_path / "upstream"))


@pytest.fixture
def without_fedmem():
    """An environment whose PATH does not have this project's commands."""
    folders = os.environ["PATH"].split(os.pathsep)
    return {"PATH": os.pathsep.join(folder for folder in folders if not shutil.which("fedmem", path=folder))}


@pytest.fixture
def token():
    return "ghp_" + "".join(chr(97 + (7 * n * n + n) % 26) + str(n * 7 % 10) for n in range(18))
