"""The tutorial on any system, in a home folder with a space and an accent. test_docs.py runs it in a POSIX shell."""

import shlex
import shutil

import pytest

from fedmem.policy.user_hooks import STAGES
from tests.conftest import isolate
from tests.support import Folder
from tests.test_docs import blocks

# Git for Windows looks on PATH for the program that a script's first line names.
PYTHON_HOOK = """\
#!/usr/bin/python
import subprocess, sys
sys.exit(subprocess.call(["fedmem", "git-hook", "{stage}", *sys.argv[1:]]))
"""


def tutorial_commands(home):
    """Yield the words of each command after the install, with `~` filled in."""
    _, *after_install = blocks("docs/getting-started.md")
    for line in "".join(after_install).splitlines():
        for command in line.split(" && "):
            yield [word.replace("~/", f"{home.as_posix()}/") for word in shlex.split(command)]


@pytest.mark.slow
def test_the_tutorial_runs_and_a_sync_then_merges(source, tmp_path, monkeypatch):
    home = tmp_path / "André Silva"
    isolate(monkeypatch, home)
    monkeypatch.setenv("PYTHONPATH", str(source.root / "linter"))  # so that the vault is pinned to this copy
    (home / ".claude").mkdir()
    here, vault, laptop = Folder(home), Folder(home / "memory"), Folder(home / "laptop")

    printed = ""
    for words in tutorial_commands(home):
        if words[0] == "cd":
            here = Folder(words[1])
            continue
        if "commit" in words and not shutil.which("sh"):  # Wine has no shell for the real hook scripts.
            for stage in STAGES:
                vault.write(f".git/hooks/{stage}", PYTHON_HOOK.format(stage=stage))
        done = here.run(*words)
        assert done.returncode == 0, f"{words}\n{done.stdout}{done.stderr}"
        printed += done.stdout
    assert "use-mysql [superseded]" in printed

    for folder, text in ((laptop, "Use tabs in the café's files."), (vault, "Deploy on Tuesdays only.")):
        assert folder.fedmem("propose", text).returncode == 0
        synced = folder.fedmem("sync")
        assert synced.returncode == 0, synced.stderr
    assert vault.git("log", "--merges", "--oneline")
    assert "café" in vault.fedmem("review", "--list").stdout

    assert "up to date" in vault.fedmem("update").stdout
    updated = vault.fedmem("update", "--data", "ci=gitlab")
    assert updated.returncode == 0, updated.stderr
    assert source.git("rev-parse", "HEAD") in vault.read(".gitlab-ci.yml")
