"""Links, resolved as Obsidian resolves them."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache

from fedmem.lint.model import Finding, Fix, Rule, Severity
from fedmem.lint.rules.examples import NOTE
from fedmem.lint.view import File, View
from fedmem.markdown import text
from fedmem.vault import layout
from fedmem.vault.links import Link, anchor_key
from fedmem.vault.schemas import did_you_mean

_TARGET = {"20-domains/engineering/retries.md": "# Retries\n\n## Back-off\n\nWait longer each time. ^wait\n"}
_STRICTER = "It is an error in packs, decisions and adapters, which agents follow, and a warning elsewhere."

MISSING = Rule(
    "link/missing",
    "warning",
    "A link or embed leads to no file.",
    f"Links are matched as in Obsidian: by vault path, relative path or name, in any letter case. {_STRICTER}",
    bad={**_TARGET, NOTE: "See [[retrys]].\n"},
    good={**_TARGET, NOTE: "See [[Retries]].\n"},
)
FRAGMENT = Rule(
    "link/fragment",
    "warning",
    "A link names a heading or block that its note does not have.",
    f"A heading's case and punctuation do not matter. {_STRICTER}",
    bad={**_TARGET, NOTE: "See [[retries#Limits]].\n"},
    good={**_TARGET, NOTE: "See [[retries#back off]] and [[retries#^wait]].\n"},
)
SPACE = Rule(
    "link/space",
    "warning",
    "A Markdown link has a bare space in its destination.",
    "It is shown as plain text, and nothing checks it.",
    bad={"20-domains/engineering/retry plan.md": "# Plan\n", NOTE: "See [the plan](retry plan.md).\n"},
    good={"20-domains/engineering/retry plan.md": "# Plan\n", NOTE: "See [the plan](retry%20plan.md).\n"},
    fixable=True,
)
RULES = [MISSING, FRAGMENT, SPACE]

_SPACED = re.compile(r"\]\(([^()<>\n\":]{1,250}\.(?:md|png|jpe?g|gif|svg|webp|pdf)(?:#[^()\n]{0,200})?)\)", re.I)
_MAX_HEADINGS = 100  # that a hint compares a fragment with


def check_file(file: File) -> Iterator[Finding]:
    note = file.note
    if note is None or note.body.count("](") <= len(note.outline.links):
        return
    shift = len(note.text) - len(note.body)
    for match in _SPACED.finditer(note.outline.prose):
        if " " in match[1].strip():
            start, end = file.lines.place(shift + match.start(1)), file.lines.place(shift + match.end(1))
            fix = Fix(start, end, note.body[match.start(1) : match.end(1)].strip().replace(" ", "%20"))
            message = "a destination with a space in it makes no link"
            yield SPACE.at(note.path, start, message, f"Write `{fix.text}`.", length=len(match[1]), fix=fix)


def check_notes(view: View) -> Iterator[Finding]:
    @cache
    def aliases() -> dict[str, str]:
        named = [path for path, facts in view.facts_of(view.snapshot).items() if facts.fields]
        headers = [view.header(path) for path in named if not layout.in_inbox(path)]
        return {text.fold(name): each.path for each in headers for name in each.items("aliases") + each.items("alias")}

    @cache
    def remedy_for(target: str) -> str:
        if aliased := aliases().get(text.fold(target)):
            return f"That is an alias, which is no target. Write `[[{layout.stem(aliased)}|{target}]]`."
        near = view.near_names.suggest(target)
        return f"Did you mean `{near}`?" if near else "Create it, or correct the link."

    @cache
    def anchors(path: str) -> frozenset[str]:
        return frozenset(map(_key, view.facts(path).anchors))

    @cache
    def nearest_anchor(path: str, fragment: str) -> str:
        return did_you_mean(fragment, view.facts(path).anchors[:_MAX_HEADINGS]).strip()

    view.facts_of({found for _, row, found in view.resolved_links if found and row[1]})
    for path, row, found in view.resolved_links:
        if found is None:
            link = Link(*row)
            if not _is_folder(view, path, link.target):
                message = f"there is no `{link.target}` in the vault"
                yield _finding(view, MISSING, path, link, message, remedy_for(link.target))
        elif (
            row[1] and row[1] not in (facts := view.facts(found)).anchors and facts.parsed_ok and layout.is_note(found)
        ):
            link = Link(*row)
            if not _has(anchors(found), link.fragment):
                what = "block" if link.fragment.startswith("^") else "heading"
                message = f"{'this note' if found == path else found} has no {what} `{link.fragment}`"
                remedy = nearest_anchor(found, link.fragment) or f"Name a {what} that is there."
                yield _finding(view, FRAGMENT, path, link, message, remedy)


def _finding(view: View, rule: Rule, path: str, link: Link, message: str, remedy: str) -> Finding:
    severity = _severity(path)
    if severity == "error" and any(line == link.line for line, _ in view.facts(path).places.values()):
        severity = "warning"  # a date or an owner written as a link
    return rule.at(path, (link.line, link.column), message, remedy, length=link.length, severity=severity)


@cache
def _severity(path: str) -> Severity:
    followed = layout.kind_of(path) in ("pack", "decision") or path.startswith(layout.ADAPTERS)
    return "error" if followed else "warning"


def _is_folder(view: View, source: str, target: str) -> bool:
    """Git hosts show a link to a folder, and READMEs use them."""
    if "/" not in target and target not in layout.FOLDERS:
        return False
    beside = posixpath.normpath(posixpath.join(posixpath.dirname(source), target))
    return beside == "." or not view.snapshot.folders.isdisjoint((target.strip("/"), beside))


def _key(anchor: str) -> str:
    return anchor.lower() if anchor.startswith("^") else anchor_key(anchor)


def _has(anchors: frozenset[str], fragment: str) -> bool:
    """`A#B` is B under A. GitHub tells repeated headings apart with `-1`, and names lines `L10`."""
    if _key(fragment) in anchors or _key(re.sub(r"-\d+$", "", fragment)) in anchors:
        return True
    if re.fullmatch(r"L\d+(?:-L\d+)?|\[\^.*\]|top", fragment):
        return True
    return all(_key(part) in anchors for part in fragment.split("#") if part)
