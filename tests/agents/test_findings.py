"""What the linter, the git hooks, sync and the checklist tell an agent about other clients."""

import shutil

import pytest

from fedmem.scaffold.git_hooks import install_hooks
from fedmem.vault.vault import Vault
from tests.support import AGENT, Folder, made_up_token

THEIRS = "30-clients/globex/merger.md"


def said(result):
    return result.stdout + result.stderr


@pytest.fixture
def vault(vault):
    vault.write(THEIRS, "# Merger\n\nThe zeppelin is in [[plan#Costs]] and [[deploy]], and see [[gone]].\n")
    vault.write("30-clients/globex/deals/plan.md", "# Plan\n\n## Costs\n\nText.\n")
    vault.write("20-domains/engineering/deploy.md", "# Deploy\n\nText.\n")
    vault.commit()
    return vault


def test_a_suggestion_does_not_take_over_the_links_to_a_note(vault):
    vault.write("90-inbox/plan.md", "The queue is drained on Fridays.\n")
    vault.write("90-inbox/deploy.md", "---\nclient: acme\n---\nDeploy on Tuesdays.\n")
    assert [finding["rule"] for finding in vault.findings() if finding["path"] == THEIRS] == ["link/missing"]


@pytest.mark.slow
@pytest.mark.parametrize("text", ["The queue is drained on Fridays.\n", "---\nclient: acme\n---\n## Costs\n\nLow.\n"])
def test_the_hook_of_a_permitted_commit_names_no_other_client(machine, vault, text):
    path = "90-inbox/plan.md"
    vault.write(path, "## Costs\n\nHigh.\n")
    vault.append(THEIRS, "\nThe zeppelin is priced in [[90-inbox/plan#Costs]].\n")
    vault.commit()
    code = machine.connected("site")
    install_hooks(Vault(vault.root))
    vault.write(path, text)
    vault.git("add", path)
    assert THEIRS in [finding["path"] for finding in vault.findings("--staged")]
    result = code.run("git", "-C", vault.root, "commit", "-m", "Suggest", env=AGENT)
    assert result.returncode == 0, said(result)
    assert "globex" not in said(result) and "zeppelin" not in said(result)


def test_a_refused_file_is_not_quoted(vault):
    vault.append(THEIRS, "\nThe airship is in [[lost]].\n")
    vault.git("add", "-A")
    assert "airship" in vault.fedmem("lint", "--staged").stdout
    result = vault.fedmem("lint", "--staged", env=AGENT)
    assert result.returncode == 1 and "policy/" in result.stdout and "airship" not in said(result)


def test_an_agent_is_still_told_of_a_secret_in_its_commit(vault):
    vault.write("90-inbox/key.md", f"The token is {made_up_token()}\n")
    vault.git("add", "-A")
    result = vault.fedmem("lint", "--staged", env=AGENT)
    assert result.returncode == 1 and "90-inbox/key.md" in result.stdout and "Withheld" not in result.stdout


@pytest.mark.parametrize("has_connections", [False, True])
def test_an_unconnected_agent_lints_only_from_inside_the_vault(machine, vault, monkeypatch, has_connections):
    if has_connections:
        machine.connected("site")
    elsewhere = machine.repository("elsewhere")
    vault.append(THEIRS, "\nAnd [[lost]].\n")
    vault.git("add", "-A")
    monkeypatch.setenv(*next(iter(AGENT.items())))
    assert "zeppelin" in machine.fedmem(vault, "lint")[1]
    for options in ([], ["--staged"], ["--since", "HEAD~1"], ["--fix", "--diff"]):
        status, output = machine.fedmem(elsewhere, "lint", "--vault", vault.root, *options)
        assert status and "globex" not in output, output


@pytest.mark.parametrize("command", ["sync", "checklist", "status"])
def test_no_agent_is_told_a_name_wherever_it_runs(machine, vault, monkeypatch, command):
    machine.connected("site")
    vault.write("90-inbox/globex-key.md", f"The token is {made_up_token()}\n")
    vault.write("30-clients/globex/key.md", f"The token is {made_up_token(2)}\n")
    vault.write("60-context-packs/globex.md", "# Pack\n\nNothing to load.\n")
    assert "globex" in machine.fedmem(vault, command)[1]
    monkeypatch.setenv(*next(iter(AGENT.items())))
    for folder in (machine.repository("elsewhere"), vault):
        assert "globex" not in machine.fedmem(folder, command, "--vault", vault.root)[1]


def test_a_connected_agent_gains_nothing_in_its_repositorys_vault_folder(machine, vault):
    code = machine.repository("code")
    inner = Folder(shutil.copytree(vault.root, code.root / "memory", ignore=shutil.ignore_patterns(".git")))
    code.commit()
    machine.connect(code, "site", "claude", vault=inner)
    result = inner.fedmem("lint", env=AGENT)
    assert result.returncode == 1 and "globex" not in said(result)


def test_the_guard_knows_lint_after_an_option(machine, vault):
    line = f"cd '{vault.root}' && fedmem --vault . lint"
    assert "findings" in machine.refusal(machine.connected("site"), "Bash", {"command": line})
