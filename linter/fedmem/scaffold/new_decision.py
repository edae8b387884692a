"""`fedmem new decision`: a record, or an override, and the other side of what it supersedes."""

from collections.abc import Sequence
from datetime import date

from fedmem.errors import FedmemError, Refusal
from fedmem.scaffold.new import Belonging, Workshop, file_name
from fedmem.vault import layout
from fedmem.vault.decisions import Decisions, decision_id, plan_supersede
from fedmem.vault.edits import render_note
from fedmem.vault.note import Header
from fedmem.vault.rulebook import overridden, read_rules
from fedmem.vault.schemas import did_you_mean


def add_decision(
    shop: Workshop, title: str, belongs: Belonging, supersedes: Sequence[str], overrides: str | None, status: str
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


def _folder(belongs: Belonging) -> str:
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


def _inherited(shop: Workshop, older: list[Header], asked: Belonging) -> Belonging:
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


def _require_overridable(shop: Workshop, rule: str, belongs: Belonging) -> None:
    if not belongs.project:
        raise FedmemError("an override belongs to one project", "Name it with --project.")
    rulebook = read_rules(shop.snapshot.note(layout.RULES)) if layout.RULES in shop.snapshot else []
    known = [f"{each.level}/{each.key}" for each in rulebook if each.key]
    if "/".join(overridden(rule)) not in known:
        raise FedmemError(f"{layout.RULES} has no rule `{rule}`", f"It has {', '.join(known) or 'no rules yet'}.")
