"""`fedmem forget`: finding the one note or entry that a person means, and withdrawing it."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from fedmem.actor import Actor
from fedmem.errors import FedmemError, Refusal
from fedmem.index.documents import Document
from fedmem.index.filters import Filter
from fedmem.index.query import MAX_CHARACTERS, Term
from fedmem.index.reader import Reader
from fedmem.recall.show import paths_named
from fedmem.review.committed import CommittedVault, from_vault_root
from fedmem.review.direct import begin, commit_change
from fedmem.review.entries import has_words, plan_field, plan_removal
from fedmem.review.notes import judge_note
from fedmem.review.superseding import can_be_retired
from fedmem.review.verdicts import plan_log_line
from fedmem.vault import core_memory, layout
from fedmem.vault.logs import WRONG
from fedmem.vault.plan import Plan
from fedmem.vault.rules import is_rules_file
from fedmem.vault.suggestions import wording
from fedmem.vault.trust import trust

_MEMORY = Filter(exclude_kinds=["file"], manual=False)
_MAX_LISTED = 20
_MAX_LISTED_CHARACTERS = 100


class Match(NamedTuple):
    """A whole note, or one entry of a file that holds many."""

    path: str
    text: str
    line: int | None = None  # where an entry starts

    @property
    def name(self) -> str:
        """What to type in order to pick exactly this."""
        return f"{self.path}:{self.line}" if self.line else self.path


class Forgotten(NamedTuple):
    """What was withdrawn. The field names are the keys in the JSON output."""

    path: str
    text: str
    commit: str | None


def forget(reader: Reader, actor: Actor, words: str, confirm: Callable[[str], None]) -> Forgotten:
    """Withdraw the one memory that a name or some words match. `confirm` is shown it, and raises to cancel."""
    vault = reader.vault
    with vault.lock():
        shown = begin(vault, actor)
        match = _only_match(reader, shown.committed, words)
        preview = shown.preview(partial(_plan_withdrawal, shown.committed, match))
    # The lock is not held while a person thinks. An entry's diff also shows the paragraphs that go with it.
    confirm(preview.diff().rstrip() if match.line else f"{match.path}\n\n{match.text}")

    with vault.lock():
        transaction = begin(vault, actor)
        committed = transaction.committed
        if committed.head.ids.get(match.path) != shown.committed.head.ids[match.path]:
            raise Refusal(f"nothing was forgotten, since {match.path} changed after it was shown", "Run it again.")
        _, commit = commit_change(transaction, actor, partial(_plan_withdrawal, committed, match), "Forget one thing")
    return Forgotten(match.path, match.text, commit)


# Finding it


def _only_match(reader: Reader, committed: CommittedVault, words: str) -> Match:
    words = words[:MAX_CHARACTERS].encode(errors="replace").decode().replace("\0", " ").strip()
    if not re.search(r"\w", words):
        raise FedmemError("there is nothing to look for", "Give a note's name, or a few of its words.")
    words = from_vault_root(reader.vault, words)
    entries = _entries(reader, committed)
    matches = [entry for entry in entries if entry.name == words or entry.name.endswith(f"/{words}")]
    matches = matches or _named(reader, words, entries) or _with_words(reader, words, entries)
    if not matches:
        remedy = "Find its path with `fedmem search WORDS`. Add --all to look in every project."
        raise Refusal("no current memory in this scope has that name, or all of those words", remedy)
    if len(matches) > 1:
        raise Refusal(f"nothing was forgotten, since {len(matches):,} memories match:", _choices(matches))

    [match] = matches
    if match.path in reader.paths_in_place():
        raise Refusal(f"{match.path} is a file of the project's repository", "Change its status there, and commit it.")
    if match.path not in committed.head:
        raise Refusal(f"{match.path} was never saved, so no agent is served it", "Delete the file.")
    return match


def _choices(matches: list[Match]) -> str:
    lines = []
    for match in matches[:_MAX_LISTED]:
        lines.append(f"  {match.name}  {' '.join(match.text.split())[:_MAX_LISTED_CHARACTERS]}")
    if len(matches) > _MAX_LISTED:
        lines.append(f"  and {len(matches) - _MAX_LISTED:,} more")
    return "\n".join([*lines, "Give one of these names, or more words."])


def _named(reader: Reader, name: str, entries: list[Match]) -> list[Match]:
    """Return the notes with this path, name, id or title, and the entries that say just the same."""
    paths = [path for path in paths_named(reader, name, _MEMORY) if _is_one_memory(path)]
    if not paths:
        return []
    notes = [Match(document.path, document.body.strip()) for document in reader.documents_at(sorted(paths))]
    return notes + [entry for entry in entries if _is_whole_text(entry, name)]


def _with_words(reader: Reader, text: str, entries: list[Match]) -> list[Match]:
    """Return what has every word. If that is the whole text of any, return only those."""
    words = re.findall(r"\w+", text)
    matches = [entry for entry in entries if has_words(entry.text, words)]
    longest = [Term(max(words, key=len), required=True)]
    documents = reader.words.documents_with(longest, _MEMORY, column="body")
    documents += reader.words.documents_with(longest, _MEMORY, column="names")
    for document in {document.path: document for document in documents}.values():
        if _is_one_memory(document.path) and _has_words_together(document, words):
            matches.append(Match(document.path, document.body.strip()))
    return [match for match in matches if _is_whole_text(match, text)] or matches


def _is_whole_text(match: Match, text: str) -> bool:
    return wording(match.text) == wording(text)


def _has_words_together(document: Document, words: list[str]) -> bool:
    """Words that lie far apart in a long note do not describe it."""
    paragraphs = re.split(r"\n\s*\n", document.text)
    return any(has_words(f"{document.title}\n{paragraph}", words) for paragraph in paragraphs)


def _is_one_memory(path: str) -> bool:
    return can_be_retired(path) and not is_rules_file(path)


def _entries(reader: Reader, committed: CommittedVault) -> list[Match]:
    """Return the committed entries of USER.md, MEMORY.md and each file of rules in scope."""
    rules_files = filter(is_rules_file, reader.paths(Filter(names=["rules"], kinds=["note"])))
    entries = []
    for path in (*core_memory.LIMITS, *sorted(rules_files)):
        entries += [Match(path, entry.text, entry.line) for entry in core_memory.entries(committed.head.note(path))]
    return entries


# Withdrawing it


def _plan_withdrawal(committed: CommittedVault, match: Match, plan: Plan) -> None:
    """An entry is taken out of its file. A note stays where it is, with a status that is never served."""
    if match.line:
        plan_removal(plan, match.path, match.text, match.line)
        plan_log_line(plan, "forgotten", note=match.path, by=committed.person)
        return

    was_approved = trust(committed.head.note(match.path)) == "approved"
    judge_note(committed, match.path, WRONG, "forgotten", plan)
    if was_approved and layout.kind_of(match.path) == "decision":
        # A wrong decision never took effect, and so would bring back those that it replaced.
        plan_field(plan, match.path, "status", "deprecated")
