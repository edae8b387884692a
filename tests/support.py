"""Driving git and fedmem as a user would."""

import json
import os
import random
import re
import shutil
import string
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
AGENT = {"CLAUDE_CODE_CHILD_SESSION": "1"}  # pass as `env` to run as an agent

HERMES = "hermes" if os.name == "nt" else ".hermes"  # its folder in a test's home, which is also LOCALAPPDATA

# A hook in git's config, where prek puts its own on a new git, does not depend on core.hooksPath.
HOOKS_OFF = {"core.hooksPath": os.devnull}
for stage in ("pre-commit", "prepare-commit-msg", "commit-msg", "pre-merge-commit"):
    HOOKS_OFF[f"hook.prek-managed-{stage}.enabled"] = "false"
WITHOUT_HOOKS = [word for key, value in HOOKS_OFF.items() for word in ("-c", f"{key}={value}")]


def _can_make_symlinks():
    """Windows lets only some users make one, and Wine reports success but makes nothing."""
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder, "link")
        try:
            link.symlink_to("target")
        except OSError:
            return False
        return link.is_symlink()


HAS_SYMLINKS = _can_make_symlinks()
needs_symlinks = pytest.mark.skipif(not HAS_SYMLINKS, reason="symbolic links cannot be made here")


def _skip_unless_possible(file):
    """Skip the test if this system cannot give a file this very name."""
    if os.name == "nt" and re.search(r'[<>:"|?*\x00-\x1f]|/aux\.', "/".join(file.parts[1:])):
        pytest.skip("Windows does not allow this file name")
    if file.exists() and file.name not in os.listdir(file.parent):
        pytest.skip("this disk takes two spellings for one name")


class Folder:
    def __init__(self, root):
        self.root = Path(root).resolve()

    def write(self, path, content):
        file = self.root / path
        _skip_unless_possible(file)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def append(self, path, text):
        self.write(path, self.read(path) + text)

    def run(self, *command, env=None, stdin=""):
        if command[0] in ("sh", "bash", "ssh-keygen") and not shutil.which(command[0]):
            pytest.skip(f"{command[0]} is not on PATH")
        result = subprocess.run(
            [str(part) for part in command],
            cwd=self.root,
            env={**os.environ, **(env or {})},
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=600,
        )
        if "cannot spawn" in result.stderr and "hooks/" in result.stderr and not shutil.which("sh"):
            pytest.skip("sh is not on PATH, and git's hooks need it")
        return result

    def git(self, *arguments, env=None):
        result = self.run("git", *arguments, env=env)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout.strip()

    def commit(self, message="Change", *, stamp="human", date=None):
        """Commit everything without hooks, stamped as the hooks would. Returns the commit's id."""
        self.git("add", "-A")
        dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{date}T12:00:00Z") if date else {}
        trailer = f"\n\nMemory-Actor: {stamp}" if stamp else ""
        self.git(*WITHOUT_HOOKS, "commit", "-q", "--allow-empty", "-m", message + trailer, env=dates)
        return self.git("rev-parse", "HEAD")

    def fedmem(self, *arguments, env=None, stdin=""):
        result = self.run(sys.executable, "-m", "fedmem", *arguments, env=env, stdin=stdin)
        assert "Traceback" not in result.stderr, result.stderr
        return result

    def json(self, *arguments, env=None):
        result = self.fedmem(*arguments, "--format", "json", env=env)
        assert result.stdout, result.stderr
        return json.loads(result.stdout)

    def findings(self, *arguments, env=None):
        return self.json("lint", *arguments, env=env)["findings"]


def remove_folder(folder):
    """Remove a folder and its content. Windows removes neither the working folder nor git's read-only objects."""
    if Path.cwd().is_relative_to(folder):
        os.chdir(Path(folder).parent)
    for file in Path(folder).rglob("*"):
        if file.is_file() and not file.is_symlink():
            file.chmod(0o600)
    shutil.rmtree(folder)


def decision(name, status="approved", body="", **fields):
    """The text of a valid decision."""
    fields = {"id": name, "date": "2026-03-15", "status": status, "domain": "engineering", "owner": "me", **fields}
    return "---\n" + "".join(f"{key}: {value}\n" for key, value in fields.items()) + f"---\n# {name}\n{body}"


def made_up_token(seed=1):
    """Shaped like a GitHub token, and built here so that no file holds one."""
    return "gh" + "p_" + "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=36))
