"""`fedmem connect` as the one command: the vault, the project, other clones, folders, and `disconnect --all`."""

import os
import shutil
import subprocess
import sys
import time

import pytest

from fedmem.git.addresses import normal_address
from fedmem.markdown.statements import split_statements
from fedmem.vault.connections import connection_for, connections
from tests.agents.harness import Agent
from tests.agents.test_connect import SETTINGS, SKILL, skills, tree
from tests.support import AGENT, Folder, made_up_token, remove_folder

RECORD = "# {0}. {1}\n\nDate: 2024-01-0{0}\n\n## Status\n\n{2}\n\n## Context\n\nWe need it.\n\n## Decision\n\n{1}.\n"
# This runs fedmem, and ends the process without any cleaning up just before its Nth write or deletion of a file.
KILLED = """
import os, sys
from fedmem.cli import app
left = int(sys.argv[1])
def count(event, arguments):
    global left
    if event in ("os.rename", "os.remove") and not str(arguments[0]).endswith("lock"):
        left -= 1
        if left == 0:
            os._exit(137)
sys.addaudithook(count)
sys.exit(app.main(sys.argv[2:]))
"""


def repository(path, remote=None):
    code = Folder(path)
    code.write("main.py", "print()\n")
    code.git("init", "-q")
    if remote:
        code.git("remote", "add", "origin", remote)
    code.commit()
    return code


def add_records(code):
    code.write("docs/adr/0001-use-mysql.md", RECORD.format(1, "Use MySQL", "Superseded by [2](0002-use-postgres.md)"))
    code.write("docs/adr/0002-use-postgres.md", RECORD.format(2, "Use Postgres", "Accepted"))
    code.write("docs/adr/0003-use-kafka.md", RECORD.format(3, "Use Kafka", "Rejected"))
    code.write("docs/adr/0004-use-redis.md", RECORD.format(4, "Use Redis", "Accepted"))
    code.commit()


def project_of(folder):
    connection = connection_for(str(folder.root))
    return connection and connection.project


@pytest.fixture
def connect(machine, vault):
    def run(folder, *arguments, status=0):
        code, said = machine.fedmem(folder, "connect", "claude", "--yes", "--vault", vault.root, *arguments)
        assert code == status, said
        return said

    return run


@pytest.mark.slow
def test_one_command_in_a_fresh_home(home, tmp_path):
    token = made_up_token()
    code = repository(tmp_path / "shop", f"https://me:{token}@GitHub.com/Acme/shop.git")
    add_records(code)
    mine = Folder(home)
    mine.write(".claude/CLAUDE.md", f"# Style\n- Write short commits.\n- My token is {token}\n\n@more.md\n")
    mine.write(".claude/more.md", "Answer in British English.\n@CLAUDE.md\n")
    mine.write(".gemini/GEMINI.md", "Answer in British English.\n\n## Gemini Added Memories\n- The user likes tea.\n")
    (home / ".gitconfig").unlink()

    before = tree(mine)
    assert "Make a vault" in code.fedmem("connect", "--dry-run").stdout
    assert code.fedmem("connect").returncode == code.fedmem("connect", stdin="y\ny\n").returncode == 1
    assert "only a person" in code.fedmem("connect", "--yes", env=AGENT).stderr
    assert tree(mine) == before

    done = code.fedmem("connect", stdin="Acme\ny\n")
    assert done.returncode == 0, done.stderr
    assert "Download a 23 MB model" in done.stderr and "fedmem embeddings install" in done.stdout
    brief = done.stdout.partition("is now told this")[2]
    assert "project `shop`" in brief and "Use Postgres" in brief and "Use MySQL" not in brief
    assert code.git("status", "--porcelain") == ""
    vault = Folder(home / "memory")
    committed = vault.git("show", "HEAD:10-projects/shop/PROJECT.md")
    assert '"Acme"' in committed and "[github.com/acme/shop]" in committed and "sources: [docs/adr]" in committed
    assert mine.findings() == []

    assert code.fedmem("connect", "--yes").returncode == 0
    texts = sorted(each["text"] for each in mine.json("review", "--list")["suggestions"])
    assert texts == ["Answer in British English.", "Style: Write short commits.", "The user likes tea."]
    assert not any(token.encode() in data for data in tree(vault).values() if data)
    assert "no vault was found" in mine.fedmem("search", "tea", env=AGENT).stderr


@pytest.mark.slow
def test_real_claude_code_is_first_told_the_accepted_decisions(home, tmp_path):
    agent = Agent("claude", home, tmp_path)
    code = repository(tmp_path / "shop")
    add_records(code)
    (home / ".claude").mkdir(exist_ok=True)

    start = time.monotonic()
    done = code.fedmem("connect", stdin="acme\ny\n")
    assert done.returncode == 0, done.stderr
    first = agent.run(code.root, "Hello.").sent(0)

    assert time.monotonic() - start < 60
    assert "Use Postgres" in first and "Use Redis" in first
    assert "Use MySQL" not in first and "Use Kafka" not in first
    assert code.git("status", "--porcelain") == ""


@pytest.mark.slow
def test_a_vault_that_was_cut_off_is_finished(home, tmp_path):
    code = repository(tmp_path / "shop")
    stopper = Folder(home).write("bin/git", '#!/bin/sh\ncase "$*" in *commit-tree*) kill -9 $PPID;; esac\n')
    stopper.write_text(stopper.read_text() + f'exec {shutil.which("git")} "$@"\n')
    stopper.chmod(0o755)
    path = f"{stopper.parent}{os.pathsep}{os.environ['PATH']}"
    assert code.fedmem("connect", "--yes", env={"PATH": path}).returncode == -9
    assert (home / "memory/.fedmem.toml").exists()
    again = code.fedmem("connect", "--yes")
    assert again.returncode == 0, again.stderr
    assert project_of(code) == "shop" and Folder(home / "memory").git("status", "--porcelain") == ""


@pytest.mark.slow
@pytest.mark.parametrize("step", [2, 5, 6, 7, 8, 11])
def test_both_commands_can_be_run_again_after_a_kill(machine, vault, step):
    vault.write("50-skills/published/all/SKILL.md", SKILL.format("all", ""))
    vault.commit()
    code = repository(machine.folder / "shop", "git@example.org:acme/shop.git")
    machine.home.write(".claude/settings.json", "{}\n")
    connect = ["connect", "claude", "--yes", "--client", "initech", "--vault", str(vault.root)]
    assert subprocess.run([sys.executable, "-c", KILLED, str(step), *connect], cwd=code.root).returncode == 137
    status, said = machine.fedmem(code, *connect)
    assert status == 0, said
    assert project_of(code) == "shop" and skills(code) == ["all"]
    assert "initech" in vault.git("show", "HEAD:10-projects/shop/PROJECT.md")

    disconnect = ["disconnect", "--all", "--yes"]
    subprocess.run([sys.executable, "-c", KILLED, str(step), *disconnect], cwd=code.root)
    assert machine.fedmem(code, *disconnect)[0] == 0
    assert machine.home.read(".claude/settings.json") == "{}\n" and not connections()
    assert not list(code.root.glob(".claude/**/SKILL.md"))


def test_a_folder_of_other_things_is_not_made_a_vault(machine):
    machine.home.write("memory/diary.md", "Dear diary.\n")
    status, said = machine.fedmem(machine.repository("shop"), "connect", "--yes")
    assert status == 2 and "already holds something else" in said
    assert os.listdir(machine.home.root / "memory") == ["diary.md"]


@pytest.mark.slow
def test_notes_that_were_moved_into_a_projects_folder_are_not_stranded(machine, vault, connect):
    vault.write("10-projects/shop/deploying.md", "Deploy on Tuesdays.\n")
    vault.commit()
    code = machine.repository("shop")
    assert "also pass --project shop" in connect(code, "--client", "acme", status=2)
    connect(code, "--client", "acme", "--project", "shop")
    assert project_of(code) == "shop" and "client: " in vault.git("show", "HEAD:10-projects/shop/PROJECT.md")
    assert "Tuesdays" in vault.fedmem("search", "deploy", "--client", "acme").stdout


@pytest.mark.slow
def test_a_project_that_another_machine_renamed_gets_the_right_advice(machine, vault, connect):
    code = machine.repository("shop")
    connect(code, "--client", "acme")
    vault.git("mv", "10-projects/shop", "10-projects/store")
    vault.commit()
    status, said = machine.fedmem(code, "brief")
    assert status == 2 and "run the same `fedmem rename`" in said and "new project" not in said


@pytest.mark.slow
def test_another_clients_project_of_the_same_name_is_never_joined(machine, vault, connect):
    first, second, third = (machine.repository(f"{parent}/site") for parent in "abc")
    assert "which is for the client acme" in connect(first, status=2) and not connections()
    connect(first, "--client", "Globex")
    assert project_of(first) == "site-2" and "globex" in vault.read("10-projects/site-2/PROJECT.md")
    assert "found by the folder's name" in connect(second, "--client", "ACME") and project_of(second) == "site"
    connect(third, "--no-client")
    assert project_of(third) == "site-3"
    assert "is for the client acme" in connect(third, "--project", "site", "--client", "globex", status=2)


@pytest.mark.slow
def test_a_second_clone_finds_its_project(machine, vault, connect):
    first = repository(machine.folder / "one", "git@example.org:acme/site.git")
    connect(first, "--project", "site")
    second = repository(machine.folder / "two", "https://example.org/Acme/site/")
    assert project_of(second) is None
    assert "found by its remote" in connect(second) and project_of(second) == "site"
    first.git("clone", "-q", first.root, machine.folder / "three")
    connect(third := Folder(machine.folder / "three"))
    assert project_of(third) == "site" and str(machine.folder) not in vault.read("10-projects/site/PROJECT.md")


def test_an_unfinished_edit_of_the_project_is_not_committed(machine, vault, connect):
    vault.append("10-projects/site/PROJECT.md", "Half a thought\n")
    head = vault.git("rev-parse", "HEAD")
    assert "uncommitted changes" in connect(repository(machine.folder / "one", "git@a.org:b/c"), "--project", "site")
    assert vault.git("rev-parse", "HEAD") == head


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("git@github.com:Acme/Site.git", "github.com/acme/site"),
        ("github.com:/acme/site", "github.com/acme/site"),
        ("ssh://git@ssh.github.com:443/acme/site.git/", "github.com/acme/site"),
        ("https://me:a/b@c@github.com/acme/site?token=x", "github.com/acme/site"),
        ("git@ssh.dev.azure.com:v3/acme/web/site", "dev.azure.com/acme/web/site"),
        ("https://acme@dev.azure.com/acme/web/_git/site", "dev.azure.com/acme/web/site"),
        ("https://git.example.org/scm/acme/site.git", "git.example.org/acme/site"),
    ],
)
def test_the_spellings_of_a_remote_have_one_form(url, expected):
    assert normal_address(url) == expected


@pytest.mark.slow
def test_a_folder_of_a_monorepo_is_its_own_project(machine, vault, connect):
    for name, client in (("acmes", "acme"), ("globexs", "globex")):
        vault.write(f"50-skills/published/{name}/SKILL.md", SKILL.format(name, f"client: {client}\n"))
    vault.commit()
    mono = repository(machine.folder / "mono", "git@example.org:us/mono.git")
    deep = Folder(mono.write("services/billing/src/main.py", "").parent)
    part = Folder(deep.root.parent)
    part.write("docs/adr/0001-bill-monthly.md", RECORD.format(1, "Bill monthly", "Accepted"))
    add_records(mono)
    connect(mono, "--project", "site")
    assert skills(mono) == ["acmes"]
    connect(part, "--here", "--client", "globex")

    assert "example.org/us/mono//services/billing" in vault.read("10-projects/billing/PROJECT.md")
    inner, outer = machine.told("claude", "start", deep), machine.told("claude", "start", mono, session="other")
    assert "project `billing`" in inner and "Bill monthly" in inner and "Use Postgres" not in inner
    assert "project `site`" in outer and "Use Postgres" in outer and "Bill monthly" not in outer
    assert skills(part) == ["globexs"] and skills(mono) == [] and mono.git("status", "--porcelain") == ""
    mono.git("worktree", "add", "-q", machine.folder / "branch")
    assert project_of(Folder(machine.folder / "branch/services/billing")) == "billing"

    moved = Folder(mono.root.rename(machine.folder / "renamed"))
    part = Folder(moved.root / "services/billing")
    assert project_of(part) == "billing"
    machine.disconnect(part)
    assert project_of(part) == "site" and skills(part) == []


@pytest.mark.slow
def test_a_folder_that_is_no_repository(machine, connect):
    inner = Folder(Folder(machine.folder).write("thesis/drafts/one.md", "").parent)
    folder = Folder(inner.root.parent)
    connect(folder)
    assert "project `thesis`" in machine.told("claude", "start", inner)
    machine.told("claude", "prompt", inner, text="We decided to cite in the Harvard style.")
    machine.told("claude", "reply", inner, text="Understood.")
    assert [each["project"] for each in machine.suggestions()] == ["thesis"]
    assert project_of(repository(folder.root / "cloned")) is None

    folder.git("init", "-q")
    assert project_of(inner) == "thesis" and "fedmem" not in folder.git("status", "--porcelain")
    machine.disconnect(folder)
    assert sorted(os.listdir(folder.root)) == [".git", "cloned", "drafts"]


@pytest.mark.slow
def test_disconnect_all_restores_every_agent_and_repository(machine, vault):
    vault.write("50-skills/published/all/SKILL.md", SKILL.format("all", ""))
    vault.commit()
    for path, text in SETTINGS.items():
        machine.home.write(path, text)
    site, gone = machine.repository("one"), machine.repository("two")
    part = Folder(site.write("part/main.py", "").parent)
    before = tree(machine.home), tree(site)
    machine.connect(site, "site", "--mcp")
    machine.connect(part, "site", "--here")
    machine.connect(gone, "app")
    remove_folder(gone.root)

    assert "only a person" in machine.home.fedmem("disconnect", "--all", "--yes", env=AGENT).stderr
    assert machine.home.fedmem("disconnect", "--all").returncode == 1
    assert str(part.root) in machine.fedmem(machine.home, "disconnect", "--all", "--dry-run")[1]
    assert len(connections()) == 3
    assert machine.fedmem(machine.home, "disconnect", "--all", "--yes")[0] == 0
    assert (tree(machine.home), tree(site)) == before
    assert "Nothing is connected" in machine.fedmem(machine.home, "disconnect", "--all")[1]


def test_each_passage_and_file_that_is_left_out_is_named(machine):
    token = made_up_token()
    passages = [f"My token is {token} for now.", "Be brief.\u202e Hidden words.", "Long story. " * 6000, "Be kind."]
    file = machine.home.write(".claude/CLAUDE.md", "".join(f"- {passage}\n" for passage in passages))
    unreadable = machine.home.write(".claude/rules/old.md", b"\xff\xfe\x00")
    said = machine.connect(machine.repository("code"), "site", "claude")
    secret, hidden, long = [line for line in said.splitlines() if line.startswith(f"  {file}")]
    assert f'{file}:1: "My token is' in secret and secret.endswith("(it holds a secret)")
    assert f'{file}:2: "Be brief.' in hidden
    assert "Long story." in long and "longer than" in long and len(long) < len(str(file)) + 200
    assert token not in said and "Hidden words" not in said
    assert f"Could not read {unreadable}" in said
    assert [each["text"] for each in machine.suggestions()] == ["Be kind."]


@pytest.mark.parametrize("folder", ["", "a/", "a/b/"])
def test_instructions_are_found_at_any_depth_of_their_folder(machine, folder):
    machine.home.write(f".claude/rules/{folder}style.md", "Answer in British English.\n")
    machine.home.write(f".copilot/instructions/{folder}git.instructions.md", "Write short commits.\n")
    machine.connect(machine.repository("code"), "site", "claude", "copilot")
    texts = sorted(each["text"] for each in machine.suggestions())
    assert texts == ["Answer in British English.", "Write short commits."]


def test_an_empty_section_of_an_agents_own_memories_leaves_the_instructions_whole(machine):
    machine.home.write(".gemini/GEMINI.md", "Answer in British English.\n\n## Gemini Added Memories\n")
    machine.connect(machine.repository("code"), "site", "gemini")
    assert [each["text"] for each in machine.suggestions()] == ["Answer in British English."]


def test_instructions_are_split_so_that_each_makes_sense_alone():
    text = (
        "# CLAUDE.md\nI am a\ndata engineer.\n<!-- a note -->\n\n## Git\nNever:\n\n- force-push\n- amend\n"
        "  - even locally\n\nTo release:\n\n1. Tag.\n2. Push.\n\n---\n"
        "**Shell**\nRun this:\n```sh\n# quiet\n\n- x\n```\n"
    )
    assert split_statements(text) == [
        "I am a\ndata engineer.",
        "Git: Never: force-push",
        "Git: Never: amend\n  - even locally",
        "Git: To release:\n\n1. Tag.\n2. Push.",
        "Git: Shell: Run this:\n```sh\n# quiet\n\n- x\n```",
    ]


@pytest.mark.parametrize("name", ["project.md", "PROJECT_CONTEXT.md"])
def test_a_project_file_of_another_name_gains_the_remote(machine, vault, name):
    vault.git("mv", "10-projects/site/PROJECT.md", "moved.md")  # Some disks ignore a change of letter case alone.
    vault.git("mv", "moved.md", f"10-projects/site/{name}")
    vault.commit()
    machine.connect(repository(machine.folder / "code", "https://example.org/acme/site.git"), "site", "claude")
    assert "example.org/acme/site" in vault.read(f"10-projects/site/{name}")
    assert "10-projects/site/PROJECT.md" not in vault.git("ls-files")
