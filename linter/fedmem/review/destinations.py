"""Deciding where an approved suggestion goes. A destination is a note's path, or a folder for a new note."""

import re
from contextlib import suppress

from fedmem.access import write_deny_reason
from fedmem.errors import FedmemError, NeedsChange, Refusal
from fedmem.review.committed import CommittedVault, from_vault_root
from fedmem.review.entries import plan_field, read_note
from fedmem.vault import core_memory, layout, skills, tool_patterns
from fedmem.vault.mentions import SHARED_FIELD, SHARED_MARK, Mention, clients_in
from fedmem.vault.note import Header, Note, flatten
from fedmem.vault.plan import Plan
from fedmem.vault.scope import Ownership, ScopeIndex
from fedmem.vault.suggestions import OWNERS, PROVENANCE, Suggestion

_SHARED_NOTES = f"{layout.GLOBAL}/notes"
_PROPOSED_SKILLS = f"{layout.SKILLS}/proposed"
_KIND_BY_FOLDER = {folder: kind for kind, folder in layout.MEMBER_FOLDERS.items()}
_WRITABLE_FOLDERS = (*_KIND_BY_FOLDER, _SHARED_NOTES, layout.WORKFLOWS, layout.SKILLS, layout.DECISIONS)

# Where each type of suggestion goes inside a project or client, when it is shared, and when it has no domain either.
_SUBFOLDER_BY_TYPE = {"decision": layout.DECISIONS, "tool_pattern": tool_patterns.FOLDER, "skill": "skills"}
_SHARED_BY_TYPE = {"decision": layout.DECISIONS, "tool_pattern": layout.TOOL_PATTERNS, "skill": skills.PUBLISHED}
_NO_DOMAIN_BY_TYPE = {"preference": layout.USER, "workflow": layout.WORKFLOWS}

# These fields say where a suggestion came from or goes. Any other, even a mistyped one, may name a client.
_FIELDS_ABOUT_ORIGIN = frozenset({"id", "source", "imported_from", "destination", *OWNERS, *PROVENANCE})

_MAX_PATH_BYTES = 200


def destination(
    committed: CommittedVault, suggestion: Suggestion, chosen: str | None = None, predecessor_folder: str | None = None
) -> str:
    """Return where a suggestion goes. Raises Refusal if it may not go there.

    A person's choice comes first, then what the suggestion asks for, then the folder of the note that it supersedes,
    and then the default. Only a person's choice can share what came from a client or names one. Nothing gives it to
    another client.
    """
    requested = chosen or suggestion.get("destination")
    if requested:
        path = _parse_destination(committed, requested, suggestion)
    elif predecessor_folder and _is_in_own_scope(committed, suggestion, predecessor_folder):
        path = predecessor_folder
    else:
        path = _default_destination(committed.scope_index, suggestion)
        _require_no_other_client(committed, suggestion, path)
        return path

    own_clients = clients_of(committed.scope_index, suggestion)
    other_clients = ownership_of(committed, path).clients - own_clients
    if own_clients and other_clients:
        message = f"it is about {', '.join(sorted(own_clients))}, and {path} is another client's"
        raise _wrong_owner(message)
    if chosen:
        return path
    if not _is_in_own_scope(committed, suggestion, path):
        raise _wrong_destination(f"it asks for {path}, which is outside its own project or client")
    _require_no_other_client(committed, suggestion, path)
    return path


def _wrong_destination(message: str) -> NeedsChange:
    return NeedsChange("destination", message, "Choose a destination, such as 20-domains/NAME or 10-projects/NAME.")


def _wrong_owner(message: str) -> NeedsChange:
    return NeedsChange("owner", message, "Choose a destination, or change the project or client that it is for.")


def was_said_for_every_project(suggestion: Suggestion) -> bool:
    """Return whether capture left a suggestion's project open, as it does when the person said "in every project"."""
    is_confined = any(suggestion.get(field) for field in ("project", "client", "destination", "supersedes"))
    return suggestion.flag("captured") and bool(suggestion.get("origin_project")) and not is_confined


def for_every_project(committed: CommittedVault, suggestion: Suggestion) -> str | None:
    """Return the shared destination that the screen offers for what was said for every project and names none."""
    if not was_said_for_every_project(suggestion) or _mentions(committed.scope_index, suggestion):
        return None
    return _shared_destination(committed.scope_index, suggestion)


def offered(committed: CommittedVault, suggestion: Suggestion) -> list[str]:
    """Return the usual destinations that a suggestion may go to, for a person to pick from."""
    allowed = []
    for path in _usual_destinations(committed.scope_index):
        with suppress(Refusal):
            destination(committed, suggestion, chosen=path)
            allowed.append(path)
    return allowed


def _usual_destinations(scope_index: ScopeIndex) -> list[str]:
    paths = []
    for kind in ("project", "client", "domain"):
        paths += [f"{layout.MEMBER_FOLDERS[kind]}/{name}" for name in scope_index.folder_names(kind)]
    return [
        *paths,
        *core_memory.LIMITS,
        _SHARED_NOTES,
        layout.WORKFLOWS,
        skills.PUBLISHED,
        _PROPOSED_SKILLS,
        layout.TOOL_PATTERNS,
        layout.DECISIONS,
    ]


def file_in(path: str) -> str:
    """Return the path of a destination's note. For a folder, return a stand-in for the note that it will get."""
    return path if layout.is_note(path) else f"{path}/new.md"


def ownership_of(committed: CommittedVault, path: str) -> Ownership:
    """Return who would own a note at this destination."""
    file = file_in(path)
    if file in committed.head:
        return committed.scope_index.ownership_of(committed.head.note(file))
    return committed.scope_index.ownership_of(Header(file, {}, {}, parsed_ok=True))


def audience(committed: CommittedVault, path: str) -> str:
    """Return who is served a note at this destination, as in "agents in project site"."""
    ownership = ownership_of(committed, path)
    if path.startswith(_PROPOSED_SKILLS):
        return "nobody, until the skill is published"
    if ownership.projects:
        return f"agents in project {', '.join(sorted(ownership.projects))}"
    if ownership.clients:
        return f"agents in every project of {', '.join(sorted(ownership.clients))}"
    if path in core_memory.LIMITS:
        return "every agent, at the start of each session"
    return "every agent, in every project"


def is_allowed_name(path: str) -> bool:
    """Return whether a path is safe to create and to link to.

    The names that an agent may not use in the inbox are ruled out too: they steer tools, or differ between systems.
    """
    if write_deny_reason(f"{layout.INBOX}/x/{path}") or re.search(r'[\[\]<>"|?*#^]', path):
        return False
    return len(path.encode()) <= _MAX_PATH_BYTES


# Sharing on purpose


def plan_sharing(plan: Plan, committed: CommittedVault, path: str) -> None:
    """Write `shared: true` in a note that names a client, because a person chose to put it in a shared folder.

    A note that was already withheld stays so, because the person chose to share only the suggestion.
    """
    if path in committed.head and _named_clients(committed, committed.head.note(path)):
        return
    if _named_clients(committed, read_note(plan, path)):
        plan_field(plan, path, SHARED_FIELD, True)


def as_shared_entry(committed: CommittedVault, text: str) -> str:
    """Return the text of an entry for core memory, marked as shared on purpose if it names a client."""
    if committed.scope_index.owner_names.client_mentions("", text):
        return f"{text} {SHARED_MARK}"
    return text


def _named_clients(committed: CommittedVault, note: Note) -> frozenset[str]:
    return committed.scope_index.ownership_of(note, note.text).named


# Who a suggestion is about


def projects_of(suggestion: Suggestion) -> set[str]:
    """Return the keys of the project that a suggestion is for, and of the one that it came from."""
    names = (suggestion.get("project"), suggestion.get("origin_project"))
    return {layout.name_key(name) for name in names if name}


def clients_of(scope_index: ScopeIndex, suggestion: Suggestion) -> set[str]:
    """Return the clients that a suggestion names or came from. If it does not say, return those that it mentions."""
    names = (suggestion.get("client") or "").split(",")
    clients = {layout.name_key(name) for name in names if name}
    projects = projects_of(suggestion)
    for project in projects:
        clients |= scope_index.clients_of(project)
    if clients or projects:
        return clients
    return mentioned_clients(scope_index, suggestion)


def mentioned_clients(scope_index: ScopeIndex, suggestion: Suggestion) -> set[str]:
    """Return the clients that a suggestion certainly names, itself or by one of their projects."""
    return set(clients_in(mention for mention in _mentions(scope_index, suggestion) if mention.is_certain))


def _mentions(scope_index: ScopeIndex, suggestion: Suggestion) -> list[Mention]:
    """Return the clients and projects in a suggestion's text, and in each field that says what it is about."""
    lines = [suggestion.text, ""]
    for field, value in suggestion.fields.items():
        if field not in _FIELDS_ABOUT_ORIGIN:
            lines.append(f"{field}: {', '.join(map(str, flatten(value)))}")
    return scope_index.owner_names.mentions("", "\n".join(lines))


def _require_no_other_client(committed: CommittedVault, suggestion: Suggestion, path: str) -> None:
    """Refuse a destination where agents that work for one client could read about another."""
    ownership = ownership_of(committed, path)
    if ownership.projects and not ownership.clients:
        return  # Only that project reads it, and it has no client.
    for mention in _mentions(committed.scope_index, suggestion):
        name = mention.name
        if ownership.clients.issuperset(name.clients):
            continue
        if mention.is_certain:
            message = f"it names the {name.kind} {name.key}, and {path} is served in work for others"
            raise _wrong_owner(message)
        if ownership.is_shared:
            raise _wrong_destination(f"it may be about the {name.kind} {name.key}, so it is not shared unasked")


def domains_of(scope_index: ScopeIndex, suggestion: Suggestion) -> list[str]:
    """Return the folder names of a suggestion's domains. An unknown one is refused, so that a typo creates none."""
    names = [name.strip() for name in (suggestion.get("domain") or "").split(",")]
    return [_folder_name(scope_index, "domain", name) for name in names if name]


def is_private(suggestion: Suggestion) -> bool:
    """Return whether a suggestion's `sensitivity` is anything but public or internal."""
    sensitivity = suggestion.get("sensitivity") or "internal"
    return sensitivity.lower() not in ("public", "internal")


def _is_in_own_scope(committed: CommittedVault, suggestion: Suggestion, path: str) -> bool:
    ownership = ownership_of(committed, path)
    project = suggestion.get("project")
    if project and ownership.projects != {layout.name_key(project)}:
        return False
    clients = clients_of(committed.scope_index, suggestion)
    return not clients or clients == ownership.clients


def _folder_name(scope_index: ScopeIndex, kind: str, name: str) -> str:
    try:
        return scope_index.folder_name(kind, name)
    except FedmemError as error:
        raise Refusal(f"{error.message} in the committed vault", error.remedy) from None


# The default destination


def _default_destination(scope_index: ScopeIndex, suggestion: Suggestion) -> str:
    origin = suggestion.get("origin_project")
    if origin:
        _folder_name(scope_index, "project", origin)  # This refuses a project that is gone, whose client is unknown.
    clients = clients_of(scope_index, suggestion)
    if len(clients) > 1:
        raise _wrong_destination(f"it is about more than one client: {', '.join(sorted(clients))}")

    project = suggestion.get("project")
    if not project and not _applies_beyond_origin(suggestion, clients):
        project = origin
    if project:
        name = _folder_name(scope_index, "project", project)
        if clients != scope_index.clients_of(name):
            raise _wrong_destination(f"it is about {min(clients)}, and project {name} is not that client's")
        return _subfolder(f"{layout.PROJECTS}/{name}", suggestion)
    if clients:
        name = _folder_name(scope_index, "client", min(clients))
        return _subfolder(f"{layout.CLIENTS}/{name}", suggestion)
    return _shared_destination(scope_index, suggestion)


def _applies_beyond_origin(suggestion: Suggestion, clients: set[str]) -> bool:
    """Return whether a suggestion is for a whole client or for everyone, and not only the project that it came from."""
    if suggestion.get("client"):
        return True
    if clients:
        return suggestion.type == "tool_pattern"  # What was seen of a tool holds for all of a client's projects.
    return bool(suggestion.get("domain")) or suggestion.type in ("skill", "tool_pattern", "preference")


def _shared_destination(scope_index: ScopeIndex, suggestion: Suggestion) -> str:
    if suggestion.type == "skill" and is_private(suggestion):
        return _PROPOSED_SKILLS
    if suggestion.type in _SHARED_BY_TYPE:
        return _SHARED_BY_TYPE[suggestion.type]
    domains = domains_of(scope_index, suggestion)
    if domains:
        return f"{layout.DOMAINS}/{domains[0]}"
    return _NO_DOMAIN_BY_TYPE.get(suggestion.type, _SHARED_NOTES)


def _subfolder(folder: str, suggestion: Suggestion) -> str:
    return f"{folder}/{_SUBFOLDER_BY_TYPE.get(suggestion.type, 'notes')}"


# A destination that a person or an agent wrote


def _parse_destination(committed: CommittedVault, written: str, suggestion: Suggestion) -> str:
    """Return a destination as the vault spells it. Raises Refusal if review may not write there."""
    path = from_vault_root(committed.vault, written.strip(" `")).replace("\\", "/")
    parts = path.removeprefix("./").strip("/").split("/")
    top_folder = parts[0]
    if top_folder in _KIND_BY_FOLDER and len(parts) > 1:
        parts[1] = _folder_name(committed.scope_index, _KIND_BY_FOLDER[top_folder], parts[1])
    path = "/".join(parts)

    for core_file in core_memory.LIMITS:
        file_name = core_file.rpartition("/")[2]
        if path.upper() in (core_file.upper(), file_name.upper()):
            return core_file
    if path == layout.SKILLS:
        return skills.PUBLISHED
    if len(parts) == 2 and top_folder in (layout.PROJECTS, layout.CLIENTS):
        return _subfolder(path, suggestion)
    reason = _deny_reason(committed, path, suggestion)
    if reason:
        raise _wrong_destination(f"`{written[:200]}` cannot be a destination: {reason}")
    return path


def _deny_reason(committed: CommittedVault, path: str, suggestion: Suggestion) -> str | None:
    file = file_in(path)
    kind = layout.kind_of(file)
    if path in committed.head and path.startswith(layout.CLIENTS) and path.endswith("/CONTEXT.md"):
        return None
    if not is_allowed_name(path):
        return "it is not a plain name for a note"

    is_writable = any(f"{path}/".startswith(f"{folder}/") for folder in _WRITABLE_FOLDERS)
    if not is_writable or path in _KIND_BY_FOLDER or kind == "project":
        return "only notes, decisions, skills, tool patterns and core memory are written this way"

    parents = [file[: slash.start()] for slash in re.finditer("/", file)]
    is_inside_a_file = any(parent in committed.head for parent in parents)
    has_other_extension = path != file and re.search(r"\.\w{1,4}$", path) is not None
    if is_inside_a_file or has_other_extension:
        return "it is neither a Markdown note nor a folder"

    if tool_patterns.is_ledger(file):
        return None if suggestion.get("tool") else "only a report that names its `tool` goes into a ledger"
    if path.startswith(layout.SKILLS) and (kind != "skill" or skills.stage_of(file) not in ("published", "proposed")):
        return "a new skill goes into published/ or proposed/"
    return None
