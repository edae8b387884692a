"""Decisions must form chains with one live end, and overrides must name a rule that exists."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from fedmem.lint.model import Finding, Fix, Rule
from fedmem.lint.rules.examples import decision
from fedmem.lint.view import File, View
from fedmem.vault import layout, trust
from fedmem.vault.decisions import Decisions, decision_id, is_override
from fedmem.vault.note import Header
from fedmem.vault.schemas import did_you_mean

_OLD, _NEW = decision("mysql", "superseded"), decision("postgres", more="supersedes: [mysql]\n")
_RULEBOOK = {layout.RULES: "## Company Rules\n\n- stack: Never MongoDB.\n"}
_OVERRIDE = "---\nid: mongo\ndate: 2026-06-01\nstatus: approved\napproved-by: me\nrule-override: company/stack\n---\n"
_IN_PROJECT = "10-projects/site/70-decisions/mongo.md"

STATUS = Rule(
    "decision/status",
    "error",
    "A decision's status is not a known word.",
    "It would count as pending, and never be served.",
    bad=decision("postgres", "aproved"),
    good=decision("postgres", "Accepted"),
)
DUPLICATE_ID = Rule(
    "decision/duplicate-id",
    "error",
    "Two decisions have one id.",
    "`supersedes` could mean either.",
    bad={**decision("db"), "70-decisions/copy.md": decision("db")["70-decisions/db.md"]},
    good={**decision("db"), **decision("cache")},
)
UNKNOWN = Rule(
    "decision/unknown-reference",
    "error",
    "`supersedes` or `superseded-by` names no decision.",
    "The decision that was meant stays in force.",
    bad=_NEW,
    good={**_OLD, **_NEW},
)
CYCLE = Rule(
    "decision/cycle",
    "error",
    "Decisions supersede each other in a circle.",
    "None of them is the newest.",
    bad={**_NEW, **decision("mysql", "superseded", "supersedes: [postgres]\n")},
    good={**_OLD, **_NEW},
)
ONE_SIDED = Rule(
    "decision/one-sided",
    "error",
    "Only one of the two records says that a decision was superseded.",
    "An agent that opens the old record alone would follow it. A pending decision retires nothing. A superseded "
    "record that nothing replaces is a warning; call it `deprecated` if it was simply withdrawn.",
    bad={**decision("mysql"), **_NEW},
    good={**_OLD, **_NEW},
    fixable=True,
)
FORK = Rule(
    "decision/two-successors",
    "error",
    "Two live decisions replace the same one.",
    "Both would be served, and they answer the same question.",
    bad={**_OLD, **_NEW, **decision("sqlite", more="supersedes: [mysql]\n")},
    good={**_OLD, **_NEW, **decision("sqlite", "pending", "supersedes: [mysql]\n")},
)
OVERRIDE = Rule(
    "decision/override",
    "error",
    "An override names a rule that RULES.md does not have, or belongs to no project.",
    "It would change nothing.",
    bad={**_RULEBOOK, _IN_PROJECT: _OVERRIDE.replace("stack", "stak")},
    good={**_RULEBOOK, _IN_PROJECT: _OVERRIDE},
)
RULES = [STATUS, DUPLICATE_ID, UNKNOWN, CYCLE, ONE_SIDED, FORK, OVERRIDE]

_MAX_HINTS = 20  # each looks through every id


def check_file(file: File) -> Iterator[Finding]:
    note = file.note
    if note and note.kind == "decision" and note.parsed_ok and (written := note.get("status")):
        words = ("approved", "pending", "superseded", "accepted", "proposed", "rejected", "deprecated", "archived")
        if trust.stated(note) is None or " | " in written:
            remedy = f"{did_you_mean(written, words)}Use approved, pending or superseded."
            message = f"`{written[:60]}` is not a decision's status"
            yield STATUS.at(note.path, note.place("status"), message, remedy, length=len(written))


def check_vault(view: View) -> Iterator[Finding]:
    decisions = view.decisions
    yield from _duplicates(decisions)
    yield from _unknown(decisions)
    yield from _cycles(decisions)
    yield from _forks(decisions)
    for header in decisions.headers.values():
        if header.parsed_ok:
            yield from _sides(view, header)
        if is_override(header):
            yield from _override(view, header)


def _duplicates(decisions: Decisions) -> Iterator[Finding]:
    for paths in decisions.by_id.values():
        if len(paths) > 1:
            first, *others = [decisions.headers[path] for path in paths]
            for other in others:
                if other.get("id") or first.get("id"):  # file names may repeat in different folders
                    message = f"the id `{decision_id(other)}` is also that of {first.path}"
                    related = (first.path, first.place("id")[0])
                    yield DUPLICATE_ID.at(other.path, other.place("id"), message, "Rename one.", related=related)


def _unknown(decisions: Decisions) -> Iterator[Finding]:
    unknown = [
        (header, key, reference)
        for header in decisions.headers.values()
        for key in ("supersedes", "superseded_by")
        if key in header.fields
        for reference in header.items(key)
        if decisions.find(reference) is None
    ]
    for number, (header, key, reference) in enumerate(unknown):
        hint = did_you_mean(reference, map(decision_id, decisions.headers.values())) if number < _MAX_HINTS else ""
        remedy = f"{hint}Name a decision's `id`; a replaced record stays in the vault."
        yield UNKNOWN.at(header.path, header.place(key), f"there is no decision `{reference}`", remedy)


def _cycles(decisions: Decisions) -> Iterator[Finding]:
    graph = dict(decisions.successors)
    for _ in range(_MAX_HINTS):
        try:
            TopologicalSorter(graph).prepare()
            return
        except CycleError as error:
            cycle: list[str] = error.args[1]
        names = [decision_id(decisions.headers[path]) for path in cycle]
        header = decisions.headers[cycle[0]]
        message = f"these supersede each other in a circle: {' -> '.join(names[:12])}"
        yield CYCLE.at(header.path, header.place("supersedes"), message, "Only the newer record names the older.")
        graph = {path: newer for path, newer in graph.items() if path not in cycle}


def _sides(view: View, header: Header) -> Iterator[Finding]:
    decisions, path, place = view.decisions, header.path, header.place("status")
    written = header.get("status") or ""
    if (newer := decisions.retired_by(path)) and trust.trust(header) in trust.SERVED:
        successor = decisions.headers[newer[0]]
        message = f"`{decision_id(successor)}` supersedes this decision, but it still says `{written}`"
        related = (successor.path, successor.place("supersedes")[0])
        bare = written.isalpha() and view.text(path).split("\n")[place[0] - 1][place[1] - 1 :].startswith(written)
        in_circle = path in decisions.retired_by(successor.path)
        fix = Fix(place, (place[0], place[1] + len(written)), "superseded") if bare and not in_circle else None
        remedy = "Set its status to `superseded`."
        yield ONE_SIDED.at(path, place, message, remedy, length=len(written), related=related, fix=fix)
        return
    claimed = [found for name in header.items("superseded_by") if (found := decisions.find(name, path))]
    remedy = f"Add `supersedes: [{decision_id(header)}]` to the approved decision that replaces it."
    if silent := [other for other in claimed if other not in decisions.successors.get(path, ())]:
        message = f"this says that {silent[0]} supersedes it, but that record does not"
        yield ONE_SIDED.at(path, header.place("superseded_by"), message, remedy, related=(silent[0], 1))
    elif not newer and written.lower().startswith("super"):
        message = "this is marked superseded, but no approved decision supersedes it"
        remedy += " If nothing does, call it `deprecated`."
        yield ONE_SIDED.at(path, place, message, remedy, length=len(written), severity="warning")


def _forks(decisions: Decisions) -> Iterator[Finding]:
    """Walk back from each live decision. Where two walks meet, both replace that record; the later one stops."""
    reached: dict[str, str] = {}
    for path, header in decisions.headers.items():
        ahead = [path] if "supersedes" in header.fields and decisions.trust(path) in trust.SERVED else []
        met: dict[str, str] = {}
        while ahead:
            newer = ahead.pop()
            for old in decisions.predecessors(newer) if decisions.took_effect(newer) else ():
                if old not in reached:
                    reached[old] = path
                    ahead.append(old)
                elif reached[old] != path:
                    met.setdefault(reached[old], old)
        for rival, old in met.items():
            names = decision_id(decisions.headers[rival]), decision_id(decisions.headers[old])
            message = f"this and `{names[0]}` both replace `{names[1]}`, and both are in force"
            related = (rival, decisions.headers[rival].place("supersedes")[0])
            remedy = "Let the newer one supersede the other."
            yield FORK.at(path, header.place("supersedes"), message, remedy, related=related)


def _override(view: View, header: Header) -> Iterator[Finding]:
    from fedmem.vault.rules import overridden, read_rules

    reference, place = header.get("rule_override") or "", header.place("rule_override")
    if "/" not in reference or view.decisions.trust(header.path) not in (*trust.SERVED, "pending"):
        return
    if not view.owners.place(header).projects:
        remedy = f"Move it to {layout.PROJECTS}/PROJECT/{layout.DECISIONS}/."
        yield OVERRIDE.at(header.path, place, "the override belongs to no project", remedy)
    rules = [(rule.level, rule.key) for rule in read_rules(view.note(layout.RULES)) if rule.key]
    if layout.RULES in view.snapshot and overridden(reference) not in rules:
        known = ["/".join(rule) for rule in rules]
        remedy = did_you_mean("/".join(overridden(reference)), known) or "Add the rule as a `key: text` bullet. "
        remedy += f"It has {', '.join(known[:12]) or 'no rules yet'}."
        message = f"{layout.RULES} has no rule `{reference}`"
        yield OVERRIDE.at(header.path, place, message, remedy, length=len(reference), related=(layout.RULES, 1))
