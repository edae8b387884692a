"""What an actor may see, name and change. No other module decides this.

A person may do anything, and their connection only supplies a default project. An agent is held to its connection,
sees only approved memory, and changes only the inbox. No refusal depends on what exists outside the agent's scope.

The guard loads this module for each tool call in a vault, so the modules that parse notes are imported where they are
used.
"""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import cache, cached_property
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from fedmem.actor import AGENT, Actor
from fedmem.agents.model import all_profiles
from fedmem.errors import FedmemError, Refusal
from fedmem.git import trees
from fedmem.paths import is_within
from fedmem.vault import layout
from fedmem.vault.connections import Connection, connection_for, connection_problem, connections, repository_key
from fedmem.vault.layout import name_key
from fedmem.vault.status_words import SERVED, Trust

if TYPE_CHECKING:
    from fedmem.vault.config import McpSettings
    from fedmem.vault.scope import Ownership, Scope, ScopeIndex

_SPECIAL_FILES = {trees.EXECUTABLE: "an executable", trees.SYMLINK: "a link", trees.NESTED_REPOSITORY: "a repository"}

# These are not served, but every vault has them and the contract may mention them, so their names are no secret.
_STANDARD_FILES = (
    layout.DROP_BOX,
    f"{layout.INBOX}/README.md",
    layout.REVIEW_LOG,
    layout.SESSION_LOG,
    layout.PACK_STATUS,
    layout.PACK_USAGE_LOG,
)
_FILES_OF_EVERY_VAULT = {
    *_STANDARD_FILES,
    layout.CONTRACT,
    layout.RULES,
    layout.MEMORY,
    layout.USER,
    layout.SKILL_INDEX,
}
# Entries about many clients and projects stand side by side in these, as they do in the logs.
_FILES_OF_MANY_OWNERS = (layout.DROP_BOX, layout.REPORTS, layout.BASELINE)
_SETUP_FOLDERS = (".claude", ".codex", ".cursor", ".gemini", ".github", ".windsurf")
_FILE_IN_MESSAGE = r"\b[0-9][09]-[a-z-]+/[^\s`]*\w|[^\s`/]+/[^`:]*?\.md\b"
_WITHHELD_LINE = "[Withheld from an agent. A person can see this by running the same command.]"


class ScopeRequest(NamedTuple):
    """The scope that was asked for, by the names that were typed."""

    project: str | None = None
    client: str | None = None
    domains: tuple[str, ...] = ()
    everything: bool = False


class Access:
    """An actor, with the folder that they work in or the connection that they are held to."""

    def __init__(self, actor: Actor, folder: str | None = None, connection: Connection | None = None) -> None:
        self.actor = actor
        self.is_agent = actor.is_agent
        self._is_exporting = False
        self._folder = folder
        self._given_connection = connection
        self._scope_indexes: dict[Path, ScopeIndex] = {}

    @cached_property
    def connection(self) -> Connection | None:
        """The connection that was given, or else that of the repository around the folder."""
        if self._given_connection or self._folder is None:
            return self._given_connection
        return connection_for(self._folder)

    @cached_property
    def _connection_problem(self) -> str:
        return connection_problem(self._folder) if self._folder else ""

    def require_person(self, action: str) -> None:
        """Refuse if the actor is an agent. `action` completes the words "only a person can"."""
        if not self.is_agent:
            return
        message = f"only a person can {action}"
        if self.actor.evidence:
            message += f", and {self.actor.evidence} marks this as an agent's shell"
        raise Refusal(message, "Ask the vault's owner to run it. To suggest something, use `fedmem propose TEXT`.")

    def for_export(self) -> Access:
        """Return a person's access to what is committed, in which a shared note that names a client is not shared."""
        access = Access(self.actor, self._folder, self._given_connection)
        access._is_exporting = True
        return access

    def delegate(self, request: ScopeRequest) -> Access:
        """Return the access of an agent that this actor starts, in a sandbox or through an MCP server."""
        self._require_may_name(request.project or request.client)
        delegated = Access(self.actor if self.is_agent else AGENT, connection=self.connection)
        if not request.project and not request.client:
            delegated._connection_problem = self._connection_problem
        return delegated

    def preview(self) -> Access:
        """Return the access with which a person sees what an agent would be given, in any scope that they name."""
        self.require_person("see what another scope's agents are given")
        return Access(AGENT)

    # What may be seen

    def narrow(self, request: ScopeRequest, root: Path) -> ScopeRequest:
        """Apply the connection to a request for the vault at `root`, and refuse an agent anything wider."""
        self._require_may_name(request.project or request.client)
        if request.everything and self.is_agent:
            raise Refusal("only a person can read every scope at once", "Leave out --all.")
        if request.everything and (request.project or request.client or request.domains):
            raise FedmemError("--all cannot be combined with --project, --client or --domain")
        if self.connection is None:
            return request
        if self.is_agent:
            self._require_own_vault(root)
            if request.project and name_key(request.project) != name_key(self.connection.project):
                raise _too_wide(self.connection.project)
        elif request.project or request.client or request.everything or not self._is_connected_to(root):
            return request
        if not self.connection.has_project():
            raise FedmemError(f"there is no project `{self.connection.project}`", self.connection.problem())
        return request._replace(project=self.connection.project)

    def scope(self, request: ScopeRequest, scope_index: ScopeIndex) -> Scope:
        """Return the scope of a request that has been through `narrow`."""
        from fedmem.vault.scope import Scope

        if request.everything:
            return Scope(everything=True)
        if self.is_agent and request.project:
            allowed = scope_index.scope(request.project)
            if request.client and name_key(request.client) != allowed.client:
                raise _too_wide(request.project)
            for domain in request.domains:
                if name_key(domain) not in (allowed.domains or ()):
                    raise _too_wide(request.project)
        scope = scope_index.scope(request.project, request.client, request.domains)
        is_for_others = self.is_agent or self._is_exporting or request.project or request.client
        return scope._replace(ignores_mentions=not is_for_others)

    @property
    def sees_uncommitted(self) -> bool:
        """An agent is served the last commit, since what is only on disk may be another agent's writing."""
        return not self.is_agent and not self._is_exporting

    def sees_trust(self, trust: Trust) -> bool:
        """Return whether the actor may be given the text of a note with this trust."""
        return trust in SERVED or not self.is_agent

    def require_trusts(self, trusts: Iterable[Trust]) -> None:
        if not all(map(self.sees_trust, trusts)):
            raise Refusal("an agent is served only approved, current memory", "A person can search the rest.")

    def sees_in_history(self, trust: Trust) -> bool:
        """Return whether a decision's chain may list a decision with this trust, even if without its text."""
        return trust == "superseded" or self.sees_trust(trust)

    def sees_name(self, scope: Scope, path: str, ownership: Ownership, trust: Trust) -> bool:
        """Return whether a served note may keep a link to this file."""
        if not scope.owns(ownership):
            return False
        return self.sees_trust(trust) or path in _STANDARD_FILES

    def sees_every_file(self, root: Path) -> bool:
        """An agent that a person started in the vault itself is there to work on all of it."""
        return not self.is_agent or (self._is_in(root) and self.connection is None)

    @property
    def sees_status_details(self) -> bool:
        """The details of a health check may name any client's notes."""
        return not self.is_agent

    def require_findings(self, root: Path) -> None:
        """Findings quote any client's notes, which only an agent that works on the whole vault may see."""
        is_persons_program = self.actor == AGENT and self._folder is None and self.connection is None
        if is_persons_program or self.sees_every_file(root):
            return
        place = "a connected repository" if self.connection else "outside it"
        self.require_person(f"lint the vault from {place}")

    def require_staged_findings(self, root: Path) -> None:
        """The git hook lints for every commit in the repository that holds the vault, wherever in it the vault is."""
        if self.is_agent and (self._folder is None or repository_key(self._folder) != repository_key(str(root))):
            self.require_findings(root)

    def sees_staged_finding(self, rule: str, path: str, permitted: Collection[str]) -> bool:
        """Return whether `lint --staged` may show a finding. `permitted` has the staged files that the policy passes.

        Git runs its hook in the vault, wherever the agent works. So an agent is told only what the write policy
        refuses, and what is wrong in the files that it may commit.
        """
        return not self.is_agent or rule.startswith("policy/") or path in permitted

    def screen_report(self, root: Path, text: str) -> str:
        """Return what the actor may read of a message about the whole vault, such as an error of `sync`.

        An agent loses each line that names a note or another owner, even in the vault, since any agent can change into
        that folder. Never pass a message that repeats the agent's own words, or it could test which names exist.
        """
        if not text or not self.is_agent:
            return text
        from fedmem.vault.config import default_config
        from fedmem.vault.scope import ScopeIndex

        if root not in self._scope_indexes:  # The settings are left out, since they may be what is broken.
            self._scope_indexes[root] = ScopeIndex.from_disk(root, default_config())
        scope_index = self._scope_indexes[root]
        project = name_key(self.connection.project) if self.connection else ""
        own = {project, *scope_index.clients_of(project)}
        lines = []
        for line in text.split("\n"):
            named = {mention.name.key for mention in scope_index.owner_names.mentions("", line) if mention.is_certain}
            files = set(re.findall(_FILE_IN_MESSAGE, line)) - _FILES_OF_EVERY_VAULT
            lines.append(_WITHHELD_LINE if files or named - own else line)
        return "\n".join(line for line, _ in groupby(lines))

    def only_project(self, root: Path, action: str) -> str | None:
        """Return the one project whose conversations an agent may read, or None for a person, who may read all."""
        if self.is_agent and self.connection and self._is_connected_to(root):
            return self.connection.project
        self.require_person(f"{action} from outside a connected repository")
        return None

    # What may be named

    def suggestion_origin(self, root: Path, project: str | None, client: str | None) -> str | None:
        """Return the project that a suggestion for `project` or `client` comes from, if it comes from one."""
        # In the vault an agent can name any owner through the drop box, and a fact that names none may end up shared.
        if not self._is_in(root):
            self._require_may_name(project or client)
        if self.connection is None:
            if self.is_agent and self._connection_problem:  # It may be a client's work, which must not end up shared.
                raise Refusal("nothing was suggested", f"Tell the person: {self._connection_problem}")
            return None
        if self.is_agent:
            self._require_own_vault(root)
            if project and name_key(project) != name_key(self.connection.project):
                raise other_owner_refusal(self.connection.project)
        elif project or client or not self._is_connected_to(root):
            return None
        return self.connection.project

    def _require_may_name(self, owner: str | None) -> None:
        """An agent's shell outside every connected repository may have just left one."""
        if owner and self.is_agent and self._folder and self.connection is None and connections():
            raise Refusal(
                "outside a connected repository, an agent can name no project or client",
                "Run it in the project's repository. A person can connect one with `fedmem connect --project NAME`.",
            )

    def _require_own_vault(self, root: Path) -> None:
        if not self._is_connected_to(root):
            raise Refusal("this repository is connected to another vault", "Leave out --vault and FEDMEM_VAULT.")

    def _is_connected_to(self, root: Path) -> bool:
        return self.connection is not None and Path(self.connection.vault).resolve() == root

    def _is_in(self, root: Path) -> bool:
        return self._folder is not None and is_within(os.path.realpath(self._folder), str(root))


def _too_wide(project: str) -> Refusal:
    return Refusal(
        f"an agent working on {project} is served only that project, its client and its domains",
        "Leave out --project, --client and --domain.",
    )


def other_owner_refusal(project: str) -> Refusal:
    """The words are the same whether the other project or client exists or not."""
    message = f"a suggestion from {project} can name only that project and its client"
    return Refusal(message, "Leave out the other project or client.")


def mcp_tools(settings: McpSettings, scope: Scope) -> list[str]:
    """Return the MCP tools that every list in the settings allows to this scope."""
    allowed = set(settings.tools)
    for client, tools in settings.clients.items():
        if name_key(client) == scope.client:
            allowed.intersection_update(tools)
    for domain, tools in settings.domains.items():
        if scope.domains is None or name_key(domain) in scope.domains:
            allowed.intersection_update(tools)
    return [name for name in dict.fromkeys(settings.tools) if name in allowed]


def other_work(scope_index: ScopeIndex, scope: Scope, root: Path) -> list[Connection]:
    """Return the user's connections that belong to another vault, or to a project outside this scope's client."""
    own_projects = set(scope.projects)
    if scope.client:
        own_projects |= scope_index.scope(client=scope.client).projects
    return [
        connection
        for connection in connections()
        if Path(connection.vault).resolve() != root or name_key(connection.project) not in own_projects
    ]


def other_owners(scope_index: ScopeIndex, scope: Scope) -> set[str]:
    """Return the clients and projects that are not this scope's own."""
    return {*scope_index.names["client"], *scope_index.names["project"]} - {scope.client, *scope.projects}


def names_other_work(scope_index: ScopeIndex, scope: Scope, text: str) -> bool:
    """Return whether a log or a suggestion may name a client or project outside a scope. When in doubt, it does."""
    outsiders = other_owners(scope_index, scope)
    return any(mention.name.key in outsiders for mention in scope_index.owner_names.mentions("", text))


class FileView(NamedTuple):
    """Which of a vault's files an agent may open directly, without going through fedmem."""

    scope_index: ScopeIndex
    scope: Scope

    def sees_name(self, path: str, *, is_folder: bool) -> bool:
        """Return whether the agent may see a file or folder, as far as its path tells."""
        from fedmem.vault.note import Header

        if path == ".":
            return True
        if path.partition("/")[0].lower() == ".git":  # It holds every note, and so does the index kept there.
            return False
        path = path.replace(f"{layout.LOCKS}/", f"{layout.PROJECTS}/", 1)
        if is_folder:  # A folder belongs to whoever its files do.
            path += "/README.md"
        ownership = self.scope_index.ownership_of(Header(path, {}, {}, True), "" if is_folder else None)
        return self.scope.owns(ownership) and (ownership.is_known or _is_setup_file(path))

    def sees_text(self, path: str, text: str) -> bool:
        """Return whether the agent may read the whole of a file whose name it may see."""
        from fedmem.vault import logs
        from fedmem.vault.note import Header, Note

        if path.startswith(_FILES_OF_MANY_OWNERS) or logs.is_log(path):
            return not names_other_work(self.scope_index, self.scope, text)
        if not layout.is_note(path):
            return self.scope.owns(self.scope_index.ownership_of(Header(path, {}, {}, True), text))

        note = Note(path, text)
        if not note.parsed_ok and names_other_work(self.scope_index, self.scope, text):
            return False
        origin = name_key(note.get("origin_project") or "")
        if path.startswith((layout.INBOX, layout.ARCHIVE)) and origin in other_owners(self.scope_index, self.scope):
            return False
        ownership = self.scope_index.ownership_of(note, text)
        return self.scope.owns_every_line(ownership) and (ownership.is_known or _is_setup_file(path))


def _is_setup_file(path: str) -> bool:
    """Return whether a file outside the numbered folders sets the vault up, and is not one of the person's notes."""
    top, slash, _ = path.lower().partition("/")
    if slash:
        return top in _SETUP_FOLDERS
    return top.startswith(".") or top == "readme.md" or top in _instruction_names()


# What may be changed


def use_deny_reason(path: str, *, only_adds: bool) -> str | None:
    """Return why an agent's tool may not change this path. `only_adds` is true if it makes a new file or appends."""
    reason = write_deny_reason(path)
    if reason or only_adds:
        return reason
    return "an agent may only add to the inbox, and not overwrite, delete, move or link there"


def change_deny_reason(change: trees.Change) -> str | None:
    """Return why an agent may not commit this change, or None if it may."""
    if reason := write_deny_reason(change.path):
        return reason
    if change.new_mode == trees.ABSENT:
        return "only a person's review takes a file out of the inbox"
    kind = _SPECIAL_FILES.get(change.new_mode) or _SPECIAL_FILES.get(change.old_mode)
    if kind:
        return f"an agent may write only plain files, and this is {kind}"
    return None


def write_deny_reason(path: str) -> str | None:
    """Return why an agent may not write a plain file at this path of the vault, or None if it may."""
    if not layout.in_inbox(path):
        return f"an agent may write only under {layout.INBOX}/"
    # Compare the names as the most forgiving file system would.
    names = unicodedata.normalize("NFKC", path).casefold().split("/")[1:]
    if any(name.startswith(".") for name in names):
        return "an agent may not write a dotfile, since tools take their settings from those"
    if not all(map(_is_unambiguous, names)):
        return "on some systems this name would mean another file"
    if names[0] == "readme.md":
        return "the inbox's README is protected"
    if names[-1] in _instruction_names() or names[-1].endswith(_instruction_endings()):
        return "agents load a file of this name as instructions"
    return None


@cache
def _instruction_names() -> set[str]:
    """Agents load these by name from any folder that they work in, so one in the inbox would be obeyed unreviewed."""
    names = {"agent.md", "agents.md", "qwen.md", "skill.md"}
    for profile in all_profiles().values():
        names.update(profile.instruction_names)
    return names


@cache
def _instruction_endings() -> tuple[str, ...]:
    return tuple(suffix for profile in all_profiles().values() for suffix in profile.instruction_suffixes)


def _is_unambiguous(name: str) -> bool:
    """Windows splits a name at `\\` and `:`, and drops a last dot or space. macOS ignores some invisible characters."""
    if not name or not name.isprintable():
        return False
    return "\\" not in name and ":" not in name and not name.endswith((".", " "))
