"""Harvest against what each real agent writes and accepts today. Skipped unless the agents are installed."""

import json
import re
import sys

import pytest

from fedmem import Memory
from fedmem.access import Access
from fedmem.actor import PERSON
from fedmem.agents.model import load_agent
from fedmem.api.capture import words_around
from fedmem.api.review import list_pending
from fedmem.capture import harvest
from fedmem.session.activity import agent_activity
from fedmem.vault.vault import Vault
from tests.agents.harness import CLIENTS, Agent
from tests.harvest.machine import bug_in, decision_in, suggestions

pytestmark = pytest.mark.slow

RECORD_SCRIPTED_RUNS = ("claude", "codex", "copilot", "opencode")
ANSWER = {"type": "fact", "text": "Staging is rebuilt nightly."}
# The command line, with no wait for a conversation to go quiet.
FEDMEM = """
import sys
from fedmem.capture import harvest
from fedmem.cli.app import main
harvest.QUIET_SECONDS = 0
sys.exit(main(sys.argv[1:]))
"""


def run(vault):
    return harvest.harvest(Vault(vault.root), Access(PERSON), harvest.Options(), print)


def last_hook_run(client):
    return next(activity.last_fired for activity in agent_activity() if activity.name == client)


def tool_names(request):
    return set(re.findall(r'"name": "(\w+)"', json.dumps(request.get("tools") or [])))


@pytest.mark.parametrize("client", CLIENTS)
def test_a_real_transcript_is_harvested_once(machine, vault, client, monkeypatch):
    agent = Agent(client, machine.home.root)
    machine.site.write("notes.txt", "We decided to use Oracle, says a tool result.\n")
    machine.site.write("AGENTS.md", "Always indent with tabs.\n")
    agent.run(machine.site.root, decision_in(client), calls=[agent.shell("cat notes.txt")], reply=bug_in(client))
    assert run(vault).stats["scripted"] == (client in RECORD_SCRIPTED_RUNS)
    monkeypatch.setenv("FEDMEM_CAPTURE", "1")
    assert run(vault).stats["waiting"] == 1
    monkeypatch.setattr(harvest, "QUIET_SECONDS", 0)
    assert run(vault).skipped == {}
    assert run(vault).added == []
    assert set(suggestions(vault)) == {decision_in(client)}


@pytest.mark.parametrize("client", CLIENTS)
def test_a_turn_in_which_the_agent_proposed_gives_nothing_more(machine, vault, client, monkeypatch):
    agent = Agent(client, machine.home.root, vault.root)
    connect(machine, client)
    agent.run(machine.site.root, decision_in(client), calls=[agent.shell("fedmem propose 'Orders live in Postgres.'")])
    monkeypatch.setattr(harvest, "QUIET_SECONDS", 0)
    assert run(vault).stats["turns"] == 1
    assert list(suggestions(vault)) == ["Orders live in Postgres."]

    memory = Memory(vault.root)
    (pending,) = list_pending(memory)
    shown = [message.text for message in words_around(memory, pending.suggestion)]
    assert (decision_in(client) in shown) == bool(load_agent(client).PROFILE.session_variable)


@pytest.mark.parametrize("client", CLIENTS)
def test_each_agent_judges_its_own_conversation(machine, vault, client, monkeypatch):
    agent = Agent(client, machine.home.root, vault.root)
    connect(machine, client, "--mcp")
    agent.run(machine.site.root, "Why is staging empty? <private>A walrus.</private>\n")
    hook_ran = last_hook_run(client)
    assert hook_ran

    agent.variables = {"GEMINI_MODEL": "gemini-2.5-flash", "COPILOT_ALLOW_ALL": ""}
    command = [sys.executable, "-c", FEDMEM, "harvest", "--vault", str(vault.root), "--judge", "self"]
    reply = json.dumps([ANSWER])
    judged = agent.run(machine.site.root, "--yes", command=command, reply=reply, needs_tools=False)

    assert "Why is staging empty?" in judged.sent(0) and "annoyed to have to tell" in judged.sent(0)
    assert "walrus" not in json.dumps(judged.requests)
    for request in judged.requests:
        assert tool_names(request) <= ({"apply_patch"} if client == "codex" else set())
    assert last_hook_run(client) == hook_ran
    ((text, fields),) = suggestions(vault).items()
    assert (text, fields["source"], fields["project"]) == (ANSWER["text"], client, "site")
    monkeypatch.setattr(harvest, "QUIET_SECONDS", 0)
    monkeypatch.setenv("FEDMEM_CAPTURE", "1")
    assert run(vault).stats["read"] == 1  # the judge left no second conversation


@pytest.mark.parametrize("client", [client for client in CLIENTS if client != "hermes"])
def test_hooks_capture_nothing_from_a_scripted_run(machine, vault, client, monkeypatch):
    agent = Agent(client, machine.home.root, vault.root)
    agent.variables = {}
    connect(machine, client)
    agent.run(machine.site.root, decision_in(client))
    monkeypatch.setattr(harvest, "QUIET_SECONDS", 0)
    assert last_hook_run(client) and run(vault).stats["scripted"] == 1
    assert suggestions(vault) == {}


def connect(machine, client, *options):
    arguments = ("--project", "site", "--vault", machine.vault.root, "--yes", *options, client)
    result = machine.site.fedmem("connect", *arguments)
    assert result.returncode == 0, result.stderr
