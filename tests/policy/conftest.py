import os
import shutil

import pytest

from tests.policy.people import Key
from tests.support import Folder


@pytest.fixture(scope="session", params=["pre-commit", "prek"])
def runner(request, tmp_path_factory, pristine):
    """A vault with the shipped hooks, installed by a real runner into one environment for the whole session."""
    folder = tmp_path_factory.mktemp(request.param)
    env = {"PRE_COMMIT_HOME": str(folder / "store"), "PREK_HOME": str(folder / "store")}
    vault = Folder(shutil.copytree(pristine.root, folder / "vault", symlinks=True))
    result = vault.run(request.param, "install", "--install-hooks", env=env)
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
    """A vault whose message hooks call fedmem directly, and tell it what a runner would."""
    for stage in ("prepare-commit-msg", "commit-msg"):
        tell = '[ -z "$2" ] || export PRE_COMMIT_COMMIT_MSG_SOURCE="$2" PRE_COMMIT_COMMIT_OBJECT_NAME="$3"'
        os.chmod(vault.write(f".git/hooks/{stage}", f'#!/bin/sh\n{tell}\nexec fedmem git-hook message "$1"\n'), 0o755)
    return vault


@pytest.fixture(scope="session")
def key(tmp_path_factory):
    return Key(Folder(tmp_path_factory.mktemp("keys")), "owner")


@pytest.fixture(scope="session")
def other_key(tmp_path_factory):
    return Key(Folder(tmp_path_factory.mktemp("keys")), "other")
