"""Vaults and connections that the first release made, and the repairs that bring them up to date."""

import json
import sys

import pytest

from fedmem.scaffold.repairs import plan_repairs
from fedmem.vault import layout
from tests.policy.people import done
from tests.scaffold.making import contents
from tests.support import AGENT, ROOT, Folder

RELEASE = "313c730"
REPAIRED = (
    "AGENTS.md",
    "GEMINI.md",
    layout.CONTRACT,
    ".cursor/rules/fedmem.mdc",
    ".windsurf/rules/fedmem.md",
    ".github/copilot-instructions.md",
    ".claude/settings.json",
    ".codex/hooks.json",
    ".gemini/settings.json",
    ".github/hooks/fedmem.json",
)


def merge_driver(vault, path):
    return vault.git("check-attr", "merge", "--", path).rpartition(" ")[2]


def due(vault):
    checks = vault.json("status")["signs"]
    return {check["name"] for check in checks if check["command"] == "fedmem init ."}


def repaired(folder, path, content):
    folder.write(path, content)
    plan_repairs(folder.root).apply()
    assert plan_repairs(folder.root).paths == []
    return folder.read(path)


@pytest.fixture
def released(tmp_path):
    """A clone of this repository at the first release."""
    if Folder(ROOT).run("git", "cat-file", "-e", f"{RELEASE}^{{commit}}").returncode:
        pytest.skip(f"this checkout does not have the released commit {RELEASE}")
    clone = Folder(tmp_path / "released")
    Folder(ROOT).git("clone", "-q", "--no-checkout", "--single-branch", ".", clone.root)
    clone.git("switch", "-q", "-C", "main", RELEASE)
    clone.git("remote", "remove", "origin")
    return clone


@pytest.mark.slow
@pytest.mark.parametrize("step", ["init", "update"])
def test_a_released_vault_and_connection_open_and_upgrade(released, source, pristine, tmp_path, home, step):
    vault, code = Folder(tmp_path / "vault"), Folder(tmp_path / "code")
    code.write("app.py", "print(1)\n")
    code.git("init", "-q")
    code.commit()
    old = {"PYTHONPATH": str(released.root / "linter")}
    assert str(released.root) in code.run(sys.executable, "-c", "import fedmem; print(fedmem.__file__)", env=old).stdout

    def as_released(folder, *arguments, env=None):
        result = folder.fedmem(*arguments, env=old | (env or {}))
        assert result.returncode == 0, result.stdout + result.stderr

    as_released(code, "init", vault.root, "--defaults", "--data", "clients=acme")
    as_released(vault, "new", "project", "site", "--client", "acme")
    vault.write("10-projects/site/notes/deploy.md", "# Deploy\n\nThe zeppelin leaves on Fridays.\n")
    vault.append(layout.RULES, "- indent: Indent with seven spaces.\n")
    vault.append(layout.CONTRACT, "\nAnswer in Portuguese.\n")
    vault.append(".gitattributes", "*.png binary\n")
    vault.commit()
    as_released(code, "connect", "--vault", vault.root, "--project", "site", "claude", "--yes")
    as_released(code, "propose", "The staging database is called heron.", env=AGENT)

    def assert_it_opens():
        assert "deploy.md" in code.fedmem("search", "zeppelin", env=AGENT).stdout
        assert vault.findings() == []
        settings = json.loads((home / ".claude/settings.json").read_text())
        command = settings["hooks"]["SessionStart"][0]["hooks"][0]["command"]
        event = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(code.root), "source": "startup"}
        assert "seven spaces" in code.run("sh", "-c", command, stdin=json.dumps(event)).stdout

    assert_it_opens()
    assert "heron" in vault.fedmem("review", "--list").stdout
    assert due(vault) == {"git hooks", "upgrade"}
    before = contents(vault)
    assert vault.fedmem("init", ".", env=AGENT).returncode == 0
    assert contents(vault) == before

    if step == "update":
        released.git("rm", "-rq", ".")
        released.git("fetch", "-q", source.root)
        released.git("checkout", "FETCH_HEAD", "--", ".")
        released.commit()
        vault.run("pre-commit", "install")
    result = vault.fedmem(step)
    assert result.returncode == 0, result.stdout + result.stderr
    printed = [line for line in (result.stdout + result.stderr).splitlines() if line.startswith("  git ")]
    done(vault, "\n".join(printed))

    assert (due(vault), vault.git("status", "--porcelain", "--untracked-files=no")) == (set(), "")
    assert before.keys() <= contents(vault).keys()
    assert "Memory-Actor: human" in vault.git("log", "-1", "--format=%B")
    assert vault.git("ls-files", ".fedmem-start") == ".fedmem-start"
    assert "Answer in Portuguese." in vault.read(layout.CONTRACT)
    assert "write a new file" in vault.read(layout.CONTRACT)
    assert [path for path in REPAIRED if "suggested-memory" in vault.read(path)] == []
    for sign in ("PYTHONPATH= ", "Get-Command fedmem"):
        assert all(sign in vault.read(path) for path in REPAIRED if path.endswith(".json"))
    assert (merge_driver(vault, layout.USER), merge_driver(vault, layout.REVIEW_LOG)) == ("unspecified", "union")
    assert "*.png binary\n" in vault.read(".gitattributes")
    assert_it_opens()
    assert code.fedmem("connect", "--project", "site", "claude", "--yes").returncode == 0
    assert_it_opens()
    (suggestion,) = vault.json("review", "--list")["suggestions"]
    assert vault.fedmem("review", "--approve", suggestion["id"]).returncode == 0
    assert "heron" in code.fedmem("search", "heron", env=AGENT).stdout


@pytest.mark.slow
def test_a_new_vault_needs_no_repair(pristine):
    assert plan_repairs(pristine.root).paths == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("\ufeff/00-global/USER.md merge=union\r\n*.png binary\r\n", "\ufeff*.png binary\r\n"),
        ("* text=auto\n00-global/MEMORY.md\tmerge=union", "* text=auto\n"),
        ("/00-global/USER.md text merge=union eol=lf\n", "/00-global/USER.md text eol=lf\n"),
        ("**/tool-patterns/*.md merge=union\nmine.txt merge=union\n", "mine.txt merge=union\n"),
    ],
)
def test_only_the_harmful_union_merges_are_removed(tmp_path, before, after):
    assert repaired(Folder(tmp_path), ".gitattributes", before) == after


def test_a_contract_in_the_owners_words_gains_one_line(tmp_path):
    mine = "# Mine\r\n\r\nPut ideas at the end of suggested-memory.md.\r\n"
    added = repaired(Folder(tmp_path), layout.CONTRACT, mine).removeprefix(mine)
    assert added == "\r\nRather than append to the drop box, write a new file in `90-inbox/` for each suggestion.\r\n"


def test_a_file_that_the_owner_ignores_by_name_stays_ignored(vault):
    repaired(vault, ".gitignore", "CLAUDE.md\n*.log\n")
    ignored = vault.run("git", "check-ignore", "--no-index", "CLAUDE.md", layout.PACK_USAGE_LOG, "other.log")
    assert ignored.stdout.split() == ["CLAUDE.md", "other.log"]


def test_a_hook_line_written_by_hand_is_isolated_and_survives_without_fedmem(vault, without_fedmem):
    settings = repaired(vault, ".gemini/settings.json", '{"command": "fedmem hook gemini", "mine": 1}')
    command = json.loads(settings)["command"]
    assert vault.run("sh", "-c", command, env=without_fedmem).returncode == 0
    vault.write("../src/fedmem/__init__.py", "print('shadowed')\n")
    result = vault.run("sh", "-c", command, env={"PYTHONPATH": str(vault.root.parent / "src")}, stdin="{}")
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


@pytest.mark.parametrize("path", [layout.USER, layout.MEMORY, "50-skills/INDEX.md", "50-skills/tool-patterns/jq.md"])
def test_a_merge_does_not_bring_back_a_deleted_line(vault, path):
    vault.write(path, "# Title\n- Wrong.\n")
    vault.commit()
    done(vault, f"git switch -qc side; echo '- New.' >> {path}; vouched; git switch -q main")
    vault.write(path, "# Title\n")
    vault.commit()
    assert vault.run("git", "merge", "side").returncode == 1


def test_a_suggestion_written_as_the_contract_says_is_read(vault):
    example = vault.read(layout.CONTRACT).split("```\n")[1]
    vault.write("90-inbox/my-idea.md", example.replace("YYYY-MM-DD", "2026-03-15"))
    (suggestion,) = vault.json("review", "--list")["suggestions"]
    assert (suggestion["text"].strip(), suggestion["faults"]) == ("What to remember, and why.", [])
