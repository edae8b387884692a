"""The Reader for whoever runs this process, in the current folder."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from fedmem.git.timeline import Survey
from fedmem.guards.actor import current_actor

if TYPE_CHECKING:
    from fedmem.recall.reader import Reader
    from fedmem.vault.vault import Vault


def reader_here(vault: Vault, *, project: str | None = None, client: str | None = None, **options: Any) -> Reader:
    """Takes the options of `reader_for`, less the actor and the connection."""
    agent = current_actor().is_agent
    # Git needs as long to look at every file as Python needs for the imports below, so the two run side by side.
    survey = (
        Survey(vault.repository, vault.prefix) if vault.repository and not (agent or options.get("as_of")) else None
    )
    from fedmem.recall.access import connection_here
    from fedmem.recall.reader import reader_for

    connection = connection_here(os.getcwd(), agent=agent, names_an_owner=bool(project or client))
    return reader_for(
        vault, project=project, client=client, agent=agent, connection=connection, survey=survey, **options
    )
