"""The memory that a suggestion may repeat or contradict."""

import re
from typing import NamedTuple

from fedmem.inbox.duplicates import Duplicates
from fedmem.recall.ranking import rank
from fedmem.recall.reader import IS_MANUAL
from fedmem.recall.snippets import snippet, with_marks
from fedmem.recall.terms import MOST_CHARACTERS, parse
from fedmem.vault.suggestions import Suggestion

_SHOWN = 3
_TERMS = 6  # the longest words tell most, and each word costs a query
_SNIPPET_CHARACTERS = 160
_NEGATION = re.compile(r"(?i)\b(?:not|no|never|avoid|without|não|nunca|sem)\b|n['’]t\b")


class Similar(NamedTuple):
    path: str
    excerpt: str
    may_conflict: bool  # it is a decision too, or only one of the two has a negation, or their numbers differ


def similar_to(suggestion: Suggestion, duplicates: Duplicates) -> list[Similar]:
    """The served notes in its scope that share at least half of its main words. Looking counts as no recall."""
    reader = duplicates.reader(suggestion)
    words = parse(suggestion.text[:MOST_CHARACTERS].replace('"', " ").replace("*", " "))
    terms = sorted(words, key=lambda term: -len(term.text))[:_TERMS]
    found = []
    for each in rank(reader, terms, _SHOWN, only=(f"NOT {IS_MANUAL}", ())).notes if reader and terms else ():
        shared = len(each.passage.terms)
        if 2 * shared >= max(len(terms), 3) or shared == len(terms):
            excerpt = with_marks(snippet(each.marked, _SNIPPET_CHARACTERS), "", "")
            both_decide = suggestion.type == each.document.kind == "decision"
            found.append(Similar(each.document.source, excerpt, both_decide or _differ(suggestion.text, excerpt)))
    return found


def _differ(one: str, other: str) -> bool:
    mine, theirs = (set(re.findall(r"\d+", text)) for text in (one, other))
    return bool(_NEGATION.search(one)) != bool(_NEGATION.search(other)) or bool(mine and theirs and mine - theirs)
