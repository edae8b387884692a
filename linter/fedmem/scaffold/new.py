"""`fedmem new`: a domain, project, client, pack or skill that is valid as soon as it exists."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from fedmem.errors import FedmemError, Refusal
from fedmem.git import setup
from fedmem.scaffold import template
from fedmem.vault import layout
from fedmem.vault.edits import render_note
from fedmem.vault.plan import Plan
from fedmem.vault.scope import Owners
from fedmem.vault.skills import skill_name
from fedmem.vault.vault import Vault

_FOLDERS = {"domain": layout.DOMAINS, "project": layout.PROJECTS, "client": layout.CLIENTS}


class Belonging(NamedTuple):
    """Whose the new thing is, by the names of their folders."""

    client: str | None
    project: str | None
    domains: list[str]


class Workshop:
    """The vault as it is on disk, and the plan of what is being added to it."""

    def __init__(self, vault: Vault) -> None:
        self.snapshot = vault.working_tree()
        self.owners = Owners(self.snapshot, self.snapshot.note, vault.config["scope"]["places"])
        self.owner: str = vault.config["owner"] or setup.user_name() or "Me"
        self.plan = Plan(vault.root)

    def belonging(self, client: str | None, project: str | None, domains: Sequence[str]) -> Belonging:
        """Raises FedmemError for a name that does not exist, or another client's project."""
        self.owners.scope(project, client)
        named = [self._folder("domain", name) for each in domains for name in each.split(",") if name.strip()]
        return Belonging(client and self._folder("client", client), project and self._folder("project", project), named)

    def usual_domains(self, project: str | None) -> list[str]:
        """With none named, a note is for all the domains that its reader has."""
        own = self.owners.project_domains.get(layout.name_key(project or ""))
        return sorted(name for key, name in self.owners.names["domain"].items() if not own or key in own)

    def _folder(self, kind: str, name: str) -> str:
        return self.owners.names[kind][self.owners.key(kind, name)]


def add_member(shop: Workshop, kind: str, name: str, belongs: Belonging) -> None:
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


def add_pack(shop: Workshop, title: str, belongs: Belonging) -> None:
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


def add_skill(shop: Workshop, title: str, belongs: Belonging) -> None:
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
