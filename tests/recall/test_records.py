"""Decision records in the vault: what is served, what the linter says, and what `status` counts."""

import pytest

from fedmem.index.filters import Filter
from tests.support import decision

FOLDER = "10-projects/site/doc/adr"
OLD = f"{FOLDER}/0001-mysql.md"
NEW = f"{FOLDER}/0002-postgres.md"
NOTE = "20-domains/engineering/queues.md"


def served(memory, project="site"):
    return set(memory.reader(project).paths(Filter(kinds=["decision", "note"])))


def findings(run, *paths):
    found = run("lint", "--format", "json").json()["findings"]
    return [(finding["rule"], finding["severity"]) for finding in found if finding["path"].startswith(paths)]


def unreadable(run):
    checks = run("status", "--format", "json").json()["signs"]
    return [detail for check in checks if check["name"] == "unreadable" for detail in check["details"]]


def test_what_adr_tools_writes_is_a_chain_of_two_with_no_finding(memory, run):
    old = "# 1. MySQL\n\nDate: 2026-01-05\n\n## Status\n\nSuperseded by [2. Postgres](0002-postgres.md)\n"
    new = "# 2. Postgres\n\nDate: 2026-02-05\n\n## Status\n\nAccepted\n\nSupersedes [1. MySQL](0001-mysql.md)\n"
    memory.add({OLD: old, NEW: new})
    assert served(memory) == {NEW}
    assert findings(run, FOLDER) == []
    history = run("history", "ADR-2", "--project", "site").out
    assert history.index("0001-mysql") < history.index("0002-postgres")


def test_a_partly_replaced_record_is_served_with_a_pointer_even_after_a_fix(memory, run):
    memory.add(
        {OLD: "# MySQL\n\nStatus: Accepted\n", NEW: '# Spans\n\n**Supersedes:** the "span" decision in ADR-0001\n'}
    )
    run("lint", "--fix")
    assert memory.read(OLD) == "# MySQL\n\nStatus: Accepted\n"
    assert memory.reader().read(OLD).labels == (f"partly replaced by {NEW}",)


def test_a_pointer_never_names_a_clients_record_to_others(memory):
    shared = "70-decisions/0001-mysql.md"
    memory.add({shared: "# MySQL\n", "30-clients/acme/70-decisions/0002-b.md": "# B\n\nAmends: 0001-mysql\n"})
    assert memory.reader("app").read(shared).labels == ()


def test_madr_records_need_no_edit(memory, run):
    files = {
        "70-decisions/0001-a.md": "---\nparent: Decisions\nnav_order: 1\n---\n# A\n\n![A figure](missing.png)\n",
        "70-decisions/0002-b.md": "---\nstatus: accepted\ndate: 2026-01-05\ndecision-makers: Ann\n---\n# B\n",
        "70-decisions/0003-c.md": "---\nstatus: on hold\n---\n# C\n",
        "70-decisions/0004-d.md": "# D\n\nStatus: Implemented\n\n## Decision\n\n**Scope**: changed files only\n",
        "70-decisions/template.md": '---\nstatus: "{proposed | accepted}"\ndate: {YYYY-MM-DD}\n---\n# T\n[x](x.md)\n',
    }
    memory.add(files)
    assert findings(run, "70-decisions/") == [("link/missing", "warning")]
    assert served(memory) == {"70-decisions/0001-a.md", "70-decisions/0002-b.md", "70-decisions/0004-d.md"}
    assert unreadable(run) == []


def test_a_scope_deep_in_the_text_still_confines_if_it_names_a_project(memory):
    memory.add({"70-decisions/0001-a.md": "# A\n\n## Decision\n\nWe do it.\n\n**Scope**: site\n"})
    assert (served(memory), served(memory, "app")) == ({"70-decisions/0001-a.md"}, set())


@pytest.mark.parametrize("field", ["status: obsolete", "superseded_by: '[[other]]'"])
def test_a_note_that_says_that_it_was_replaced_is_withheld(memory, field):
    memory.add({NOTE: f"---\n{field}\n---\n# Queues\n", "20-domains/engineering/b.md": "---\nstatus: draft\n---\nB\n"})
    assert served(memory) == {"20-domains/engineering/b.md"}


def test_a_note_is_withheld_for_as_long_as_another_supersedes_it(memory):
    newer = "20-domains/engineering/streams.md"
    memory.add({NOTE: "# Queues\n"})
    assert served(memory) == {NOTE}
    memory.add({newer: '---\nsupersedes: "[[queues]]"\n---\n# Streams\n'})
    assert served(memory) == {newer}
    memory.add({NOTE: "# Queues, edited\n"})
    assert served(memory) == {newer}
    memory.add({newer: "# Streams\n"})
    assert served(memory) == {NOTE, newer}


@pytest.mark.parametrize("path", ["30-clients/globex/b.md", "90-inbox/b.md", "99-archive/inbox/b.md"])
def test_no_suggestion_or_clients_note_can_withdraw_a_shared_one(memory, path):
    memory.add({NOTE: "# Queues\n", path: "---\nsupersedes: queues\n---\n# B\n"})
    assert served(memory) == {NOTE}


def test_two_clients_may_each_have_an_adr_001(memory, run):
    memory.add({f"30-clients/{client}/70-decisions/a.md": decision("ADR-001") for client in ("acme", "globex")})
    assert findings(run, "30-clients/acme/70", "30-clients/globex/70") == []


def test_a_project_property_is_served_or_reported(memory, run):
    text = "---\nproject: Website redesign\n---\n# Plan\n"
    settings = 'format = 1\n[scope.places]\n"Site/**" = "project:site"\n"Notes/**" = "shared"\n'
    memory.add({".fedmem.toml": settings, "Site/a.md": text, "10-projects/site/b.md": text, "Notes/c.md": text})
    assert (served(memory), served(memory, "app")) == ({"Site/a.md", "10-projects/site/b.md"}, set())
    assert findings(run, "Site/", "10-projects/site/b", "Notes/") == [("scope/unknown", "warning")]
    assert unreadable(run) == ["Notes/c.md: it names a project or client that does not exist"]


def test_status_counts_what_cannot_be_read_whatever_the_baseline_says(memory, run):
    files = {
        OLD: "# A\n\nStatus: Flibbered\n",
        NEW: "---\nstatus: [accepted\n---\n",
        "70-decisions/0003-c.md": "# C\n\nStatus: Accepted\nScope: acmee\n",
    }
    memory.add(files)
    assert run("lint", "--write-baseline").code == 0
    assert findings(run, *files) == []
    assert served(memory) == set()
    assert [line.partition(":")[0] for line in unreadable(run)] == list(files)


def test_git_crypt_is_named(memory, run):
    memory.add({NOTE: b"\0GITCRYPT\0\xff\xfe\x80"})
    assert "git-crypt" in run("lint", NOTE).out
    assert "git-crypt" in unreadable(run)[0]


def test_a_note_that_rests_on_a_superseded_decision_is_reported_but_not_its_successor(memory, run):
    files = {
        "70-decisions/mysql.md": decision("mysql", "superseded"),
        "70-decisions/postgres.md": decision("postgres", body="It replaces [[mysql]].\n", supersedes="mysql"),
        "70-decisions/README.md": "- [[mysql]]\n",
        "20-domains/engineering/story.md": "We went from [[mysql]] to [[postgres]].\n",
        NOTE: "Queues follow [[mysql]].\n",
    }
    memory.add(files)
    assert findings(run, NOTE) == [("decision/rests-on-superseded", "warning")]
    assert findings(run, *files) == findings(run, NOTE)
