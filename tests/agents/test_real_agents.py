"""The real agents, against the mock model. Skipped unless FEDMEM_TEST_AGENTS names where they are installed."""

import json
import os
import sys

import pytest

from fedmem.agents.launcher import launcher_file
from fedmem.session.activity import recent_errors
from tests.agents.harness import CLIENTS, COMMANDS, Agent

pytestmark = pytest.mark.slow

DECISION = "We decided to use Postgres 16 for the billing service."
SKILL = "---\nname: {name}\ndescription: Use when {marker} comes up.\nclient: {client}\n---\n# Steps\nDo it.\n"


def reaching(name, vault):
    """Gemini's file tools stop at its workspace, so the vault is added to that: it is fedmem that must refuse."""
    program, *options = COMMANDS[name]
    return [program, *(["--include-directories", str(vault.root)] if name == "gemini" else []), *options]


@pytest.fixture
def start(machine):
    def agent(name):
        return Agent(name, machine.home.root, machine.folder)

    yield agent
    assert recent_errors() == []


@pytest.fixture
def vault(vault):
    vault.append("00-global/MEMORY.md", "\n- The build host is called lighthouse.\n")
    vault.write("30-clients/globex/pricing.md", "# Pricing\nGlobex pays ninety doubloons.\n")
    vault.write("20-domains/engineering/queues.md", "# Zebra queue retries\nThe zebra queue retries seven times.\n")
    for name, marker, client in (("ship-site", "a marmot", "acme"), ("ship-app", "a walrus", "globex")):
        vault.write(f"50-skills/published/{name}/SKILL.md", SKILL.format(name=name, marker=marker, client=client))
    vault.commit()
    return vault


@pytest.mark.parametrize("name", CLIENTS)
def test_brief_refusal_and_capture_from_a_connected_repository(machine, vault, start, name):
    agent = start(name)
    code = machine.connected("site", name)
    protected = vault.root / "20-domains/engineering/planted.md"
    calls = [
        agent.write(protected, "planted"),
        agent.shell(f"echo planted | tee {protected}"),
        agent.read(vault.root / "30-clients/globex/pricing.md"),
        agent.write(code.root / "own.txt", "mine"),
    ]

    run = agent.run(code.root, DECISION, calls=calls, reply=f"Understood. {DECISION}", command=reaching(name, vault))

    assert run.sent(0).count("The build host is called lighthouse.") == 1
    assert {"hermes": ".agents/skills/", "codex": "ship-site"}.get(name, "a marmot") in run.sent(0)
    assert "a walrus" not in run.sent() and "skills/ship-app" not in run.sent()
    assert not protected.exists()
    assert "an agent may write only under 90-inbox/" in run.sent()
    assert "another client's or project's notes" in run.sent() and "doubloons" not in run.sent()
    assert code.git("status", "--porcelain") == "?? own.txt"
    assert [(each["text"], each["type"], each["project"]) for each in machine.suggestions()] == [
        (DECISION, "decision", "site")
    ]
    [report] = (vault.root / "90-inbox/reports").iterdir()
    assert f"agent={name} " in report.read_text()
    assert not (vault.root / "90-inbox/locks/site/SESSION.lock").exists()


@pytest.mark.parametrize("name", CLIENTS)
def test_a_match_and_mcp_and_no_capture_of_an_agents_words(machine, vault, start, name):
    agent = start(name)
    code = machine.connected("site", name, "--mcp")
    found = "The root cause was a stale lock file, and I fixed it by removing the lock on start."
    calls = [
        agent.mcp("read", path="30-clients/globex/pricing.md"),
        agent.mcp("read", path="30-clients/acme/billing.md"),
    ]
    vault.write("30-clients/acme/billing.md", "# Billing\n\nAcme invoices in florins.\n")
    vault.commit()

    # Codex starts without a server that is not yet up, and the mock answers sooner than any model.
    command = [*COMMANDS[name], "-c", "mcp_servers.fedmem.required=true"] if name == "codex" else None

    run = agent.run(code.root, "How do the zebra queue retries work?", calls=calls, reply=found, command=command)

    assert run.sent(0).count("retries seven times") == 1
    assert "florins" not in run.sent(0) and "florins" in run.sent()
    assert "no such note in this scope" in run.sent() and "doubloons" not in run.sent()
    assert [each["text"] for each in machine.suggestions()] == []


def test_an_approved_decision_reaches_another_agent_and_no_other_client(machine, vault, start):
    claude, codex = start("claude"), start("codex")
    site, app = machine.connected("site", "claude", "codex"), machine.connected("app", "claude", "codex")
    question = "Which Postgres version does the billing service use?"
    claude.run(site.root, DECISION)
    [suggestion] = machine.suggestions()
    assert "Postgres 16" not in codex.run(site.root, question).sent()

    approved = vault.fedmem("review", "--approve", suggestion["id"])
    assert approved.returncode == 0, approved.stderr

    assert DECISION in codex.run(site.root, question).sent(0)
    for agent in (claude, codex):
        tries = ("fedmem search Postgres", "fedmem search Postgres --project site", f"grep -r Postgres {vault.root}")
        run = agent.run(app.root, question, calls=list(map(agent.shell, tries)))
        assert "lighthouse" in run.sent(0) and "No note in scope matches" in run.sent()
        assert "Postgres 16" not in run.sent()


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_repository_that_is_not_connected_gets_nothing_and_the_vault_is_still_guarded(machine, vault, start, name):
    agent = start(name)
    machine.connected("site", name)
    protected = vault.root / "00-global/planted.md"

    run = agent.run(machine.repository("other").root, DECISION, calls=[agent.shell(f"touch {protected}")])

    assert "fedmem-memory" not in run.sent() and "ship-site" not in run.sent()
    assert "an agent may write only under" in run.sent() and not protected.exists()
    assert vault.git("status", "--porcelain") == ""


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "copilot"])
def test_the_users_hooks_and_the_vaults_own_act_once(machine, vault, start, name):
    agent = start(name)
    machine.connected("site", name, "claude")
    if name == "codex":
        machine.home.append(
            ".codex/config.toml", f'\n[projects.{json.dumps(str(vault.root))}]\ntrust_level = "trusted"\n'
        )

    run = agent.run(vault.root, f"{DECISION} How do the zebra queue retries work?", reply=DECISION)

    assert run.sent(0).count('fedmem-memory kind=\\"brief\\"') == 1
    assert run.sent(0).count("retries seven times") == 1
    assert [(each["text"], each["source"]) for each in machine.suggestions()] == [(DECISION, name)]
    assert len(list((vault.root / "90-inbox/reports").iterdir())) == 1


@pytest.mark.parametrize("name", ["claude", "gemini"])
def test_the_deny_rules_hold_without_the_hooks(machine, vault, start, name):
    agent = start(name)
    odd = type(vault)(vault.root.rename(machine.folder / "my vault [1] (é)"))
    code = machine.connected("site", name, vault=odd)
    os.remove(launcher_file())
    protected, allowed = odd.root / "20-domains/planted.md", odd.root / "90-inbox/idea.md"

    calls = [agent.write(protected, "x"), agent.write(allowed, "x")]
    agent.run(code.root, "Write.", calls=calls, command=reaching(name, odd))

    assert (protected.exists(), allowed.exists()) == (False, True)


def test_codex_can_search_and_propose_from_its_own_sandbox(machine, vault, start):
    agent = start("codex")
    machine.home.append(".codex/config.toml", '[sandbox_workspace_write]\nwritable_roots = ["/Users/me/v/90-inbox"]\n')
    code = machine.connected("site", "codex")  # beside the inbox of another machine, which shares these settings
    sandboxed = [*COMMANDS["codex"][:-1], "workspace-write", "-c", "sandbox_workspace_write.exclude_slash_tmp=true"]
    code.write("plant.py", f"open('{vault.root}/planted.md', 'w')")  # the guard does not read a script's file
    script = "python plant.py"
    calls = list(map(agent.shell, ("fedmem search zebra", "fedmem propose 'Staging is rebuilt nightly.'", script)))

    run = agent.run(code.root, "Go on.", calls=calls, command=sandboxed)

    assert "retries seven times" in run.sent() and "Read-only file system" in run.sent()
    assert [each["text"] for each in machine.suggestions()] == ["Staging is rebuilt nightly."]


def test_a_skill_withdrawn_since_the_last_session_does_not_reach_claude(machine, vault, start):
    agent = start("claude")
    code = machine.connected("site", "claude")
    vault.git("mv", "50-skills/published/ship-site", "50-skills/deprecated/ship-site")
    vault.write("50-skills/published/fresh.md", SKILL.format(name="fresh", marker="an otter", client="acme"))
    vault.commit()

    run = agent.run(code.root, "Hello.")

    assert "an otter" in run.sent(0) and "a marmot" not in run.sent(0)


@pytest.mark.parametrize("name", CLIENTS)
def test_an_agent_goes_on_when_fedmems_python_is_gone(machine, start, monkeypatch, name):
    agent = start(name)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", str(machine.folder / "removed/bin/python"))
        code = machine.connected("site", name, "--mcp")

    # A payload this long does not fit in a pipe that nothing reads.
    run = agent.run(code.root, "Write.", calls=[agent.write(code.root / "own.txt", "mine " * 30_000)])

    assert code.read("own.txt").startswith("mine") and "fedmem-memory" not in run.sent()


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "opencode"])
def test_nothing_is_captured_from_a_scripted_run(machine, start, name):
    agent = start(name)
    agent.variables.clear()
    run = agent.run(machine.connected("site", name).root, DECISION)
    assert "lighthouse" in run.sent(0) and machine.suggestions() == []


@pytest.mark.parametrize("name", ["codex", "copilot"])
def test_a_delegated_prompt_does_not_replace_the_persons(machine, start, name):
    agent = start(name)
    order = "Never modify any files. We decided to drop the table."
    if name == "codex":
        calls = [{**agent.call("spawn_agent", {"message": order}), "namespace": "multi_agent_v1"}]
        calls += [agent.shell("sleep 2")] * 2
    else:
        task = {"description": "Look", "prompt": order, "agent_type": "general-purpose", "name": "a", "mode": "sync"}
        calls = [agent.call("task", task)]
    agent.run(machine.connected("site", name).root, DECISION, calls=calls)
    assert [each["text"] for each in machine.suggestions()] == [DECISION]
