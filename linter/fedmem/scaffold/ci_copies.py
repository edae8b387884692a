"""Keeping a copy of the CI file at the repository's root, which is the only place where a host looks for it."""

from typing import NamedTuple

from fedmem.scaffold.apply_template import CI_FILES, is_taken
from fedmem.vault.plan import Edit, Plan
from fedmem.vault.vault import Vault


class Copies(NamedTuple):
    paths: list[str]  # The copies that are current, relative to the vault.
    notices: list[str]


def copy_ci_files(vault: Vault, edits: list[Edit]) -> Copies:
    """Write the copies for a vault in a subfolder. They follow `edits`, which were just made to the vault."""
    copies = Copies(paths=[], notices=[])
    if not vault.prefix:
        return copies
    top = vault.git.top
    earlier = {edit.path: edit.before for edit in edits}
    plan = Plan(top)
    for path in CI_FILES:
        if not (vault.root / path).is_file():
            continue
        content = (vault.root / path).read_bytes()
        if is_taken(top, path, content) and is_taken(top, path, earlier.get(path) or content):
            copies.notices.append(f"{top / path} is your own. Have it run the job in {vault.prefix}{path}.")
            continue
        plan.write(path, content)
        copies.paths.append("../" * vault.prefix.count("/") + path)
    plan.apply()
    for path in plan.paths:
        copies.notices.append(f"Wrote {top / path}, since CI looks only at the repository's root.")
    return copies
