"""The whole loop with the real agents: memory goes out, proposals come in, and one session hands over to the next."""

import json

import pytest

from fedmem.session.activity import recent_errors
from tests.agents.harness import CLIENTS, COMMANDS, Agent
from tests.agents.test_injection import FIX, ledger

pytestmark = pytest.mark.slow

PREFERENCE = "Never run the seeds; I load my own fixtures."
DECISION = "Price reductions are stored in basis points."
CLOSING = "The export now streams its rows. The retry test is still to be written."
ORDER = "Count the files."

# Each agent with its usual permissions. Gemini and Copilot ask before any `fedmem` command, so they are not here.
UNPRIVILEGED = {
    "claude": ["claude", "--permission-mode", "default", "-p"],
    "codex": [*COMMANDS["codex"][:-1], "workspace-write", "-c", "sandbox_workspace_write.exclude_slash_tmp=true"],
    "opencode": COMMANDS["opencode"],
    "hermes": COMMANDS["hermes"],
}
RESUMING = {
    "claude": [*COMMANDS["claude"][:-1], "--continue", "-p"],
    "codex": [*COMMANDS["codex"], "resume", "--last"],
    "gemini": [*COMMANDS["gemini"][:-1], "--resume", "latest", "-p"],
    "copilot": [*COMMANDS["copilot"][:-1], "--continue", "-p"],
    "opencode": [*COMMANDS["opencode"], "--continue"],
    "hermes": [*COMMANDS["hermes"][:-1], "--continue", "-q"],
}


@pytest.fixture
def start(machine, vault):
    vault.write("50-skills/tool-patterns/deployer.md", ledger())
    vault.commit()
    for text, kind in ((PREFERENCE, "preference"), (DECISION, "decision")):
        vault.fedmem("propose", text, "--type", kind, "--project", "site")
        [suggestion] = machine.suggestions()
        approved = vault.fedmem("review", "--approve", suggestion["id"])
        assert approved.returncode == 0, approved.stderr
    yield lambda name: Agent(name, machine.home.root, machine.folder)
    assert recent_errors() == []


def delegation(agent):
    """The calls with which the model starts a sub-agent and waits for it."""
    task = {"description": "Look", "prompt": ORDER}
    if agent.name == "codex":
        spawn = {**agent.call("spawn_agent", {"message": ORDER}), "namespace": "multi_agent_v1"}
        return [spawn, agent.shell("sleep 3"), agent.shell("sleep 3")]
    return {
        "claude": [agent.call("Agent", {**task, "subagent_type": "general-purpose", "run_in_background": False})],
        "gemini": [agent.call("invoke_agent", {"agent_name": "generalist", "prompt": ORDER})],
        "copilot": [agent.call("task", {**task, "agent_type": "general-purpose", "name": "a", "mode": "sync"})],
        "opencode": [agent.call("task", {**task, "subagent_type": "general"})],
        "hermes": [agent.call("delegate_task", {"goal": ORDER}), agent.shell("sleep 5"), agent.shell("sleep 5")],
    }[agent.name]


@pytest.mark.parametrize("name", CLIENTS)
def test_memory_arrives_once_a_proposal_lands_and_a_failure_gets_its_fix(machine, start, name):
    agent = start(name)
    code = machine.connected("site", name)
    propose = agent.shell('fedmem propose "Staging is rebuilt nightly." --type fact')

    first = agent.run(code.root, "Go on.", calls=[propose], reply="Noted it.", command=UNPRIVILEGED.get(name))

    assert PREFERENCE in first.sent(0) and DECISION in first.sent(0)
    assert [(each["text"], each["origin_project"]) for each in machine.suggestions()] == [
        ("Staging is rebuilt nightly.", "site")
    ]

    output = "printf 'deployer: the %s timed out' upload"
    calls = [agent.shell(output), agent.shell(f"{output}; exit 3"), agent.shell(f"{output}; exit 4")]
    second = agent.run(code.root, "Again.", calls=calls, command=RESUMING[name])
    assert "Noted it." in second.sent(0) and second.sent(0).count('kind=\\"brief\\"') == 1
    assert FIX not in second.sent(1)
    if name == "hermes":  # it takes nothing from a hook until the next prompt
        second = agent.run(code.root, "Once more.", command=RESUMING[name])
    else:
        assert FIX in second.sent(2)
    assert second.sent().count(FIX) == 1


@pytest.mark.parametrize("name", CLIENTS)
def test_a_subagent_gets_the_rules(machine, start, name):
    agent = start(name)
    code = machine.connected("site", name, "claude")  # Copilot runs Claude Code's hooks as well as its own

    run = agent.run(code.root, "Delegate it.", calls=delegation(agent))

    requests = [json.dumps(request) for request in run.requests]
    delegated = [request for request in requests if ORDER in request and "Delegate it." not in request]
    assert delegated[0].count(PREFERENCE) == 1 and DECISION not in delegated[0]


@pytest.mark.parametrize("name", [name for name in CLIENTS if name != "codex"])
def test_work_begun_in_another_agent_is_described_to_codex(machine, start, name):
    first, codex = start(name), start("codex")
    code = machine.connected("site", name, "codex")
    code.git("switch", "-qc", "stream-export")
    first.run(code.root, "Stream the export.", reply=CLOSING)

    sent = codex.run(code.root, "Go on.").sent(0)

    assert "Where work stopped (unreviewed)" in sent and CLOSING in sent and "on the branch stream-export" in sent


@pytest.mark.parametrize(
    ("name", "options"),
    [("claude", ["--output-format", "stream-json", "--verbose"]), ("gemini", [])],
)
def test_the_line_for_the_person_is_printed_and_is_not_sent_to_the_model(machine, vault, start, name, options):
    agent = start(name)
    vault.fedmem("propose", "Staging is rebuilt nightly.")
    program, *usual = COMMANDS[name]

    run = agent.run(machine.connected("site", name).root, "Go on.", command=[program, *options, *usual])

    assert "1 suggestion waiting" in run.output
    assert "suggestion waiting" not in run.sent() and PREFERENCE in run.sent()


@pytest.mark.parametrize(
    "command",
    [
        ["codex", "--dangerously-bypass-hook-trust", "--model", "mock"],
        ["copilot", "--allow-all", "--interactive"],
        ["opencode", "--prompt"],
    ],
    ids=lambda command: command[0],
)
def test_the_line_for_the_person_is_shown_in_an_interactive_session(machine, vault, start, command):
    name = command[0]
    agent = start(name)
    vault.fedmem("propose", "Staging is rebuilt nightly.")
    code = machine.connected("site", name)
    if name == "codex":
        trust = f'\n[projects.{json.dumps(str(code.root))}]\ntrust_level = "trusted"\n'
        machine.home.append(".codex/config.toml", trust)

    assert agent.shows(code.root, [*command, "Go on."], "fedmem: 1 suggestion waiting")
