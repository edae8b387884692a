"""The Python API, and what each front end gets from it."""

import re
import sys
from datetime import date, datetime

import pytest

from fedmem import FedmemError, Memory, Refusal
from tests.support import AGENT, ROOT, Folder, decision

DEAD_LINK = "Globex pays for the zeppelin, see [[no-such-note]].\n"


@pytest.fixture
def notes(vault):
    vault.write("10-projects/site/notes/db.md", "We use the Postgres database.\n")
    vault.write("10-projects/app/notes/db.md", "We use the Oracle database.\n")
    vault.write("70-decisions/tabs.md", decision("tabs"))
    vault.append("00-global/RULES.md", "\n## Dev Rules\n- tests: run them first\n")
    vault.commit()
    return vault


def connected(vault, folder, project="site"):
    folder = Folder(folder)
    folder.root.mkdir(exist_ok=True)
    folder.git("init", "-q")
    assert folder.fedmem("connect", "claude", "--project", project, "--vault", vault.root, "--yes").returncode == 0
    return folder


def test_importing_the_package_loads_only_the_api(home):
    program = "import sys, fedmem; print(*sorted(name for name in sys.modules if name.startswith(('fedmem', 'click'))))"
    loaded = Folder(home).run(sys.executable, "-c", program).stdout.split()
    assert loaded == ["fedmem", "fedmem.api", "fedmem.api.memory", "fedmem.errors"]


def test_the_manuals_example_runs(notes, home):
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.DOTALL)[1]
    result = Folder(home).run(sys.executable, "-c", example.replace('"~/memory"', repr(str(notes.root))))
    assert "Postgres" in result.stdout and "Oracle" not in result.stdout, result.stderr
    [suggestion] = notes.json("review", "--list")["suggestions"]
    assert (suggestion["origin_project"], suggestion["source"]) == ("site", "agent")


def test_each_documented_method_gives_its_documented_fields(notes):
    memory = Memory(notes.root, "agent", project="site")
    person = Memory(notes.root, "human")
    notes.write("20-domains/engineering/dead.md", DEAD_LINK)
    results = {
        "search": memory.search("database", types="note")[0],
        "brief": memory.brief(),
        "show": memory.show("db"),
        "list": memory.list()[0],
        "read": memory.read("10-projects/site/notes/db.md"),
        "rules": memory.rules()[0],
        "history": memory.history("tabs")[0],
        "packs": memory.packs()[0],
        "context": memory.context("code-work"),
        "propose": memory.propose("Deploys are on Mondays.", tags="ops"),
        "remember": person.remember("Giraffes are tall."),
        "forget": person.forget("giraffes"),
        "save": person.save(lambda shown: True),
        "lint": memory.lint()[0],
    }
    rows = re.findall(r"^\| `(\w+)\(.*?` \| (.*?)(?:\. The fields.*)? \|$", (ROOT / "docs/python.md").read_text(), re.M)
    assert [name for name, _ in rows] == list(results)
    for name, description in rows:
        assert [field for field in re.findall(r"`(\w+)`", description) if not hasattr(results[name], field)] == []


def test_the_actor_is_the_argument_and_not_the_environment(notes, monkeypatch):
    with pytest.raises(Refusal, match="only a person"):
        Memory(notes.root, "agent", everything=True).search("database")
    monkeypatch.setenv("FEDMEM_ACTOR", "agent")
    assert len(Memory(notes.root, "human", everything=True).search("Postgres Oracle")) == 2
    with pytest.raises(FedmemError, match="not an actor"):
        Memory(notes.root, "person")


def test_only_a_persons_program_chooses_its_agents_project(notes, tmp_path, monkeypatch):
    connected(notes, tmp_path / "code")
    assert len(Memory(notes.root, "agent", project="app").search("Oracle")) == 1
    monkeypatch.setenv("FEDMEM_ACTOR", "agent")
    with pytest.raises(Refusal, match="can name no project"):
        Memory(notes.root, "agent", project="app")


def test_one_memory_sees_later_commits(notes):
    memory = Memory(notes.root, "agent", project="site")
    assert memory.search("zebra") == []
    notes.write("10-projects/site/notes/zebra.md", "A zebra.\n")
    notes.commit()
    assert [hit.path for hit in memory.search("zebra")] == ["10-projects/site/notes/zebra.md"]


@pytest.mark.slow
@pytest.mark.parametrize("options", [(), ("--format", "text"), ("--format", "json")])
def test_an_agent_is_not_shown_another_clients_staged_line(vault, tmp_path, options):
    code = connected(vault, tmp_path / "code")
    vault.write("30-clients/globex/deal.md", DEAD_LINK)
    vault.git("add", "-A")
    result = code.fedmem("lint", "--staged", *options, env=AGENT)
    assert result.returncode == 1 and "only a person can lint" in result.stderr
    assert "zeppelin" not in result.stdout + result.stderr
    assert "zeppelin" in code.fedmem("lint", "--staged").stdout


@pytest.mark.slow
def test_an_agent_can_commit_in_a_connected_repository_that_holds_the_vault(vault, tmp_path):
    code = Folder(tmp_path)
    (vault.root / ".git").rename(tmp_path.parent / f"{tmp_path.name}-old-git")
    code.git("init", "-q")
    code.commit()
    connected(vault, tmp_path)
    code.write("main.py", "print()\n")
    code.git("add", "-A")
    assert code.fedmem("lint", "--staged", env=AGENT).returncode == 0

    vault.write("30-clients/globex/deal.md", DEAD_LINK)
    code.git("add", "-A")
    result = code.fedmem("lint", "--staged", env=AGENT)
    assert "policy/protected" in result.stdout and "zeppelin" not in result.stdout


def test_a_confirm_function_that_returns_false_cancels(notes):
    person = Memory(notes.root, "human", project="site")
    notes.write("40-workflows/deploy.md", "Deploy by hand.\n")
    head = notes.git("rev-parse", "HEAD")
    with pytest.raises(Refusal, match="not confirmed"):
        person.save(lambda shown: False)
    with pytest.raises(Refusal, match="not confirmed"):
        person.forget("Postgres", lambda shown: False)
    with pytest.raises(Refusal, match="not confirmed"):
        person.forget("Postgres", lambda shown: None)
    assert notes.git("rev-parse", "HEAD") == head
    assert person.save(lambda shown: True).paths == ["40-workflows/deploy.md"]


@pytest.mark.parametrize("method", ["propose", "remember"])
def test_an_unknown_field_is_named(notes, method):
    with pytest.raises(FedmemError, match="no field `tag`") as raised:
        getattr(Memory(notes.root, "human"), method)("The CDN is Fastly.", tag=["cdn"])
    assert raised.value.remedy == "Did you mean `tags`?"


def test_a_moment_counts_as_its_day(notes):
    now = datetime.now()
    assert Memory(notes.root, "human", project="site", as_of=now).search("Postgres")
    memory = Memory(notes.root, "human", project="site")
    assert memory.list(on=now) == memory.list(on=now.date()) != []


def test_a_time_in_a_query_is_found_as_of_any_later_day(notes):
    assert Memory(notes.root, "human", project="site", as_of=date.max).search("Postgres this year")


def test_nothing_is_forgotten_in_the_past(notes):
    with pytest.raises(FedmemError, match="the past cannot be changed"):
        Memory(notes.root, "human", project="site", as_of=date.today()).forget("Postgres")


@pytest.mark.parametrize("name", ["tags", "types"])
def test_too_many_filters_are_refused_and_do_not_damage_the_index(notes, name):
    with pytest.raises(FedmemError, match="at most 100"):
        Memory(notes.root, "human").search("database", **{name: [str(number) for number in range(1200)]})


def test_one_rule_may_be_named_without_a_list(notes):
    notes.write("20-domains/engineering/dead.md", DEAD_LINK)
    memory = Memory(notes.root, "human")
    assert [finding.rule for finding in memory.lint(select="link")] == ["link/missing"]
    assert "link/missing" not in [finding.rule for finding in memory.lint(ignore="link")]


def test_a_folder_under_an_unknown_users_home_is_no_vault():
    with pytest.raises(FedmemError, match="is not a vault"):
        Memory("~no-such-user/memory").search("anything")
