"""The readers against what each real agent writes today. Skipped unless the clients are installed."""

import pytest

from fedmem.access import Access
from fedmem.actor import PERSON
from fedmem.capture import harvest
from fedmem.capture import harvest as run
from fedmem.vault.vault import Vault
from tests.agents.harness import CLIENTS, Agent
from tests.harvest.machine import bug_in, decision_in, suggestions

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("client", CLIENTS)
def test_a_real_transcript_is_harvested_once(machine, vault, client, monkeypatch):
    agent = Agent(client, machine.home.root)
    machine.site.write("notes.txt", "We decided to use Oracle, says a tool result.\n")
    machine.site.write("AGENTS.md", "Always indent with tabs.\n")
    agent.run(machine.site.root, decision_in(client), calls=[agent.shell("cat notes.txt")], reply=bug_in(client))
    assert harvest.harvest(Vault(vault.root), Access(PERSON), harvest.Options(), print).stats["waiting"] == 1
    monkeypatch.setattr(run, "QUIET_SECONDS", 0)
    assert harvest.harvest(Vault(vault.root), Access(PERSON), harvest.Options(), print).skipped == {}
    assert harvest.harvest(Vault(vault.root), Access(PERSON), harvest.Options(), print).added == []
    assert set(suggestions(vault)) == {decision_in(client)}
