"""`fedmem show` and `list`, and the dates of what is served."""

import pytest

from fedmem.recall.context import assemble
from fedmem.recall.prompt_matches import clear_matches
from tests.support import decision

SITE = "10-projects/site"
QUEUE = f"{SITE}/notes/Queue plan.md"


@pytest.fixture
def notes(memory):
    files = {
        QUEUE: "---\nid: N-7\naliases: [Broker]\n---\n# How we queue\nZebra workers drain it.\n",
        f"{SITE}/notes/wiki.md": "---\ndate: 2025-05-05\ntype: fact\n---\nSee [[queue plan#Top|this]] on zebras.",
        f"{SITE}/notes/2025-06-06.md": "See [it](Queue%20plan.md).",
        f"{SITE}/notes/words.md": "---\ncreated: 2025-04-04\n---\nA queue plan, `[[Queue plan]]`.",
        f"{SITE}/notes/draft.md": "---\nstatus: pending\nid: N-8\n---\n[[Queue plan]]",
        "10-projects/app/notes/secret.md": "---\nid: N-9\n---\n# Merger\n[[Queue plan]]",
        "70-decisions/a.md": decision("a", date="2024-01-10"),
        "70-decisions/b.md": decision("b", "superseded", date="2024-03-10", supersedes="a"),
        "70-decisions/c.md": decision("c", date="2024-05-10", supersedes="b"),
        "70-decisions/d.md": decision("d", "rejected", date="2024-06-10", supersedes="c"),
    }
    memory.add(files, date="2026-02-02")
    return memory


@pytest.mark.parametrize(
    "name", [QUEUE, "queue plan", "notes/Queue plan.md", "n-7", "Broker", "How we queue", "[[Queue plan#Top|x]]"]
)
def test_a_note_is_shown_by_any_of_its_names(notes, run, name):
    assert run("show", name, "--project", "site", agent=True).out == (
        f"{QUEUE} (2026-02-02)\n\n# How we queue\nZebra workers drain it.\n\n"
        f"Linked from:\n- {SITE}/notes/2025-06-06.md\n- {SITE}/notes/wiki.md\n"
    )


def test_a_hidden_note_looks_like_a_missing_one(notes, run):
    missing = run("show", "nothing", "--project", "site", agent=True)
    assert missing.code != 0 and "no such note" in missing.err
    hidden = ["secret", "N-9", "Merger", "10-projects/app/notes/secret.md", "draft", "N-8", "a", "[[b]]"]
    for name in [*hidden, "", '"', "*", "../x", "[[#x]]", "\udcff"]:
        shown = run("show", name, "--project", "site", agent=True)
        assert (shown.code, shown.out, shown.err) == (missing.code, "", missing.err)
    assert run("show", "a", "--history", agent=True).code != 0
    assert run("show", "a", "--history", "--format", "json").json()["status"] == "superseded"


def test_a_shared_name_means_the_projects_note_or_lists_the_choices(memory, run):
    memory.add({f"{folder}/plan.md": "x" for folder in (SITE, "20-domains/writing", "20-domains/engineering")})
    assert run("show", "plan", "--project", "site").out.startswith(f"{SITE}/plan.md")
    error = run("show", "plan", agent=True).err
    assert "2 notes" in error and "20-domains/writing/plan.md" in error and SITE not in error


def test_the_list_is_the_scope_newest_first(notes, run):
    listed = run("list", "--project", "site", "--format", "json", agent=True).json()["notes"]
    assert [(note["date"], note["title"], note["type"], note["status"]) for note in listed] == [
        ("2026-02-02", "How we queue", "note", "approved"),
        ("2025-06-06", "2025-06-06", "note", "approved"),
        ("2025-05-05", "wiki", "fact", "approved"),
        ("2025-04-04", "words", "note", "approved"),
        ("2024-05-10", "c", "decision", "approved"),
    ]
    assert run("list", "--project", "site", "--type", "fact").out == f"2025-05-05  fact  wiki  {SITE}/notes/wiki.md\n"
    assert "YYYY-MM-DD" in run("list", "--on", "soon").err


@pytest.mark.parametrize(
    ("day", "held"),
    [("2024-01-09", ""), ("2024-01-10", "a"), ("2024-03-09", "a"), ("2024-03-10", "b"), ("2024-07-01", "c")],
)
def test_a_day_lists_what_held_then(notes, run, day, held):
    def titles(agent):
        listed = run("list", "--on", day, "--type", "decision", "--format", "json", agent=agent).json()["notes"]
        return "".join(note["title"] for note in listed)

    assert titles(agent=False) == held
    assert titles(agent=True) == ("c" if held == "c" else "")


def test_search_packs_and_prompts_carry_dates_that_later_commits_leave_alone(notes, run):
    notes.add({"60-context-packs/p.md": f"# p\n## Use\n- /{SITE}/notes/\n- /70-decisions/\n"}, date="2026-09-09")
    results = run("search", "zebra", "--project", "site", "--format", "json").json()["results"]
    assert {hit["path"]: hit["date"] for hit in results} == {QUEUE: "2026-02-02", f"{SITE}/notes/wiki.md": "2025-05-05"}
    assert f"{QUEUE} (2026-02-02)" in clear_matches(notes.reader(), "zebra workers", max_characters=900)[0]
    pack = assemble(notes.reader(), "p")
    assert f"{QUEUE}\nDate: 2026-02-02\n" in pack.text
    assert "70-decisions/c.md\nDate: 2024-05-10\n# c" in pack.text  # An old decision gets no warning.

    notes.add({QUEUE: "Zebra workers rest."}, date="2026-10-10")
    assert f"{QUEUE} (2026-10-10)" in run("search", "workers", "--project", "site").out


def test_a_second_search_does_not_ask_git_for_dates(notes, run, monkeypatch):
    run("search", "workers", "--project", "site")
    monkeypatch.setattr("fedmem.git.history.last_changed", None)
    notes.write("20-domains/writing/new.md", "A site that is not committed.")
    assert f"{SITE}/PROJECT.md (2026-01-01)" in run("search", "site", "--project", "site").out
