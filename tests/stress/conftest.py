import shutil
import subprocess

import pytest

from tests.stress.conditions import CONFINED
from tests.stress.world import World


@pytest.fixture(scope="session")
def built_world(tmp_path_factory, pristine):
    world = World(tmp_path_factory.mktemp("stress").resolve())
    world.build(pristine)
    return world


@pytest.fixture
def world(built_world):
    built_world.restore()
    return built_world


@pytest.fixture(scope="session")
def bubblewrap():
    if not shutil.which("bwrap"):
        pytest.skip("bubblewrap is not installed")
    tried = subprocess.run([*CONFINED, "--size", "4096", "--tmpfs", "/tmp", "true"], capture_output=True, text=True)
    if tried.returncode:
        pytest.skip(f"bubblewrap cannot run here: {tried.stderr.strip()}")
