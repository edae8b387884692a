"""The README's and the tutorial's commands, run as written in a fresh clone."""

import os
import re
import sys

import pytest

from tests.support import ROOT, Folder

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language="sh"):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="the commands are for a POSIX shell")
def test_the_readme_and_the_tutorial_run(source, home):
    Folder(home).git("clone", "-q", source.root, "fedmem")
    clone = Folder(home / "fedmem")
    # Only Python itself is at hand: not the fedmem under test, nor anything installed with it.
    (home / "bin").mkdir()
    (home / "bin/python3").symlink_to(os.path.realpath(sys.executable))
    env = {"PATH": os.pathsep.join([str(home / "bin"), *os.environ["PATH"].split(os.pathsep)[1:]])}

    [make] = [line for line in blocks("README.md")[0].splitlines() if "fedmem init" in line]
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


def test_the_readmes_lint_output_is_real(vault):
    from tests.support import decision

    vault.write("70-decisions/use-mysql.md", decision("use-mysql"))
    vault.write("70-decisions/use-postgres.md", decision("use-postgres", supersedes="[use-mysql]"))
    assert vault.fedmem("lint").stdout in blocks("README.md", "console")[0]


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
