"""Where an approved suggestion goes: a note's path, or a folder for a new one."""

import re

from fedmem.access import names_in, write_deny_reason
from fedmem.errors import FedmemError, Refusal
from fedmem.review.committed import CommittedVault
from fedmem.vault import core_memory, layout, skills, tool_patterns
from fedmem.vault.note import Header
from fedmem.vault.scope import Ownership, ScopeIndex
from fedmem.vault.suggestions import Suggestion

SHARED_NOTES = f"{layout.GLOBAL}/notes"

_HOMES = {layout.PROJECTS: "project", layout.CLIENTS: "client", layout.DOMAINS: "domain"}
_OPEN = (*_HOMES, SHARED_NOTES, layout.WORKFLOWS, layout.SKILLS, layout.DECISIONS)
_SUBFOLDERS = {"decision": layout.DECISIONS, "tool_pattern": tool_patterns.FOLDER, "skill": "skills"}
_SHARED = {"decision": layout.DECISIONS, "tool_pattern": layout.TOOL_PATTERNS, "skill": skills.PUBLISHED}
_WITHOUT_A_DOMAIN = {"preference": layout.USER, "workflow": layout.WORKFLOWS}
_CHOOSE = "Choose a destination (--to), such as 20-domains/NAME or 10-projects/NAME."


def destination(
    memory: CommittedVault, suggestion: Suggestion, chosen: str | None = None, beside: str | None = None
) -> str:
    """What a person `chosen`, else what the suggestion asks for, else the folder `beside`, else its usual place.

    Only a person's choice can share what came from a client. Nothing gives it to another client.
    """
    asked = chosen or suggestion.get("destination")
    if not asked and not (beside and _may_go(memory, suggestion, beside)):
        return _usual(memory.owners, suggestion)
    path = _checked(memory, asked, suggestion) if asked else beside or ""
    own, theirs = clients_of(memory.owners, suggestion), place_of(memory, path).clients
    if own and theirs - own:
        raise Refusal(f"it is about {', '.join(sorted(own))}, and {path} is another client's", _CHOOSE)
    if not chosen and not _may_go(memory, suggestion, path):
        raise Refusal(f"it asks for {path}, which is outside its own project or client", _CHOOSE)
    return path


def offered(owners: ScopeIndex) -> list[str]:
    """The usual destinations, for a person to pick from."""
    homes = [f"{folder}/{name}" for folder, kind in _HOMES.items() for name in sorted(owners.names[kind].values())]
    stages = (skills.PUBLISHED, f"{layout.SKILLS}/proposed", layout.TOOL_PATTERNS)
    return [*homes, *core_memory.LIMITS, SHARED_NOTES, layout.WORKFLOWS, *stages, layout.DECISIONS]


def is_plain(path: str) -> bool:
    """The names that an agent may not give a file are those that steer tools, or differ between systems."""
    odd = write_deny_reason(f"{layout.INBOX}/x/{path}") or re.search(r'[\[\]<>"|?*#^]', path)
    return not odd and len(path.encode()) <= 200


def file_in(path: str) -> str:
    """The destination itself, or a stand-in for the file that its folder will get."""
    return path if layout.is_note(path) else f"{path}/new.md"


def place_of(memory: CommittedVault, path: str) -> Ownership:
    file = file_in(path)
    return memory.owners.place(memory.head.note(file) if file in memory.head else Header(file, {}, {}, True))


def clients_of(owners: ScopeIndex, suggestion: Suggestion) -> set[str]:
    """The clients that it names or came from. If it does not say, those that its text mentions."""
    projects = [layout.name_key(name) for field in ("project", "origin_project") if (name := suggestion.get(field))]
    own = {client for project in projects for client in owners.project_clients.get(project, ())}
    own |= {layout.name_key(name) for name in (suggestion.get("client") or "").split(",") if name}
    return own or (set() if projects else mentioned_clients(owners, suggestion))


def mentioned_clients(owners: ScopeIndex, suggestion: Suggestion) -> set[str]:
    said = [suggestion.text, *(suggestion.get(field) or "" for field in ("title", "symptom", "fix"))]
    return names_in("\n".join(said), owners.names["client"])


def domains_of(owners: ScopeIndex, suggestion: Suggestion) -> list[str]:
    """Raises FedmemError for a domain that the vault does not have: a misspelling must not make a new one."""
    names = [name.strip() for name in (suggestion.get("domain") or "").split(",")]
    return [_folder_name(owners, "domain", name) for name in names if name]


def _may_go(memory: CommittedVault, suggestion: Suggestion, path: str) -> bool:
    place, project = place_of(memory, path), suggestion.get("project")
    if project and place.projects != {layout.name_key(project)}:
        return False
    return clients_of(memory.owners, suggestion) in (set(), place.clients)


def _usual(owners: ScopeIndex, suggestion: Suggestion) -> str:
    clients, kind = clients_of(owners, suggestion), suggestion.type
    origin = suggestion.get("origin_project")
    if origin:
        _folder_name(owners, "project", origin)  # if it is gone, nothing tells whose it was
    if len(clients) > 1:
        raise Refusal(f"it is about more than one client: {', '.join(sorted(clients))}", _CHOOSE)
    # What was seen of a tool holds for all of a client's projects.
    for_client = (kind == "tool_pattern" and clients) or suggestion.get("client")
    shareable = not clients and (suggestion.get("domain") or kind in ("skill", "tool_pattern", "preference"))
    if project := suggestion.get("project") or (None if for_client or shareable else origin):
        name = _folder_name(owners, "project", project)
        if clients != owners.project_clients.get(layout.name_key(name), set()):
            raise Refusal(f"it is about {min(clients)}, and project {name} is not that client's", _CHOOSE)
        return _inside(f"{layout.PROJECTS}/{name}", kind)
    if clients:
        return _inside(f"{layout.CLIENTS}/{_folder_name(owners, 'client', min(clients))}", kind)
    if kind == "skill" and is_private(suggestion):
        return f"{layout.SKILLS}/proposed"
    if kind in _SHARED:
        return _SHARED[kind]
    domains = domains_of(owners, suggestion)
    return f"{layout.DOMAINS}/{domains[0]}" if domains else _WITHOUT_A_DOMAIN.get(kind, SHARED_NOTES)


def is_private(suggestion: Suggestion) -> bool:
    return (suggestion.get("sensitivity") or "internal").lower() not in ("public", "internal")


def _inside(home: str, kind: str) -> str:
    return f"{home}/{_SUBFOLDERS.get(kind, 'notes')}"


def _folder_name(owners: ScopeIndex, kind: str, name: str) -> str:
    try:
        return owners.names[kind][owners.key(kind, name)]
    except FedmemError as error:
        raise Refusal(f"{error.message} in the committed vault", error.remedy) from None


def _checked(memory: CommittedVault, written: str, suggestion: Suggestion) -> str:
    parts = written.strip(" `").replace("\\", "/").removeprefix("./").strip("/").split("/")
    if parts[0] in _HOMES and len(parts) > 1:
        parts[1] = _folder_name(memory.owners, _HOMES[parts[0]], parts[1])
    path = "/".join(parts)
    path = next(
        (each for each in core_memory.LIMITS if path.upper() in (each.upper(), each.upper().split("/")[1])), path
    )
    if path == layout.SKILLS:
        return skills.PUBLISHED
    if len(parts) == 2 and parts[0] in (layout.PROJECTS, layout.CLIENTS):
        return _inside(path, suggestion.type)
    if reason := _objection(memory, path, suggestion):
        raise Refusal(f"`{written[:200]}` cannot be a destination: {reason}", _CHOOSE)
    return path


def _objection(memory: CommittedVault, path: str, suggestion: Suggestion) -> str | None:
    file, name = file_in(path), path.rpartition("/")[2]
    kind = layout.kind_of(file)
    if path in core_memory.LIMITS or (path in memory.head and path.startswith(layout.CLIENTS) and name == "CONTEXT.md"):
        return None
    if not is_plain(path):
        return "it is not a plain name for a note"
    if not f"{path}/".startswith(tuple(f"{folder}/" for folder in _OPEN)) or path in _HOMES or kind == "project":
        return "review writes only notes, decisions, skills, tool patterns and core memory"
    parents = [file[: match.start()] for match in re.finditer("/", file)]
    if any(parent in memory.head for parent in parents) or (path != file and re.search(r"\.\w{1,4}$", name)):
        return "it is neither a Markdown note nor a folder"
    if tool_patterns.is_ledger(file):
        return None if suggestion.get("tool") else "only a report that names its `tool` goes into a ledger"
    if path.startswith(layout.SKILLS) and (kind != "skill" or skills.stage_of(file) not in ("published", "proposed")):
        return "a new skill goes into published/ or proposed/"
    return None
