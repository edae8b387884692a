"""Running the user's own hooks in .pre-commit-config.yaml, without setting unstaged edits aside.

pre-commit stashes unless it is given `--files`. It is started only at a stage for which the user has a hook.
This runs three times in every commit, so pre-commit and YAML are imported only if there is such a hook.
"""

import json
import os
import re
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from fedmem.errors import Refusal
from fedmem.git import setup, trees
from fedmem.git.repository import Repository
from fedmem.vault import layout

CONFIG = ".pre-commit-config.yaml"
STAGES = ("pre-commit", "prepare-commit-msg", "commit-msg")
LINT_HOOK = "fedmem-lint"
POLICY_HOOK = "fedmem-policy"

_HOOK_ID = re.compile(r"""\bid["']?\s*:\s*["']?([\w-]*)""")
_Entry = dict[str, Any]  # The config, or one of its repositories or hooks.


def config_file(repository: Repository, prefix: str) -> Path:
    """Return the config in force. A repository has one set of hooks, so one at its root comes before the vault's."""
    at_root = repository.top / CONFIG
    return at_root if at_root.exists() else repository.top / prefix / CONFIG


def _find_config(repository: Repository) -> Path:
    """Return the config in force, looking for the vault only if the repository's root has none."""
    at_root = repository.top / CONFIG
    if at_root.exists():
        return at_root
    from fedmem.vault.vault import repository_vault  # Loading this is a fifth of a message hook's time.

    vault = repository_vault()  # This branch may have no vault.
    return config_file(repository, vault.prefix if vault else "")


def is_skipped(hook_id: str) -> bool:
    """Return whether SKIP, which is pre-commit's variable for this, names a hook."""
    return hook_id in [name.strip() for name in os.environ.get("SKIP", "").split(",")]


class UserHooks:
    """The hooks in a repository's config, less those that fedmem runs by itself."""

    def __init__(self) -> None:
        here = Path.cwd()  # Git runs its hooks at the repository's root.
        self._repository = Repository.around(here) or Repository(here, here)
        self._config: _Entry = {"repos": []}
        if "PRE_COMMIT_RUNNING_LEGACY" not in os.environ:  # Otherwise pre-commit is about to run them.
            self._config = _read_config(_find_config(self._repository))

    def has(self, hook_id: str) -> bool:
        for source in self._config["repos"]:
            for hook in source["hooks"]:
                if hook["id"] == hook_id:
                    return True
        return False

    def run(self, stage: str, arguments: Sequence[str]) -> int:
        """Run the hooks of one stage, given the arguments that git passed, and return the exit status."""
        if not self._any_runs_at(stage):
            return 0
        from pre_commit.commands import run  # type: ignore[import-untyped]
        from pre_commit.main import main  # type: ignore[import-untyped]

        staged = self._staged_paths()
        # pre-commit fails a hook if this function's result changes while it runs, and has no option to narrow it.
        # Files that are being edited and are not part of the commit are left out, since other programs write them.
        in_use = set(setup.unstaged_paths(self._repository)).difference(staged)
        run._get_diff = partial(self._unstaged_contents, in_use)

        with tempfile.TemporaryDirectory(prefix="fedmem-") as folder:
            # Without fedmem's entry in the config, pre-commit does not have to fetch fedmem's repository.
            config = Path(folder, CONFIG)
            config.write_text(json.dumps(self._config, ensure_ascii=False, default=str), encoding="utf-8")
            options = ["run", f"--config={config}", f"--hook-stage={stage}"]
            if stage == "pre-commit":
                files = [str(self._repository.top / path) for path in staged] or [str(Path(folder, "no-such-file"))]
            else:
                files = [os.path.abspath(arguments[0])]
                names = ("commit-msg-filename", "prepare-commit-message-source", "commit-object-name")
                options += [f"--{name}={value}" for name, value in zip(names, arguments, strict=False)]
            # It runs in this process, so no list of files is too long for a command line.
            return int(main([*options, "--files", *files]))

    def _staged_paths(self) -> list[str]:
        base = self._repository.resolve("HEAD") or trees.empty_tree(self._repository)
        changes = trees.staged_changes(self._repository, base)
        return [change.path for change in changes if change.new_mode != trees.ABSENT]

    def _unstaged_contents(self, in_use: set[str]) -> dict[str, bytes]:
        contents = {}
        for path in setup.unstaged_paths(self._repository):
            if path not in in_use and not path.endswith(layout.DROP_BOX):
                file = self._repository.top / path
                contents[path] = file.read_bytes() if file.is_file() else b""
        return contents

    def _any_runs_at(self, stage: str) -> bool:
        for source in self._config["repos"]:
            for hook in source["hooks"]:
                stages = hook.get("stages") or _published_stages(source, hook) or self._config["default_stages"]
                # `commit` is the old name of the pre-commit stage.
                if stage in stages or (stage == "pre-commit" and "commit" in stages):
                    return True
        return False


def _read_config(file: Path) -> _Entry:
    """Return the config without fedmem's hooks. The lint hook stays if the user gave it `args`."""
    text = file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else ""
    if set(_HOOK_ID.findall(text)) <= {LINT_HOOK, POLICY_HOOK} and "args" not in text:
        return {"repos": []}
    import yaml

    try:
        config = yaml.safe_load(text) or {"repos": []}
        sources = []
        for source in config["repos"]:
            hooks = [hook for hook in source["hooks"] if _is_users(hook)]
            if hooks:
                sources.append({**source, "hooks": hooks})
    except (yaml.YAMLError, KeyError, TypeError):
        remedy = "`pre-commit validate-config` shows what is wrong with it."
        raise Refusal(f"{CONFIG} is not valid, so your own hooks in it cannot run", remedy) from None
    # A hook that names no stage is for the staged files, and not for the message.
    return {"default_stages": ["pre-commit"], **config, "repos": sources}


def _is_users(hook: _Entry) -> bool:
    if hook["id"] == LINT_HOOK:
        return bool(hook.get("args"))
    return bool(hook["id"] != POLICY_HOOK)


def _published_stages(source: _Entry, hook: _Entry) -> list[str]:
    """Return the stages that a hook's own repository gives it. pre-commit fetches that once and keeps it."""
    if source.get("repo") in ("local", "meta"):
        return []
    from pre_commit.clientlib import load_manifest  # type: ignore[import-untyped]
    from pre_commit.store import Store  # type: ignore[import-untyped]

    try:
        folder = Store().clone(source["repo"], source["rev"])
        manifest = load_manifest(os.path.join(folder, ".pre-commit-hooks.yaml"))
    except (RuntimeError, OSError, KeyError):
        return ["pre-commit"]  # pre-commit reports the failure at that stage, which `--no-verify` can skip.
    for published in manifest:
        if published["id"] == hook["id"]:
            return list(published["stages"])
    return []
