"""A vault in which the client `zorvex`, with its project `quillon`, has left a trace in every kind of file."""

import os
import shutil
import sys

import pytest

from fedmem import Memory
from tests.support import Folder, decision

PACK = """\
# Context Pack: {name}

## Goal

Work on it.

## Use

{sources}

## Avoid

- Gossip

## Confidence / validity

- Check a source that is older than 90 days.
"""
SKILL = """\
---
name: deploy
description: How to deploy.
metadata:
  author_agent: me
  domain: engineering
  confidence: verified
  risk: low
  project: quillon
---
# Deploy

Use the marmalade cluster.
"""
DROP_BOX = """
## 2026-05-01 — engineering
Project: quillon
Suggestion: The marmalade queue drains at noon.

## 2026-05-02 — engineering
Project: app
Suggestion: The teapot queue drains at dusk.
"""
FILES = {
    "30-clients/zorvex/CONTEXT.md": "---\naliases: [Blimptech]\n---\n# zorvex\n\nThey pay in marmalade.\n",
    "30-clients/zorvex/logo.png": b"\x89PNG\0marmalade",
    "30-clients/globex/rates.md": "# Rates\n\nThey pay in teapot shares.\n",
    "10-projects/quillon/PROJECT.md": "---\nclient: zorvex # since May\ndomains: [engineering]\n---\n# quillon\n",
    "10-projects/quillon/notes/plan.md": (
        "\ufeff# Plan\r\n\r\nThe marmalade plan: [[30-clients/zorvex/CONTEXT|them]], [[caching]], [[style]],\r\n"
        "[c](../../../20-domains/engineering/caching.md#keys) and [[quillon/PROJECT]].\r\n"
    ),
    "10-projects/quillon/notes/draft.md": "---\nstatus: pending\n---\n# Draft\n\nA marmalade idea. See [[plan]].\n",
    "20-domains/engineering/caching.md": "# Caching\n\n## Keys\n\nGood engineering expires every key.\n",
    "20-domains/writing/style.md": "# Style\n\nWrite plainly.\n",
    "20-domains/engineering/lessons.md": "# Lessons\n\nZorvex taught us to retry uploads.\n",
    "70-decisions/use-jam.md": decision("use-jam", body="Use marmalade.\n", project='"quillon"'),
    "50-skills/published/deploy/SKILL.md": SKILL,
    "60-context-packs/launch.md": "---\nclient: zorvex\n---\n"
    + PACK.format(name="launch", sources="- `/10-projects/quillon/`\n- /30-clients/zorvex/CONTEXT.md"),
    "Work/Z/call.md": "# Call\n\nMore marmalade.\n",
    "99-archive/10-projects/quillon/old.md": "# Old\n\nOld marmalade.\n",
}
SETTINGS = '\n[scope.places]\n"Work/Z/**" = "client:zorvex"\n\n[mcp.clients]\nzorvex = []\nglobex = []\n'


@pytest.fixture(scope="session")
def lived_in(tmp_path_factory, pristine):
    vault = Folder(shutil.copytree(pristine.root, tmp_path_factory.mktemp("lived-in") / "vault"))
    for path, content in FILES.items():
        vault.write(path, content)
    vault.append(".fedmem.toml", SETTINGS)
    vault.append("00-global/MEMORY.md", "\n- Blimptech wants marmalade on Fridays.\n- Tests run with pytest.\n")
    vault.append("99-archive/session-log.md", "- 2026-05-01T10:00:00Z session agent=claude project=quillon\n")
    vault.append("99-archive/session-log.md", "- 2026-05-01T11:00:00Z session agent=claude project=app\n")
    record = vault.read(".copier-answers.yml")
    record = record.replace("acme, globex", "acme, zorvex, globex").replace("  - acme\n", "  - acme\n  - zorvex\n")
    vault.write(".copier-answers.yml", record)
    vault.fedmem("lint", "--fix")
    vault.commit("Take on Zorvex, for marmalade")

    memory = Memory(vault.root, "human")
    for text, verdict in (("Marmalade builds run nightly.", "--approve"), ("Drop the marmalade cache.", "--reject")):
        proposed = memory.propose(text, project="quillon")
        done = vault.fedmem("review", verdict, proposed.id)
        assert done.returncode == 0, done.stdout + done.stderr
    vault.append("90-inbox/suggested-memory.md", DROP_BOX)
    vault.commit("Sync the inbox")
    memory.propose("The marmalade API is rate limited.", project="quillon")
    return vault


@pytest.fixture
def vault(tmp_path, lived_in):
    return Folder(shutil.copytree(lived_in.root, tmp_path / "vault"))


@pytest.fixture
def code(tmp_path, vault):
    """A code repository that is connected to `quillon`."""
    code = Folder(tmp_path / "code")
    code.write("main.py", "")
    code.git("init", "-q")
    code.commit()
    done = code.fedmem("connect", "--vault", vault.root, "--project", "quillon", "claude", "--yes")
    assert done.returncode == 0, done.stdout + done.stderr
    return code


@pytest.fixture
def killed_at():
    """Return a function that runs fedmem, and ends it with no clean-up when it calls a function for the nth time."""

    def run(folder, function, count, *arguments):
        module, _, name = function.rpartition(".")
        script = (
            f"import os, sys, {module} as module\n"
            f"real, calls = module.{name}, []\n"
            "def fatal(*args, **options):\n"
            "    calls.append(1)\n"
            f"    return os._exit(137) if len(calls) == {count} else real(*args, **options)\n"
            f"module.{name} = fatal\n"
            "from fedmem.cli.app import main\n"
            "main(sys.argv[1:])\n"
        )
        done = folder.run(sys.executable, "-c", script, *arguments)
        assert done.returncode == 137, done.stdout + done.stderr

    return run


@pytest.fixture
def files_in():
    """Return a function that reads every file in a folder, but for git's own."""

    def read(root):
        files = [file for file in root.rglob("*") if file.is_file() and ".git" not in file.relative_to(root).parts]
        return {str(file.relative_to(root)).replace(os.sep, "/"): file.read_bytes() for file in files}

    return read
