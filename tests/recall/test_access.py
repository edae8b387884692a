"""Who is served which scope."""

import pytest

from fedmem.errors import Refusal
from tests.support import decision

NOTES = {
    "global": "00-global/a.md",
    "engineering": "20-domains/engineering/a.md",
    "writing": "20-domains/writing/a.md",
    "research": "20-domains/research/a.md",
    "site": "10-projects/site/notes/a.md",
    "app": "10-projects/app/notes/a.md",
    "acme": "30-clients/acme/a.md",
    "globex": "30-clients/globex/a.md",
    "loose": "a.md",
}
SITE = {"global", "engineering", "writing", "site", "acme"}
SHARED = {"global", "engineering", "writing", "research"}


@pytest.fixture
def served(memory, run):
    memory.add(dict.fromkeys(NOTES.values(), "Cache."))

    def served(*options, **how):
        result = run("search", "cache", "--format", "json", *options, **how)
        paths = [hit["path"] for hit in result.json()["results"]] if result.code == 0 else None
        return result.code or {name for name, path in NOTES.items() if path in paths}

    return served


def test_a_person_names_any_scope(served):
    assert served() == SHARED
    assert served("--project", "Site") == SITE
    assert served("--project", "site", "--domain", "research") == {"global", "research", "site", "acme"}
    assert served("--client", "globex") == SHARED | {"app", "globex"}
    assert served("--domain", "writing") == {"global", "writing"}
    assert served("--all") == set(NOTES)
    assert served("--project", "site", "--client", "globex") == served("--project", "nope") == 2
    assert served("--all", "--client", "acme") == 2


def test_a_connection_is_a_persons_default(served, code_repository):
    assert served(cwd=code_repository) == SITE
    assert served("--project", "app", cwd=code_repository) == {"global", "engineering", "app", "globex"}


def test_a_connected_agent_may_narrow_and_never_widen(served, code_repository, copy_memory):
    def as_agent(*options):
        return served(*options, agent=True, cwd=code_repository)

    assert as_agent() == as_agent("--project", "site") == as_agent("--client", "acme") == SITE
    assert as_agent("--domain", "writing") == SITE - {"engineering"}
    for options in (
        ["--project", "app"],
        ["--client", "globex"],
        ["--domain", "research"],
        ["--all"],
        ["--inbox"],
        ["--history"],
        ["--status", "superseded"],
        ["--vault", copy_memory().root],
    ):
        assert as_agent(*options) == 1, options


def test_an_agent_that_leaves_its_repository_gets_only_shared_notes(served, code_repository):
    assert served(agent=True) == SHARED
    assert served("--project", "app", agent=True) == served("--client", "globex", agent=True) == 1


def test_where_nothing_is_connected_an_agent_names_its_project(served):
    assert served("--project", "site", agent=True) == SITE
    assert served("--all", agent=True) == 1


@pytest.mark.parametrize(
    ("command", "hidden", "absent"),
    [
        (["search", "x", "--project"], "app", "zzz"),
        (["search", "x", "--client"], "globex", "zzz"),
        (["search", "x", "--domain"], "researc", "zzz"),
        (["context"], "merger", "zzz"),
        (["context"], "merge", "zzz"),
        (["history"], "theirs", "zzz"),
    ],
)
def test_an_error_does_not_tell_what_exists_elsewhere(memory, run, code_repository, command, hidden, absent):
    memory.add(
        {
            "60-context-packs/merger.md": "---\nclient: globex\n---\nGoal: x\n",
            "10-projects/app/70-decisions/theirs.md": decision("theirs"),
        }
    )
    first, second = (run(*command, name, agent=True, cwd=code_repository) for name in (hidden, absent))
    assert first.code
    assert (first.code, first.out, first.err) == (second.code, second.out, second.err)


def test_read_takes_only_served_paths(memory):
    memory.add({**dict.fromkeys(NOTES.values(), "Cache."), "30-clients/globex.md": "Theirs."})
    reader = memory.reader()
    assert reader.read("/20-Domains\\engineering\\A").text == "Cache."
    for path in (
        NOTES["globex"],
        "30-clients/acme/../globex/a.md",
        "30-clients/globex.md",
        "../a.md",
        ".fedmem.toml",
        "\udc80",
    ):
        with pytest.raises(Refusal, match="no such note"):
            reader.read(path)


def test_links_and_paths_to_what_is_withheld_are_taken_out(memory):
    memory.add(
        {
            "30-clients/globex/Big merger.md": "x",
            "10-projects/app v2/PROJECT.md": "---\nclient: acme\ndomains: [engineering]\n---\n",
            "00-global/mistake.md": "---\nstatus: wrong\n---\n",
            "00-global/fine.md": "x",
            "00-global/a.md": (
                "[[big merger|the deal]], [it](../30-clients/globex/Big%20merger.md), 30-clients/globex/Big merger.md, "
                "`30-clients/globex/gone/`, [[mistake]], [[fine]], [[unwritten]], 10-projects/app v2/PROJECT.md"
            ),
        }
    )
    assert memory.reader("app v2").read("00-global/a.md").text == (
        "[withheld], [withheld], [withheld], `[withheld]`, [withheld], "
        "[[fine]], [[unwritten]], 10-projects/app v2/PROJECT.md"
    )
