"""The links of many notes, by the file that each leads to."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from fedmem.markdown.links import Link, LinkRow
from fedmem.vault import layout
from fedmem.vault.links import Resolver

LinkFrom = tuple[str, Link]  # a link, after the path of the note that holds it


class LinkIndex:
    """Resolves the links of some notes. The inbox and the archive are not memory, so theirs are left out."""

    def __init__(self, resolver: Resolver, links_by_source: Iterable[tuple[str, Sequence[LinkRow]]]) -> None:
        self.broken: list[LinkFrom] = []
        self.fragments: dict[str, set[str]] = defaultdict(set)  # what the links name inside each file
        self._by_target: dict[str, list[tuple[str, LinkRow]]] = defaultdict(list)
        for source, rows in links_by_source:
            if source.startswith((layout.INBOX, layout.ARCHIVE)):
                continue
            for row in rows:
                written, fragment, _, _, _ = row
                target = resolver.resolve(written, source)
                if target is None:
                    self.broken.append((source, Link(*row)))
                    continue
                self._by_target[target].append((source, row))
                if fragment:
                    self.fragments[target].add(fragment)

    @property
    def targets(self) -> Collection[str]:
        """The files that some link leads to."""
        return self._by_target.keys()

    def links_to(self, target: str) -> list[LinkFrom]:
        return [(source, Link(*row)) for source, row in self._by_target.get(target, ())]
