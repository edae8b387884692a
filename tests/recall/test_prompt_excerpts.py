"""What a prompt's match shows of a note."""

import pytest

from fedmem import Memory
from fedmem.recall.prompt_matches import clear_matches

SENTENCE = "The zebra workers restart at dawn."
CONTEXT = "## Context\n\n" + "The team has argued about this for years. " * 20


def matched(vault, prompt):
    vault.commit()
    return clear_matches(Memory(vault.root, "agent", project="site").reader(), prompt, max_characters=3000)[0]


@pytest.mark.parametrize("title", ["", f"title: {SENTENCE}\n", "title: The zebra workers…\n"])
def test_a_title_that_repeats_the_text_is_not_shown(vault, title):
    vault.write("00-global/notes/restarts.md", f"---\n{title}suggestion: abc\n---\n{SENTENCE}\n")
    assert matched(vault, "when do zebra workers restart").count("zebra workers") == 1


@pytest.mark.parametrize("context", ["", CONTEXT])
@pytest.mark.parametrize("link", ["Supersedes [ADR-0011](0011-old.md).", "* **Replaces:** [[0011-old]]"])
def test_a_record_is_recalled_by_its_decision(vault, context, link):
    vault.write("70-decisions/0011-old.md", "# Use Asterisks\n\n## Decision\n\nUse an asterisk.\n")
    decided = "## Decision Outcome\n\nChosen option: a hyphen, because Prettier rewrites asterisks.\n"
    vault.write("70-decisions/0019-new.md", f"# Use Hyphen as List Marker\n\n{link}\n\n{context}\n\n{decided}")
    text = matched(vault, "Which list marker should I use?")
    assert text.count("Chosen option: a hyphen") == 1 and "withheld" not in text and "argued" not in text


def test_a_match_outside_the_decision_is_shown_after_it(vault):
    record = f"# Queue\n\n## Decision\n\nUse one queue.\n\n{CONTEXT}\n\n## Consequences\n\n{SENTENCE}\n"
    vault.write("70-decisions/0001-queue.md", record)
    text = matched(vault, "when do zebra workers restart")
    assert text.index("Use one queue.") < text.index(SENTENCE)
