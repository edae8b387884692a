"""Assembling a pack within a budget. The same vault gives the same text, so that prompt caches hold."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from fedmem.errors import FedmemError
from fedmem.index import summaries
from fedmem.index.documents import Document, starts_with_title
from fedmem.index.reader import Reader
from fedmem.markdown.dates import date_or_none
from fedmem.recall.budget import DEFAULT_BUDGET, SIZE_PER_TOKEN, TIERS, Tier, fit_lines, size, tokens
from fedmem.recall.feedback import is_flagged, log_use
from fedmem.recall.pack_resolver import PackFile, PackResolver, find_pack
from fedmem.vault import layout
from fedmem.vault.packs import Pack
from fedmem.vault.trust import stale_since

_MAX_MISSES = 20  # After this many notes in a row that do not fit, the rest are not read.
MIN_BUDGET = 30
_NOTES_PER_READ = 40
_LIST_DIVISOR = 10  # Up to a tenth of the budget is used to list what was left out.
_CUT_NOTICE = "[The pack's instructions are cut here.]\n"
_ASSETS_HEADING = "\n## Assets\n"


class Block(NamedTuple):
    """One note of a pack, ready to be printed at any tier."""

    path: str
    date: str
    labels: tuple[str, ...]
    texts: dict[Tier, str]  # All that is printed for it at each tier.
    assets: list[str]
    warnings: list[str]

    def size_at(self, tier: Tier) -> int:
        return size(self.texts[tier])


class Source(NamedTuple):
    """A note that is given, and its tier."""

    block: Block
    tier: Tier


def choose_tiers(
    named: Iterable[Block], from_folders: Iterable[Block], *, room: int, room_for_list: int, only_tier: Tier | None
) -> dict[str, Source]:
    """Fit as many notes as possible at the smallest tier, and then enlarge them in order. Return them by path.

    The notes that the pack names one by one come first, but those from its folders keep a claim to half of the room
    that is then left. If any note is left out, `room_for_list` is kept free to say which.
    """
    smallest, *larger = (only_tier,) if only_tier else TIERS
    selection = _Selection(room)
    named_blocks = selection.add_fitting(named, smallest)
    half_of_the_rest = selection.room // 2
    folder_blocks = selection.add_fitting(from_folders, smallest)

    if selection.left_some_out:
        # Not all fit anyway, so the last notes from folders also give way to what the named ones need to be whole.
        needed = sum(max(block.size_at("full") - block.size_at(smallest), 0) for block in named_blocks)
        selection.drop_last(folder_blocks, room_for_list + min(needed, half_of_the_rest))
        selection.drop_last(named_blocks, 0 if folder_blocks else room_for_list)
        selection.room -= room_for_list

    for blocks in (named_blocks, folder_blocks):
        for tier in larger:
            selection.enlarge(blocks, tier)
    return selection.sources


class _Selection:
    """The notes that are chosen so far, and the room that is left."""

    def __init__(self, room: int) -> None:
        self.room = room
        self.sources: dict[str, Source] = {}
        self.left_some_out = False

    def add_fitting(self, blocks: Iterable[Block], tier: Tier) -> list[Block]:
        """Choose each block that still fits, and return those."""
        added = []
        misses = 0
        for block in blocks:
            if block.size_at(tier) <= self.room:
                self.sources[block.path] = Source(block, tier)
                self.room -= block.size_at(tier)
                added.append(block)
                misses = 0
            else:
                self.left_some_out = True
                misses += 1
                if misses == _MAX_MISSES:
                    break
        return added

    def drop_last(self, blocks: list[Block], wanted_room: int) -> None:
        """Drop blocks from the end of the list until there is this much room. The first stays, however large."""
        while len(blocks) > 1 and self.room < wanted_room:
            block = blocks.pop()
            source = self.sources.pop(block.path)
            self.room += block.size_at(source.tier)

    def enlarge(self, blocks: Sequence[Block], tier: Tier) -> None:
        """Move each block to `tier` if there is room for it."""
        for block in blocks:
            growth = block.size_at(tier) - block.size_at(self.sources[block.path].tier)
            if growth <= max(self.room, 0):
                self.sources[block.path] = Source(block, tier)
                self.room -= growth


class Context(NamedTuple):
    """A pack, as it is given to an agent."""

    pack: str
    text: str  # This is all that the budget counts.
    sources: list[Source]
    assets: list[str]
    left_out: list[str]
    warnings: list[str]

    def data(self) -> dict[str, Any]:
        """Return the pack as it is printed in JSON."""
        sources = []
        for block, tier in self.sources:
            sources.append({"path": block.path, "tier": tier, "labels": block.labels, "date": block.date})
        return {**self._asdict(), "sources": sources, "tokens": tokens(self.text)}


def assemble(reader: Reader, name: str, *, budget: int = DEFAULT_BUDGET, tier: Tier | None = None) -> Context:
    """Load a pack and log its use. The text is at most `budget` tokens, and ends in a newline."""
    if budget < MIN_BUDGET:
        raise FedmemError(f"a budget of {budget} tokens is too small to say anything", f"Allow {MIN_BUDGET} or more.")
    if tier is not None and tier not in TIERS:
        raise FedmemError(f"`{tier}` is not a tier", f"Use one of {', '.join(TIERS)}.")
    document = find_pack(reader, name)
    resolver = PackResolver(reader, document)
    files = resolver.files()
    notes = [file for file in files if layout.is_note(file.path)]
    other_paths = [file.path for file in files if not layout.is_note(file.path)]
    room = budget * SIZE_PER_TOKEN - size(_left_out_heading(len(files)))

    warnings = _pack_warnings(reader, resolver.pack)
    opening = f"{_warning_lines(warnings)}{resolver.instructions().strip()}\n\nPack: {document.source}\n"
    text = fit_lines(opening, room, _CUT_NOTICE)
    room -= size(text)

    longest_list = _bullets(_fitting_paths([file.path for file in files], room // _LIST_DIVISOR))
    chosen = _choose_sources(reader, resolver.pack, notes, room=room, room_for_list=size(longest_list), tier=tier)
    sources = [chosen[note.path] for note in notes if note.path in chosen]
    body = "".join(reader.screen([source.block.texts[source.tier] for source in sources]))
    text += body
    room -= size(body)

    listed_assets = _fitting_paths(other_paths, room - size(_ASSETS_HEADING))
    if listed_assets:
        section = _ASSETS_HEADING + _bullets(listed_assets)
        text += section
        room -= size(section)

    left_out = [note.path for note in notes if note.path not in chosen]
    left_out += other_paths[len(listed_assets) :]
    if left_out:
        text += _left_out_heading(len(left_out)) + _bullets(_fitting_paths(left_out, room))

    linked_assets = []
    for source in sources:
        linked_assets += source.block.assets
        warnings += [f"{source.block.path}: {warning}" for warning in source.block.warnings]
    assets = list(dict.fromkeys(linked_assets + listed_assets))

    log_use(reader, document.path)
    reader.count_recalls(chosen.keys())
    return Context(document.path, text, sources, assets, left_out, warnings)


def _choose_sources(
    reader: Reader, pack: Pack, notes: Sequence[PackFile], *, room: int, room_for_list: int, tier: Tier | None
) -> dict[str, Source]:
    named = [note for note in notes if note.named]
    from_folders = [note for note in notes if not note.named]
    loader = _BlockLoader(reader, pack, _likely_paths(named + from_folders, room))
    return choose_tiers(
        loader.blocks(named), loader.blocks(from_folders), room=room, room_for_list=room_for_list, only_tier=tier
    )


def _likely_paths(notes: Sequence[PackFile], room: int) -> list[str]:
    """Return the first notes, whose headings alone would fill the room. No later one is likely to be given."""
    paths = []
    for note in notes:
        paths.append(note.path)
        room -= size(_source_heading(note.path))
        if room < 0:
            break
    return paths


def _pack_warnings(reader: Reader, pack: Pack) -> list[str]:
    warnings = []
    if pack.next_review and pack.next_review < reader.today:
        warnings.append(f"this pack's review is overdue since {pack.next_review}")
    if is_flagged(reader, pack.path):
        warnings.append("this pack is flagged, after three bad reports in a row")
    return warnings


class _BlockLoader:
    """Reads a pack's notes as they are needed, and writes each at every tier. The texts are not yet screened."""

    def __init__(self, reader: Reader, pack: Pack, likely_paths: Sequence[str]) -> None:
        self._reader = reader
        self._max_age_days = pack.max_age_days or reader.config.packs.max_age_days
        # Each question to git walks the history, so the dates that will probably be needed are asked for together.
        self._changed = reader.last_changed(likely_paths)
        self._dated_paths = set(likely_paths)

    def blocks(self, notes: Sequence[PackFile]) -> Iterator[Block]:
        for start in range(0, len(notes), _NOTES_PER_READ):
            batch = {note.path: note for note in notes[start : start + _NOTES_PER_READ]}
            self._changed.update(self._reader.last_changed(batch.keys() - self._dated_paths))
            documents = self._reader.documents_at(list(batch), screened=False)
            assets = self._reader.assets_of(documents)
            days = self._reader.dates(document.header for document in documents)
            for document in documents:
                path = document.path
                yield self._block(document, days[path], batch[path].last_entries, assets[path])

    def _block(self, document: Document, day: str, last_entries: int | None, assets: list[str]) -> Block:
        source = document.source
        if last_entries is not None:
            document = _with_last_entries(document, last_entries)
            source += f", last {last_entries} entries"
        warnings = self._warnings(document)
        before = f"Date: {day}\n{_warning_lines(warnings)}"
        after = "".join(f"Asset: {asset}\n" for asset in assets)

        def text(heading: str, content: str) -> str:
            return f"{_source_heading(heading)}{before}{content}\n{after}"

        texts: dict[Tier, str] = {
            "full": text(source, document.text),
            "outline": text(f"{source} (outline)", document.outline),
            "abstract": text(f"{source} (abstract)", _title_and_abstract(document)),
        }
        return Block(document.path, day, document.labels, texts, assets, warnings)

    def _warnings(self, document: Document) -> list[str]:
        today = self._reader.today
        warnings = []
        changed = self._changed.get(document.path)
        if changed:
            since = stale_since(document.header, changed, today, self._max_age_days)
            if since:
                warnings.append(f"stale: unchanged since {since}, past the pack's limit of {self._max_age_days} days")
        due = date_or_none(document.header.get("next_review"))
        if due and due < today:
            warnings.append(f"its review is overdue since {due}")
        return warnings


def _with_last_entries(document: Document, count: int) -> Document:
    note = summaries.last_entries(document.note, count)
    return document._replace(text=note.body, outline=summaries.outline(note), abstract=summaries.abstract(note))


def _title_and_abstract(document: Document) -> str:
    if starts_with_title(document.abstract, document.title):
        return document.abstract
    if not document.abstract:
        return document.title
    return f"{document.title}: {document.abstract}"


def _source_heading(source: str) -> str:
    return f"\n## Source: {source}\n"


def _left_out_heading(count: int) -> str:
    return f"\n## Left out for the budget: {count}\n"


def _warning_lines(warnings: Sequence[str]) -> str:
    return "".join(f"Warning: {warning}.\n" for warning in warnings)


def _bullets(paths: Sequence[str]) -> str:
    return "".join(f"- {path}\n" for path in paths)


def _fitting_paths(paths: Sequence[str], room: int) -> list[str]:
    """Return as many of the first paths as fit in `room` as bullets."""
    kept = []
    for path in paths:
        room -= size(_bullets([path]))
        if room < 0:
            break
        kept.append(path)
    return kept
