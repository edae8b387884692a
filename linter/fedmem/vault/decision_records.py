"""What goes into a new decision record, whether `fedmem new decision` or an approved suggestion creates it.

Both mark the decisions that the new one replaces with `decisions.plan_supersede`.
"""

from collections.abc import Collection, Iterable

from fedmem.vault.scope import Ownership, ScopeIndex


def decision_fields(
    name: str, *, day: str, status: str, domains: list[str], owner: str, supersedes: list[str]
) -> dict[str, object]:
    """Return the frontmatter that every decision other than an override needs. `name` becomes its id."""
    return {
        "id": name,
        "date": day,
        "status": status,
        "domain": domain_field(domains),
        "owner": owner,
        "supersedes": supersedes,
    }


def domain_field(domains: list[str]) -> str | list[str]:
    """Return the value of a `domain` field. A single domain is written without a list around it."""
    return domains[0] if len(domains) == 1 else domains


def default_domains(scope_index: ScopeIndex, projects: Iterable[str], inherited: Collection[str] = ()) -> list[str]:
    """Return the folder names of the domains for a decision or skill that names none.

    These are the `inherited` keys, which come from the notes that it supersedes. Without any, they are the domains of
    its projects, and without those, all domains. Domains that do not exist are left out, so the list may be empty.
    """
    keys = set(inherited)
    if not keys:
        for project in projects:
            keys |= scope_index.domains_of(project)
    if not keys:
        return scope_index.folder_names("domain")
    return existing_domains(scope_index, keys)


def existing_domains(scope_index: ScopeIndex, keys: Iterable[str]) -> list[str]:
    """Return the sorted folder names of those of these domains that exist."""
    folder_names = scope_index.names["domain"]
    return sorted({folder_names[key] for key in keys if key in folder_names})


def has_same_readers(predecessor: Ownership, successor: Ownership) -> bool:
    """Return whether two notes belong to the same clients and projects.

    A note may supersede another only if they do. Otherwise some readers would lose the old one and not see the new.
    """
    return predecessor.clients == successor.clients and predecessor.projects == successor.projects
