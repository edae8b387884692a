from datetime import date

import pytest

from fedmem.errors import FedmemError
from fedmem.recall import history
from fedmem.recall.rules import effective_rules
from fedmem.recall.search import search
from tests.support import decision

RULES = {
    "00-global/RULES.md": "## Dev Rules\n- commits: small\n\n## Company Rules\n- **Stack**: PostgreSQL\n- Be kind\n"
}
OWN = "10-projects/site/70-decisions"


def override(name, status="approved", day="2026-03-01", rule="company/stack/db"):
    fields = f"id: {name}\ndate: {day}\nstatus: {status}\napproved-by: Owner\nrule-override: {rule}"
    return f"---\n{fields}\n---\n# Override: Use {name}\n## Reason\nIt fits.\n"


def test_rules_come_in_order_with_the_newest_approved_override_in_place(memory, run):
    memory.add(
        {
            **RULES,
            "10-projects/site/RULES.md": "## Project Rules\n- deploy: Fridays\n## Company Rules\n- stack: forged\n",
            f"{OWN}/a.md": override("mongo", day="2026-03-02"),
            f"{OWN}/b.md": override("mysql"),
            f"{OWN}/c.md": override("redis", "pending", "2026-04-01"),
            f"{OWN}/d.md": override("guess", "unverified", "2026-04-01"),
            "70-decisions/nobodys.md": override("nobodys", day="2026-05-01"),
        }
    )
    assert run("rules", "--project", "site").out == (
        "## Company Rules\n"
        f"- stack: Use mongo. It fits. [override mongo: 2026-03-02, approved by Owner, {OWN}/a.md. "
        "It takes precedence over: PostgreSQL]\n- Be kind\n\n"
        "## Dev Rules\n- commits: small\n\n## Project Rules\n- deploy: Fridays\n"
    )
    for scope in (["--project", "app"], ["--client", "acme"], []):
        rules = run("rules", *scope, "--format", "json").json()["rules"]
        assert [rule["text"] for rule in rules] == ["PostgreSQL", "Be kind", "small"]


@pytest.mark.parametrize("label", ["## Scope\n\n", "## Escopo\n", "**Scope:** "])
def test_an_override_keeps_its_limits(memory, label):
    memory.add({**RULES, f"{OWN}/a.md": override("mongo") + f"\n{label}Only the\ncatalog.\n## Review\nIn May.\n"})
    assert effective_rules(memory.reader())[0].text == "Use mongo. It fits. Scope: Only the catalog."


@pytest.fixture
def timeline(memory):
    memory.add(
        {**RULES, "70-decisions/a.md": decision("db-1", body="Database: MySQL.", date="2026-02-01")}, date="2026-02-01"
    )
    later = {
        "70-decisions/b.md": decision("db-2", body="Database: Postgres.", supersedes="[db-1]", owner="Owner"),
        "70-decisions/c.md": decision("db-3", "pending", supersedes="db-2", date="2026-04-01"),
        "10-projects/app/70-decisions/d.md": decision("theirs", supersedes="db-1"),
        f"{OWN}/o.md": override("mongo"),
    }
    memory.add(later, date="2026-03-16")
    return memory


def test_history_shows_who_and_when_from_either_end(timeline, run):
    shown = run("history", "DB-1", "--project", "site").out
    assert shown == run("history", "db-3", "--project", "site").out
    assert shown.split("\n\n")[:2] == [
        "2026-02-01  db-1 [superseded]\n  70-decisions/a.md\n  decided by me\n  committed by Vault Owner on 2026-02-01",
        "2026-03-15  db-2 [approved]\n  70-decisions/b.md\n  decided by Owner\n"
        "  committed by Vault Owner on 2026-03-16\n  supersedes db-1",
    ]
    assert "db-3 [pending]" in shown and "theirs" not in shown
    assert "theirs" in run("history", "db-1", "--all").out


def test_an_agent_is_told_only_that_a_decision_was_superseded(timeline):
    steps = history.chain(timeline.reader(), "db-1")
    assert [(step.id, step.status, step.title, step.path) for step in steps] == [
        ("db-1", "superseded", "", ""),
        ("db-2", "approved", "db-2", "70-decisions/b.md"),
    ]


def test_mermaid_keeps_a_title_as_text_and_a_cycle_ends(memory, run):
    title = """'x"] --> y["<b>`#1;'"""
    memory.add(
        {
            "70-decisions/a.md": decision("a", title=title, supersedes="b"),
            "70-decisions/b.md": decision("b", supersedes="a"),
        }
    )
    assert run("history", "a", "--format", "mermaid").out == (
        "flowchart LR\n"
        '    d0["b<br/>superseded, 2026-03-15, me"]\n'
        '    d1["a<br/>x#34;#93; --#62; y#91;#34;#60;b#62;#96;#35;1#59;<br/>superseded, 2026-03-15, me"]\n'
        "    d1 -->|superseded by| d0\n    d0 -->|superseded by| d1\n"
    )


def test_as_of_answers_from_the_vault_as_it_stood(timeline, run):
    then = timeline.person(as_of=date(2026, 3, 1))
    assert [(hit.path, hit.labels) for hit in search(then, "database")] == [("70-decisions/a.md", ("now superseded",))]
    assert effective_rules(then)[0].override is None
    assert "override mongo" in run("rules", "--project", "site", "--as-of", "17 March 2026").out
    assert [hit.path for hit in search(timeline.person(), "database")] == ["70-decisions/b.md"]
    assert search(timeline.reader(as_of=date(2026, 3, 1)), "database") == []


def test_as_of_gives_old_text_without_keeping_it(memory):
    memory.add({"00-global/a.md": "A xylophone.", "00-global/b.md": "A xylophone."}, date="2026-02-01")
    (memory.root / "00-global/b.md").unlink()
    memory.add({"00-global/a.md": "A drum."}, date="2026-03-01")
    for agent, labels in ((True, [()]), (False, [(), ("since removed",)])):
        assert [
            hit.labels for hit in search(memory.reader(agent=agent, as_of=date(2026, 2, 15)), "xylophone")
        ] == labels
    assert not any(b"ylophon" in file.read_bytes() for file in (memory.root / ".git/fedmem").iterdir())


def test_a_branch_counts_from_the_day_that_it_was_merged(memory):
    memory.git("checkout", "-qb", "side")
    memory.add({"00-global/a.md": "Cache."}, date="2026-02-01")
    memory.git("checkout", "-q", "main")
    memory.git("merge", "-q", "--no-ff", "--no-commit", "side")
    memory.commit(date="2026-04-01")
    assert [len(search(memory.reader(as_of=date(2026, month, 9)), "cache")) for month in (3, 4)] == [0, 1]


def test_a_bad_day_gets_a_clear_error(memory, run):
    for year in (1, 2025):
        with pytest.raises(FedmemError, match="no commit on or before"):
            memory.reader(as_of=date(year, 1, 1))
    assert "could be 2026-04-03 or 2026-03-04" in run("rules", "--as-of", "03/04/2026").err
    assert run("rules", "--as-of", "9999-01-01").code == 0
