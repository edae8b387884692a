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
# The hooks run this git alias when there is no repository to install fedmem from.
_ALIAS_COMMAND = b"git fedmem"
_HOOKS_PATH_REMEDY = (
    "pre-commit installs none while it is set. Unset it (`git config --show-origin core.hooksPath` says where) "
    "and run `fedmem init` again; or have the hooks there run `fedmem lint --staged` (pre-commit) and "
    '`fedmem git-hook message "$1"` (prepare-commit-msg and commit-msg).'
)


def hooks_installed(vault: Vault) -> bool:
    """Return whether each stage has a script that runs pre-commit, prek or fedmem itself."""
    folder = setup.hooks_folder(vault.git)
    for stage in _STAGES:
        script = _read_if_present(folder / stage)
        if b"hook-impl" not in script and b"fedmem" not in script:
            return False
    return True


def install_hooks(vault: Vault) -> None:
    """Install the hooks with pre-commit. Raises Refusal, with a remedy, if commits would go unchecked."""
    repository = vault.git
    # A repository has only one set of hooks, so a config at its root takes precedence over the vault's.
    config_path = CONFIG if (repository.top / CONFIG).exists() else vault.prefix + CONFIG
    config = _read_if_present(repository.top / config_path)
    if b"fedmem-lint" not in config or b"fedmem-policy" not in config:
        remedy = "Add the hooks `fedmem-lint` and `fedmem-policy` to it, then run `fedmem init` again."
        raise Refusal(f"the git hooks are not installed, since {config_path} does not run fedmem", remedy)

    hooks_path = repository.setting("core.hooksPath")
    if hooks_path:
        if hooks_installed(vault):
            return
        raise Refusal(
            f"the git hooks are not installed, since core.hooksPath is set to {hooks_path}", _HOOKS_PATH_REMEDY
        )

    if _ALIAS_COMMAND in config:
        setup.set_alias(repository, "fedmem", shlex.join(_module_command("fedmem")))
    _run_pre_commit_install(repository.top, config_path)


def _run_pre_commit_install(top: Path, config_path: str) -> None:
    command = [*_module_command("pre_commit"), "install", f"--config={config_path}"]
    command += [f"--hook-type={stage}" for stage in _STAGES]
    # In an ASCII locale, pre-commit fails on a path with an accent.
    environment = {**os.environ, "PYTHONUTF8": "1"}
    result = subprocess.run(command, cwd=top, env=environment, capture_output=True, encoding="utf-8", errors="replace")
    if result.returncode:
        # When pre-commit cannot write its own log, it ends in a traceback whose last line is the cause.
        last_error_line = result.stderr.strip().rpartition("\n")[2]
        cause = last_error_line or result.stdout.strip()
        raise Refusal(f"pre-commit could not install the git hooks: {cause}", "Fix that, and run `fedmem init` again.")


def _module_command(module: str) -> list[str]:
    """Return the command that runs a module with this Python. `-P` keeps the vault's files off the import path."""
    return [Path(sys.executable).as_posix(), "-P", "-m", module]


def _read_if_present(file: Path) -> bytes:
    return file.read_bytes() if file.is_file() else b""
