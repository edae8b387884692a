"""The `scope` rules: one client's notes must not reach the work for another client."""

from collections.abc import Collection, Iterable, Iterator

from fedmem.lint.link_index import LinkIndex
from fedmem.lint.model import Finding, Position, Rule
from fedmem.lint.rules import examples
from fedmem.lint.rules.examples import ACME_NOTE, NOTE
from fedmem.lint.view import View
from fedmem.markdown.links import link_target
from fedmem.vault import layout
from fedmem.vault.mentions import IN_PATH, SHARED_MARK, Mention
from fedmem.vault.note import Header
from fedmem.vault.pack_sources import Match
from fedmem.vault.packs import PLACEHOLDER, Item, Pack
from fedmem.vault.record_labels import SCOPE_IN_TEXT
from fedmem.vault.schemas import did_you_mean
from fedmem.vault.scope import is_shared_on_purpose, withholds_whole_file

# The fields that can give a note a client, directly or through a project.
_CLIENT_FIELDS = ("client", "clients", "project", "projects")
# The fields that name a client, domain or project, and which of those each names.
_KIND_BY_FIELD = {
    "client": "client",
    "clients": "client",
    "domain": "domain",
    "domains": "domain",
    "project": "project",
    "projects": "project",
}
_FIELDS_WITH_NAMES = frozenset({*_KIND_BY_FIELD, "packs", "scope"})
# Without `scope.places`, a file has a client only if it is in one of these folders or has one of these fields.
_CONFINING_FOLDERS = (layout.CLIENTS, layout.PROJECTS, layout.ARCHIVE)
_CONFINING_FIELDS = frozenset({*_CLIENT_FIELDS, "scope", SCOPE_IN_TEXT})

CROSS_CLIENT = Rule(
    "scope/cross-client",
    "error",
    "One client's note, project or pack links to, uses or supersedes another client's note.",
    "An agent that follows the reference brings one client's notes into its work for the other.",
    bad={**ACME_NOTE, "30-clients/globex/quote.md": "Same as [[rates]].\n"},
    good={**ACME_NOTE, "30-clients/acme/quote.md": "Same as [[rates]].\n"},
)
SHARED_USES_CLIENT = Rule(
    "scope/shared-uses-client",
    "error",
    "A shared note or pack links to or uses a client's note.",
    "Every project can read shared notes. Restrict the note or pack to that client with a `client:` field. In a pack, "
    "a `<project>` or `<client>` placeholder stands for the one that the agent is working on.",
    bad={**ACME_NOTE, **examples.pack("/30-clients/acme/rates.md")},
    good={**ACME_NOTE, **examples.pack("/30-clients/<client>/")},
)
UNKNOWN = Rule(
    "scope/unknown",
    "error",
    "A field names a domain, project, client or pack that does not exist.",
    "The note would not be served to the agents that need it. An unknown domain is only a warning, because git "
    "drops a domain's folder with its last note. It is an error if it looks like a misspelling of another domain, "
    "except in an ordinary note. An unknown project or client in a note that `scope.places` places is a warning.",
    bad={NOTE: "---\nclient: acmee\n---\n"},
    good={NOTE: "---\nclient: acme\n---\n"},
)
TWO_CLIENTS = Rule(
    "scope/two-clients",
    "error",
    "A note belongs to two clients.",
    "Its folder and its fields disagree, so it is served to neither client's agents.",
    bad={"30-clients/acme/rates.md": "---\nclient: globex\n---\n"},
    good=ACME_NOTE,
)
NAMES_CLIENT = Rule(
    "scope/names-client",
    "warning",
    "A shared note names a client, or a project of one, so it is withheld from all other work.",
    "The name may be in the path, a field, a tag or the text. Confine the note with `client:`, or share it on purpose "
    "with `shared: true`. A pack, and a file that every session loads, loses only the entry with the name; to share "
    f"that entry, end it with `{SHARED_MARK}`. Silencing this rule does not share anything.",
    bad={NOTE: "Globex pays 1200 a day.\n"},
    good={NOTE: "---\nclient: globex\n---\nGlobex pays 1200 a day.\n"},
)
NAMES_OTHER_CLIENT = Rule(
    "scope/names-other-client",
    "warning",
    "One client's note names another client, or a project of one.",
    "The note is served to its own client's agents, who learn what it says of the other. If they may know that, add "
    "`shared: true`, which leaves the note confined.",
    bad={"30-clients/acme/rates.md": "Globex pays 1200 a day.\n"},
    good=ACME_NOTE,
)
RULES = [NAMES_CLIENT, NAMES_OTHER_CLIENT, CROSS_CLIENT, SHARED_USES_CLIENT, UNKNOWN, TWO_CLIENTS]


def check_notes(view: View) -> Iterator[Finding]:
    domains = view.snapshot.members(layout.DOMAINS)
    other_fields = _FIELDS_WITH_NAMES - {"domain"}
    for path, facts in view.focused.items():
        # Most notes name nothing, or only a domain as its folder spells it. Those need no closer look.
        has_sound_domain = "domain" not in facts.fields or facts.fields["domain"] in domains
        if has_sound_domain and other_fields.isdisjoint(facts.fields):
            continue
        top_folder = path.partition("/")[0]
        if top_folder in layout.FOLDERS and top_folder not in (layout.INBOX, layout.ARCHIVE):
            yield from _check_fields(view, view.header(path))
        elif top_folder not in layout.FOLDERS and view.ownership(path).is_known:
            for finding in _check_names(view, view.header(path), fields=_CLIENT_FIELDS):
                yield finding._replace(message=f"{finding.message}, so the note is not served", severity="warning")
    yield from _check_links(view)
    yield from _check_mentions(view)


def check_vault(view: View) -> Iterator[Finding]:
    for old, successors in view.decisions.successors.items():
        for new in successors:
            yield from _check_reference(view, new, view.header(new).position("supersedes"), "supersedes", old)
    for pack in view.packs:
        for item, used_paths in view.sources.used_by(pack):
            if item.targets:
                yield from _check_domain_filter(view, pack, item)
                yield from _check_pack_bullet(view, pack, item, set(used_paths))


# Names that do not exist


def _check_fields(view: View, header: Header) -> Iterator[Finding]:
    unknown_names = list(_check_names(view, header))
    yield from unknown_names
    yield from _check_decision_scope(view, header)
    if "packs" in header.fields and layout.kind_of(header.path) == "project":
        yield from _check_pack_names(view, header)
    if not unknown_names:  # A misspelt client would count as a second one.
        yield from _check_single_client(view, header)


def _check_names(view: View, header: Header, fields: Iterable[str] = _KIND_BY_FIELD) -> Iterator[Finding]:
    scope_index = view.scope_index
    for field in fields:
        kind = _KIND_BY_FIELD[field]
        if kind == "domain" and _is_skill_metadata(header, field):
            continue  # Published skills list their topics there, and no domain narrows who is served a skill.
        for name in header.items(field):
            if scope_index.has(kind, name):
                continue
            if kind == "project" and layout.name_key(name) in scope_index.topics_in_project_field(header):
                continue
            if kind == "domain":
                yield _unknown_domain_in_field(view, header, field, name)
                continue
            message = f"there is no {kind} `{name}`"
            hint = did_you_mean(name, scope_index.folder_names(kind)).strip()
            remedy = hint or f"Add it with `fedmem new {kind} NAME`."
            yield UNKNOWN.at(header.path, header.position(field), message, remedy, subject=name)


def _unknown_domain_in_field(view: View, header: Header, field: str, name: str) -> Finding:
    finding = unknown_domain(view, UNKNOWN, header.path, header.position(field), name, listed=header.items(field))
    if layout.kind_of(header.path) in ("note", "skill", "tool-pattern"):
        return finding._replace(severity="warning")
    return finding


def unknown_domain(
    view: View, rule: Rule, path: str, position: Position, name: str, *, listed: Iterable[str] = ()
) -> Finding:
    """Report a domain that has no folder. It is no misspelling of the domains that are `listed` beside it.

    Git keeps no empty folder, so an error here would refuse the deletion of a domain's last note.
    """
    listed_keys = set(map(layout.name_key, listed))
    others = [folder for key, folder in view.scope_index.names["domain"].items() if key not in listed_keys]
    if hint := did_you_mean(name, others).strip():
        return rule.at(path, position, f"there is no domain `{name}`", hint, subject=name)
    message = f"there is no domain `{name}`, or it has no notes"
    remedy = "Take the name out here, or add the domain with `fedmem new domain NAME`."
    return rule.at(path, position, message, remedy, subject=name, severity="warning")


def _is_skill_metadata(header: Header, field: str) -> bool:
    has_metadata = layout.kind_of(header.path) == "skill" and "metadata" in header.fields
    return has_metadata and header.position(field) == header.position("metadata")


def _check_decision_scope(view: View, header: Header) -> Iterator[Finding]:
    for kind, name in view.scope_index.names_in_scope_field(header):
        if kind:
            continue
        known = []
        for known_kind in layout.MEMBER_FOLDERS:
            known += view.scope_index.folder_names(known_kind)
        message = f"there is no domain, project or client `{name}`"
        remedy = did_you_mean(name, known)
        remedy += "Name one that exists, or write `global`. Until then, the decision is not served."
        yield UNKNOWN.at(header.path, header.position("scope"), message, remedy, subject=name)


def _check_pack_names(view: View, project: Header) -> Iterator[Finding]:
    known = {layout.name_key(pack.name): pack.name for pack in view.packs}
    for name in project.items("packs"):
        if layout.name_key(layout.stem(link_target(name))) not in known:
            remedy = did_you_mean(name, known.values()).strip() or "Add it with `fedmem new pack NAME`."
            yield UNKNOWN.at(
                project.path, project.position("packs"), f"there is no pack `{name}`", remedy, subject=name
            )


def _check_domain_filter(view: View, pack: Pack, item: Item) -> Iterator[Finding]:
    for name in item.domains:
        if not view.scope_index.has("domain", name):
            yield unknown_domain(view, UNKNOWN, pack.path, (item.line, 1), name, listed=item.domains)


def _check_single_client(view: View, header: Header) -> Iterator[Finding]:
    fields = [field for field in _CLIENT_FIELDS if field in header.fields]
    if not fields:
        return
    clients = sorted(view.ownership(header.path).clients)
    if len(clients) > 1:
        message = f"the note belongs to both {clients[0]} and {clients[1]}"
        remedy = "Correct the field, or move the note."
        yield TWO_CLIENTS.at(header.path, header.position(fields[0]), message, remedy, subject=" ".join(clients))


# Notes that name a client


def _check_mentions(view: View) -> Iterator[Finding]:
    if not view.snapshot.members(layout.CLIENTS):
        return
    not_served = (layout.INBOX, layout.ARCHIVE, ".")
    files = {path: facts for path, facts in view.focused.items() if not path.startswith(not_served)}
    for path, mentions in view.client_mentions(files).items():
        if not mentions or is_shared_on_purpose(view.header(path)):
            continue
        ownership = view.ownership(path)
        if not ownership.is_known or (ownership.projects and not ownership.clients):
            continue  # No client's agents are served it.
        reported = set()
        for mention in mentions:
            others = set(mention.name.clients) - ownership.clients
            if not others:
                continue
            entry = None if withholds_whole_file(path, mention) else mention.line
            if (min(others), entry) not in reported:
                reported.add((min(others), entry))
                yield _mention_finding(path, mention, min(others), ownership.clients)


def _mention_finding(path: str, mention: Mention, client: str, own_clients: frozenset[str]) -> Finding:
    named = f"the client {client}"
    if mention.name.kind == "project":
        named = f"{client}'s project {mention.name.key}"
    position = (max(mention.line, 1), mention.column)

    if own_clients:
        message = f"this file is served to {min(own_clients)}, but names {named}"
        remedy = "Remove the name. If this client may know it, add `shared: true`."
        return NAMES_OTHER_CLIENT.at(path, position, message, remedy, subject=client)

    what = "this file's path" if mention.line == IN_PATH else "this shared file"
    remedy = f"Confine it with `client: {client}`, or share it on purpose with `shared: true`."
    if not withholds_whole_file(path, mention):
        what = "this entry"
        remedy = f"Move it to {layout.CLIENTS}/{client}/, or share it on purpose by ending it with `{SHARED_MARK}`."
    elif not layout.is_note(path):
        remedy = f"Move it to {layout.CLIENTS}/{client}/, or remove the name."
    message = f"{what} names {named}, so it is withheld from all other work"
    return NAMES_CLIENT.at(path, position, message, remedy, subject=client)


# References to another client's notes


def _check_links(view: View) -> Iterator[Finding]:
    commented = [(path, facts.commented_links) for path, facts in view.focused.items() if facts.commented_links]
    for index in (view.links, LinkIndex(view.resolver, commented)):
        for target in _may_have_clients(view, index.targets):
            if not _clients_of(view, target):
                continue
            for source, link in index.links_to(target):
                yield from _check_reference(view, source, (link.line, link.column), "links to", target, link.length)


def _check_pack_bullet(view: View, pack: Pack, item: Item, used_paths: set[str]) -> Iterator[Finding]:
    """Report, for each path in a Use bullet, the first file that it takes from a client other than the pack's."""
    own_clients = _clients_of(view, pack.path)
    for target in item.targets:
        match = view.sources.match(pack, target)
        if target.linked or _stands_for_current_owner(match):  # `_check_links` covers a link.
            continue
        for path in sorted(_may_have_clients(view, used_paths.intersection(_named_files(match)))):
            if _clients_of(view, path) - own_clients:
                position = (item.line, target.column)
                yield from _check_reference(view, pack.path, position, "uses", path, len(match.written))
                break


def _stands_for_current_owner(match: Match) -> bool:
    """Return whether a path has a placeholder in place of the client or project, as `/30-clients/<client>/` has."""
    if not match.placeholder:
        return False
    first_two_parts = match.written.strip("/").split("/")[:2]
    return PLACEHOLDER.search("/".join(first_two_parts)) is not None


def _named_files(match: Match) -> list[str]:
    """Return the files that a pack is responsible for having named.

    A shared folder is filtered note by note when a pack is served, so a client's note in one is not the pack's error.
    """
    if len(match.paths) == 1:
        return match.paths
    return [path for path in match.paths if path.startswith((layout.CLIENTS, layout.PROJECTS))]


def _check_reference(
    view: View, source: str, position: Position, verb: str, target: str, length: int = 0
) -> Iterator[Finding]:
    """Report a reference from `source` to `target` if the target has a client that the source does not."""
    own_clients = _clients_of(view, source)
    other_clients = _clients_of(view, target) - own_clients
    if not other_clients or not view.ownership(source).is_known:
        return
    other = min(other_clients)
    if own_clients:
        rule = CROSS_CLIENT
        message = f"this file belongs to {min(own_clients)}, but {verb} {target}, which belongs to {other}"
        remedy = "Remove the reference. If both clients may know this, move it to a domain's notes."
    else:
        rule = SHARED_USES_CLIENT
        whose = "is in a project that has no client" if view.ownership(source).projects else "is shared by all clients"
        message = f"this file {whose}, but {verb} {target}, which belongs to {other}"
        remedy = f"Remove the reference, or restrict this file with `client: {other}`."
    yield rule.at(source, position, message, remedy, length=length, subject=f"{target} {other}")


def _may_have_clients(view: View, paths: Collection[str]) -> Collection[str]:
    """Leave out the files that can be seen at once to have no client. Working out every file's ownership is slow."""
    view.load(paths)
    if view.config.scope.places:
        return paths
    return [
        path
        for path in paths
        if path.startswith(_CONFINING_FOLDERS) or not _CONFINING_FIELDS.isdisjoint(view.facts(path).fields)
    ]


def _clients_of(view: View, path: str) -> frozenset[str]:
    ownership = view.ownership(path)
    return ownership.clients if ownership.is_known else frozenset()
