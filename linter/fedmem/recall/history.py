"""A decision's chain: what it replaced and what replaced it, with who decided and when."""

from typing import NamedTuple

from fedmem.errors import FedmemError
from fedmem.git.history import first_commit
from fedmem.index.reader import Reader
from fedmem.scan.sanitize import one_line
from fedmem.vault.decisions import Decisions, decision_id
from fedmem.vault.links import has_short_name
from fedmem.vault.record_paths import IN_PLACE, is_in_place
from fedmem.vault.trust import Trust


class ChainStep(NamedTuple):
    """One decision in a chain. For an agent, the title and path of a superseded decision are empty."""

    id: str
    status: Trust
    date: str
    owner: str
    title: str
    path: str
    labels: tuple[str, ...]
    committed_by: str
    committed_on: str
    supersedes: list[int]  # These are indexes into the chain, since two decisions may share an id.
    withdrawn: bool = False  # It was taken out of force, and nothing replaced it.

    @property
    def state(self) -> str:
        """The word that a person is shown for its status."""
        return "withdrawn" if self.withdrawn else self.status


def chain(reader: Reader, reference: str) -> list[ChainStep]:
    """Return the decisions that `supersedes` connects to this one, oldest first.

    The chain stops where the scope does. An agent gets it only if it leads to a decision that is in force.
    """
    listed = reader.decisions()
    decisions = Decisions(header for header, _ in listed)
    trusts = {header.path: trust for header, trust in listed}
    start = decisions.find(reference) or _with_short_name(decisions, reference)
    paths = decisions.chain(start) if start else []

    readable_trusts = frozenset(trusts[path] for path in paths if reader.access.sees_trust(trusts[path]))
    if not readable_trusts:
        remedy = reader.scope_hint or "Find its id with `fedmem search --type decision WORDS`."
        if not reader.access.is_agent:
            remedy += " `fedmem show --history NOTE` opens a plain note that was replaced."
        raise FedmemError("there is no such decision in this scope, and `history` lists only decisions", remedy)
    documents = {document.path: document for document in reader.documents_at(paths, trusts=readable_trusts)}

    steps = []
    for path in paths:
        header = decisions.headers[path]
        document = documents.get(path)
        author, day = _author_and_day(reader, path)
        step = ChainStep(
            id=one_line(decision_id(header)),
            status=trusts[path],
            date=decisions.day(path),
            owner=one_line(", ".join(header.items("owner") or header.items("approved_by"))),
            title=document.title if document else "",
            path=document.path if document else "",
            labels=document.labels if document else (),
            committed_by=one_line(author),
            committed_on=day,
            supersedes=[paths.index(old) for old in decisions.predecessors(path)],
            withdrawn=_is_withdrawn(decisions, path),
        )
        steps.append(step)
    return steps


def _is_withdrawn(decisions: Decisions, path: str) -> bool:
    """Return whether a decision is deprecated, as `forget` leaves it, with no successor."""
    header = decisions.headers[path]
    is_deprecated = (header.get("status") or "").lower() == "deprecated"
    return is_deprecated and "superseded_by" not in header.fields and not decisions.retired_by(path)


def _with_short_name(decisions: Decisions, name: str) -> str | None:
    paths = [path for path, header in decisions.headers.items() if has_short_name(header, name)]
    return paths[0] if len(paths) == 1 else None


def _author_and_day(reader: Reader, path: str) -> tuple[str, str]:
    """Return who first committed a file and when, or two empty strings if nobody has."""
    if is_in_place(path) and (source := reader.source_state()):
        return first_commit(source.repository, source.commit, path.removeprefix(IN_PLACE)) or ("", "")
    if reader.commit is None:
        return "", ""
    return first_commit(reader.vault.git, reader.commit, reader.vault.prefix + path) or ("", "")
