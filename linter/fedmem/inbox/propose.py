"""Adding suggestions to the inbox. It takes no lock, needs no write access to git's folder, and never commits."""

from __future__ import annotations

import os
from collections.abc import Sequence
from datetime import date
from typing import Any, Literal, NamedTuple

from fedmem.access import other_owner_refusal
from fedmem.errors import FedmemError, Refusal
from fedmem.inbox.duplicates import Duplicates
from fedmem.scan.sanitize import require_safe
from fedmem.vault import layout, personas, suggestions
from fedmem.vault.plan import Plan
from fedmem.vault.scope import ScopeIndex
from fedmem.vault.suggestions import UNCLASSIFIED, Fields, Suggestion, escape_controls
from fedmem.vault.vault import Vault

Outcome = Literal["added", "quarantined", "waiting", "known", "rejected"]

_FIELD_CHARACTERS = 2000
_MAX_ITEMS = 50
_SAID: dict[Outcome, str] = {
    "added": "Suggested as {id}, in {path}. It waits for review.",
    "quarantined": "Kept as {id}, in {path}, but quarantined: this machine or persona is not in the vault's settings.",
    "waiting": "Skipped: the same suggestion is already waiting, as {id}.",
    "known": "Skipped: {path} already says this.",
    "rejected": "Skipped: the same suggestion was turned down before.",
}


class Draft(NamedTuple):
    """What a caller may say about a suggestion. The id, date, machine and persona are not theirs to set."""

    text: str
    source: str
    type: str = UNCLASSIFIED["type"]
    confidence: str = UNCLASSIFIED["confidence"]
    risk: str = UNCLASSIFIED["risk"]
    title: str | None = None
    domain: str | None = None
    project: str | None = None
    client: str | None = None
    destination: str | None = None
    supersedes: Sequence[str] = ()
    tags: Sequence[str] = ()
    ttl_days: int | None = None
    sensitivity: str | None = None
    tool: str | None = None
    symptom: str | None = None
    fix: str | None = None
    origin_project: str | None = None
    captured: bool = False  # a pattern or a judge picked it out, so it never promotes itself
    said: str | None = None  # the day that it was said, if that was before today
    runtime: str | None = None
    model: str | None = None
    source_hash: str | None = None


class Proposed(NamedTuple):
    """For a duplicate, `id` and `path` are those of what it repeats, where it has them."""

    outcome: Outcome
    id: str
    path: str

    @property
    def is_new(self) -> bool:
        return self.outcome in ("added", "quarantined")

    @property
    def message(self) -> str:
        return _SAID[self.outcome].format(id=self.id, path=self.path)


def propose(vault: Vault, text: str, *, source: str, **fields: Any) -> Proposed:
    """`fields` are a Draft's."""
    return propose_many(vault, [Draft(text, source, **fields)])[0]


def propose_many(vault: Vault, drafts: Sequence[Draft], *, dry_run: bool = False) -> list[Proposed]:
    """One result for each draft. If any is unsafe (Refusal) or invalid (FedmemError), none is written."""
    owners = _owners_on_disk(vault, with_clients=any(draft.client for draft in drafts))
    duplicates, plan = Duplicates(vault), Plan(vault.root)
    provenance = _provenance(vault)
    results = []
    for draft in drafts:
        suggestion = _suggestion(_placed(draft, owners), provenance)
        data = suggestions.render(suggestion.fields, suggestion.text)
        require_safe(suggestion.text)
        require_safe(data.decode())
        if match := duplicates.find(suggestion):
            results.append(Proposed(*match))
            continue
        plan.create(suggestion.path, data)
        duplicates.add(suggestion)
        results.append(Proposed("quarantined" if "status" in provenance else "added", suggestion.id, suggestion.path))
    if not dry_run:
        plan.apply()
    return results


def _placed(draft: Draft, owners: ScopeIndex) -> Draft:
    """With its names as the folders spell them. The refusal for a client is the same whether it exists or not."""

    def folder(kind: str, name: str | None) -> str | None:
        return owners.names[kind][owners.key(kind, name)] if name else None

    project, origin = folder("project", draft.project), folder("project", draft.origin_project)
    for name in filter(None, (project, origin)) if draft.client else ():
        if layout.name_key(draft.client or "") not in owners.project_clients.get(layout.name_key(name), ()):
            raise other_owner_refusal(name)
    client, domain = folder("client", draft.client), folder("domain", draft.domain)
    return draft._replace(project=project, origin_project=origin, client=client, domain=domain)


def _suggestion(draft: Draft, provenance: Fields) -> Suggestion:
    _require_valid(draft)
    written = suggestions.trimmed(draft.text.removeprefix("\ufeff").replace("\r\n", "\n")) or draft.symptom or ""
    text, name = escape_controls(written), _new_id()
    if not text.strip():
        raise FedmemError("the suggestion has no text", "Say what to remember, and why.")
    fields: Fields = {"id": name, "date": date.today().isoformat()}
    for field, value in draft._asdict().items():
        if field != "text" and value:
            is_list = field in suggestions.LISTS
            fields[field] = (
                list(map(_one_line, value)) if is_list else _one_line(value) if type(value) is str else value
            )
    escaped = {"escaped": True} if text != written else {}
    suggestion = Suggestion(name, suggestions.path_for(name), fields | provenance | escaped, text)
    return suggestion._replace(fields=suggestion.fields | {"digest": suggestion.key})


def _new_id() -> str:
    """It starts with a letter, so that nothing reads it as a number."""
    while not (name := os.urandom(6).hex())[0].isalpha():
        pass
    return name


def _require_valid(draft: Draft) -> None:
    for field in UNCLASSIFIED:
        if getattr(draft, field) not in (known := suggestions.choices(field)):
            raise FedmemError(f"that is not a {field}", f"Use one of {', '.join(known)}.")
    if draft.type == "tool_pattern" and not layout.slug(draft.tool or ""):
        raise FedmemError("a tool pattern needs the tool's name", "Give it as `tool`, with the `fix` if you know one.")
    if not 0 <= (draft.ttl_days or 0) < 10**6:
        raise FedmemError("`ttl_days` must be a number of days, from 0")
    for field, value in draft._asdict().items():
        limit = suggestions.MAX_CHARACTERS if field == "text" else _FIELD_CHARACTERS
        items = value if field in suggestions.LISTS else [value] if isinstance(value, str) else []
        if len(items) > _MAX_ITEMS or any(len(item) > limit for item in items):
            remedy = "Make one point in each suggestion."
            raise Refusal(f"`{field}` is past the limit of {limit:,} characters or {_MAX_ITEMS} items", remedy)
        if any(item.encode(errors="ignore").decode() != item for item in items):
            raise FedmemError(f"`{field}` is not UTF-8", "Send it as UTF-8.")


def _one_line(text: str) -> str:
    require_safe(escape_controls(text))  # as it was written: joining lines could hide a key's shape
    return escape_controls(" ".join(text.split()))


def _provenance(vault: Vault) -> Fields:
    settings = vault.config.personas
    machine, persona = personas.machine_name(), personas.current_persona(settings)
    fields: Fields = {"machine": machine} | ({"persona": _one_line(persona)} if persona else {})
    return fields | ({"status": "quarantined"} if personas.quarantine_reason(settings, machine, persona) else {})


def _owners_on_disk(vault: Vault, *, with_clients: bool) -> ScopeIndex:
    """From the folders alone: listing a large vault is slow. `with_clients` reads each PROJECT.md too."""
    paths = [
        f"{folder}/{home.name}/{name}"
        for folder in (layout.PROJECTS, layout.CLIENTS, layout.DOMAINS)
        for home in (vault.root / folder).glob("*/")
        for name in (os.listdir(home) if with_clients and folder == layout.PROJECTS else ["README.md"])
    ]
    return ScopeIndex(paths, lambda path: vault.working_tree([path]).note(path), {})
