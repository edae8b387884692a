"""What the review screen offers by default, checked on its queue and pages without a terminal."""

from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest

from fedmem import Memory
from fedmem.api.review import open_review
from fedmem.capture.cues import Statement
from fedmem.capture.draft_queue import propose_memories
from fedmem.capture.instruction_files import instructions
from fedmem.capture.native_memory import NativeMemory
from fedmem.capture.turn import Origin, propose_statements
from fedmem.cli.review_pages import suggestion_page
from tests.inbox.support import block

USER = "00-global/USER.md"
OLD_FEE = "The card fee is 2.9%."
CAPTURED_FEE = "From now on the card fee is 3.1%, not 2.9%."
PROPOSED_FEE = "The card fee on invoices is 3.1%."


@contextmanager
def reviewing(inbox):
    with open_review(Memory(inbox.root, "human")) as session:
        queue = session.queue({})
        yield queue
        queue.close()


def suggest_in_order(inbox, *texts):
    for number, text in enumerate(texts, start=1):
        inbox.write(f"90-inbox/{number:012x}.md", block(text, project="site", date=f"2026-01-{number:02}"))


def page_text(item):
    page = suggestion_page(item, [], [0])
    rows = [row.text for section in page.sections for row in section.rows]
    return "\n".join(rows + [label for keys in page.keys for label in keys.values()])


@pytest.mark.parametrize(
    "waiting",
    [
        (CAPTURED_FEE, PROPOSED_FEE),
        (PROPOSED_FEE, CAPTURED_FEE),
        (PROPOSED_FEE, "The card fee on invoices is now 3.1%.", "On invoices, the card fee is 3.1%."),
    ],
)
def test_replacing_acts_on_the_memory_and_drops_what_makes_the_same_change(inbox, waiting):
    inbox.remember(OLD_FEE, type="decision", project="site")
    suggest_in_order(inbox, *waiting)
    with reviewing(inbox) as queue:
        item = queue.current()
        assert item.neighbours[0].text == OLD_FEE and "replace 1, drop 2" in page_text(item)
        queue.replace(item, item.neighbours[:1])
    brief = inbox.ok("brief", "--project", "site")
    assert brief.count("card fee") == 1 and waiting[0] in brief and inbox.listed() == []


@pytest.mark.parametrize(
    "other",
    ["The card fee on invoices is 3.4%.", "The card fee is not 3.1%.", "The card fee is back from 3.1% to 2.9%."],
)
def test_replacing_leaves_a_suggestion_that_makes_another_change(inbox, other):
    inbox.remember(OLD_FEE, type="decision", project="site")
    suggest_in_order(inbox, "The card fee is 3.1%.", other)
    with reviewing(inbox) as queue:
        item = queue.current()
        assert [each.text for each in item.neighbours] == [OLD_FEE, other]
        queue.replace(item, item.neighbours[:1])
    assert [row["text"] for row in inbox.listed()] == [other]


def test_waiting_suggestions_never_crowd_out_the_memory(inbox):
    inbox.remember(OLD_FEE, project="site")
    suggest_in_order(inbox, *(f"The card fee on invoices is 3.1% {when}." for when in ("now", "here", "too", "again")))
    with reviewing(inbox) as queue:
        assert queue.current().neighbours[0].text == OLD_FEE


@pytest.mark.parametrize(
    ("held", "new", "is_shown"),
    [
        ("Use British spelling.", "Use MySQL for orders.", False),
        ("Always use British spelling.", "Always use Keycloak.", False),
        ("We decided to use pnpm.", "We decided to use Keycloak.", False),
        ("Prefer short answers.", "Prefer Postgres.", False),
        ("Use British spelling.", "Use American spelling.", True),
    ],
)
def test_a_common_verb_is_no_subject(inbox, held, new, is_shown):
    inbox.remember(held, type="preference")
    inbox.propose(new, type="decision")
    assert bool(inbox.listed()[0]["similar"]) == is_shown


@pytest.mark.parametrize(
    ("text", "start_of_path"),
    [
        ("From now on answer briefly, in every project", USER),
        ("In all my repos, always squash commits.", USER),
        ("A partir de agora responda em português, em todos os projetos.", USER),
        ("From now on answer briefly.", "10-projects/site/"),
        ("From now on answer briefly here, not in every project.", "10-projects/site/"),
        ("Always put a header in every project file.", "10-projects/site/"),
        ("From now on bill Acme monthly, in every project.", "10-projects/site/"),
    ],
)
def test_what_was_said_for_every_project_is_offered_for_every_project(inbox, text, start_of_path):
    propose_statements(inbox.vault, [Statement("preference", text)], Origin("codex", "site"))
    with reviewing(inbox) as queue:
        assert queue.approve(queue.current()).path.startswith(start_of_path)


def test_what_came_from_a_client_is_shared_only_on_a_page_of_its_own(inbox):
    statement = Statement("preference", "From now on answer briefly, in every project.")
    [proposed] = propose_statements(inbox.vault, [statement], Origin("codex", "site"))
    suggest_in_order(inbox, "Lunch is at noon.", "Coupons cannot be stacked.")
    with reviewing(inbox) as queue:
        assert proposed.id not in [row.pending.suggestion.id for row in queue.current().rows]
    assert inbox.approve(proposed.id).startswith("10-projects/site/")


def test_a_suggestion_that_names_another_client_is_explained_in_keys(inbox):
    inbox.propose("Remember that Acme pays 95 an hour.", project="app", origin_project="app")
    with reviewing(inbox) as queue:
        item = queue.current()
        assert "Press m, or press e and delete" in page_text(item) and "--" not in page_text(item)
        offered = queue.destinations(item)
        assert "10-projects/app" in offered and not {"30-clients/acme", "10-projects/site"} & set(offered)

        lines = queue.editable_text(item).split("\n")
        queue.edit(item, "\n".join(line for line in lines if "project:" not in line))
        assert queue.approve(queue.current()).path.startswith("30-clients/acme/")


def test_an_imported_entry_is_not_called_a_conversation(inbox):
    file = Path.home() / ".claude" / "CLAUDE.md"
    file.parent.mkdir()
    file.write_text("- Answer in British English.\n")
    own_memory = NativeMemory("claude", "Lunch is at noon.", "fact", file.with_name("MEMORY.md"))
    propose_memories(inbox.vault, "site", [*instructions(["claude"], Counter()), own_memory])
    propose_statements(inbox.vault, [Statement("fact", "Coupons cannot be stacked.")], Origin("claude", None))
    assert inbox.problems() == []

    pages = {}
    with reviewing(inbox) as queue:
        queue.show_lists(False)
        while item := queue.current():
            pages[item.pending.suggestion.text] = page_text(item)
            queue.skip()
    assert "\nclaude's instruction file on " in pages["Answer in British English."]
    assert "\nclaude's own memory on " in pages["Lunch is at noon."]
    assert "\na conversation with claude on " in pages["Coupons cannot be stacked."]
    assert all("(unchecked)" in page for page in pages.values())
