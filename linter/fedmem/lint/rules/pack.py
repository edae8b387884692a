"""A context pack must be whole, and what it uses must exist and be current."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from fedmem.lint.model import TOP, Finding, Rule
from fedmem.lint.near_names import NearNames
from fedmem.lint.rules.examples import NOTE, decision, pack
from fedmem.lint.view import View
from fedmem.vault import layout, trust

if TYPE_CHECKING:
    from fedmem.vault.pack_sources import Match
    from fedmem.vault.packs import Item, Pack, Target

_NOTE = {NOTE: "# Queues\n"}

PARTS = Rule(
    "pack/parts",
    "error",
    "A pack lacks its Goal, Use, Avoid or validity.",
    "These four tell an agent what the pack is for, what to load, what to leave and how far to trust it. Labels "
    "may be plain, bold or headings, in English or Portuguese.",
    bad={"60-context-packs/release.md": "Goal: Release.\n\nUse:\n- /40-workflows/\n"},
    good=pack("/40-workflows/"),
)
MISSING = Rule(
    "pack/missing-path",
    "error",
    "A path, folder or glob under Use matches nothing.",
    "The agent would work without that context and not know. Prose bullets, what a `<placeholder>` stands for, and "
    "bullets that say `if it exists` are not checked.",
    bad=pack(f"/{NOTE}"),
    good={**_NOTE, **pack(f"/{NOTE}")},
)
OUTSIDE = Rule(
    "pack/outside",
    "error",
    "A path under Use leaves the vault.",
    "It differs from machine to machine, and nobody reviewed it.",
    bad=pack("../../notes.md"),
    good=pack("/40-workflows/"),
)
AVOIDED = Rule(
    "pack/use-avoided",
    "error",
    "All that a Use bullet names is also under Avoid.",
    "The pack contradicts itself, and Avoid wins. Avoiding part of a used folder is fine, and so is an Avoid with "
    "a condition.",
    bad={**_NOTE, **pack(f"/{NOTE}", "/20-domains/engineering/")},
    good={**_NOTE, **pack("/20-domains/engineering/", f"/{NOTE}")},
)
RETIRED = Rule(
    "pack/retired-source",
    "error",
    "A pack names a note that is superseded, wrong or otherwise not served.",
    "`fedmem context` leaves it out, and an agent that reads the pack by hand would follow it. For a note that is "
    "only pending this is a warning.",
    bad={**decision("mysql", "deprecated"), **pack("/70-decisions/mysql.md")},
    good={**decision("mysql", "deprecated"), **pack("/70-decisions/")},
)
STALE = Rule(
    "pack/stale-source",
    "warning",
    "A pack uses a note that has not changed for longer than its age limit.",
    "Age is the note's last commit or its `review_date`. The limit is the pack's `max_age_days`, else "
    "`packs.max_age_days` (90). Decisions, which do not age, and the vault's own guides are left out.",
)
OVERDUE = Rule(
    "pack/review-due",
    "warning",
    "A pack's `next_review` has passed.",
    "Old context deserves a look before new decisions rest on it.",
    bad=pack("/40-workflows/", validity="next_review: 2020-01-31"),
    good=pack("/40-workflows/", validity="next_review: 2099-01-31"),
)
RULES = [PARTS, MISSING, OUTSIDE, AVOIDED, RETIRED, STALE, OVERDUE]

REQUIRED = {"goal": "Goal", "use": "Use", "avoid": "Avoid", "validity": "Confidence / validity"}


def missing_parts(whole: Pack) -> list[str]:
    present = {name for name, section in whole.sections.items() if section.text}
    if present & {"validation", "review"}:
        present.add("validity")
    return [label for name, label in REQUIRED.items() if name not in present]


def check_vault(view: View) -> Iterator[Finding]:
    for each in view.packs:
        if missing := missing_parts(each):
            labels = ", ".join(f"`{label}:`" for label in missing)
            yield PARTS.at(
                each.path, TOP, f"the pack has no {labels}", "Add each label at the start of a line, with its text."
            )
        for item, kept in view.sources.of(each):
            for target in item.targets:
                match = view.sources.match(each, target)
                yield from _check_target(view, each, item, match, target)
            if not kept and view.sources.files(each, item):
                message = "everything that this bullet uses is also under Avoid"
                related = (each.path, each.sections["avoid"].line)
                yield AVOIDED.at(each.path, (item.line, 1), message, "Remove it from one list.", related=related)
    yield from _ages(view, [each for each in view.packs if view.in_focus(each.path)])


def _check_target(view: View, whole: Pack, item: Item, match: Match, target: Target) -> Iterator[Finding]:
    written, length, place, linked = match.written, len(match.written), (item.line, target.column), target.linked
    if match.escapes:
        remedy = "Copy it into the vault, and name it from the vault's root."
        yield OUTSIDE.at(whole.path, place, f"`{written}` is outside the vault", remedy, length=length)
    elif target.certain and not (match.exists or item.optional or linked):  # `link` reports a dead link
        names = view.near_names if layout.is_note(written) else NearNames(view.snapshot.folders)
        near = names.suggest(written.rstrip("/*"))
        remedy = f"Did you mean `/{near}`?" if near else "Create it, correct the path, or remove the bullet."
        yield MISSING.at(whole.path, place, f"nothing in the vault matches `{written}`", remedy, length=length)
    elif len(match.paths) == 1 and (linked or layout.is_note(written)) and "*" not in written:
        path = match.paths[0]
        level = view.decisions.trust(path) if path in view.decisions.headers else trust.trust(view.header(path))
        if level not in (*trust.SERVED, "unreadable") and not match.placeholder:
            newer = view.decisions.retired_by(path) if path in view.decisions.headers else []
            remedy = f"Use `/{newer[0]}` instead." if newer else "Remove the bullet, or name what replaces it."
            finding = RETIRED.at(whole.path, place, f"`{path}` is {level}", remedy, length=length, related=(path, 1))
            yield finding._replace(severity="warning") if level == "pending" else finding


def _ages(view: View, packs: list[Pack]) -> Iterator[Finding]:
    from fedmem.markdown.dates import date_or_none

    used = {
        each.path: [(item, list(filter(_can_age, paths))) for item, paths in view.sources.of(each)] for each in packs
    }
    changed = view.last_changed({path for items in used.values() for _, paths in items for path in paths})
    for each in packs:
        if each.next_review and each.next_review < view.today:
            remedy = "Read the pack and its sources, then set a new `next_review`."
            line = next((at for at, row in enumerate(view.text(each.path).split("\n"), 1) if "next_review" in row), 1)
            yield OVERDUE.at(each.path, (line, 1), f"its review was due on {each.next_review}", remedy)
        limit = each.max_age_days or view.config.packs.max_age_days
        for item, paths in used[each.path]:
            old = [path for path in paths if path in changed and (view.today - changed[path]).days > limit]
            view.facts_of(old)
            reviewed = {path: date_or_none(view.header(path).get("review_date")) for path in old}
            old = [path for path, day in reviewed.items() if not day or (view.today - day).days > limit]
            if old := [path for path in old if trust.trust(view.header(path)) in trust.SERVED]:
                oldest = min(old, key=changed.__getitem__)
                others = f" (and {len(old) - 1} more)" if len(old) > 1 else ""
                message = f"`{oldest}`{others} last changed on {changed[oldest]}, over {limit} days ago"
                remedy = "Check that it still holds, and set its `review_date`; or raise the pack's `max_age_days`."
                yield STALE.at(each.path, (item.line, 1), message, remedy)


def _can_age(path: str) -> bool:
    name = path.lower()
    timeless = name.endswith(("/readme.md", "/index.md")) or "decisions/" in name or "/tool-patterns/" in name
    return name.endswith(".md") and not timeless and not name.startswith(layout.GLOBAL)
