"""Making a vault, and changing its structure: its template files, projects, clients and domains."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from fedmem.api.memory import Memory

if TYPE_CHECKING:
    from pathlib import Path

    from fedmem.lifecycle.erase import Erasure
    from fedmem.lifecycle.export import Export
    from fedmem.lifecycle.purge import Filter
    from fedmem.lifecycle.rename import Rename
    from fedmem.scaffold.init import InitResult
    from fedmem.scaffold.update import Update


def init_vault(memory: Memory, data: Sequence[str] = (), *, ask: bool = False, subfolder: bool = False) -> InitResult:
    """Make a vault in the named folder, adopt the notes there, or install the hooks in a clone."""
    from pathlib import Path

    from fedmem.scaffold.answers import parse_data
    from fedmem.scaffold.init import initialize
    from fedmem.vault.known_vaults import remember_vault

    result = initialize(Path(memory.named_vault or "."), memory.access, parse_data(data), ask=ask, subfolder=subfolder)
    if not memory.access.is_agent:
        remember_vault(result.vault.root)
    return result


def add_to_vault(memory: Memory, kind: str, name: str, **options: Any) -> list[str]:
    """Add a domain, project, client, decision, pack or skill, and return the paths that were written."""
    from fedmem.access import ScopeRequest
    from fedmem.scaffold.new import add

    memory.access.require_person(f"add a {kind}")
    connected_project = memory.access.narrow(ScopeRequest(), memory.vault.root).project
    return add(memory.vault, kind, name, connected_project=connected_project, **options)


def update_vault(
    memory: Memory, data: Sequence[str], *, source: str | None, revision: str | None, dry_run: bool
) -> Update:
    """Bring the vault's template files up to date."""
    from fedmem.policy.start import plan_start_file
    from fedmem.scaffold.answers import parse_data
    from fedmem.scaffold.update import apply_update, plan_update

    if not dry_run:
        memory.access.require_person("update the vault")
    update = plan_update(memory.vault, parse_data(data), source, revision)
    plan_start_file(update.plan, memory.vault)
    return update if dry_run else apply_update(memory.vault, update)


def rename_in_vault(memory: Memory, kind: str, old: str, new: str, *, dry_run: bool) -> Rename:
    """Give a project, client or domain a new name, and commit that."""
    from fedmem.lifecycle.rename import rename

    memory.access.require_person(f"rename a {kind}")
    return rename(memory.vault, memory.access.actor, kind, old, new, dry_run=dry_run)


def export_client(memory: Memory, name: str, folder: Path, *, dry_run: bool) -> Export:
    """Write one client's memory as a vault of its own."""
    from fedmem.lifecycle.export import export

    memory.access.require_person("export a client")
    return export(memory.vault, memory.access, name, folder, dry_run=dry_run)


def erase_client(memory: Memory, name: str, confirm: Callable[[Erasure], bool]) -> Erasure:
    """Take a client out of the vault and this machine's state, if `confirm` returns True for the plan."""
    from fedmem.lifecycle.erase import erase

    memory.access.require_person("erase a client")
    return erase(memory.vault, memory.access.actor, name, confirm)


def write_history_filter(memory: Memory, client: str, *, dry_run: bool) -> Filter:
    """Write the filter with which git-filter-repo takes an erased client out of the history."""
    from fedmem.lifecycle.purge import write_filter

    memory.access.require_person("erase a client")
    return write_filter(memory.vault, client, dry_run=dry_run)
