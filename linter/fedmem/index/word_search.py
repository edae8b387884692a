"""The queries of the full-text index. `recall/word_scores.py` scores the notes that they find."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import Literal

from fedmem.index.corpus import Corpus, count_terms, read_corpus
from fedmem.index.documents import Document
from fedmem.index.filters import Condition, Filter
from fedmem.index.query import Term, expression, quoted
from fedmem.index.store import id_list
from fedmem.index.view import View
from fedmem.vault.trust import Trust

NAME_WEIGHT = 2  # A word in a note's title or other names counts as this many in its text.

_FILES_BY_WORDS = "words CROSS JOIN files ON files.id = words.rowid"  # CROSS makes SQLite start from the words.
_MAX_NOTES_OF_RARE_TERM = 1000


class WordSearch:
    """Finds and counts, by their words, the notes that one actor may have. It is a Reader's `words`."""

    def __init__(self, view: View) -> None:
        self._view = view
        # A review asks for the same counts many times.
        self._cached_rows = cache(view.store.rows)
        self._corpora: dict[frozenset[Trust], Corpus] = {}

    def candidates(self, terms: Sequence[Term], wanted: Filter, limit: int) -> list[Document]:
        """Return, in order of path, the wanted notes that FTS5 finds best for these terms."""
        ids = self._best_ids(terms, wanted, limit)
        if not ids:
            return []
        condition = self._view.condition(wanted)
        condition.add(f"files.id IN ({id_list(ids)})")
        return self._documents(condition)

    def _best_ids(self, terms: Sequence[Term], wanted: Filter, limit: int) -> list[int]:
        """Scoring every note that has a common term takes long in a large vault, and few of them can be the best.

        So the notes with a rare term, or with all of the common ones, are tried first.
        """
        rare = [term for term in terms if self._is_rare(term, wanted.all_trusts)]
        if len(terms) - len(rare) > 1:
            ids = self._promising_ids(terms, rare, wanted, limit)
            if len(ids) == limit:
                return ids
        return self._ranked_ids(expression(terms), self._view.condition(wanted), limit)

    def _is_rare(self, term: Term, trusts: frozenset[Trust]) -> bool:
        condition = self._view.condition(Filter(trusts=trusts))
        query = f"""
            SELECT 1 FROM {_FILES_BY_WORDS} WHERE words MATCH ? AND {condition.sql}
            LIMIT 1 OFFSET {_MAX_NOTES_OF_RARE_TERM}
        """
        return not self._cached_rows(query, (term.phrase, *condition.arguments))

    def _promising_ids(self, terms: Sequence[Term], rare: Sequence[Term], wanted: Filter, limit: int) -> list[int]:
        """Return the best of the notes that hold one of the rare terms, or all of the others."""
        condition = self._view.condition(wanted)
        if not rare:
            return self._ranked_ids(expression(terms, every_term=True), condition, limit)
        all_common = expression([term for term in terms if term not in rare], every_term=True)
        promising = " OR ".join([*(term.phrase for term in rare), f"({all_common})"])
        # The `+` stops SQLite from running the outer search again for each of these rows.
        condition.add("+words.rowid IN (SELECT rowid FROM words WHERE words MATCH ?)", [promising])
        return self._ranked_ids(expression(terms), condition, limit)

    def _ranked_ids(self, match: str, condition: Condition, limit: int) -> list[int]:
        query = f"""
            SELECT path, files.id FROM {_FILES_BY_WORDS} WHERE words MATCH ? AND {condition.sql}
            ORDER BY bm25(words, {NAME_WEIGHT}), path
        """
        rows = self._view.file_rows(query, (match, *condition.arguments), limit)
        return [file_id for _, file_id in rows]

    def _documents(self, condition: Condition) -> list[Document]:
        return self._view.screen_documents(self._view.documents(condition))

    def documents_with(
        self, terms: Sequence[Term], wanted: Filter, *, column: Literal["names", "body"]
    ) -> list[Document]:
        """Return, in order of path, every wanted note that has any of the terms in its names, or in its text."""
        condition = self._view.condition(wanted)
        any_term = " OR ".join(term.phrase for term in terms)
        condition.add("files.id IN (SELECT rowid FROM words WHERE words MATCH ?)", [f"{column} : ({any_term})"])
        return self._documents(condition)

    def paths_titled(self, opening: str, wanted: Filter, limit: int) -> list[str]:
        """Return the paths of wanted notes whose titles start with these words, the shortest titles first."""
        condition = self._view.condition(wanted)
        query = f"""
            SELECT path FROM {_FILES_BY_WORDS} JOIN notes USING (id) WHERE words MATCH ? AND {condition.sql}
            ORDER BY length(title), path
        """
        arguments = (f"names: ^{quoted(opening)}", *condition.arguments)
        return [path for (path,) in self._view.file_rows(query, arguments, limit)]

    @contextmanager
    def counting(self, terms: Sequence[Term], trusts: frozenset[Trust]) -> Iterator[None]:
        """Read the corpus while a block runs. In a large vault, that takes as long as finding the candidates."""
        if trusts in self._corpora:
            yield
            return
        condition = self._view.condition(Filter(trusts=trusts))
        wait_for_corpus = self._view.store.read_meanwhile(partial(read_corpus, condition=condition, terms=terms))
        yield
        self._corpora[trusts] = wait_for_corpus()

    def corpus(self, terms: Sequence[Term], trusts: frozenset[Trust]) -> Corpus:
        """Return the notes in scope that have one of these trust levels, with these terms counted."""
        if trusts not in self._corpora:
            condition = self._view.condition(Filter(trusts=trusts))
            self._corpora[trusts] = read_corpus(self._view.store.rows, condition, terms)
        count_terms(self._view.store.rows, self._corpora[trusts], terms)
        return self._corpora[trusts]

    def unplaced_paths(self, terms: Sequence[Term], wanted: Filter) -> list[str]:
        """Return, for a person, the notes with any of these terms that no scope includes, since they have no place."""
        unplaced = [key for key, value in self._view.visibilities.items() if not value.ownership.is_known]
        if self._view.access.is_agent or self._view.scope.everything or not terms:
            return []
        condition = Condition(f"files.{self._view.tree} IN ({id_list(unplaced)})")
        condition.add_filter(wanted._replace(manual=False))
        query = f"SELECT path FROM {_FILES_BY_WORDS} WHERE words MATCH ? AND {condition.sql} ORDER BY rank, path"
        return [path for (path,) in self._view.store.rows(query, (expression(terms), *condition.arguments))]
