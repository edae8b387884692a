"""`fedmem new`: adding a domain, project, client, pack, skill or decision that passes the linter from the start."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from fedmem.errors import FedmemError, Refusal
from fedmem.git import setup
from fedmem.markdown.edits import render_note
from fedmem.scaffold import template
from fedmem.scan.sanitize import require_safe
from fedmem.vault import layout
from fedmem.vault.decision_records import decision_fields, default_domains, existing_domains, has_same_readers
from fedmem.vault.decisions import Decisions, decision_id, plan_supersede
from fedmem.vault.layout import MEMBER_FOLDERS
from fedmem.vault.note import Header
from fedmem.vault.plan import Plan
from fedmem.vault.rules import parse_override, read_rules
from fedmem.vault.schemas import did_you_mean
from fedmem.vault.scope import ScopeIndex
from fedmem.vault.skills import skill_name
from fedmem.vault.vault import Vault

_MAX_TITLE_CHARACTERS = 200


class _Owner(NamedTuple):
    """The client, project and domains that the new item belongs to, spelled as their folders are."""

    client: str | None
    project: str | None
    domains: list[str]


def add(
    vault: Vault,
    kind: str,
    name: str,
    *,
    client: str | None = None,
    project: str | None = None,
    domain: Sequence[str] = (),
    supersedes: Sequence[str] = (),
    overrides: str | None = None,
    pending: bool = False,
    shared: bool = False,
    connected_project: str | None = None,
) -> list[str]:
    """Write the files of a new domain, project, client, decision, pack or skill, and return their paths.

    A decision, pack or skill belongs to `connected_project`, unless it is `shared` or is given another owner.
    """
    require_safe(name)
    if shared and (client or project):
        raise FedmemError("--shared cannot be combined with --project or --client")
    names_owner = shared or client or project or supersedes  # A decision has the owner of the one that it supersedes.
    if kind not in MEMBER_FOLDERS and not names_owner:
        project = connected_project
    with vault.lock():
        scaffolder = _Scaffolder(vault)
        owner = scaffolder.resolve_owner(client, project, domain)
        if kind == "decision":
            scaffolder.add_decision(name, owner, supersedes, overrides, pending=pending, shared=shared)
        elif kind == "pack":
            scaffolder.add_pack(name, owner)
        elif kind == "skill":
            scaffolder.add_skill(name, owner)
        else:
            scaffolder.add_member(kind, name, owner)
        scaffolder.plan.apply()
    return [path for path in scaffolder.plan.paths if not path.endswith(".gitkeep")]


class _Scaffolder:
    """Checks a request against the vault's working tree, and adds the new files to `plan`."""

    def __init__(self, vault: Vault) -> None:
        self.plan = Plan(vault.root)
        self._snapshot = vault.working_tree()
        self._scope_index = ScopeIndex.from_snapshot(self._snapshot, vault.config)
        self._author = vault.config.owner or setup.user_name() or "Me"

    def resolve_owner(self, client: str | None, project: str | None, domains: Sequence[str]) -> _Owner:
        """Look up names as the user typed them. Each item of `domains` may hold several, separated by commas.

        Raises FedmemError for a name that does not exist, or for a project of another client.
        """
        self._scope_index.scope(project, client)  # This checks that the two go together.
        if client:
            client = self._scope_index.folder_name("client", client)
        if project:
            project = self._scope_index.folder_name("project", project)
        domain_folders = []
        for name in ",".join(domains).split(","):
            if name.strip():
                domain_folders.append(self._scope_index.folder_name("domain", name))
        return _Owner(client=client, project=project, domains=domain_folders)

    def add_member(self, kind: str, name: str, owner: _Owner) -> None:
        """Add the folder of a domain, a project or a client."""
        name = template.folder_name(name)
        if self._scope_index.has(kind, name):
            existing = self._scope_index.folder_name(kind, name)
            raise Refusal(f"the {kind} `{existing}` already exists", "Choose another name.")

        domains = owner.domains or self._scope_index.folder_names("domain")
        for path, content in template.render_member(kind, name, client=owner.client, domains=domains).items():
            self.plan.create(path, content)

    def add_pack(self, title: str, owner: _Owner) -> None:
        """Add a context pack whose sources are the rules and the owner's folders."""
        name = _file_name(title)
        _require_unused("pack", name, [layout.stem(path) for path in self._paths_of("pack")])

        sources = [layout.RULES]
        if owner.project:
            sources.append(f"{layout.PROJECTS}/{owner.project}/")
        if owner.client:
            sources.append(f"{layout.CLIENTS}/{owner.client}/")
        for domain in owner.domains:
            sources.append(f"{layout.DOMAINS}/{domain}/")
        fields = {"client": owner.client, "project": owner.project}
        body = template.call_macro("packs", "blank_pack", name, title, sources)
        self.plan.create(f"{layout.PACKS}/{name}.md", render_note(fields, body))

    def add_skill(self, title: str, owner: _Owner) -> None:
        """Add a skill in proposed/, where agents do not see it. It has no status, so moving it out publishes it."""
        name = _file_name(title)
        _require_unused("skill", name, [skill_name(path) for path in self._paths_of("skill")])
        if len(owner.domains) > 1:
            raise FedmemError("a skill can have only one domain", "Give --domain once.")

        domains = self._domains_or_default(owner)
        metadata = {
            "author_agent": self._author,
            "version": "1",
            "domain": domains[0] if domains else None,
            "confidence": "hypothesis",
            "risk": "medium",
            "client": owner.client,
            "project": owner.project,
        }
        metadata = {key: value for key, value in metadata.items() if value}
        fields = {"name": name, "description": title, "metadata": metadata}
        body = f"# {title}\n\n## When to use it\n\n## Steps\n\n## Limits\n"
        self.plan.create(f"{layout.SKILLS}/proposed/{name}/SKILL.md", render_note(fields, body))

    def add_decision(
        self,
        title: str,
        owner: _Owner,
        supersedes: Sequence[str],
        overrides: str | None,
        *,
        pending: bool,
        shared: bool,
    ) -> None:
        """Add a decision, or an override of the rule that `overrides` names, and mark those that it supersedes."""
        decisions = Decisions(self._snapshot.note(path) for path in self._paths_of("decision"))
        name = _file_name(title)
        existing = decisions.find(name)
        if existing:
            raise Refusal(f"the id `{name}` is already used by {existing}", "Choose another title.")

        predecessors = _find_predecessors(decisions, supersedes)
        if predecessors:
            owner = self._inherit_owner(predecessors, owner)
            if shared and (owner.client or owner.project):
                raise Refusal("a shared decision can supersede only shared ones", "Leave out --shared.")
            overrides = overrides or predecessors[0].get("rule_override")
        predecessor_ids = [decision_id(header) for header in predecessors]

        status = "pending" if pending else "approved"
        if overrides:
            fields = self._override_fields(name, status, owner, overrides, predecessor_ids)
            body = f"# Override: {title}\n\n## Reason\n\n## Scope\n"
        else:
            fields = self._decision_fields(name, status, owner, predecessor_ids)
            body = f"# {title}\n\n## Context\n\n## Decision\n\n## Consequences\n"
        self.plan.create(f"{_decisions_folder(owner)}/{name}.md", render_note(fields, body))

        if not pending:  # The old decisions hold until the new one is approved.
            for header in predecessors:
                plan_supersede(self.plan, header.path)

    def _decision_fields(self, name: str, status: str, owner: _Owner, supersedes: list[str]) -> dict[str, object]:
        domains = self._domains_or_default(owner)
        if not domains:
            raise FedmemError("a decision needs a domain, and there is none", "Run `fedmem new domain NAME`.")
        today = date.today().isoformat()
        return decision_fields(
            name, day=today, status=status, domains=domains, owner=self._author, supersedes=supersedes
        )

    def _override_fields(
        self, name: str, status: str, owner: _Owner, rule: str, supersedes: list[str]
    ) -> dict[str, object]:
        if not owner.project:
            raise FedmemError("an override must belong to a project", "Name the project with --project.")
        self._require_rule(rule)
        return {
            "id": name,
            "date": date.today().isoformat(),
            "status": status,
            "approved-by": self._author,
            "rule-override": rule,
            "supersedes": supersedes,
        }

    def _require_rule(self, reference: str) -> None:
        known = []
        if layout.RULES in self._snapshot:
            rules = read_rules(self._snapshot.note(layout.RULES))
            known = [f"{rule.level}/{rule.key}" for rule in rules if rule.key]
        if "/".join(parse_override(reference)) not in known:
            listed = ", ".join(known) or "no rules yet"
            raise FedmemError(f"{layout.RULES} has no rule `{reference}`", f"It has {listed}.")

    def _inherit_owner(self, predecessors: list[Header], requested: _Owner) -> _Owner:
        """Return the owner of the decisions that are being superseded, which their successor must share."""
        ownerships = [self._scope_index.ownership_of(header) for header in predecessors]
        first = ownerships[0]
        inherited = self.resolve_owner(min(first.clients, default=None), min(first.projects, default=None), [])
        if (
            not all(has_same_readers(ownership, first) for ownership in ownerships)
            or requested.client not in (None, inherited.client)
            or requested.project not in (None, inherited.project)
        ):
            raise Refusal(
                "a decision can supersede only those of its own project and client",
                "Leave out --project and --client. For one project's exception, add a decision that supersedes none.",
            )

        domain_keys: set[str] = set()
        for ownership in ownerships:
            domain_keys |= ownership.domains
        domains = requested.domains or existing_domains(self._scope_index, domain_keys)
        return inherited._replace(domains=domains)

    def _domains_or_default(self, owner: _Owner) -> list[str]:
        if owner.domains:
            return owner.domains
        projects = [owner.project] if owner.project else []
        return default_domains(self._scope_index, projects) or self._scope_index.folder_names("domain")

    def _paths_of(self, kind: str) -> list[str]:
        return [path for path in self._snapshot if layout.kind_of(path) == kind]


def _file_name(title: str) -> str:
    """Return the file name, without an extension, for a decision, pack or skill with this title."""
    if not title.isprintable() or len(title) > _MAX_TITLE_CHARACTERS:
        raise FedmemError(f"the name must be one line of up to {_MAX_TITLE_CHARACTERS} visible characters")
    name = layout.slug(title)
    if not name or name in ("readme", "index") or template.name_problem(name):
        raise FedmemError(f"`{title}` cannot be turned into a file name", "Use a few plain words.")
    return name


def _require_unused(kind: str, name: str, existing_names: Sequence[str]) -> None:
    existing_keys = {layout.name_key(existing) for existing in existing_names}
    if layout.name_key(name) in existing_keys:
        raise Refusal(f"the {kind} `{name}` already exists", "Choose another name.")


def _find_predecessors(decisions: Decisions, references: Sequence[str]) -> list[Header]:
    """Return the distinct decisions that `--supersedes` names. Each must exist and not be superseded already."""
    headers_by_path = {}
    for reference in references:
        path = decisions.find(reference)
        if path is None:
            known_ids = [decision_id(header) for header in decisions.headers.values()]
            remedy = f"{did_you_mean(reference, known_ids)}Name a decision's `id`."
            raise FedmemError(f"there is no decision `{reference}`", remedy)
        successors = decisions.retired_by(path)
        if successors:
            successor_id = decision_id(decisions.headers[successors[0]])
            raise Refusal(f"`{reference}` was already superseded by `{successor_id}`", "Supersede that one instead.")
        headers_by_path[path] = decisions.headers[path]
    return list(headers_by_path.values())


def _decisions_folder(owner: _Owner) -> str:
    if owner.project:
        return f"{layout.PROJECTS}/{owner.project}/{layout.DECISIONS}"
    if owner.client:
        return f"{layout.CLIENTS}/{owner.client}/{layout.DECISIONS}"
    return layout.DECISIONS
