"""Describing one scope's memory as entities and dated facts, which a graph store can hold."""

from collections.abc import Iterator
from typing import NamedTuple

from fedmem.index.documents import Document
from fedmem.index.filters import Filter
from fedmem.index.reader import Reader
from fedmem.recall.listing import Period, periods_in_force
from fedmem.scan.sanitize import one_line
from fedmem.vault.decisions import Decisions
from fedmem.vault.links import Resolver, links_in
from fedmem.vault.trust import SERVED

STATES = "STATES"  # This is the kind of fact that holds a note's text.
_MAX_FACT_CHARACTERS = 4000


class Entity(NamedTuple):
    kind: str  # This is Note, Decision, Person, Project, Client, Domain or Vault.
    key: str  # This is a note's path, or else the name.
    name: str
    summary: str = ""


class Fact(NamedTuple):
    source: Entity
    kind: str
    target: Entity
    text: str
    period: Period


def facts_in_scope(reader: Reader) -> list[Fact]:
    """Return the facts of every served note, and of each decision that was in force until another replaced it."""
    wanted = Filter(trusts=SERVED | {"superseded"}, manual=False, inbox=False)
    periods = periods_in_force(reader, wanted)
    graph = Decisions(header for header, _ in reader.decisions())
    documents = []
    for document in reader.documents(wanted):
        was_withdrawn = document.status == "superseded" and not graph.retired_by(document.path)
        if (document.untitled or document.kind == "decision") and not was_withdrawn:
            documents.append(document)
    notes = {document.path: _note_entity(document) for document in documents}
    resolver = Resolver(notes)

    facts = []
    for document in documents:
        note = notes[document.path]
        period = periods[document.path]
        text = f"{document.title}\n{document.untitled}" if document.text.startswith("# ") else document.text
        facts.append(Fact(_home(reader, document), STATES, note, text[:_MAX_FACT_CHARACTERS], period))

        linked = [resolver.resolve(link.target, document.path) for link in links_in(document.note)]
        for path in dict.fromkeys(linked):
            if path and path != document.path:
                facts.append(_relation(note, "LINKS_TO", notes[path], period))
        if document.kind == "decision":
            facts += [_relation(owner, "DECIDED", note, period) for owner in _owners(reader, document)]
            for path in graph.predecessors(document.path):
                if path in notes:
                    facts.append(_relation(note, "SUPERSEDES", notes[path], period._replace(until=None)))
    return facts


def _note_entity(document: Document) -> Entity:
    kind = "Decision" if document.kind == "decision" else "Note"
    return Entity(kind, document.path, document.title, document.abstract)


def _relation(source: Entity, kind: str, target: Entity, period: Period) -> Fact:
    verb = kind.lower().replace("_", " ")
    return Fact(source, kind, target, f"{source.name} {verb} {target.name}", period)


def _home(reader: Reader, document: Document) -> Entity:
    """Return the narrowest of the project, client and domain that a note belongs to."""
    ownership = reader.scope_index.ownership_of(document.header)
    for kind, names in (("Project", ownership.projects), ("Client", ownership.clients), ("Domain", ownership.domains)):
        if names:
            return Entity(kind, min(names), min(names))
    return Entity("Vault", "shared", "shared")


def _owners(reader: Reader, document: Document) -> Iterator[Entity]:
    header = document.header
    for name in reader.screen(header.items("owner") or header.items("approved_by")):
        yield Entity("Person", one_line(name), one_line(name))
