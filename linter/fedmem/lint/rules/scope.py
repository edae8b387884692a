"""One client's notes must not reach work for another."""

from collections.abc import Iterator

from fedmem.lint.model import Finding, Rule
from fedmem.lint.rules.examples import ACME_NOTE, NOTE, pack
from fedmem.lint.view import View
from fedmem.vault import layout
from fedmem.vault.note import Header
from fedmem.vault.schemas import did_you_mean

CROSS_CLIENT = Rule(
    "scope/cross-client",
    "error",
    "A client's note, project or pack links to, uses or supersedes another client's.",
    "An agent that follows the link carries one client's notes into the other's work.",
    bad={**ACME_NOTE, "30-clients/globex/quote.md": "Same as [[rates]].\n"},
    good={**ACME_NOTE, "30-clients/acme/quote.md": "Same as [[rates]].\n"},
)
SHARED = Rule(
    "scope/shared-uses-client",
    "error",
    "A shared note or pack links to or uses a client's note.",
    "Every project reads shared notes. Confine the note or pack with `client:`. In a pack, a `<project>` or "
    "`<client>` placeholder stands for whichever is in scope.",
    bad={**ACME_NOTE, **pack("/30-clients/acme/rates.md")},
    good={**ACME_NOTE, **pack("/30-clients/<client>/")},
)
UNKNOWN = Rule(
    "scope/unknown",
    "error",
    "A field names a domain, project, client or pack that does not exist.",
    "The note would be served to nobody, or not to those who need it. A `domain` on an ordinary note is only a "
    "warning, and notes outside the eleven folders may use these fields as they like.",
    bad={NOTE: "---\nclient: acmee\n---\n"},
    good={NOTE: "---\nclient: acme\n---\n"},
)
TWO_CLIENTS = Rule(
    "scope/two-clients",
    "error",
    "A note belongs to two clients.",
    "Its folder and its fields disagree, so it is served to neither.",
    bad={"30-clients/acme/rates.md": "---\nclient: globex\n---\n"},
    good=ACME_NOTE,
)
RULES = [CROSS_CLIENT, SHARED, UNKNOWN, TWO_CLIENTS]

_FIELDS = {"client": "client", "clients": "client", "project": "project", "projects": "project"}
_NAMING = {**_FIELDS, "domain": "domain", "domains": "domain"}
_NAMING_FIELDS = frozenset({*_NAMING, "packs", "scope"})
_NOT_MEMORY = (layout.INBOX, layout.ARCHIVE)


def check_notes(view: View) -> Iterator[Finding]:
    domains = view.snapshot.members(layout.DOMAINS)
    for path, facts in view.focused.items():
        naming = _NAMING_FIELDS.intersection(facts.fields)
        usual = naming == {"domain"} and facts.fields["domain"] in domains
        if naming and not usual and not path.startswith(_NOT_MEMORY):
            yield from _names(view, view.header(path))
    targets = {found for _, _, found in view.resolved_links if found}
    view.facts_of(targets)
    if confined := {path for path in targets if _clients(view, path)}:
        for path, (_, _, line, column, length), found in view.resolved_links:
            if found in confined:
                yield from _crossing(view, path, (line, column), "links to", found, length)


def check_vault(view: View) -> Iterator[Finding]:
    from fedmem.vault.packs import PLACEHOLDER

    for old, successors in view.decisions.successors.items():
        for new in successors:
            yield from _crossing(view, new, view.header(new).place("supersedes"), "supersedes", old)
    for each in view.packs:
        own = _clients(view, each.path)
        for item, kept in view.sources.of(each):
            for name in set(item.domains if item.targets else ()) - view.owners.names["domain"].keys():
                remedy = did_you_mean(name, view.owners.names["domain"].values()) or "Name a folder of 20-domains/."
                yield UNKNOWN.at(each.path, (item.line, 1), f"there is no domain `{name}`", remedy.strip())
            for target in item.targets:
                match = view.sources.match(each, target)
                # Recall filters a shared folder note by note; only naming a client's own files is the pack's fault.
                starts = (layout.CLIENTS, layout.PROJECTS) if len(match.paths) > 1 else ("",)
                whichever = match.placeholder and PLACEHOLDER.search("/".join(match.written.strip("/").split("/")[:2]))
                named = [] if target.linked or whichever else [path for path in match.paths if path.startswith(starts)]
                if first := next((path for path in sorted({*named} & {*kept}) if _clients(view, path) - own), None):
                    yield from _crossing(view, each.path, (item.line, target.column), "uses", first, len(match.written))


def _clients(view: View, path: str) -> frozenset[str]:
    by_place = path.startswith((layout.CLIENTS, layout.PROJECTS, layout.DECISIONS)) or view.config.scope.places
    if by_place or not _FIELDS.keys().isdisjoint(view.facts(path).fields):
        place = view.place(path)
        return place.clients if place.placed else frozenset()
    return frozenset()


def _crossing(
    view: View, source: str, place: tuple[int, int], verb: str, target: str, length: int = 0
) -> Iterator[Finding]:
    own = _clients(view, source)
    if not (others := _clients(view, target) - own) or not view.place(source).placed:
        return
    whose = f"{verb} {target}, which is {min(others)}'s"
    if own:
        remedy = "Remove it. What both clients may know belongs in a domain."
        yield CROSS_CLIENT.at(source, place, f"a note of {min(own)} {whose}", remedy, length=length)
    else:
        remedy = f"Remove it, or confine this file with `client: {min(others)}`."
        yield SHARED.at(source, place, f"a file that belongs to no client {whose}", remedy, length=length)


def _names(view: View, header: Header) -> Iterator[Finding]:
    path, owners = header.path, view.owners
    if path.partition("/")[0] not in layout.FOLDERS:
        return
    unknown = False
    for key in sorted(_NAMING.keys() & header.fields.keys()):
        kind = _NAMING[key]
        for name in header.items(key):
            if layout.name_key(name) not in owners.names[kind]:
                unknown = True
                remedy = did_you_mean(name, owners.names[kind].values()) or f"Add it with `fedmem new {kind} NAME`."
                finding = UNKNOWN.at(path, header.place(key), f"there is no {kind} `{name}`", remedy.strip())
                lenient = kind == "domain" and layout.kind_of(path) in ("note", "skill", "tool-pattern")
                yield finding._replace(severity="warning") if lenient else finding
    for name in (name for kind, name in owners.scoped(header) if not kind):
        every = [folder for names in owners.names.values() for folder in names.values()]
        remedy = f"{did_you_mean(name, every)}Name one that exists, or write `global`. Until then it is not served."
        yield UNKNOWN.at(path, header.place("scope"), f"there is no domain, project or client `{name}`", remedy)
    if "packs" in header.fields and layout.kind_of(path) == "project":
        packs = {layout.name_key(each.name): each.name for each in view.packs}
        for name in header.items("packs"):
            if layout.name_key(layout.stem(name.strip("[]`"))) not in packs:
                remedy = did_you_mean(name, packs.values()) or "Add it with `fedmem new pack NAME`."
                yield UNKNOWN.at(path, header.place("packs"), f"there is no pack `{name}`", remedy.strip())
    key = next((key for key in _FIELDS if key in header.fields), "")
    if key and not unknown and len(clients := sorted(owners.place(header).clients)) > 1:
        message = f"the note belongs to both {clients[0]} and {clients[1]}"
        yield TWO_CLIENTS.at(path, header.place(key), message, "Correct the field, or move the note.")
