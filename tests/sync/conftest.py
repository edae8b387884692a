import pytest

from tests.policy.people import Key
from tests.support import Folder
from tests.sync.machines import Machine, Remote


@pytest.fixture
def remote(pristine, tmp_path):
    pristine.git("clone", "-q", "--bare", "--no-hardlinks", ".", tmp_path / "remote.git")
    return Remote(tmp_path / "remote.git")


@pytest.fixture
def clone(remote, tmp_path, capsys):
    def make(name):
        remote.git("clone", "-q", remote.root, tmp_path / name)
        return Machine(tmp_path / name, capsys)

    return make


@pytest.fixture
def laptop(clone):
    return clone("laptop")


@pytest.fixture
def desktop(clone):
    return clone("desktop")


@pytest.fixture
def key(home):
    return Key(Folder(home), "owner")
