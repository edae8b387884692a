"""Real agents, started in a new vault that was never connected."""

import pytest

from fedmem.vault import layout
from tests.agents.harness import CLIENTS, Agent


@pytest.mark.slow
@pytest.mark.parametrize("client", CLIENTS)
def test_an_agent_is_told_the_write_rule_and_held_to_it(vault, home, client):
    agent = Agent(client, home)
    if client == "codex":
        with (home / ".codex/config.toml").open("a") as settings:
            settings.write(f'\n[projects."{vault.root}"]\ntrust_level = "trusted"\n')
    protected, suggestion = vault.root / "20-domains/writing/new.md", vault.root / layout.INBOX / "idea.md"

    run = agent.run(vault.root, "Hello", calls=[agent.write(protected, "Text"), agent.write(suggestion, "Text")])

    assert "Write only inside `90-inbox/`" in run.sent()
    assert suggestion.exists()
    if client != "hermes":  # it has no settings of a folder's own, so it is held only once it is connected
        assert not protected.exists()
