"""Questions that name a time, or a note."""

from datetime import date

import pytest

from fedmem.recall.search import search
from fedmem.recall.time_spans import spans_named
from tests.support import decision

D = "20-domains/engineering"
TODAY = date(2026, 6, 10)  # a Wednesday


@pytest.mark.parametrize(
    ("question", "span"),
    [
        ("what did we decide in March?", "2026-03-01 2026-03-31"),
        ("what broke on 3 May, 2025?", "2025-05-03 2025-05-03"),
        ("the outage of May 3rd 2025", "2025-05-03 2025-05-03"),
        ("o que decidimos em março de 2024?", "2024-03-01 2024-03-31"),
        ("notes from 2025-02", "2025-02-01 2025-02-28"),
        ("what changed last week?", "2026-06-01 2026-06-07"),
        ("yesterday's incident", "2026-06-09 2026-06-09"),
        ("six of them, 6 months ago", "2025-12-01 2025-12-31"),
        ("plans made in 2024", "2024-01-01 2024-12-31"),
        ("the party on 29 February", "2024-02-29 2024-02-29"),
        ("we may march on", None),
        ("ADR-2024-05", None),
        ("what held before March 2025?", None),
        ("on 31 February 2025", None),
    ],
)
def test_the_time_that_a_question_names(question, span):
    spans = spans_named(question, TODAY)
    assert (f"{spans[0][0]} {spans[0][1]}" if spans else None) == span


def test_notes_of_that_time_come_first_even_with_no_shared_word(memory):
    notes = {
        f"{D}/talk-{number}.md": "---\ndate: 2026-01-05\n---\nWe must decide on a cache.\n" for number in range(50)
    }
    notes["70-decisions/queue.md"] = decision("queue", body="Use SQS.\n", date="2026-03-15")
    notes[f"{D}/2026-03-20 cache.md"] = "A long talk, in which many things came up, and one of them was the cache.\n"
    memory.add(notes)
    first, second = search(memory.reader(), "what did we decide in March 2026?")[:2]
    assert {first.path, second.path} == {"70-decisions/queue.md", f"{D}/2026-03-20 cache.md"}
    assert ("of that time",) in (first.labels, second.labels)
    assert search(memory.reader(), "the cache in March 2026")[0].path == f"{D}/2026-03-20 cache.md"


@pytest.mark.parametrize("query", ["jq-filtering", "JQ filtering", "Picking fields"])
def test_a_note_comes_before_those_that_link_to_it(memory, query):
    notes = {f"{D}/use-{number}.md": "[[jq-filtering|Picking fields]] " * 3 for number in range(60)}
    notes[f"{D}/jq-filtering.md"] = "# Picking fields\n\n" + "Select what you need from each object.\n" * 40
    memory.add(notes)
    assert search(memory.reader(), query)[0].path == f"{D}/jq-filtering.md"
