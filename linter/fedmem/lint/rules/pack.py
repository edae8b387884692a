"""The `pack` rules: a context pack must be complete, and the notes that it uses must exist and be current."""

import re
from collections.abc import Iterator, Mapping
from datetime import date

from fedmem.lint.model import TOP, Finding, Location, Rule, code_list
from fedmem.lint.near_names import NearNames
from fedmem.lint.rules import examples
from fedmem.lint.rules.scope import unknown_domain
from fedmem.lint.view import View
from fedmem.markdown.text import line_at
from fedmem.vault import layout, trust
from fedmem.vault.pack_usage import flagged_packs
from fedmem.vault.packs import Item, Pack, Target

# The sections that a pack must have, and the label that messages use for each.
_REQUIRED_SECTIONS = {"goal": "Goal", "use": "Use", "avoid": "Avoid", "validity": "Confidence / validity"}

_WHOLE_DOMAIN = rf"/?{layout.DOMAINS}/(?P<name>[^/*?<.]+)(?:/\*{{0,2}})?"

_NOTE = {examples.NOTE: "# Queues\n"}
_USES_NOTE = examples.pack(f"/{examples.NOTE}")
_USES_WORKFLOWS = examples.pack("/40-workflows/")


def _example_usage_log(*marks: str) -> dict[str, str]:
    text = ""
    for day, mark in enumerate(marks, 1):
        text += f"- 2026-03-0{day}T09:00:00Z {mark} pack={layout.PACKS}/code-work.md\n"
    return {layout.PACK_USAGE_LOG: text}


PARTS = Rule(
    "pack/parts",
    "error",
    "A pack lacks its Goal, Use, Avoid or validity section.",
    "These tell an agent what the pack is for, what to load, what to leave out, and how far to trust it. Their labels "
    "may be plain, bold or headings, in English or Portuguese.",
    bad={"60-context-packs/release.md": "Goal: Release.\n\nUse:\n- /40-workflows/\n"},
    good=_USES_WORKFLOWS,
)
MISSING_PATH = Rule(
    "pack/missing-path",
    "error",
    "A path, folder or glob under Use matches nothing.",
    "An agent would work without that context, and would not know it. Prose bullets, the value of a `<placeholder>`, "
    "and bullets that say `if it exists` are not checked. The folder of a domain that has no notes is only a warning.",
    bad=_USES_NOTE,
    good={**_NOTE, **_USES_NOTE},
)
OUTSIDE = Rule(
    "pack/outside",
    "error",
    "A path under Use points outside the vault.",
    "Such a file differs from machine to machine, and nobody has reviewed it.",
    bad=examples.pack("../../notes.md"),
    good=_USES_WORKFLOWS,
)
USE_AVOIDED = Rule(
    "pack/use-avoided",
    "error",
    "Everything that a Use bullet names is also under Avoid.",
    "The pack contradicts itself, and Avoid wins. It is fine to avoid part of a used folder, or to avoid something "
    "under a condition.",
    bad={**_NOTE, **examples.pack(f"/{examples.NOTE}", "/20-domains/engineering/")},
    good={**_NOTE, **examples.pack("/20-domains/engineering/", f"/{examples.NOTE}")},
)
RETIRED_SOURCE = Rule(
    "pack/retired-source",
    "error",
    "A pack names a note that is superseded, wrong, or not served for another reason.",
    "`fedmem context` leaves the note out, but an agent that reads the pack directly would follow it. If the note is "
    "pending, this is only a warning.",
    bad={**examples.decision("mysql", "deprecated"), **examples.pack("/70-decisions/mysql.md")},
    good={**examples.decision("mysql", "deprecated"), **examples.pack("/70-decisions/")},
)
STALE_SOURCE = Rule(
    "pack/stale-source",
    "warning",
    "A pack uses a note that is older than the pack's age limit.",
    "A note's age is counted from its last commit or its `review_date`, whichever is later. The limit is the pack's "
    "`max_age_days`, or else the `packs.max_age_days` setting (90). Decisions, tool patterns, READMEs, indexes and "
    "global notes do not age.",
)
REVIEW_DUE = Rule(
    "pack/review-due",
    "warning",
    "A pack's `next_review` date has passed.",
    "Check old context before agents base new work on it.",
    bad=examples.pack("/40-workflows/", validity="next_review: 2020-01-31"),
    good=examples.pack("/40-workflows/", validity="next_review: 2099-01-31"),
)
FLAGGED = Rule(
    "pack/flagged",
    "warning",
    "A pack was marked bad three times in a row.",
    "Agents keep loading a misleading pack until someone fixes it. A `useful` or `partial` mark resets the count.",
    bad=_example_usage_log("bad", "bad", "bad"),
    good=_example_usage_log("bad", "bad", "bad", "useful"),
)
RULES = [PARTS, MISSING_PATH, OUTSIDE, USE_AVOIDED, RETIRED_SOURCE, STALE_SOURCE, REVIEW_DUE, FLAGGED]


def check_vault(view: View) -> Iterator[Finding]:
    for pack in view.packs:
        yield from _check_sections(pack)
        yield from _check_use_bullets(view, pack)

    # Only time makes a pack stale or overdue, so packs that are not in focus can be skipped.
    focused_packs = [pack for pack in view.packs if view.in_focus(pack.path)]
    last_changed = _last_changes_of_sources(view, focused_packs)
    for pack in focused_packs:
        yield from _check_review_date(view, pack)
        yield from _check_source_ages(view, pack, last_changed)

    for path, count in flagged_packs(view.snapshot).items():
        remedy = f"Fix the pack, then run `fedmem context {layout.stem(path)} --mark useful`."
        yield FLAGGED.at(path, TOP, f"the pack was marked bad {count} times in a row", remedy)


def missing_parts(pack: Pack) -> list[str]:
    """Return the labels of the required sections that are missing or empty."""
    present = {name for name, section in pack.sections.items() if section.text}
    if "validation" in present or "review" in present:
        present.add("validity")
    return [label for name, label in _REQUIRED_SECTIONS.items() if name not in present]


def _check_sections(pack: Pack) -> Iterator[Finding]:
    missing = missing_parts(pack)
    if missing:
        labels = code_list(f"{label}:" for label in missing)
        remedy = "Add each label at the start of a line, followed by its text."
        yield PARTS.at(pack.path, TOP, f"the pack is missing {labels}", remedy, subject=" ".join(missing))


def _check_use_bullets(view: View, pack: Pack) -> Iterator[Finding]:
    for item, used_paths in view.sources.used_by(pack):
        for target in item.targets:
            yield from _check_target(view, pack, item, target)
        if not used_paths and view.sources.files(pack, item):
            message = "everything that this bullet uses is also under Avoid"
            related = Location(pack.path, pack.sections["avoid"].line)
            yield USE_AVOIDED.at(pack.path, (item.line, 1), message, "Remove it from one list.", related=related)


def _check_target(view: View, pack: Pack, item: Item, target: Target) -> Iterator[Finding]:
    """Check one path in a Use bullet."""
    match = view.sources.match(pack, target)
    written = match.written
    position = (item.line, target.column)

    if match.escapes:
        remedy = "Copy it into the vault, and give its path from the vault's root."
        yield OUTSIDE.at(pack.path, position, f"`{written}` is outside the vault", remedy, length=len(written))
        return

    must_exist = target.certain and not item.optional and not target.linked  # `link/missing` reports a broken link.
    if must_exist and not match.exists:
        whole_domain = re.fullmatch(_WHOLE_DOMAIN, written)
        if whole_domain and not view.scope_index.has("domain", whole_domain["name"]):
            finding = unknown_domain(view, MISSING_PATH, pack.path, position, whole_domain["name"])
            yield finding._replace(length=len(written), subject="")  # Baselines record this rule without a subject.
            return
        message = f"nothing in the vault matches `{written}`"
        yield MISSING_PATH.at(pack.path, position, message, _remedy_for_missing(view, written), length=len(written))
        return

    names_one_note = (target.linked or layout.is_note(written)) and "*" not in written and not match.placeholder
    if not names_one_note or len(match.paths) != 1:
        return
    [path] = match.paths
    level = view.decisions.trust_of(view.header(path))
    if level in trust.SERVED or level == "unreadable":  # An unreadable note has a finding of its own.
        return
    successors = view.decisions.retired_by(path)
    yield RETIRED_SOURCE.at(
        pack.path,
        position,
        f"`{path}` is {level}",
        f"Use `/{successors[0]}` instead." if successors else "Remove the bullet, or name the note that replaces it.",
        length=len(written),
        related=Location(path, 1),
        subject=level,
        severity="warning" if level == "pending" else "error",
    )


def _remedy_for_missing(view: View, written: str) -> str:
    names = view.near_names if layout.is_note(written) else NearNames(view.snapshot.folders)
    similar = names.suggest(written.rstrip("/*"))
    if similar:
        return f"Did you mean `/{similar}`?"
    return "Create it, correct the path, or remove the bullet."


def _check_review_date(view: View, pack: Pack) -> Iterator[Finding]:
    if pack.next_review is None or pack.next_review >= view.today:
        return
    text = view.text(pack.path)
    line = line_at(text, max(text.find("next_review"), 0))
    remedy = "Read the pack and its sources, then set a new `next_review`."
    yield REVIEW_DUE.at(pack.path, (line, 1), f"the pack's review was due on {pack.next_review}", remedy)


def _last_changes_of_sources(view: View, packs: list[Pack]) -> dict[str, date]:
    """Return the day on which each note that the packs use was last committed, for the notes that can age."""
    paths: set[str] = set()
    for pack in packs:
        for _, used_paths in view.sources.used_by(pack):
            paths.update(used_paths)
    return view.last_changed(list(filter(trust.can_age, paths)))


def _check_source_ages(view: View, pack: Pack, last_changed: Mapping[str, date]) -> Iterator[Finding]:
    max_days = pack.max_age_days or view.config.packs.max_age_days
    for item, used_paths in view.sources.used_by(pack):
        # A note that changed lately is fresh whatever its fields say, so those need not be loaded.
        dated_paths = [path for path in used_paths if path in last_changed]
        old_paths = [path for path in dated_paths if trust.is_too_old(last_changed[path], view.today, max_days)]
        view.load(old_paths)
        stale: dict[str, date] = {}
        for path in old_paths:
            header = view.header(path)
            since = trust.stale_since(header, last_changed[path], view.today, max_days)
            if since and view.decisions.trust_of(header) in trust.SERVED:
                stale[path] = since
        if not stale:
            continue

        oldest = min(stale, key=lambda path: stale[path])
        notes = f"`{oldest}`"
        if len(stale) > 1:
            notes += f" (and {len(stale) - 1} more)"
        message = f"{notes} was last changed or reviewed on {stale[oldest]}, more than {max_days} days ago"
        remedy = "Check that the note is still correct and set its `review_date`, or raise the pack's `max_age_days`."
        yield STALE_SOURCE.at(pack.path, (item.line, 1), message, remedy, subject=oldest)
