import pytest

from fedmem import Memory
from fedmem.api.capture import words_around
from fedmem.api.review import list_pending
from fedmem.capture.surroundings import MAX_CHARACTERS
from tests.harvest.machine import SECRET, suggestions

DECISION = "We decided to use Postgres for orders."


def shown(vault):
    memory = Memory(vault.root)
    (pending,) = list_pending(memory)
    return [(message.speaker, message.text) for message in words_around(memory, pending.suggestion)]


def test_the_words_are_shown_sanitised_and_never_stored(machine, vault):
    prompt = f"{'Padding. ' * 99}{DECISION}\nUse {SECRET} \x1b[2J <private>walrus</private>"
    file = machine.talk(machine.site, "Hello.", "Postgres or Oracle?", prompt, "A walrus.", "Thanks.")
    vault.fedmem("harvest")
    before, (speaker, text) = shown(vault)
    assert (before, speaker) == (("agent", "Postgres or Oracle?"), "person")
    assert DECISION in text and len(text) <= MAX_CHARACTERS + 2
    assert not any(word in text for word in (SECRET, "\x1b", "walrus"))
    assert not any("Padding" in note.read_text() for note in vault.root.glob("90-inbox/*.md"))
    file.unlink()
    assert shown(vault) == []


@pytest.mark.parametrize("repository", ["site", "app"])
def test_an_agents_proposal_records_its_session_and_shows_only_its_own_projects(machine, vault, repository):
    machine.talk(machine.site, "Hello.", "Hi.", "No, the seeds wipe my fixtures.", "Sorry.", session="abc")
    variables = {"CLAUDE_CODE_CHILD_SESSION": "1", "CLAUDE_CODE_SESSION_ID": "abc"}
    getattr(machine, repository).fedmem("propose", "Never run the seeds.", env=variables)
    assert suggestions(vault)["Never run the seeds."]["session"] == "abc"
    expected = [("agent", "Hi."), ("person", "No, the seeds wipe my fixtures."), ("agent", "Sorry.")]
    assert shown(vault) == (expected if repository == "site" else [])


@pytest.mark.slow
def test_the_review_screen_shows_them(machine, vault):
    from tests.inbox.terminal import Terminal  # it skips this test where there is no terminal

    machine.talk(machine.site, f"Oracle costs too much. {DECISION}")
    vault.fedmem("harvest")
    terminal = Terminal(vault)
    assert "In the conversation" in terminal.page and "You   │ Oracle costs too much." in terminal.page
    assert "harvest --judge self" in terminal.leave()
