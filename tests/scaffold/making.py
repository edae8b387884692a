"""Making vaults with Copier alone, and looking at the result."""

import warnings

import copier
import yaml

from tests.support import Folder


def copy(source, destination, **answers):
    with warnings.catch_warnings(action="ignore"):
        copier.run_copy(str(source), destination, answers, defaults=True, quiet=True)
    return Folder(destination)


def committed_copy(source, destination, **answers):
    vault = copy(source.root, destination, **answers)
    vault.git("init", "-q")
    vault.commit("Create the vault")
    return vault


def contents(folder):
    files = (file for file in folder.root.rglob("*") if file.is_file())
    found = {file.relative_to(folder.root).as_posix(): file for file in files}
    return {path: file.read_bytes() for path, file in found.items() if not path.startswith(".git/")}


def pin_of(vault):
    (entry,) = yaml.safe_load(vault.read(".pre-commit-config.yaml"))["repos"]
    return entry["repo"], entry.get("rev")


def commit_through_hooks(vault, env=None):
    vault.git("add", "-A")
    result = vault.run("git", "commit", "-m", "Change", env=env)
    return result.returncode, result.stdout + result.stderr


def in_template(upstream, pattern):
    (file,) = (upstream.root / "template").glob(pattern)
    return file.relative_to(upstream.root).as_posix()
