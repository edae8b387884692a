"""Adding suggestions to the inbox. This takes no lock, needs no write access to git's folder, and never commits."""

import os
import re
from collections.abc import Sequence
from datetime import date
from typing import Any, Literal, NamedTuple

from fedmem.access import Access, other_owner_refusal
from fedmem.errors import FedmemError, Refusal
from fedmem.inbox.duplicates import Duplicates
from fedmem.inbox.neighbours import Neighbour, Neighbours
from fedmem.inbox.pending import pending_suggestions
from fedmem.policy.config_in_force import config_in_force
from fedmem.scan.sanitize import is_safe, require_safe
from fedmem.vault import layout, personas, suggestions
from fedmem.vault.note import set_field
from fedmem.vault.plan import Plan
from fedmem.vault.scope import ScopeIndex
from fedmem.vault.suggestions import UNCLASSIFIED, Fields, Suggestion, escape_controls
from fedmem.vault.vault import Vault

Outcome = Literal["added", "quarantined", "waiting", "amended", "known", "rejected"]

_MAX_FIELD_CHARACTERS = 2000
_MAX_ITEMS = 50
_MAX_TTL_DAYS = 999_999
_MAX_SHOWN_CHARACTERS = 240
_HOW_TO_REPLACE = (
    "If yours replaces one of these, propose the same text again with `--supersedes PATH`. That adds no second copy."
)
_MESSAGES: dict[Outcome, str] = {
    "added": "Suggested as {id}. It waits for review.",
    "quarantined": "Kept as {id}, in {path}, but quarantined: this machine or persona is not in the vault's settings.",
    "waiting": "Skipped: the same suggestion is already waiting, as {id}.",
    "amended": "Marked the waiting suggestion {id} as the replacement.",
    "known": "Skipped: {path} already says this.",
    "rejected": "Skipped: the same suggestion was turned down before.",
}


class Draft(NamedTuple):
    """The fields that a caller may give a new suggestion. fedmem sets the id, date, machine and persona itself."""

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
    captured: bool = False  # It was extracted from a conversation, so it is never promoted automatically.
    imported_from: str | None = None  # It was captured from an agent's files instead: "instructions" or "memory".
    said: str | None = None  # The day that it was said, if that was before today.
    runtime: str | None = None
    model: str | None = None
    source_hash: str | None = None
    session: str | None = None  # The id that `runtime` gave the conversation.


class Proposed(NamedTuple):
    """What became of a draft. For a duplicate, `id` and `path` are those of the original, and may be empty."""

    outcome: Outcome
    id: str
    path: str
    similar: Sequence[Neighbour] = ()  # The nearest memory, and for a person the nearest other suggestions.

    def data(self) -> dict[str, Any]:
        """Return the result as it is printed in JSON."""
        similar = [neighbour.data() for neighbour in self.similar]
        return {**self._asdict(), "similar": similar}

    @property
    def is_new(self) -> bool:
        return self.outcome in ("added", "quarantined")

    @property
    def message(self) -> str:
        lines = [_MESSAGES[self.outcome].format(id=self.id, path=self.path)]
        if self.similar:
            lines.append("The nearest that is already known:")
            lines += [f"- {item.path} ({item.date}): {item.text[:_MAX_SHOWN_CHARACTERS]}" for item in self.similar]
        if any(not neighbour.suggestion_id for neighbour in self.similar):
            lines.append(_HOW_TO_REPLACE)
        return "\n".join(lines)


def propose_with_neighbours(vault: Vault, access: Access, draft: Draft) -> Proposed:
    """Add one suggestion, and find what it may repeat or reverse, unless it already says what it replaces."""
    [result] = propose_many(vault, [draft])
    if draft.supersedes or result.outcome in ("known", "rejected"):
        return result
    suggestion = _make_suggestion(draft, {})._replace(id=result.id)
    try:
        others = [] if access.is_agent else [item.suggestion for item in pending_suggestions(vault)]
        return result._replace(similar=Neighbours(vault, access).of(suggestion, others))
    except FedmemError:  # The suggestion is saved, and proposing must work even without git.
        return result


def propose_many(vault: Vault, drafts: Sequence[Draft], *, dry_run: bool = False) -> list[Proposed]:
    """Add suggestions, and return one result for each draft.

    If any draft is unsafe (Refusal) or invalid (FedmemError), none is written.
    """
    config = config_in_force(vault)
    scope_index = ScopeIndex.from_disk(vault.root, config)
    duplicates = Duplicates(vault)
    provenance = _provenance(config.personas)
    outcome: Outcome = "quarantined" if "status" in provenance else "added"

    plan = Plan(vault.root)
    results = []
    for draft in drafts:
        suggestion = _make_suggestion(_with_folder_names(draft, scope_index), provenance)
        data = suggestions.render(suggestion.fields, suggestion.text)
        require_safe(suggestion.text)
        require_safe(data.decode())
        duplicate = duplicates.find(suggestion)
        if duplicate:
            was_amended = duplicate.status == "waiting" and _plan_replacement(plan, duplicate.path, suggestion)
            results.append(Proposed("amended" if was_amended else duplicate.status, duplicate.id, duplicate.path))
        else:
            plan.create(suggestion.path, data)
            duplicates.add(suggestion)
            results.append(Proposed(outcome, id=suggestion.id, path=suggestion.path))
    if not dry_run:
        plan.apply()
    return results


def _plan_replacement(plan: Plan, path: str, repeat: Suggestion) -> bool:
    """Plan to give a waiting suggestion the `supersedes` of its repeat. Return whether there is such a plan."""
    supersedes = repeat.items("supersedes")
    data = plan.read(path) if supersedes and path != layout.DROP_BOX else None
    if data is None:
        return False
    plan.write(path, set_field(path, data, "supersedes", supersedes))
    return True


def _provenance(settings: personas.Personas) -> Fields:
    """Return the fields that say which machine and persona a suggestion comes from."""
    machine = personas.machine_name()
    persona = personas.current_persona(settings)
    fields: Fields = {"machine": machine}
    if persona:
        fields["persona"] = _field_text(persona)
    if personas.quarantine_reason(settings, machine, persona):
        fields["status"] = "quarantined"
    return fields


def _with_folder_names(draft: Draft, scope_index: ScopeIndex) -> Draft:
    """Check a draft's project, client and domain, and spell them as their folders do."""

    def folder_name(kind: str, name: str | None) -> str | None:
        return scope_index.folder_name(kind, name) if name else None

    project = folder_name("project", draft.project)
    origin = folder_name("project", draft.origin_project)
    # This comes before the client is looked up, so that the refusal does not reveal whether the client exists.
    if draft.client:
        for name in (project, origin):
            if name and layout.name_key(draft.client) not in scope_index.clients_of(name):
                raise other_owner_refusal(name)
    return draft._replace(
        project=project,
        origin_project=origin,
        client=folder_name("client", draft.client),
        domain=folder_name("domain", draft.domain),
    )


def suggestion_from(draft: Draft, scope_index: ScopeIndex) -> Suggestion:
    """Check a draft and return it as a suggestion that is not in the inbox."""
    return _make_suggestion(_with_folder_names(draft, scope_index), {})


def _make_suggestion(draft: Draft, provenance: Fields) -> Suggestion:
    if draft.session and not _is_session_id(draft.session):
        draft = draft._replace(session=None)  # The suggestion matters more than where it came from.
    _require_valid(draft)
    original = draft.text.removeprefix("\ufeff").replace("\r\n", "\n")
    original = suggestions.trimmed(original) or draft.symptom or ""
    text = escape_controls(original)
    if not text.strip():
        raise FedmemError("the suggestion has no text", "Say what to remember, and why.")

    suggestion_id = _new_id()
    fields: Fields = {"id": suggestion_id, "date": date.today().isoformat(), **_stated_fields(draft), **provenance}
    if text != original:
        fields["escaped"] = True
    suggestion = Suggestion(id=suggestion_id, path=suggestions.path_for(suggestion_id), fields=fields, text=text)
    return suggestion._replace(fields={**fields, "digest": suggestion.key})


def _is_session_id(text: str) -> bool:
    return bool(re.fullmatch(r"[\w.:-]{1,128}", text, re.ASCII)) and is_safe(f"session: {text}")


def _stated_fields(draft: Draft) -> Fields:
    fields: Fields = {}
    for field, value in draft._asdict().items():
        if field == "text" or not value:
            continue
        if field in suggestions.LISTS:
            fields[field] = [_field_text(item) for item in value]
        elif isinstance(value, str):
            fields[field] = _field_text(value)
        else:
            fields[field] = value
    return fields


def _field_text(text: str) -> str:
    """Return a field's value on one line. It is scanned first, since joining its lines could disguise a secret."""
    require_safe(escape_controls(text))
    return escape_controls(" ".join(text.split()))


def _new_id() -> str:
    """Return a random id that starts with a letter, so that nothing reads it as a number."""
    while True:
        candidate = os.urandom(6).hex()
        if candidate[0].isalpha():
            return candidate


def _require_valid(draft: Draft) -> None:
    for field in UNCLASSIFIED:
        choices = suggestions.choices(field)
        if getattr(draft, field) not in choices:
            raise FedmemError(f"that is not a {field}", f"Use one of {', '.join(choices)}.")
    if draft.type == "tool_pattern" and not layout.slug(draft.tool or ""):
        raise FedmemError("a tool pattern needs the tool's name", "Give it as `tool`, with the `fix` if you know one.")
    if draft.ttl_days and not 0 <= draft.ttl_days <= _MAX_TTL_DAYS:
        raise FedmemError("`ttl_days` must be a number of days, from 0")
    for field, value in draft._asdict().items():
        if field in suggestions.LISTS:
            _require_storable(field, value)
        elif isinstance(value, str):
            _require_storable(field, [value])


def _require_storable(field: str, values: Sequence[str]) -> None:
    limit = suggestions.MAX_CHARACTERS if field == "text" else _MAX_FIELD_CHARACTERS
    if len(values) > _MAX_ITEMS or any(len(value) > limit for value in values):
        message = f"`{field}` is past the limit of {limit:,} characters or {_MAX_ITEMS} items"
        raise Refusal(message, "Make one point in each suggestion.")
    for value in values:
        try:
            value.encode()
        except UnicodeEncodeError:
            raise FedmemError(f"`{field}` is not UTF-8", "Send it as UTF-8.") from None
