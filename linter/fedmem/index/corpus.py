"""Counting the notes in a scope, and those of them that hold a term. A term's weight comes from these counts."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from fedmem.index.filters import Condition
from fedmem.index.query import Term
from fedmem.index.store import RunQuery


class Corpus(NamedTuple):
    """The notes that meet a condition."""

    note_count: int
    mean_length: float  # This is counted in characters.
    members: bytes  # Byte number N, counted from 1, is 1 if the file with the id N is among them.
    term_counts: dict[Term, int]  # How many of them hold each term that has been counted so far.


def read_corpus(run: RunQuery, condition: Condition, terms: Sequence[Term]) -> Corpus:
    """Return the notes that meet a condition, with these terms counted."""
    only_notes = "FILTER (WHERE kind != 'file')"
    query = f"""
        SELECT count(*) {only_notes}, avg(length) {only_notes}, max(id), json_group_array(id)
        FROM files WHERE {condition.sql}
    """
    [(note_count, mean_length, last_id, ids)] = run(query, condition.arguments)
    members = bytearray(last_id or 0)
    for file_id in json.loads(ids):
        members[file_id - 1] = 1
    corpus = Corpus(note_count, mean_length or 0, bytes(members), {})
    count_terms(run, corpus, terms)
    return corpus


def count_terms(run: RunQuery, corpus: Corpus, terms: Sequence[Term]) -> None:
    """Add the terms that it lacks to a corpus's `term_counts`."""
    # Reading one byte for each match takes a third of the time of looking it up in `files`.
    query = "SELECT count(*) FROM words WHERE words MATCH ? AND substr(?, rowid, 1) = x'01'"
    for term in terms:
        if term not in corpus.term_counts:
            [(count,)] = run(query, (term.phrase, corpus.members))
            corpus.term_counts[term] = count
