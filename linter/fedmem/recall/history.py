"""A decision's chain: what it replaced and what replaced it, with who and when."""

from typing import NamedTuple

from fedmem.errors import FedmemError
from fedmem.git.history import first_commit
from fedmem.index.reader import Reader
from fedmem.vault.decisions import Decisions, decision_id
from fedmem.vault.trust import SERVED, Trust


class Step(NamedTuple):
    """Of a superseded decision an agent is told the id, who and when: its title and path are empty."""

    id: str
    status: Trust
    date: str
    owner: str
    title: str
    path: str
    labels: tuple[str, ...]
    committed_by: str
    committed_on: str
    supersedes: list[int]  # places in the chain, since two decisions may share an id


def chain(reader: Reader, reference: str) -> list[Step]:
    """The decisions joined to one by `supersedes`, oldest first.

    The chain stops where the scope does. An agent gets it only if it leads to a decision that holds.
    """
    known = reader.decisions()
    decisions, trusts = Decisions(header for header, _ in known), {header.path: trust for header, trust in known}
    start = decisions.find(reference)
    paths = decisions.chain(start) if start else []
    if not paths or (reader.agent and SERVED.isdisjoint(trusts[path] for path in paths)):
        remedy = reader.wider or "Find its id with `fedmem search --type decision WORDS`."
        raise FedmemError("there is no such decision in this scope", remedy)
    readable = SERVED if reader.agent else set(trusts.values())
    documents = {each.path: each for each in reader.documents_at(paths, trusts=readable)}
    steps = []
    for path in paths:
        header, document = decisions.headers[path], documents.get(path)
        added = first_commit(reader.vault.git, reader.commit, reader.vault.prefix + path) if reader.commit else None
        author, day = added or ("", "")
        step = Step(
            id=_line(decision_id(header)),
            status=trusts[path],
            date=decisions.day(path),
            owner=_line(", ".join(header.items("owner") or header.items("approved_by"))),
            title=document.title if document else "",
            path=document.path if document else "",
            labels=document.labels if document else (),
            committed_by=_line(author),
            committed_on=day,
            supersedes=[paths.index(old) for old in decisions.predecessors(path)],
        )
        steps.append(step)
    return steps


def _line(text: str) -> str:
    from fedmem.scan.sanitize import sanitize

    return " ".join(sanitize(text).split())
