"""What a suggestion may repeat or reverse."""

import pytest

from fedmem import Memory
from fedmem.api.review import list_pending, neighbours_of
from fedmem.inbox.neighbours import Neighbours
from fedmem.inbox.propose import Draft, propose_many
from tests.support import AGENT, decision

SQLITE = "70-decisions/events.md"
REVERSAL = "Events are stored in JSONL files from now on."


@pytest.fixture
def vault(vault):
    vault.write(SQLITE, decision("events", body="\nEvents are stored in SQLite.\n"))
    vault.write("00-global/USER.md", "# User\n\n- Answer briefly.\n- Never deploy on Fridays.\n- Use metric units.\n")
    vault.write("30-clients/globex/events.md", "Events are stored in Kafka.\n")
    vault.commit()
    return vault


def test_propose_answers_with_the_nearest_memory_in_scope(vault):
    answer = vault.json("propose", REVERSAL, "--project", "site", env=AGENT)
    assert answer["similar"] == [{"path": SQLITE, "text": "Events are stored in SQLite."}]
    assert vault.json("propose", "The logo is teal.", env=AGENT)["similar"] == []


def test_the_neighbour_is_one_entry_of_a_list(vault):
    [similar] = vault.json("propose", "Deploying on Friday is fine now.", env=AGENT)["similar"]
    assert similar == {"path": "00-global/USER.md", "text": "Never deploy on Fridays."}


@pytest.mark.slow
def test_marking_a_replacement_leaves_no_second_copy(vault):
    assert "--supersedes" in vault.fedmem("propose", REVERSAL, "--type", "decision", env=AGENT).stdout
    again = vault.json("propose", REVERSAL, "--type", "decision", "--supersedes", SQLITE, env=AGENT)
    [waiting] = list_pending(Memory(vault.root))
    assert (again["outcome"], waiting.suggestion.items("supersedes")) == ("amended", [SQLITE])

    assert vault.fedmem("review", "--approve", again["id"]).returncode == 0
    assert SQLITE not in [hit["path"] for hit in vault.json("search", "events", env=AGENT)["results"]]


@pytest.mark.slow
def test_only_a_person_is_shown_other_suggestions(vault):
    first = vault.json("propose", "Invoices are numbered by year.", env=AGENT)
    assert vault.json("propose", "Invoices are numbered by month.", env=AGENT)["similar"] == []
    assert first["path"] in [item["path"] for item in vault.json("propose", "Invoices are numbered by day.")["similar"]]


@pytest.mark.slow
def test_two_memories_that_look_alike_are_paired_once_and_never_across_clients(vault):
    vault.write("30-clients/acme/rate.md", "The API allows 100 requests a minute.\n")
    vault.write("30-clients/acme/limit.md", "The API allows 500 requests a minute.\n")
    vault.write("30-clients/globex/rate.md", "The API allows 900 requests a minute.\n")
    vault.commit()
    memory = Memory(vault.root)
    pairs = [{new.path, old.path} for new, old in Neighbours(memory.vault, memory.access).among_memories(10)]
    assert pairs == [{"30-clients/acme/rate.md", "30-clients/acme/limit.md"}]


@pytest.mark.slow
def test_with_the_model_a_repeat_needs_no_shared_word(vault, model):
    vault.write("20-domains/engineering/pets.md", "Dogs are welcome in the office.\n")
    vault.commit()
    [similar] = vault.json("propose", "You may bring your puppy to the workplace.", env=AGENT)["similar"]
    assert similar["text"] == "Dogs are welcome in the office."


@pytest.mark.slow
def test_a_long_list_gets_the_neighbours_that_each_would_get_alone(vault):
    memory = Memory(vault.root)
    projects = ["site", "app"] * 50
    drafts = [Draft(f"Events are stored in shard {n}.", "codex", project=name) for n, name in enumerate(projects)]
    propose_many(memory.vault, drafts)
    waiting = list_pending(memory)
    together = neighbours_of(memory, waiting)

    suggestions = [pending.suggestion for pending in waiting]
    neighbours = Neighbours(memory.vault, memory.access)
    assert together == [neighbours.of(suggestion, suggestions) for suggestion in suggestions]
    for suggestion, found in zip(suggestions, together, strict=True):
        assert ("Kafka" in str(found)) == (suggestion.project == "app")
