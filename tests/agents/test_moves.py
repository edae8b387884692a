"""Connections, when a repository, its project or its vault is moved."""

import json
import shutil
import sys

import pytest

from fedmem.capture.conversations import ConnectedRepositories
from fedmem.vault.connections import connection_for, connection_problem, connections, registry_file
from fedmem.vault.vault import Vault
from tests.agents import payloads
from tests.agents.test_connect import SKILL, skills
from tests.agents.test_launcher import connections_check
from tests.support import AGENT, Folder, remove_folder


def move(folder, target):
    target.parent.mkdir(exist_ok=True)
    return Folder(folder.root.rename(target))


def propose(folder, vault):
    return folder.fedmem("propose", "Staging is rebuilt nightly.", env={**AGENT, "FEDMEM_VAULT": str(vault.root)})


@pytest.mark.slow
def test_moving_to_another_project_is_spelt_out_before_the_question(machine, vault):
    code = machine.connected("site")
    subfolder = Folder(code.write("packages/app/main.py", "").parent)
    asked = subfolder.fedmem("connect", "--project", "app")
    assert f"The whole repository at {code.root}," in asked.stdout
    assert "from project site (client acme) to project app (client globex)" in asked.stdout
    assert asked.returncode == 1 and "Move the whole repository?" in asked.stderr
    assert connection_for(str(code.root)).project == "site"
    assert "will move" not in machine.connect(subfolder, "site")


@pytest.mark.slow
@pytest.mark.parametrize("target", ["site-v2", "archive/site"])
def test_the_connection_follows_a_move(machine, vault, target):
    moved = move(machine.connected("site"), machine.folder / target)
    assert "project `site`" in machine.told("claude", "start", moved)
    assert propose(moved, vault).returncode == 0
    [suggestion] = machine.suggestions()
    assert "origin_project: site" in vault.read(suggestion["path"])
    assert [each.folder for each in connections()] == [str(moved.root)]
    assert connection_problem(str(moved.root)) == ""
    assert "Disconnected from project site" in machine.disconnect(moved) and connections() == []


@pytest.mark.slow
def test_harvest_finds_conversations_from_before_and_after_a_rename(machine, vault):
    code = machine.connected("site")
    moved = move(code, machine.folder / "site-v2")
    repositories = ConnectedRepositories(Vault(vault.root))
    assert [repositories.project_of(str(folder)) for folder in (moved.root, code.root / "src")] == ["site", "site"]
    machine.repository(code.root.name)
    assert ConnectedRepositories(Vault(vault.root)).project_of(str(code.root)) is None


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("bwrap"), reason="needs bubblewrap")
def test_the_sandbox_follows_a_move_and_hooks_run_inside_it(machine):
    site = move(machine.connected("site"), machine.folder / "site-v2")
    app = move(machine.connected("app"), machine.folder / "app-v2")
    line = json.loads(machine.home.read(".claude/settings.json"))["hooks"]["Stop"][0]["hooks"][0]["command"]
    start = json.dumps(payloads.payload("claude", "start", site.root))
    script = f"{line}; ls {app.root}"
    run = site.fedmem("sandbox", "--read", machine.folder, "--", "sh", "-c", script, stdin=start)
    assert "project `site`" in run.stdout and "main.py" not in run.stdout, run.stderr


@pytest.mark.slow
def test_two_repositories_that_swap_names_keep_their_projects(machine):
    site, app = machine.connected("site"), machine.connected("app")
    aside = move(site, machine.folder / "aside")
    move(app, site.root)
    move(aside, app.root)
    assert [connection_for(str(folder.root)).project for folder in (site, app)] == ["app", "site"]


@pytest.mark.slow
@pytest.mark.parametrize("newcomer", ["copy", "clone"])
@pytest.mark.parametrize("seen_first", [True, False])
def test_a_newcomer_at_the_old_path_takes_nothing_over(machine, vault, newcomer, seen_first):
    code = machine.connected("site")
    moved = move(code, machine.folder / "site-v2")
    if seen_first:
        assert connection_for(str(moved.root))
    if newcomer == "copy":
        shutil.copytree(moved.root, code.root)
    else:
        moved.git("clone", "-q", ".", code.root)

    assert connection_for(str(code.root)) is None and "not connected" in connection_problem(str(code.root))
    refused = propose(code, vault)
    assert refused.returncode == 1 and "fedmem connect" in refused.stderr and machine.suggestions() == []

    machine.disconnect(code)
    assert connection_problem(str(code.root)) == "" and connection_for(str(moved.root)).project == "site"


def test_copied_skills_move_with_the_repository_and_a_copy_leaves_the_original_alone(machine, vault):
    vault.write("50-skills/published/acmes/SKILL.md", SKILL.format("acmes", "client: acme\n"))
    vault.commit()
    code = machine.connected("site")
    copy = Folder(shutil.copytree(code.root, machine.folder / "copy"))
    machine.connect(copy, "app", "claude")
    assert (skills(code), skills(copy)) == (["acmes"], [])

    moved = move(code, machine.folder / "site-v2")
    vault.append("50-skills/published/acmes/SKILL.md", "Then check.\n")
    vault.commit()
    machine.told("claude", "start", moved)
    assert "Then check." in moved.read(".claude/skills/acmes/SKILL.md")


@pytest.mark.skipif(not shutil.which("sh"), reason="`git submodule` is a shell script")
def test_a_submodule_has_the_connection_around_it(machine):
    code, library = machine.connected("site"), machine.repository("library")
    code.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "library")
    assert "project `site`" in machine.told("claude", "start", Folder(code.root / "library"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("gone", "words"), [("repository", "moved, deleted"), ("project", "renamed or removed"), ("vault", "is gone")]
)
def test_what_cannot_be_followed_is_reported(machine, vault, gone, words):
    code = machine.connected("site")
    if gone == "repository":
        remove_folder(code.root)
    elif gone == "project":
        vault.git("mv", "10-projects/site", "10-projects/website")
        vault.commit()
    else:
        vault = move(vault, machine.folder / "memory")
    check = connections_check(vault)
    assert not check["ok"] and words in check["details"][0]
    if gone != "repository":
        assert words in connection_problem(str(code.root))
        assert propose(code, vault).returncode and vault.json("review", "--list")["suggestions"] == []


@pytest.mark.slow
def test_a_released_registry_works_and_can_still_be_read_by_that_release(machine):
    code = machine.connected("site")
    registry = Folder(machine.home.root)
    rows = json.loads(registry.read(registry_file()))["connections"]
    assert list(rows[0]) == ["repository", "vault", "project", "agents", "mcp", "mark"]
    registry.write(registry_file(), json.dumps({"connections": rows}))

    assert connection_for(str(code.root)).project == "site"
    assert connection_for(str(move(code, machine.folder / "site-v2").root)).project == "site"
