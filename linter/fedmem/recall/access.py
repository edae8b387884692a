"""Which scope a person or an agent gets. No refusal here depends on what exists outside that scope."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from fedmem.errors import FedmemError, Refusal
from fedmem.vault.layout import name_key
from fedmem.vault.scope import Owners, Scope

if TYPE_CHECKING:
    from fedmem.vault.connections import Connection
    from fedmem.vault.vault import Vault


class Asked(NamedTuple):
    project: str | None
    client: str | None
    domains: tuple[str, ...]
    everything: bool
    agent: bool


def connection_here(folder: str, *, agent: bool, names_an_owner: bool) -> Connection | None:
    """The connection of a shell in `folder`.

    An agent outside every connected repository may just have left one, so once this user has any connection, such
    an agent may name no project or client.
    """
    from fedmem.vault.connections import connection_for, connections

    connection = connection_for(folder)
    if agent and names_an_owner and connection is None and connections():
        raise Refusal(
            "outside a connected repository, an agent can name no project or client",
            "Run it in the project's repository. A person can connect one with `fedmem connect --project NAME`.",
        )
    return connection


def within(asked: Asked, vault: Vault, connection: Connection | None) -> Asked:
    """What is asked, with the connection applied."""
    if asked.everything and asked.agent:
        raise Refusal("only a person can read every scope at once", "Leave out --all.")
    if asked.everything and (asked.project or asked.client or asked.domains):
        raise FedmemError("--all cannot be combined with --project, --client or --domain")
    if connection is None:
        return asked
    same_vault = Path(connection.vault).resolve() == vault.root
    if not asked.agent:
        named = asked.project or asked.client or asked.everything
        return asked._replace(project=connection.project) if same_vault and not named else asked
    if not same_vault:
        raise Refusal("this repository is connected to another vault", "Leave out --vault and FEDMEM_VAULT.")
    if asked.project and name_key(asked.project) != name_key(connection.project):
        raise _wider(connection.project)
    return asked._replace(project=connection.project)


def scope_for(owners: Owners, asked: Asked) -> Scope:
    if asked.everything:
        return Scope(everything=True)
    if asked.agent and asked.project:
        whole = owners.scope(asked.project)
        other_client = asked.client and name_key(asked.client) != whole.client
        if other_client or not set(map(name_key, asked.domains)) <= (whole.domains or set()):
            raise _wider(asked.project)
    return owners.scope(asked.project, asked.client, asked.domains)


def _wider(project: str) -> Refusal:
    return Refusal(
        f"an agent working on {project} is served only that project, its client and its domains",
        "Leave out --project, --client and --domain.",
    )
