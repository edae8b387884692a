"""The `decision` rules: each chain of decisions must end in one current record, and an override must name a rule."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from fedmem.lint.facts import File
from fedmem.lint.model import TOP, Finding, Fix, Location, Rule
from fedmem.lint.rules.examples import NOTE, decision
from fedmem.lint.view import View
from fedmem.vault import layout, trust
from fedmem.vault.decisions import Decisions, decision_id, is_override, log_of
from fedmem.vault.note import Header, has_fedmem_fields
from fedmem.vault.record_paths import is_among_records
from fedmem.vault.rules import parse_override, read_rules
from fedmem.vault.schemas import did_you_mean

_COMMON_STATUSES = ("approved", "pending", "superseded", "accepted", "proposed", "rejected", "deprecated", "archived")
_MAX_HINTS = 20  # Each "Did you mean" looks through every id.
_MAX_CYCLES = 20  # Each one takes a pass over the whole graph.
_MAX_NAMES_SHOWN = 12
_MAX_QUOTE = 60

_OTHER_FORMS = "In a record of another form than fedmem's own, such as MADR, this is only a warning."

_OLD = decision("mysql", "superseded")
_NEW = decision("postgres", more="supersedes: [mysql]\n")
_RULES_FILE = {layout.RULES: "## Company Rules\n\n- stack: Never MongoDB.\n"}
_OVERRIDE_PATH = "10-projects/site/70-decisions/mongo.md"
_OVERRIDE = "---\nid: mongo\ndate: 2026-06-01\nstatus: approved\napproved-by: me\nrule-override: company/stack\n---\n"

STATUS = Rule(
    "decision/status",
    "error",
    "A decision's status is not a known word.",
    f"The decision would count as pending, and would never be served to agents. {_OTHER_FORMS}",
    bad=decision("postgres", "aproved"),
    good=decision("postgres", "Accepted"),
)
DUPLICATE_ID = Rule(
    "decision/duplicate-id",
    "error",
    "Two decisions of one project or client, or two shared ones, have the same id.",
    "A `supersedes` field that names the id could mean either of them.",
    bad={**decision("db"), "70-decisions/copy.md": decision("db")["70-decisions/db.md"]},
    good={**decision("db"), **decision("cache")},
)
UNKNOWN_REFERENCE = Rule(
    "decision/unknown-reference",
    "error",
    "`supersedes` or `superseded-by` names a decision that does not exist.",
    f"The decision that should have been replaced stays in force. {_OTHER_FORMS}",
    bad=_NEW,
    good={**_OLD, **_NEW},
)
CYCLE = Rule(
    "decision/cycle",
    "error",
    "Decisions supersede each other in a cycle.",
    "There is no way to tell which of them is current.",
    bad={**_NEW, **decision("mysql", "superseded", "supersedes: [postgres]\n")},
    good={**_OLD, **_NEW},
)
ONE_SIDED = Rule(
    "decision/one-sided",
    "error",
    "The old and the new decision disagree about whether the old one is superseded.",
    "An agent that opens only the old decision would follow it. A pending decision supersedes nothing. A decision "
    "that is marked superseded but has no successor is only a warning; mark it `deprecated` if it was withdrawn.",
    bad={**decision("mysql"), **_NEW},
    good={**_OLD, **_NEW},
    fixable=True,
)
TWO_SUCCESSORS = Rule(
    "decision/two-successors",
    "error",
    "Two current decisions supersede the same one.",
    "Agents would be given two answers to the same question.",
    bad={**_OLD, **_NEW, **decision("sqlite", more="supersedes: [mysql]\n")},
    good={**_OLD, **_NEW, **decision("sqlite", "pending", "supersedes: [mysql]\n")},
)
OVERRIDE = Rule(
    "decision/override",
    "error",
    "An override names a rule that is not in RULES.md, or belongs to no project.",
    "The override would have no effect.",
    bad={**_RULES_FILE, _OVERRIDE_PATH: _OVERRIDE.replace("stack", "stak")},
    good={**_RULES_FILE, _OVERRIDE_PATH: _OVERRIDE},
)
RESTS_ON_SUPERSEDED = Rule(
    "decision/rests-on-superseded",
    "warning",
    "A note that is served links to a decision that was superseded.",
    "What the note says may have gone out of date with the decision. The decisions that replaced it may link to it, "
    "and so may a README, an index, and a note that also links to the decision that is now in force.",
    bad={**_OLD, **_NEW, NOTE: "Queues live in the database, as [[mysql]] says.\n"},
    good={**_OLD, **_NEW, NOTE: "Queues live in the database, as [[postgres]] says.\n"},
)
RULES = [STATUS, DUPLICATE_ID, UNKNOWN_REFERENCE, CYCLE, ONE_SIDED, TWO_SUCCESSORS, OVERRIDE, RESTS_ON_SUPERSEDED]


def check_file(file: File) -> Iterator[Finding]:
    note = file.note
    if note is None or note.kind != "decision" or not note.parsed_ok or not trust.has_unclear_status(note):
        return
    status = ", ".join(note.items("status"))
    if status:
        message = f"`{status[:_MAX_QUOTE]}` is not a valid status for a decision"
        remedy = f"{did_you_mean(status, _COMMON_STATUSES)}Use approved, pending or superseded."
        yield _for_form(note, STATUS.at(note.path, note.position("status"), message, remedy, length=len(status)))
    elif not has_fedmem_fields(note):  # In fedmem's own form, the schema asks for the field.
        message = "this decision has no status, so it is not served"
        yield _for_form(note, STATUS.at(note.path, TOP, message, "Add a line such as `Status: accepted`."))


def check_notes(view: View) -> Iterator[Finding]:
    """Report the links that lead from a served note to a superseded decision."""
    for target in view.links.targets:
        if layout.kind_of(target) != "decision" or target not in view.decisions.headers:
            continue
        if view.decisions.trust(target) == "superseded":
            yield from _check_links_to_superseded(view, target)


def _check_links_to_superseded(view: View, target: str) -> Iterator[Finding]:
    decisions = view.decisions
    chain = decisions.chain(target)
    current = [path for path in chain if decisions.trust(path) in trust.SERVED]
    excused = set(chain)
    for path in current:
        excused.update(source for source, _ in view.links.links_to(path))

    for source, link in view.links.links_to(target):
        if source in excused or not _may_rest_on(view, source):
            continue
        message = f"this note links to `{decision_id(decisions.headers[target])}`, which is no longer in force"
        remedy = "Check that the note still holds, and remove the link."
        if current and view.ownership(current[-1]).clients <= view.ownership(source).clients:
            remedy = f"Check that the note still holds, and link to {current[-1]}, which replaced it."
        position = (link.line, link.column)
        yield RESTS_ON_SUPERSEDED.at(source, position, message, remedy, length=link.length, subject=target)


def _may_rest_on(view: View, path: str) -> bool:
    """An index lists old decisions on purpose, and packs have a rule of their own."""
    kind = layout.kind_of(path)
    is_listing = path.lower().rpartition("/")[2] in layout.GUIDE_FILES or (kind == "note" and is_among_records(path))
    return kind != "pack" and not is_listing and view.decisions.trust_of(view.header(path)) in trust.SERVED


def check_vault(view: View) -> Iterator[Finding]:
    decisions = view.decisions
    findings = [
        *_check_duplicate_ids(decisions),
        *_check_references(decisions),
        *_check_cycles(decisions),
        *_check_successors(decisions),
    ]
    for header in decisions.headers.values():
        if header.parsed_ok:
            findings += _check_both_sides_agree(view, header)
        if is_override(header):
            findings += _check_override(view, header)
    for finding in findings:
        yield _for_form(decisions.headers[finding.path], finding)


def _for_form(header: Header, finding: Finding) -> Finding:
    """A record that follows another tool's conventions must not need an edit before it can be committed."""
    return finding if has_fedmem_fields(header) else finding._replace(severity="warning")


def _field_location(header: Header, key: str) -> Location:
    line, _ = header.position(key)
    return Location(header.path, line)


def _check_duplicate_ids(decisions: Decisions) -> Iterator[Finding]:
    same_id: dict[tuple[str, str], list[str]] = {}
    for key, paths in decisions.by_id.items():
        for path in paths:
            owners = decisions.headers[path].items("project") + decisions.headers[path].items("client")
            same_id.setdefault((key, log_of(path) or ",".join(owners)), []).append(path)
    for paths in same_id.values():
        first, *others = [decisions.headers[path] for path in paths]
        for other in others:
            if not first.get("id") and not other.get("id"):
                continue  # Both go by their file names, which may repeat in different folders.
            message = f"the id `{decision_id(other)}` is already used by {first.path}"
            remedy = "Give one of them another id."
            related = _field_location(first, "id")
            yield DUPLICATE_ID.at(
                other.path, other.position("id"), message, remedy, related=related, subject=first.path
            )


def _check_references(decisions: Decisions) -> Iterator[Finding]:
    hints_left = _MAX_HINTS
    for header in decisions.headers.values():
        for key, reference in _unknown_references(decisions, header):
            remedy = "Use the `id` of an existing decision. Keep a decision in the vault after it is superseded."
            if hints_left:
                hints_left -= 1
                remedy = did_you_mean(reference, map(decision_id, decisions.headers.values())) + remedy
            message = f"there is no decision `{reference}`"
            yield UNKNOWN_REFERENCE.at(header.path, header.position(key), message, remedy, subject=reference)


def _unknown_references(decisions: Decisions, header: Header) -> Iterator[tuple[str, str]]:
    """Yield the field and the text of each reference that names no decision."""
    for key, reference in trust.relations(header):
        is_a_field = key in ("supersedes", "superseded_by") and key in header.fields
        if is_a_field and decisions.find(reference, header.path) is None:
            yield key, reference


def _check_cycles(decisions: Decisions) -> Iterator[Finding]:
    graph = dict(decisions.successors)
    for _ in range(_MAX_CYCLES):
        cycle = _find_cycle(graph)
        if not cycle:
            return
        header = decisions.headers[cycle[0]]
        ids = " -> ".join(decision_id(decisions.headers[path]) for path in cycle[:_MAX_NAMES_SHOWN])
        message = f"these decisions supersede each other in a cycle: {ids}"
        remedy = "Remove `supersedes` from the older decision. Only the newer one names the other."
        yield CYCLE.at(header.path, header.position("supersedes"), message, remedy, subject=ids)
        for path in cycle:
            graph.pop(path, None)


def _find_cycle(graph: dict[str, list[str]]) -> list[str]:
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        _, cycle = error.args
        return list(cycle)
    return []


def _check_both_sides_agree(view: View, header: Header) -> Iterator[Finding]:
    decisions = view.decisions
    path = header.path
    successors = decisions.retired_by(path)
    own_level = trust.stated_trust(header) if has_fedmem_fields(header) else trust.trust(header)
    if successors and own_level in trust.SERVED:
        yield _not_marked_superseded(view, header, decisions.headers[successors[0]])
        return

    remedy = f"Add `supersedes: [{decision_id(header)}]` to the approved decision that replaces it."
    for claimed in decisions.named_in(path, "superseded_by"):
        is_a_field = "superseded_by" in header.fields and has_fedmem_fields(header)
        if is_a_field and path not in decisions.named_in(claimed, "supersedes"):
            message = f"this decision says that {claimed} supersedes it, but that one does not say so"
            position = header.position("superseded_by")
            yield ONE_SIDED.at(path, position, message, remedy, related=Location(claimed, 1), subject=claimed)
            return

    status = header.get("status") or ""
    if not successors and status.lower().startswith("super"):
        message = "this decision is marked superseded, but no approved decision supersedes it"
        remedy += " If there is none, set the status to `deprecated`."
        yield ONE_SIDED.at(path, header.position("status"), message, remedy, length=len(status), severity="warning")


def _not_marked_superseded(view: View, header: Header, successor: Header) -> Finding:
    status = header.get("status") or ""
    line, column = header.position("status")

    # Only a single unquoted word is replaced. In a cycle, a person must decide which decision is the old one.
    fix = None
    is_in_cycle = header.path in view.decisions.retired_by(successor.path)
    if status.isalpha() and not is_in_cycle:
        source_line = view.text(header.path).split("\n")[line - 1]
        if source_line.startswith(status, column - 1):
            fix = Fix((line, column), (line, column + len(status)), "superseded")

    return ONE_SIDED.at(
        header.path,
        (line, column),
        f"`{decision_id(successor)}` supersedes this decision, but its status is still `{status or 'accepted'}`",
        "Set its status to `superseded`.",
        length=len(status),
        related=_field_location(successor, "supersedes"),
        fix=fix,
        subject=successor.path,
    )


def _check_successors(decisions: Decisions) -> Iterator[Finding]:
    """Report two current decisions that supersede the same one, directly or through others."""
    replaced_by: dict[str, str] = {}
    for path, header in decisions.headers.items():
        if not decisions.predecessors(path) or decisions.trust(path) not in trust.SERVED:
            continue
        for rival_path, old_path in _claim_predecessors(decisions, path, replaced_by).items():
            if path in decisions.named_in(old_path, "superseded_by") and not has_fedmem_fields(header):
                continue  # The old record itself says that it was split.
            rival = decisions.headers[rival_path]
            old_id = decision_id(decisions.headers[old_path])
            yield TWO_SUCCESSORS.at(
                path,
                header.position("supersedes"),
                f"this decision and `{decision_id(rival)}` both supersede `{old_id}`, and both are in force",
                "Make the newer of the two supersede the other.",
                related=_field_location(rival, "supersedes"),
                subject=f"{rival_path} {old_path}",
            )


def _claim_predecessors(decisions: Decisions, current: str, replaced_by: dict[str, str]) -> dict[str, str]:
    """Walk back from a current decision, and record in `replaced_by` that it replaces each one on the way.

    The walk stops at a decision that another current one has claimed, so each is visited once in all.
    Return a map from each such rival to the first decision that both replace.
    """
    rivals: dict[str, str] = {}
    to_visit = [current]
    while to_visit:
        path = to_visit.pop()
        if not decisions.took_effect(path):
            continue
        for old in decisions.predecessors(path):
            if old not in replaced_by:
                replaced_by[old] = current
                to_visit.append(old)
            elif replaced_by[old] != current:
                rivals.setdefault(replaced_by[old], old)
    return rivals


def _check_override(view: View, header: Header) -> Iterator[Finding]:
    reference = header.get("rule_override") or ""
    if "/" not in reference or view.decisions.trust(header.path) not in (*trust.SERVED, "pending"):
        return
    position = header.position("rule_override")
    if not view.ownership(header.path).projects:
        remedy = f"Move it to {layout.PROJECTS}/PROJECT/{layout.DECISIONS}/."
        yield OVERRIDE.at(header.path, position, "the override belongs to no project", remedy)

    if layout.RULES not in view.snapshot:
        return
    known = [f"{rule.level}/{rule.key}" for rule in read_rules(view.note(layout.RULES)) if rule.key]
    wanted = "/".join(parse_override(reference))
    if wanted in known:
        return
    remedy = did_you_mean(wanted, known) or "Add the rule there as a `key: text` bullet. "
    if known:
        remedy += f"Its rules include {', '.join(known[:_MAX_NAMES_SHOWN])}."
    else:
        remedy += "It has no rules yet."
    message = f"{layout.RULES} has no rule `{reference}`"
    yield OVERRIDE.at(header.path, position, message, remedy, length=len(reference), related=Location(layout.RULES, 1))
