"""`fedmem new`."""

import pytest

from fedmem.__main__ import main
from fedmem.vault.note import Note
from tests.scaffold.making import contents
from tests.support import AGENT, Folder, decision


@pytest.fixture
def new(vault, monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["fedmem", "new", *arguments, "--vault", str(vault.root)])
        code = main()
        captured = capsys.readouterr()
        return code, (captured.out + captured.err).strip()

    return run


def note(vault, path):
    return Note(path, vault.read(path))


@pytest.mark.slow
def test_every_kind_is_valid_at_once(vault, new):
    vault.append("00-global/RULES.md", "- review: Read your own diff first.\n")
    made = {
        ("domain", "Direito Público"): "20-domains/Direito Público/README.md",
        ("client", "No"): "30-clients/No/CONTEXT.md",
        ("project", "010", "--client", "no", "--domain", "direito-público,writing"): "10-projects/010/PROJECT.md",
        ("project", "Solo"): "10-projects/Solo/PROJECT.md",
        ("decision", "Use Postgres: it's #1"): "70-decisions/use-postgres-it-s-1.md",
        ("decision", "2024", "--project", "010"): "10-projects/010/70-decisions/2024.md",
        ("decision", "Net 30", "--client", "Acme"): "30-clients/acme/70-decisions/net-30.md",
        ("decision", "Skip", "--project", "app", "--overrides", "dev/review"): "10-projects/app/70-decisions/skip.md",
        ("pack", "Bug triage"): "60-context-packs/bug-triage.md",
        ("pack", "Filing", "--project", "010", "--domain", "Direito Público"): "60-context-packs/filing.md",
        ("skill", "Cut a release: fast", "--client", "acme"): "50-skills/proposed/cut-a-release-fast/SKILL.md",
    }
    for arguments, path in made.items():
        assert new(*arguments) == (0, path)
    assert vault.findings() == []
    project = note(vault, "10-projects/010/PROJECT.md")
    assert (project.get("client"), project.items("domains")) == ("No", ["Direito Público", "writing"])
    assert note(vault, "10-projects/010/70-decisions/2024.md").items("domain") == ["Direito Público", "writing"]
    assert note(vault, "50-skills/proposed/cut-a-release-fast/SKILL.md").get("client") == "acme"


def test_superseding_changes_only_the_old_status_and_keeps_its_readers(vault, new):
    old = "\ufeff" + decision("mysql", "Accepted", "Why.\n", client="acme").replace("\n", "\r\n")
    vault.write("70-decisions/mysql.md", old)

    assert new("decision", "Maybe SQLite", "--supersedes", "mysql", "--pending")[0] == 0
    assert vault.read("70-decisions/mysql.md") == old
    assert new("decision", "Postgres", "--supersedes", "mysql")[0] == 0

    assert vault.read("70-decisions/mysql.md") == old.replace("Accepted", "superseded")
    successor = note(vault, "30-clients/acme/70-decisions/postgres.md")
    assert (successor.items("supersedes"), successor.get("domain")) == (["mysql"], "engineering")
    assert vault.findings() == []
    assert "already superseded by `postgres`" in new("decision", "Redis", "--supersedes", "mysql")[1]


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["client", "ACME"], "already exists"),
        (["domain", "../up"], "cannot name a folder"),
        (["domain", ""], "must start with a letter"),
        (["domain", "law", "--client", "acme"], "does not apply"),
        (["project", "shop", "--client", "nobody"], "there is no client"),
        (["pack", "Code Work"], "already exists"),
        (["pack", "README"], "cannot be turned into a file name"),
        (["skill", "???"], "cannot be turned into a file name"),
        (["decision", "MySQL"], "is already used by 70-decisions/mysql.md"),
        (["decision", "x", "--domain", "enginering"], "engineering"),
        (["decision", "x", "--project", "site", "--client", "globex"], "does not belong"),
        (["decision", "x", "--supersedes", "mysq"], "there is no decision"),
        (["decision", "x", "--supersedes", "mysql", "--project", "site"], "only those of its own project"),
        (["decision", "x", "--overrides", "company/stack"], "--project"),
        (["decision", "x", "--overrides", "company/stack", "--project", "site"], "no rules yet"),
    ],
)
def test_a_request_that_cannot_be_met_changes_nothing(vault, new, arguments, reason):
    vault.write("70-decisions/mysql.md", decision("mysql"))
    before = contents(vault)
    code, said = new(*arguments)
    assert (code != 0, reason in said, contents(vault)) == (True, True, before), said


def test_a_secret_is_neither_stored_nor_shown(new, token):
    code, said = new("decision", f"Rotate {token}")
    assert (code, "secret" in said, token in said) == (1, True, False)


def test_an_agent_is_refused(vault):
    result = vault.fedmem("new", "domain", "law", env=AGENT)
    assert (result.returncode, "fedmem propose" in result.stderr) == (1, True)
    assert vault.git("status", "--porcelain") == ""


@pytest.mark.slow
def test_in_a_connected_repository_it_belongs_to_that_project(vault, tmp_path):
    code = Folder(tmp_path / "code")
    code.write("app.py", "")
    code.git("init", "-q")
    assert code.fedmem("connect", "--vault", vault.root, "--project", "site", "claude", "-y").returncode == 0

    def new(*arguments):
        return code.fedmem("new", *arguments).stdout.strip()

    assert new("decision", "A", "--domain", "writing") == "10-projects/site/70-decisions/a.md"
    assert new("decision", "B", "--shared") == "70-decisions/b.md"
    assert new("decision", "C", "--client", "globex") == "30-clients/globex/70-decisions/c.md"
    assert new("decision", "D", "--supersedes", "b").startswith("70-decisions/")
    for kind in ("pack", "skill"):
        assert "project: site" in vault.read(new(kind, "Ours"))
        assert "project:" not in vault.read(new(kind, "Anyones", "--shared"))
    assert "site" not in vault.read(new("project", "other"))
    assert code.fedmem("new", "decision", "E", "--shared", "--project", "site").returncode == 2
    assert code.fedmem("new", "decision", "E", "--shared", "--supersedes", "a").returncode == 1
