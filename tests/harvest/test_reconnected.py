"""A folder that passes from one client's project to another's keeps its past out of the new one."""

import json
import time
from datetime import UTC, datetime

import pytest

from tests.harvest.machine import PLACES, claude_record, suggestions
from tests.support import Folder

OLD = "We decided to use Postgres for the acme ledger."
NEW = "We decided to use Kafka for the globex feed."


def connect(repository, vault, project):
    run = repository.fedmem("connect", "claude", "--project", project, "--vault", str(vault.root), "--yes")
    assert run.returncode == 0, run.stderr


def say_now(machine, session, text):
    file = machine.home.root / f".claude/projects/site/{session}.jsonl"
    record = claude_record("user", text, machine.site.root, timestamp=datetime.now(UTC).isoformat())
    machine.home.write(file, (file.read_text() if file.exists() else "") + record)
    time.sleep(0.02)


def found(vault, project, query):
    return json.dumps(vault.json("search", "--sessions", query, "--project", project))


@pytest.mark.slow
@pytest.mark.parametrize("disconnects", [False, True])
def test_no_agents_earlier_conversation_is_harvested_or_found(machine, vault, disconnects):
    for client in PLACES:
        machine.install(client)
    assert all(f"the {client} service" in found(vault, "site", f"Postgres {client}") for client in PLACES)
    if disconnects:
        assert machine.site.fedmem("disconnect", "--yes").returncode == 0
    connect(machine.site, vault, "app")

    assert vault.fedmem("harvest").returncode == 0
    assert suggestions(vault) == {} and "service" not in found(vault, "app", "Postgres")


@pytest.mark.slow
def test_each_project_has_only_the_conversations_that_were_wholly_its_own(machine, vault):
    machine.talk(machine.site, OLD, session="finished")
    machine.talk(machine.site, "We decided to use Redis for the acme cache.", session="resumed")
    connect(machine.site, vault, "app")
    say_now(machine, "new", NEW)
    say_now(machine, "resumed", "We decided to use Nginx for the globex proxy.")
    query = "Postgres Kafka Redis Nginx"
    assert [word for word in query.split() if word in found(vault, "app", query).replace(query, "")] == ["Kafka"]

    connect(machine.site, vault, "site")
    assert [word for word in query.split() if word in found(vault, "site", query).replace(query, "")] == ["Postgres"]


def test_an_agents_earlier_memory_of_the_folder_is_not_proposed(machine, vault):
    machine.talk(machine.site, "Hello.")
    machine.home.write(".claude/projects/site/memory/MEMORY.md", f"- {OLD}\n")
    connect(machine.site, vault, "app")
    machine.home.append(".claude/projects/site/memory/MEMORY.md", f"- {NEW}\n")
    assert vault.fedmem("harvest", "--native").returncode == 0
    assert list(suggestions(vault)) == [NEW]


@pytest.mark.slow
def test_a_folder_that_is_split_off_or_given_back_takes_no_conversation_along(machine, vault):
    part = Folder(machine.site.write("feed/main.py", "").parent)
    machine.talk(part, OLD, session="before")
    assert "ledger" in found(vault, "site", "Postgres")
    assert part.fedmem("connect", "claude", "--here", "--project", "app", "--yes").returncode == 0
    record = claude_record("user", NEW, part.root, timestamp=datetime.now(UTC).isoformat())
    machine.home.write(".claude/projects/feed/after.jsonl", record)
    assert "globex feed" in found(vault, "app", "Kafka") and "ledger" not in found(vault, "app", "Postgres")

    assert part.fedmem("disconnect", "--yes").returncode == 0
    assert "globex feed" not in found(vault, "site", "Kafka")
