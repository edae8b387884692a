"""`fedmem new`: a domain, project, client, pack or skill that is valid as soon as it exists."""

import unicodedata
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from fedmem.errors import FedmemError, Refusal
from fedmem.git import setup
from fedmem.markdown.edits import render_note
from fedmem.scaffold import template
from fedmem.scan.sanitize import require_safe
from fedmem.vault import layout
from fedmem.vault.decisions import Decisions, decision_id, plan_supersede
from fedmem.vault.note import Header
from fedmem.vault.plan import Plan
from fedmem.vault.rules import overridden, read_rules
from fedmem.vault.schemas import did_you_mean
from fedmem.vault.scope import ScopeIndex
from fedmem.vault.skills import skill_name
from fedmem.vault.vault import Vault

_FOLDERS = {"domain": layout.DOMAINS, "project": layout.PROJECTS, "client": layout.CLIENTS}


class Owner(NamedTuple):
    """Whose the new thing is, by the names of their folders."""

    client: str | None
    project: str | None
    domains: list[str]


class Scaffolder:
    """The vault as it is on disk, and the plan of what is being added to it."""

    def __init__(self, vault: Vault) -> None:
        self.snapshot = vault.working_tree()
        self.owners = ScopeIndex(self.snapshot, self.snapshot.note, vault.config.scope.places)
        self.owner: str = vault.config.owner or setup.user_name() or "Me"
        self.plan = Plan(vault.root)

    def belonging(self, client: str | None, project: str | None, domains: Sequence[str]) -> Owner:
        """Raises FedmemError for a name that does not exist, or another client's project."""
        self.owners.scope(project, client)
        named = [self._folder("domain", name) for each in domains for name in each.split(",") if name.strip()]
        return Owner(client and self._folder("client", client), project and self._folder("project", project), named)

    def usual_domains(self, project: str | None) -> list[str]:
        """With none named, a note is for all the domains that its reader has."""
        own = self.owners.project_domains.get(layout.name_key(project or ""))
        return sorted(name for key, name in self.owners.names["domain"].items() if not own or key in own)

    def _folder(self, kind: str, name: str) -> str:
        return self.owners.names[kind][self.owners.key(kind, name)]


def add_member(shop: Scaffolder, kind: str, name: str, belongs: Owner) -> None:
    """A domain, a project or a client."""
    name = unicodedata.normalize("NFC", name.strip())
    if fault := template.call("checks", "name_fault", name):
        raise FedmemError(fault)
    if existing := shop.owners.names[kind].get(layout.name_key(name)):
        raise Refusal(f"the {kind} `{existing}` already exists", "Choose another name.")
    context = {
        kind: name,
        "project_client": belongs.client,
        "domain_names": belongs.domains or shop.usual_domains(None),
    }
    for path, content in template.render_member(_FOLDERS[kind], **context).items():
        shop.plan.create(f"{_FOLDERS[kind]}/{name}/{path}", content)


def add_pack(shop: Scaffolder, title: str, belongs: Owner) -> None:
    name = file_name(title)
    _require_new("pack", name, [layout.stem(path) for path in shop.snapshot if layout.kind_of(path) == "pack"])
    members = [
        ("project", belongs.project),
        ("client", belongs.client),
        *(("domain", each) for each in belongs.domains),
    ]
    sources = [layout.RULES, *(f"{_FOLDERS[kind]}/{member}/" for kind, member in members if member)]
    body = template.call("packs", "blank_pack", name, title, sources)
    fields = {"client": belongs.client, "project": belongs.project}
    shop.plan.create(f"{layout.PACKS}/{name}.md", render_note(fields, body))


def add_skill(shop: Scaffolder, title: str, belongs: Owner) -> None:
    """It starts in proposed/, where agents are not shown it, and has no status, so that moving it publishes it."""
    name = file_name(title)
    _require_new("skill", name, [skill_name(path) for path in shop.snapshot if layout.kind_of(path) == "skill"])
    if len(belongs.domains) > 1:
        raise FedmemError("a skill has one domain", "Give --domain once.")
    metadata = {
        "author_agent": shop.owner,
        "version": "1",
        "domain": next(iter(belongs.domains or shop.usual_domains(belongs.project)), None),
        "confidence": "hypothesis",
        "risk": "medium",
        "client": belongs.client,
        "project": belongs.project,
    }
    fields = {"name": name, "description": title, "metadata": {key: value for key, value in metadata.items() if value}}
    body = f"# {title}\n\n## When to use it\n\n## Steps\n\n## Limits\n"
    shop.plan.create(f"{layout.SKILLS}/proposed/{name}/SKILL.md", render_note(fields, body))


def file_name(title: str) -> str:
    """The name of the file for a decision, pack or skill."""
    if not title.isprintable() or len(title) > 200:
        raise FedmemError("the name must be one line of up to 200 visible characters")
    name = layout.slug(title)
    if not name or name in ("readme", "index") or template.call("checks", "name_fault", name):
        raise FedmemError(f"`{title}` gives no name that a file can have", "Use a few plain words.")
    return name


def _require_new(kind: str, name: str, existing: Sequence[str]) -> None:
    if layout.name_key(name) in map(layout.name_key, existing):
        raise Refusal(f"the {kind} `{name}` already exists", "Choose another name.")


def add_decision(
    shop: Scaffolder, title: str, belongs: Owner, supersedes: Sequence[str], overrides: str | None, status: str
) -> None:
    decisions = Decisions(shop.snapshot.note(path) for path in shop.snapshot if layout.kind_of(path) == "decision")
    name = file_name(title)
    if taken := decisions.find(name):
        raise Refusal(f"the id `{name}` is that of {taken}", "Choose another title.")
    older = list({old.path: old for old in (_replaceable(decisions, each) for each in supersedes)}.values())
    if older:
        belongs = _inherited(shop, older, belongs)
        overrides = overrides or older[0].get("rule_override")

    fields: dict[str, object] = {"id": name, "date": date.today().isoformat(), "status": status}
    if overrides:
        _require_overridable(shop, overrides, belongs)
        fields |= {"approved-by": shop.owner, "rule-override": overrides}
        body = f"# Override: {title}\n\n## Reason\n\n## Scope\n"
    else:
        domains = belongs.domains or shop.usual_domains(belongs.project)
        if not domains:
            raise FedmemError("a decision needs a domain, and there is none", "Run `fedmem new domain NAME`.")
        fields |= {"domain": domains[0] if len(domains) == 1 else domains, "owner": shop.owner}
        body = f"# {title}\n\n## Context\n\n## Decision\n\n## Consequences\n"
    fields["supersedes"] = [decision_id(old) for old in older]
    shop.plan.create(f"{_folder(belongs)}/{name}.md", render_note(fields, body))
    if status == "approved":  # a pending decision retires nothing
        for old in older:
            plan_supersede(shop.plan, old.path)


def _folder(belongs: Owner) -> str:
    if belongs.project:
        return f"{layout.PROJECTS}/{belongs.project}/{layout.DECISIONS}"
    return f"{layout.CLIENTS}/{belongs.client}/{layout.DECISIONS}" if belongs.client else layout.DECISIONS


def _replaceable(decisions: Decisions, reference: str) -> Header:
    path = decisions.find(reference)
    if path is None:
        hint = did_you_mean(reference, map(decision_id, decisions.headers.values()))
        raise FedmemError(f"there is no decision `{reference}`", f"{hint}Name a decision's `id`.")
    if newer := decisions.retired_by(path):
        successor = decision_id(decisions.headers[newer[0]])
        raise Refusal(f"`{reference}` was already superseded by `{successor}`", "Supersede that one instead.")
    return decisions.headers[path]


def _inherited(shop: Scaffolder, older: list[Header], asked: Owner) -> Owner:
    """A successor is for the same readers. Otherwise some would lose the old decision and not see the new one."""
    places = [shop.owners.place(old) for old in older]
    first = places[0]
    names = shop.owners.names
    client, project = min(first.clients, default=None), min(first.projects, default=None)
    own = shop.belonging(client, project, [])
    differs = any((place.clients, place.projects) != (first.clients, first.projects) for place in places)
    if differs or asked.client not in (None, own.client) or asked.project not in (None, own.project):
        remedy = "Leave out --project and --client. For one project's exception, add a decision that supersedes none."
        raise Refusal("a decision can supersede only those of its own project and client", remedy)
    domains = sorted({names["domain"][key] for place in places for key in place.domains if key in names["domain"]})
    return own._replace(domains=asked.domains or domains)


def _require_overridable(shop: Scaffolder, rule: str, belongs: Owner) -> None:
    if not belongs.project:
        raise FedmemError("an override belongs to one project", "Name it with --project.")
    rulebook = read_rules(shop.snapshot.note(layout.RULES)) if layout.RULES in shop.snapshot else []
    known = [f"{each.level}/{each.key}" for each in rulebook if each.key]
    if "/".join(overridden(rule)) not in known:
        raise FedmemError(f"{layout.RULES} has no rule `{rule}`", f"It has {', '.join(known) or 'no rules yet'}.")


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
) -> list[str]:
    """Write the files of a new domain, project, client, decision, pack or skill, and return their paths."""
    require_safe(name)
    with vault.lock():
        scaffolder = Scaffolder(vault)
        owner = scaffolder.belonging(client, project, domain)
        if kind == "decision":
            add_decision(scaffolder, name, owner, supersedes, overrides, "pending" if pending else "approved")
        elif kind == "pack":
            add_pack(scaffolder, name, owner)
        elif kind == "skill":
            add_skill(scaffolder, name, owner)
        else:
            add_member(scaffolder, kind, name, owner)
        scaffolder.plan.apply()
    return [path for path in scaffolder.plan.paths if not path.endswith(".gitkeep")]
