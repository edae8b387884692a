"""MCP, packs and the brief serve a pulled change only once a person has vouched for it."""

import pytest

from fedmem import Memory
from fedmem.vault import layout
from tests.mcp.test_mcp import ask, in_process, talk
from tests.policy.test_vouched import clone, ratify

PROJECT = "10-projects/site/PROJECT.md"
PACK = "60-context-packs/deploys.md"
NOTE = "20-domains/engineering/deploys.md"
CALLS = {
    "brief": {},
    "rules": {},
    "context": {"pack": "deploys"},
    "search": {"query": "deploys"},
    "read": {"path": NOTE},
    "show": {"note": NOTE},
}


@pytest.fixture
def vault(vault):
    vault.write(NOTE, "# Deploys\n\nDeploys go out on Tuesdays.\n")
    vault.write(PACK, f"# Deploys\n\n## Goal\n\nShip it.\n\n## Use\n\n- `/{NOTE}`\n")
    vault.commit()
    return vault


def pull_unvouched(vault, *paths):
    other = clone(vault, "other")
    for path in paths:
        other.append(path, "\n- zebra: Deploys need a zebra.\n")
    commit = other.commit(stamp=None)
    vault.git("pull", "-q", other.root, "main")
    return commit


@pytest.mark.slow
def test_a_running_mcp_server(vault):
    async def tools_with_the_change(client):
        answers = {tool: await ask(client, tool, **arguments) for tool, arguments in CALLS.items()}
        assert not [answer for answer in answers.values() if answer.startswith("error: ")]
        return [tool for tool, answer in answers.items() if "zebra" in answer]

    async def conversation(client):
        assert await tools_with_the_change(client) == []
        commit = pull_unvouched(vault, layout.RULES, NOTE)
        assert await tools_with_the_change(client) == []
        ratify(vault, commit)
        assert await tools_with_the_change(client) == list(CALLS)

    talk(in_process(vault, project="site"), conversation)


@pytest.mark.parametrize("path", [layout.RULES, layout.USER, layout.MEMORY, PROJECT])
def test_the_brief(vault, path):
    memory = Memory(vault.root, "agent", project="site")
    commit = pull_unvouched(vault, path)
    assert "zebra" not in memory.brief().text
    ratify(vault, commit)
    assert "zebra" in memory.brief().text


def test_a_pack_loads_no_note_that_an_unvouched_commit_added_to_it(vault):
    vault.write("40-workflows/zoo.md", "# Zoo\n\nFeed the zebra.\n")
    vault.commit()
    vault.append(PACK, "- `/40-workflows/zoo.md`\n")
    commit = vault.commit(stamp=None)
    memory = Memory(vault.root, "agent", project="site")
    loaded = repr(memory.context("deploys"))
    assert "Tuesdays" in loaded and "zebra" not in loaded
    ratify(vault, commit)
    assert "zebra" in repr(memory.context("deploys"))
