"""Assembling a pack within a budget. The same vault gives the same text, so that prompt caches hold."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any, NamedTuple

from fedmem.errors import FedmemError
from fedmem.index.reader import Document, Reader, last_changed_dates
from fedmem.index.usage import count_recalls
from fedmem.markdown.dates import date_or_none
from fedmem.recall.budget import DEFAULT_BUDGET, QUARTERS, TIERS, Block, Tier, allot, fit_lines, size, tokens
from fedmem.recall.feedback import is_flagged, log_use
from fedmem.recall.pack_resolver import PackResolver, Wanted, find_pack
from fedmem.vault import layout
from fedmem.vault.packs import Pack

MIN_BUDGET = 30
_CHUNK = 40  # notes read at a time
_LIST_SHARE = 10  # up to a tenth of the budget names what was left out


class Context(NamedTuple):
    pack: str
    text: str  # all of it, as the budget counts it
    sources: list[tuple[Block, Tier]]
    assets: list[str]
    left_out: list[str]
    warnings: list[str]

    def data(self) -> dict[str, Any]:
        sources = [{"path": block.path, "tier": tier, "labels": block.labels} for block, tier in self.sources]
        return {**self._asdict(), "sources": sources, "tokens": tokens(self.text)}


def assemble(reader: Reader, name: str, *, budget: int = DEFAULT_BUDGET, tier: Tier | None = None) -> Context:
    """`Context.text`, which ends in a line end, is at most `budget` tokens. The use is logged."""
    if budget < MIN_BUDGET:
        raise FedmemError(f"a budget of {budget} tokens is too small to say anything", f"Allow {MIN_BUDGET} or more.")
    if tier not in (None, *TIERS):
        raise FedmemError(f"a tier is one of {', '.join(TIERS)}")
    document = find_pack(reader, name)
    gathered = PackResolver(reader, document)
    wanted = gathered.wanted()
    files = [each.path for each in wanted if not layout.is_note(each.path)]
    notes = [each for each in wanted if layout.is_note(each.path)] if files else wanted
    warnings = list(_pack_warnings(reader, gathered.pack))

    room = budget * QUARTERS - size(_left_out_heading(len(wanted)))
    opening = "".join(f"Warning: {warning}.\n" for warning in warnings)
    opening += f"{gathered.instructions().strip()}\n\nPack: {document.source}\n"
    head = fit_lines(opening, room, "[The pack's instructions are cut here.]\n", size)
    room -= size(head)

    named = [each for each in notes if each.named]
    rest = [each for each in notes if not each.named]
    blocks = _Blocks(reader, gathered.pack, list(_within_reach((*named, *rest), room)))
    listing = size(_fit_list("", [each.path for each in wanted], room // _LIST_SHARE)[1])
    chosen = allot(blocks.of(named), blocks.of(rest), room, listing, tier)
    sources = [chosen[each.path] for each in notes if each.path in chosen]
    body = "".join(reader.screen([block.texts[level] for block, level in sources]))
    room -= size(body)

    assets, asset_text = _fit_list("\n## Assets\n", files, room)
    left_out = [each.path for each in notes if each.path not in chosen] + files[len(assets) :]
    _, names = _fit_list("", left_out, room - size(asset_text))
    text = head + body + asset_text + (_left_out_heading(len(left_out)) + names if left_out else "")

    log_use(reader, document.path)
    count_recalls(reader, chosen)
    assets = list(dict.fromkeys([*(asset for block, _ in sources for asset in block.assets), *assets]))
    warnings += [f"{block.path}: {warning}" for block, _ in sources for warning in block.warnings]
    return Context(document.path, text, sources, assets, left_out, warnings)


def _within_reach(notes: Sequence[Wanted], room: int) -> Iterator[str]:
    """The notes whose headings alone would fill the room. No later one is likely to be given."""
    for each in notes:
        yield each.path
        if (room := room - size(f"\n## Source: {each.path}\n")) < 0:
            return


def _pack_warnings(reader: Reader, pack: Pack) -> Iterator[str]:
    if pack.next_review and pack.next_review < reader.today:
        yield f"this pack's review is overdue since {pack.next_review}"
    if is_flagged(reader, pack.path):
        yield "this pack is flagged, after three bad reports in a row"


def _one_line(document: Document) -> str:
    """A short note's title is often the start of its text."""
    if document.abstract.startswith(document.title.rstrip(" …")):
        return document.abstract
    return ": ".join(filter(None, (document.title, document.abstract)))


def _left_out_heading(count: int) -> str:
    return f"\n## Left out for the budget: {count}\n"


def _bullet(path: str) -> str:
    return f"- {path}\n"


def _fit_list(heading: str, paths: Sequence[str], room: int) -> tuple[list[str], str]:
    room -= size(heading)
    kept = []
    for path in paths:
        room -= size(_bullet(path))
        if room < 0:
            break
        kept.append(path)
    return kept, heading + "".join(map(_bullet, kept)) if kept else ""


class _Blocks:
    """Each note at every tier, with its source, warnings and assets. The texts are not yet screened."""

    def __init__(self, reader: Reader, pack: Pack, paths: Sequence[str]) -> None:
        self._reader = reader
        self._changed = last_changed_dates(reader, paths)  # at once, since asking git walks the history
        self._dated = set(paths)
        self._age_limit: int = pack.max_age_days or reader.config.packs.max_age_days

    def of(self, wanted: Sequence[Wanted]) -> Iterator[Block]:
        for start in range(0, len(wanted), _CHUNK):
            last = {each.path: each.last for each in wanted[start : start + _CHUNK]}
            self._changed |= last_changed_dates(self._reader, list(last.keys() - self._dated))
            documents = self._reader.documents_at(list(last), screened=False)
            assets = self._reader.assets_of(documents)
            yield from (self._block(each, last[each.path], assets[each.path]) for each in documents)

    def _block(self, document: Document, last: int | None, assets: list[str]) -> Block:
        source = document.source
        if last is not None:
            from fedmem.index import summaries

            note = summaries.last_entries(document.note, last)
            document = document._replace(
                text=note.body, outline=summaries.outline(note), abstract=summaries.abstract(note)
            )
            source += f", last {last} entries"
        warnings = list(self._warnings(document))
        notices = "".join(f"Warning: {warning}.\n" for warning in warnings)
        listed = "".join(f"Asset: {asset}\n" for asset in assets)
        forms: dict[Tier, str] = {
            "full": document.text,
            "outline": document.outline,
            "abstract": _one_line(document),
        }
        texts = {
            tier: f"\n## Source: {source}{f' ({tier})' * (tier != 'full')}\n{notices}{form}\n{listed}"
            for tier, form in forms.items()
        }
        return Block(document.path, document.labels, texts, assets, warnings)

    def _warnings(self, document: Document) -> Iterator[str]:
        """A review makes a note as fresh as a change does."""
        today, header = self._reader.today, document.header
        if changed := self._changed.get(document.path):
            checked = max(changed, date_or_none(header.get("review_date")) or date.min)
            if (today - checked).days > self._age_limit:
                yield f"stale: unchanged since {checked}, past the pack's limit of {self._age_limit} days"
        if (due := date_or_none(header.get("next_review"))) and due < today:
            yield f"its review is overdue since {due}"
