"""What an actor may see, name and change. No other module decides this."""

from __future__ import annotations

import re
import unicodedata
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from fedmem.actor import current_actor
from fedmem.errors import FedmemError, Refusal
from fedmem.vault import layout
from fedmem.vault.layout import name_key
from fedmem.vault.scope import Scope, ScopeIndex

if TYPE_CHECKING:
    from fedmem.vault.connections import Connection
    from fedmem.vault.vault import Vault

if TYPE_CHECKING:
    from fedmem.vault.scope import Scope, ScopeIndex

if TYPE_CHECKING:
    pass


def require_person(action: str) -> None:
    """Refuse an agent what only a person may do."""
    if (actor := current_actor()).is_agent:
        from fedmem.errors import Refusal

        remedy = "Ask the vault's owner to run it. To suggest something, use `fedmem propose TEXT`."
        raise Refusal(f"only a person can {action}, and {actor.evidence} marks this as an agent's shell", remedy)


class ScopeRequest(NamedTuple):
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


def within(asked: ScopeRequest, vault: Vault, connection: Connection | None) -> ScopeRequest:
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


def scope_for(owners: ScopeIndex, asked: ScopeRequest) -> Scope:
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


def others(owners: ScopeIndex, scope: Scope) -> set[str]:
    return {*owners.names["client"], *owners.names["project"]} - {scope.client, *scope.projects}


def mentions(text: str, names: set[str]) -> bool:
    text = name_key(text.replace("|", " "))
    return any(name in text and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) for name in names)


# Agents load these by name from any folder that they work in, so one in the inbox would be obeyed unreviewed.
_INSTRUCTION_NAMES = frozenset(
    {
        "agent.md",
        "agents.md",
        "agents.override.md",
        "claude.md",
        "claude.local.md",
        "context.md",
        "copilot-instructions.md",
        "gemini.md",
        "hermes.md",
        "opencode.json",
        "opencode.jsonc",
        "qwen.md",
        "skill.md",
        "soul.md",
    }
)
_INSTRUCTION_ENDINGS = (".instructions.md", ".mdc")


def write_deny_reason(path: str) -> str | None:
    """Why an agent may not write a plain file at this path of the vault, or None if it may."""
    if not layout.in_inbox(path):
        return f"an agent may write only under {layout.INBOX}/"
    # As the most forgiving file system would read them.
    names = unicodedata.normalize("NFKC", path).casefold().split("/")[1:]
    if any(name.startswith(".") for name in names):
        return "an agent may not write a dotfile, since tools take their settings from those"
    if not all(map(_is_unambiguous, names)):
        return "on some systems this name would mean another file"
    if names[0] == "readme.md":
        return "the inbox's README is protected"
    if names[-1] in _INSTRUCTION_NAMES or names[-1].endswith(_INSTRUCTION_ENDINGS):
        return "agents load a file of this name as instructions"
    return None


def _is_unambiguous(name: str) -> bool:
    """Windows splits at `\\` and `:` and drops a last dot or space; macOS passes over some invisible characters."""
    return bool(name) and name.isprintable() and "\\" not in name and ":" not in name and name[-1] not in ". "
