"""The commands of the README, the tutorial and the task pages, run as written."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from tests.support import ROOT, Folder, made_up_token

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
posix_only = pytest.mark.skipif(os.name != "posix", reason="the commands are for a POSIX shell")


def blocks(page, language="sh"):
    return re.findall(rf"```(?:{language})\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def block_with(page, words):
    [block] = [block for block in blocks(page, "sh|console") if words in block]
    return block


def steady(text):
    """Mask what differs from one day or machine to the next: dates, ids, and the suffixes of notes' names."""
    text = re.sub(r"\d{4}-\d\d-\d\d", "DATE", text)
    return re.sub(r"\b[0-9a-f]{12}\b|(?<=-)[0-9a-f]{4}\b", "ID", text)


def path_with(home, *programs):
    """Return an environment with Python, these programs and what pipx installs, but not the fedmem under test."""
    (home / "bin").mkdir()
    (home / "bin/python3").symlink_to(os.path.realpath(sys.executable))
    for program in programs:
        (home / "bin" / program).symlink_to(shutil.which(program))
    system = os.environ["PATH"].split(os.pathsep)[1:]
    return {"PATH": os.pathsep.join([str(home / "bin"), str(home / ".local/bin"), *system])}


class Shell:
    """A reader who types one line at a time, and answers yes."""

    def __init__(self, folder, env=None):
        self.folder = folder
        self.env = env

    def run(self, line, stdin="y\n"):
        last_folder = Path.home() / ".last-folder"
        script = f"{{ {line}\n}} 2>&1 && pwd > '{last_folder}'"
        done = Folder(self.folder).run("sh", "-c", script, env=self.env, stdin=stdin)
        assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"
        self.folder = Path(last_folder.read_text().strip())
        return done.stdout

    def follow(self, *blocks):
        """Run each block. What it shows after a `$` line must be the output, with `...` for any lines."""
        for block in blocks:
            if block.startswith("$ "):
                steps = [step.split("\n", 1) for step in re.split(r"(?m)^\$ ", block)[1:]]
            else:
                steps = [(line, "") for line in block.splitlines()]
            for line, shown in steps:
                output = steady(self.run(line))
                pattern = ".*".join(map(re.escape, steady(shown).split("...\n")))
                assert not shown or re.fullmatch(pattern, output, re.DOTALL), f"{line}\n{output}"


@pytest.mark.slow
@posix_only
def test_the_readme_and_the_tutorial_run(source, home):
    Folder(home).git("clone", "-q", source.root, "fedmem")
    clone = Folder(home / "fedmem")
    env = path_with(home)

    [make] = [line for line in block_with("README.md", "fedmem init").splitlines() if "fedmem init" in line]
    made = clone.run("sh", "-c", make, env=env)
    assert made.returncode == 0, made.stdout + made.stderr
    assert Folder(home / "memory").run(clone.root / ".venv/bin/fedmem", "lint").stdout == "No findings.\n"

    tutorial = clone.run("sh", "-ec", "".join(blocks("docs/getting-started.md")), env=env)
    assert tutorial.returncode == 0, tutorial.stdout[-2000:] + tutorial.stderr
    assert "use-mysql [superseded]" in tutorial.stdout
    laptop = Folder(home / "laptop")
    assert [each["title"] for each in laptop.json("search", "Postgres MySQL", "--project", "site")["results"]] == [
        "We moved the site to Postgres 16, for JSONB."
    ]


@pytest.mark.slow
@posix_only
def test_a_new_user_installs_with_pipx_connects_and_uninstalls(source, home):
    Folder(home).git("clone", "-q", source.root, "fedmem")
    Folder(home).git("init", "-q", "code/site")
    settings = Folder(home).write(".claude/settings.json", '{"theme": "dark"}\n')
    env = path_with(home, "pipx")
    install, connect = block_with("README.md", "pipx install").splitlines()
    shell = Shell(home / "fedmem", env)
    shell.run(install)
    assert "Connected to project site" in shell.run(connect, stdin="acme\ny\n")
    assert "fedmem" in settings.read_text()
    shell.run("fedmem remember Staging is rebuilt every night.")

    shell.follow(*blocks("docs/uninstalling.md", "sh|console"))
    assert settings.read_text() == '{"theme": "dark"}\n'
    left = [path for path in home.rglob("fedmem") if not path.is_relative_to(home / ".cache/uv")]  # pipx may use uv.
    assert left == [home / "fedmem", home / "fedmem/linter/fedmem"]  # Only the clone is left.
    assert list((home / "code").rglob("*fedmem*")) == []
    assert shell.run("cd ~/memory && echo Deploy by hand. > 40-workflows/a.md && git add -A && git commit -qm A") == ""

    # Coming back, with the fedmem under test.
    shell = Shell(home / "code/site")
    shell.follow("fedmem init ~/memory\nfedmem save\nfedmem connect --project site")
    assert "Deploy by hand" in shell.run("fedmem show a")
    assert "Staging is rebuilt" in shell.run("fedmem brief")


@pytest.mark.slow
@posix_only
def test_the_readmes_vault_without_fedmem_is_linted_by_pre_commit(source, home):
    Folder(home).git("clone", "-q", source.root, "fedmem")
    shell = Shell(home / "fedmem", path_with(home, "copier", "pre-commit"))
    shell.follow(block_with("README.md", "copier copy"))
    vault = Folder(home / "vault")
    vault.write("40-workflows/deploy.md", f"The token is {made_up_token()}\n")
    vault.git("add", "-A")
    refused = vault.run("git", "commit", "-m", "Leak", env=shell.env)
    assert refused.returncode == 1 and "secret/" in refused.stdout + refused.stderr


@pytest.fixture
def site(home):
    """A shell in a repository that is connected as the README says."""
    Folder(home).git("init", "-q", "code/site")
    shell = Shell(home / "code/site")
    shell.run("fedmem connect claude codex --client acme --yes")
    return shell


@pytest.mark.slow
@posix_only
def test_the_readmes_loop_and_its_picture_are_real(site):
    from docs.review_picture import CORRECTION, PICTURE, as_svg, review_a_correction

    assert f"> {CORRECTION}" in (ROOT / "README.md").read_text("utf-8")
    code = Folder(site.folder)
    terminal = review_a_correction(code)
    picture = as_svg(terminal.screen)
    terminal.press("p")
    terminal.leave()
    assert steady(picture) == steady(PICTURE.read_text("utf-8")), "Run `python -m docs.review_picture`."

    site.follow(block_with("README.md", "$ fedmem brief"))
    start = {"hook_event_name": "SessionStart", "session_id": "next", "cwd": str(code.root)}
    told = code.fedmem("hook", "codex", stdin=json.dumps(start)).stdout
    assert CORRECTION in told and "Use npm" not in told


@pytest.mark.slow
@posix_only
def test_the_page_on_changing_your_mind_runs(site):
    site.follow(*blocks("docs/changing-your-mind.md", "sh|console"))
    brief = site.run("fedmem brief")
    assert "MySQL" not in brief and "briefly" not in brief


@pytest.mark.slow
@posix_only
def test_the_page_on_obsidian_runs(home):
    adopt, save = blocks("docs/obsidian.md")
    notes = Folder(home / "Notes")
    notes.write("Daily/monday.md", "I saw the dentist.\n")
    notes.write("Templates/daily.md", "---\ncreated: {{date}}\n---\n")
    deploying = notes.write("Work/deploying.md", "Deploy on Tuesdays.\n")
    Folder(home).git("init", "-q", "code/site")
    site = Shell(home / "code/site")
    site.follow(adopt, "fedmem connect claude --client acme --yes")

    deploying.rename(notes.root / "10-projects/site/deploying.md")
    site.follow(save)
    assert "Tuesdays" in site.run("FEDMEM_ACTOR=agent fedmem search deploy")
    assert "monday" not in site.run("FEDMEM_ACTOR=agent fedmem search dentist || true")
    assert "cannot read" not in site.run("fedmem status || true")


@pytest.mark.slow
@posix_only
@pytest.mark.parametrize(
    ("command", "made", "gone"),
    [
        ("erase", "handover/acme/10-projects/site", "memory/30-clients/acme"),
        ("rename", "memory/10-projects/storefront", "memory/20-domains/writing"),
    ],
)
def test_the_page_on_clients_runs(site, home, command, made, gone):
    assert (home / gone).is_dir()
    site.follow(block_with("docs/clients.md", f"fedmem {command}"))
    assert (home / made).is_dir() and not (home / gone).exists()


def test_the_help_opens_with_the_everyday_commands(home):
    listed = re.findall(r"(?m)^  ([a-z-]+)  ", Folder(home).fedmem("--help").stdout)
    assert listed[:6] == ["connect", "review", "remember", "forget", "search", "status"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_resolve(page):
    from fedmem.vault.links import anchor_key, anchors_in, links_in
    from fedmem.vault.note import Note

    for link in links_in(Note(page.name, page.read_text("utf-8"))):
        target = page.parent / link.target if link.target else page
        assert target.exists(), link
        if link.fragment:
            assert anchor_key(link.fragment) in map(anchor_key, anchors_in(Note("a.md", target.read_text("utf-8")))), (
                link
            )


def test_every_command_and_setting_is_in_the_manual():
    from fedmem.cli.app import MODULES
    from fedmem.vault.schemas import schema

    commands, settings = ((ROOT / f"docs/{name}.md").read_text("utf-8") for name in ("commands", "settings"))
    assert [name for name in MODULES if f"`{name}" not in commands] == []
    tables = schema("config")["properties"]
    keys = [f"{name}.{key}" for name, table in tables.items() for key in table.get("properties", ())]
    assert [key for key in [*tables, *keys] if f"`{key}" not in settings] == []
