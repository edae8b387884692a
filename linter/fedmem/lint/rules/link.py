"""The `link` rules: every link must lead to a file, and to a heading or block if it names one."""

import posixpath
import re
from collections.abc import Iterator

from fedmem.lint.facts import File
from fedmem.lint.model import Finding, Fix, Rule, Severity
from fedmem.lint.rules.examples import NOTE
from fedmem.lint.view import View
from fedmem.markdown.links import Link
from fedmem.markdown.text import fold
from fedmem.vault import layout
from fedmem.vault.links import anchor_key
from fedmem.vault.note import has_fedmem_fields
from fedmem.vault.schemas import did_you_mean

# What looks like the destination of a Markdown link to a file, whether or not it has a space in it.
_DESTINATION = r"(?i)\]\(([^()<>\n\":]{1,250}\.(?:md|png|jpe?g|gif|svg|webp|pdf)(?:#[^()\n]{0,200})?)\)"
_DESTINATION_START = re.compile(r"\]\(")  # `str.count` takes twice as long to find it.
_ALWAYS_VALID_FRAGMENT = r"L\d+(?:-L\d+)?|\[\^.*\]|top"  # GitHub's line numbers, a footnote, or the top of the page
_MAX_HEADINGS_FOR_HINT = 100

_TARGET = {"20-domains/engineering/retries.md": "# Retries\n\n## Back-off\n\nWait longer each time. ^wait\n"}
_SEVERITY = "This is an error in packs, adapters and decisions of fedmem's form, because agents follow their links."

MISSING = Rule(
    "link/missing",
    "warning",
    "A link or embed points to a file that does not exist.",
    f"Links are resolved as in Obsidian: by vault path, relative path or name, in any letter case. {_SEVERITY}",
    bad={**_TARGET, NOTE: "See [[retrys]].\n"},
    good={**_TARGET, NOTE: "See [[Retries]].\n"},
)
FRAGMENT = Rule(
    "link/fragment",
    "warning",
    "A link points to a heading or block that does not exist.",
    f"A heading's letter case and punctuation do not matter. {_SEVERITY}",
    bad={**_TARGET, NOTE: "See [[retries#Limits]].\n"},
    good={**_TARGET, NOTE: "See [[retries#back off]] and [[retries#^wait]].\n"},
)
SPACE = Rule(
    "link/space",
    "warning",
    "A Markdown link has an unescaped space in its destination.",
    "It is displayed as plain text instead of a link, and its target is not checked.",
    bad={"20-domains/engineering/retry plan.md": "# Plan\n", NOTE: "See [the plan](retry plan.md).\n"},
    good={"20-domains/engineering/retry plan.md": "# Plan\n", NOTE: "See [the plan](retry%20plan.md).\n"},
    fixable=True,
)
RULES = [MISSING, FRAGMENT, SPACE]


def check_file(file: File) -> Iterator[Finding]:
    note = file.note
    if note is None or len(_DESTINATION_START.findall(note.body)) <= len(note.outline.links):
        return  # Everything that looks like a link is one.
    body_offset = len(note.text) - len(note.body)
    for match in re.finditer(_DESTINATION, note.outline.prose):
        if " " not in match[1].strip():
            continue
        start, end = match.span(1)
        escaped = note.body[start:end].strip().replace(" ", "%20")
        fix = Fix(file.lines.position(body_offset + start), file.lines.position(body_offset + end), escaped)
        message = "this is not a link, because its destination has a space in it"
        yield SPACE.at(note.path, fix.start, message, f"Write `{escaped}`.", length=end - start, fix=fix)


def check_notes(view: View) -> Iterator[Finding]:
    yield from _check_targets(view)
    yield from _check_fragments(view)


def _check_targets(view: View) -> Iterator[Finding]:
    broken = [(source, link) for source, link in view.links.broken if not _leads_to_folder(view, source, link.target)]
    if not broken:
        return
    notes_by_alias = _notes_by_alias(view)
    targets = {link.target for _, link in broken}
    remedies = {target: _remedy_for_missing(view, target, notes_by_alias) for target in targets}
    for source, link in broken:
        yield _finding(view, MISSING, source, link, f"there is no `{link.target}` in the vault", remedies[link.target])


def _leads_to_folder(view: View, source: str, target: str) -> bool:
    """Return whether a link names a folder. Git hosts can show one, and READMEs often link to them."""
    if "/" not in target and target not in layout.FOLDERS:
        return False
    relative = posixpath.normpath(posixpath.join(posixpath.dirname(source), target))
    folders = view.snapshot.folders
    return relative == "." or relative in folders or target.strip("/") in folders


def _notes_by_alias(view: View) -> dict[str, str]:
    notes = {}
    for path, facts in view.all_facts.items():
        has_aliases = "aliases" in facts.fields or "alias" in facts.fields
        if has_aliases and not layout.in_inbox(path):
            header = view.header(path)
            for alias in header.items("aliases") + header.items("alias"):
                notes[fold(alias)] = path
    return notes


def _remedy_for_missing(view: View, target: str, notes_by_alias: dict[str, str]) -> str:
    aliased = notes_by_alias.get(fold(target))
    if aliased:
        return f"That is an alias, and a link must use the note's name. Write `[[{layout.stem(aliased)}|{target}]]`."
    similar = view.near_names.suggest(target)
    if similar:
        return f"Did you mean `{similar}`?"
    return "Create it, or correct the link."


def _check_fragments(view: View) -> Iterator[Finding]:
    view.load(view.links.fragments)
    for target, fragments in view.links.fragments.items():
        facts = view.facts(target)
        not_verbatim = fragments.difference(facts.anchors)
        if not_verbatim and facts.parsed_ok and layout.is_note(target) and view.snapshot.is_file(target):
            yield from _check_links_to(view, target, facts.anchors, not_verbatim)


def _check_links_to(view: View, target: str, anchors: list[str], fragments: set[str]) -> Iterator[Finding]:
    """Check the links to one note that have these fragments."""
    keys = set(map(_anchor_key, anchors))
    hints = {}  # for each broken fragment
    for fragment in fragments:
        if not _is_valid_fragment(fragment, keys):
            hints[fragment] = did_you_mean(fragment, anchors[:_MAX_HEADINGS_FOR_HINT]).strip()

    for source, link in view.links.links_to(target):
        if link.fragment in hints:
            kind = "block" if link.fragment.startswith("^") else "heading"
            note = "this note" if target == source else target
            remedy = hints[link.fragment] or f"Link to a {kind} that exists."
            yield _finding(view, FRAGMENT, source, link, f"{note} has no {kind} `{link.fragment}`", remedy)


def _anchor_key(anchor: str) -> str:
    return anchor.lower() if anchor.startswith("^") else anchor_key(anchor)


def _is_valid_fragment(fragment: str, keys: set[str]) -> bool:
    without_counter = re.sub(r"-\d+$", "", fragment)  # GitHub tells repeated headings apart with `-1`.
    if _anchor_key(fragment) in keys or _anchor_key(without_counter) in keys:
        return True
    if re.fullmatch(_ALWAYS_VALID_FRAGMENT, fragment):
        return True
    return all(_anchor_key(part) in keys for part in fragment.split("#") if part)  # `A#B` is heading B under A.


def _finding(view: View, rule: Rule, source: str, link: Link, message: str, remedy: str) -> Finding:
    severity = _severity(view, source, link)
    return rule.at(source, (link.line, link.column), message, remedy, length=link.length, severity=severity)


def _severity(view: View, source: str, link: Link) -> Severity:
    kind = layout.kind_of(source)
    agents_follow_it = kind == "pack" or source.startswith(layout.ADAPTERS)
    if kind == "decision":  # A record from a code repository may link to files that stayed there.
        agents_follow_it = has_fedmem_fields(view.header(source))
    if not agents_follow_it:
        return "warning"
    for line, _ in view.facts(source).positions.values():
        if line == link.line:
            return "warning"  # It is a field, such as a date or an owner, that is written as a link.
    return "error"
