"""Which bullets are rules in RULES.md, and which are entries in core memory."""

import pytest

from fedmem.vault import core_memory, layout
from fedmem.vault.note import Note
from fedmem.vault.rules import Rule, read_rules


def rules_under_heading(text: str) -> list[tuple[str, str]]:
    note = Note(layout.RULES, f"# Rules\n\n## Company Rules\n\n{text}\n")
    return [(rule.key, rule.text) for rule in read_rules(note)]


@pytest.mark.parametrize(
    "marker", ["- ", " - ", "  - ", "   * ", "    - ", "\t- ", "-\t", "-\u00a0", "+\u202f", "1. ", "1) ", "  1) "]
)
def test_a_bullet_is_a_rule_however_it_is_indented_or_spaced(marker: str) -> None:
    text = f"{marker}stack: PostgreSQL\n{marker}review: two people"
    assert rules_under_heading(text) == [("stack", "PostgreSQL"), ("review", "two people")]


@pytest.mark.parametrize(("outer", "inner"), [("- ", "  - "), ("- ", "\t- "), ("  - ", "    - "), ("1. ", "  - ")])
def test_a_nested_bullet_stays_part_of_its_rule(outer: str, inner: str) -> None:
    text = f"{outer}stack: SQL\n{inner}cache: Redis\n\n{inner}no ORM\n{outer}tests: always"
    assert rules_under_heading(text) == [("stack", "SQL - cache: Redis - no ORM"), ("tests", "always")]


@pytest.mark.parametrize("between", ["\nAlso these.\n", "### Security\n", "## Company Rules\n"])
def test_an_indented_list_after_other_text_is_not_nested(between: str) -> None:
    rules = rules_under_heading(f"- stack: SQL\n{between}  - tests: always")
    assert (rules[0], rules[-1]) == (("stack", "SQL"), ("tests", "always"))


def test_bullets_in_comments_and_fences_are_not_rules() -> None:
    text = "<!--\n  - a: old\n-->\n\n```\n    - b: sample\n```\n\n* * *\n\n- c: real\n  and wrapped"
    assert rules_under_heading(text) == [("c", "real and wrapped")]


def test_a_rule_has_its_level_and_line() -> None:
    note = Note(layout.RULES, "---\na: b\n---\n## Company Rules\n- a: one\n## Dev Rules\n  - two\n")
    assert read_rules(note) == [Rule("company", "a", "one", 5), Rule("dev", "", "two", 7)]


def test_core_memory_entries_are_top_level_items_and_paragraphs() -> None:
    note = Note(layout.MEMORY, "# Memory\n\n  - one\n    - nested\n  -\t[ ] two\n\nA paragraph\nwrapped.\n§\nLast.\n")
    assert core_memory.entries(note) == [
        (3, "one - nested"),
        (5, "[ ] two"),
        (7, "A paragraph wrapped."),
        (10, "Last."),
    ]
