"""The links of many notes, by the file that each leads to."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from fedmem.markdown.links import Link
from fedmem.vault import layout
from fedmem.vault.links import Resolver

LinkFrom = tuple[str, Link]  # a link, after the path of the note that holds it


class LinkIndex:
    """Resolves the links of some notes. The inbox and the archive are not memory, so theirs are left out."""

    def __init__(self, resolver: Resolver, links_by_source: Iterable[tuple[str, Sequence[Link]]]) -> None:
        resolve = resolver.resolve
        self.broken: list[LinkFrom] = []
        self.by_target: dict[str, list[LinkFrom]] = defaultdict(list)
        self.fragments: dict[str, set[str]] = defaultdict(set)  # what the links name inside each file
        for source, links in links_by_source:
            if source.startswith((layout.INBOX, layout.ARCHIVE)):
                continue
            for link in links:
                target = resolve(link.target, source)
                if target is None:
                    self.broken.append((source, link))
                    continue
                self.by_target[target].append((source, link))
                if link.fragment:
                    self.fragments[target].add(link.fragment)
