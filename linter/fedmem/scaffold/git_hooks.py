"""Installing a vault's git hooks in this clone."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

from fedmem.errors import Refusal
from fedmem.git import setup
from fedmem.vault.vault import Vault

CONFIG = ".pre-commit-config.yaml"

_STAGES = ("pre-commit", "prepare-commit-msg", "commit-msg")
_UNPINNED = b"git fedmem"  # how the hooks start when there is no repository to install fedmem from


def hooks_installed(vault: Vault) -> bool:
    """Whether each stage has a script that runs pre-commit or prek, or fedmem itself."""
    folder = setup.hooks_folder(vault.git)
    scripts = [(folder / stage).read_bytes() if (folder / stage).is_file() else b"" for stage in _STAGES]
    return all(b"hook-impl" in script or b"fedmem" in script for script in scripts)


def install_hooks(vault: Vault) -> None:
    """Raises Refusal, with what to do, if the commits to the vault would go unchecked."""
    repository = vault.git
    # A repository has one set of hooks. If its root has a config, that one must stay in charge.
    config = CONFIG if (repository.top / CONFIG).exists() else vault.prefix + CONFIG
    file = repository.top / config
    text = file.read_bytes() if file.is_file() else b""
    if b"fedmem-lint" not in text or b"fedmem-policy" not in text:
        remedy = "Add the hooks `fedmem-lint` and `fedmem-policy` to it, then run `fedmem init` again."
        raise Refusal(f"the git hooks are not installed, since {config} does not run fedmem", remedy)
    if folder := repository.setting("core.hooksPath"):
        if hooks_installed(vault):
            return
        remedy = (
            "pre-commit installs none while it is set. Unset it (`git config --show-origin core.hooksPath` says where) "
            "and run `fedmem init` again; or have the hooks there run `fedmem lint --staged` (pre-commit) and "
            '`fedmem git-hook message "$1"` (prepare-commit-msg and commit-msg).'
        )
        raise Refusal(f"the git hooks are not installed, since core.hooksPath is set to {folder}", remedy)
    # -P keeps the vault's own files off Python's import path.
    python = [Path(sys.executable).as_posix(), "-P", "-m"]
    if _UNPINNED in text:
        setup.set_alias(repository, "fedmem", shlex.join([*python, "fedmem"]))
    command = [*python, "pre_commit", "install", f"--config={config}", *(f"--hook-type={each}" for each in _STAGES)]
    env = {**os.environ, "PYTHONUTF8": "1"}  # in an ASCII locale it fails on a path with an accent
    done = subprocess.run(command, cwd=repository.top, env=env, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode:
        # When it cannot write its own log it ends in a traceback, whose last line is the cause.
        cause = done.stderr.strip().rpartition("\n")[2] or done.stdout.strip()
        raise Refusal(f"pre-commit could not install the git hooks: {cause}", "Mend that, and run `fedmem init` again.")


GATES = (".github/workflows/fedmem.yml", ".gitlab-ci.yml")
