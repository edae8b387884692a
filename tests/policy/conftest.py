import shutil

import pytest

from fedmem.scaffold.git_hooks import install_hooks
from fedmem.vault.vault import Vault
from tests.policy.people import Key
from tests.support import Folder


@pytest.fixture(scope="session", params=["fedmem", "pre-commit", "prek"])
def runner(request, tmp_path_factory, pristine):
    """A vault with the shipped hooks, installed by fedmem or a real runner once for the whole session."""
    folder = tmp_path_factory.mktemp(request.param)
    env = {"PRE_COMMIT_HOME": str(folder / "store"), "PREK_HOME": str(folder / "store")}
    vault = Folder(shutil.copytree(pristine.root, folder / "vault", symlinks=True))
    arguments = ["init"] if request.param == "fedmem" else ["install", "--install-hooks"]
    result = vault.run(request.param, *arguments, env=env)
    assert result.returncode == 0, result.stdout + result.stderr
    return request.param, vault, env


@pytest.fixture
def hooked(runner, tmp_path, monkeypatch):
    _, vault, env = runner
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    return Folder(shutil.copytree(vault.root, tmp_path / "hooked", symlinks=True))


@pytest.fixture
def stamping(vault):
    """A vault with only fedmem's message hooks."""
    install_hooks(Vault(vault.root))
    (vault.root / ".git/hooks/pre-commit").unlink()
    return vault


@pytest.fixture(scope="session")
def key(tmp_path_factory):
    return Key(Folder(tmp_path_factory.mktemp("keys")), "owner")


@pytest.fixture(scope="session")
def other_key(tmp_path_factory):
    return Key(Folder(tmp_path_factory.mktemp("keys")), "other")
