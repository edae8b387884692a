"""The index follows the vault, whatever happens to either."""

import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress

import pytest

from fedmem.access import Access
from fedmem.actor import AGENT, PERSON
from fedmem.errors import FedmemError
from fedmem.git.repository import Repository
from fedmem.index import store, target, update, word_search
from fedmem.index.reader import reader_for
from fedmem.recall.search import search
from fedmem.vault.vault import Vault
from tests.support import decision

NOTE = "20-domains/engineering/note.md"


def found(reader, query="cache"):
    return {hit.path: hit.labels for hit in search(reader, query, limit=100)}


def index_file(memory):
    (file,) = Vault(memory.root).state_dir.glob("recall-*.sqlite")
    return file


def test_a_person_sees_an_edit_labelled_and_an_agent_only_once_it_is_committed(memory):
    memory.add({NOTE: "Cache."})
    memory.write(NOTE, "Queue.")
    assert (found(memory.person()), found(memory.person(), "queue")) == ({}, {NOTE: ("uncommitted",)})
    memory.git("add", "-A")
    assert (found(memory.reader()), found(memory.reader(), "queue")) == ({NOTE: ("unsaved edits",)}, {})
    memory.commit()
    assert found(memory.reader(), "queue") == found(memory.person(), "queue") == {NOTE: ()}


def test_an_agent_gets_the_settings_and_the_project_as_committed(memory):
    memory.add({"loose/a.md": "Cache.", "30-clients/globex/b.md": "Cache."})
    memory.write(".fedmem.toml", 'format = 1\n[scope.places]\n"loose/**" = "shared"\n')
    memory.write("10-projects/site/PROJECT.md", "---\nclient: globex\n---\n")
    assert found(memory.person()).keys() == {"loose/a.md", "30-clients/globex/b.md"}
    assert found(memory.reader()) == {}
    memory.commit()
    assert found(memory.reader()).keys() == {"loose/a.md", "30-clients/globex/b.md"}


@pytest.mark.parametrize("committed", [True, False])
def test_deleted_text_leaves_the_index_file(memory, committed):
    memory.write(NOTE, "A xylophone cache.")
    if committed:
        memory.commit()
    assert found(memory.person(), "xylophone")
    (memory.root / NOTE).unlink()
    if committed:
        memory.commit()
    assert found(memory.person(), "xylophone") == {}
    assert b"ylophon" not in index_file(memory).read_bytes()


def test_text_deleted_by_a_commit_leaves_even_if_only_agents_read_after_it(memory):
    memory.add({NOTE: "A xylophone."})
    memory.write("20-domains/engineering/draft.md", "Draft.")
    assert found(memory.person(), "xylophone")
    memory.add({NOTE: "Gone."})
    assert found(memory.reader(), "xylophone") == {}
    assert b"ylophon" not in index_file(memory).read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_a_refreshed_index_answers_as_a_new_one_would(memory, tmp_path, seed):
    rng = random.Random(seed)
    head = ["", "---\nstatus: wrong\n---\n", "---\nclient: globex\n---\n", "---\ntags: [a]\n---\n"]
    contents = {
        NOTE: [first + body for first in head for body in ("Cache.", "Cache cache.", "---\nstatus: x\n---\nCache.")],
        "30-clients/globex/a.md": ["Cache.", "Other cache."],
        "70-decisions/old.md": [decision("old", body="Cache."), "Status: approved\nScope: fresh\n\nCache."],
        "70-decisions/new.md": [decision("new", status, supersedes="old") for status in ("approved", "pending")],
        "30-clients/fresh/a.md": ["Cache."],
        "10-projects/site/PROJECT.md": [
            f"---\nclient: {name}\ndomains: engineering\n---\n" for name in ("acme", "globex")
        ],
    }
    for step in range(20):
        path = rng.choice(list(contents))
        if rng.random() < 0.25 and "PROJECT" not in path:
            (memory.root / path).unlink(missing_ok=True)
        else:
            memory.write(path, rng.choice(contents[path]))
        rng.choice([memory.commit, memory.commit, lambda: memory.git("checkout", "-q", "."), str, str])()
        fresh, agent = Vault(memory.root), rng.random() < 0.5
        fresh.state_dir = tmp_path / str(step)
        assert search(memory.reader(agent=agent), "cache") == search(
            reader_for(fresh, Access(AGENT if agent else PERSON), project="site"), "cache"
        )


def test_it_survives_rewritten_history(memory):
    memory.add({NOTE: "Cache."})
    assert found(memory.reader())
    memory.git("reset", "-q", "--hard", "HEAD~")
    memory.git("reflog", "expire", "--expire=now", "--all")
    (memory.root / ".git/ORIG_HEAD").unlink()
    memory.git("prune", "--expire=now")
    assert found(memory.reader()) == {}


@pytest.mark.parametrize("damage", ["garbage", "cut", "empty", "zeroed", *range(8)])
def test_a_damaged_index_is_rebuilt(memory, damage):
    memory.add({NOTE: "Cache."})
    memory.reader()
    data = index_file(memory).read_bytes()
    if damage == "zeroed":
        start = data.index(b'{"trust": "approved"') - 4  # with the header of its row
        data = data[:start] + bytes(20) + data[start + 20 :]
    elif isinstance(damage, int):
        page = random.Random(damage).randrange(len(data) // 4096) * 4096
        data = data[:page] + b"\xff" * 4096 + data[page + 4096 :]
    index_file(memory).write_bytes({"garbage": b"x" * 9000, "cut": data[:9000], "empty": b""}.get(damage, data))
    assert found(memory.reader()) == {NOTE: ()}


def test_a_rebuild_in_the_middle_of_a_read_keeps_the_scope(memory):
    memory.reader()
    memory.add(
        {
            "00-global/theirs.md": "---\nclient: globex\n---\nCache.",
            "00-global/wrong.md": "---\nstatus: wrong\n---\nCache.",
        }
    )
    memory.add({NOTE: "Cache."})
    reader = memory.reader()
    assert found(reader) == {NOTE: ()}
    with index_file(memory).open("r+b") as file:
        file.write(b"x" * 100)
    assert found(reader) == {NOTE: ()}
    assert index_file(memory).read_bytes().startswith(b"SQLite")


def test_search_works_where_the_index_cannot_be_made(memory):
    memory.add({NOTE: "Cache."})
    memory.write(".git/fedmem", "a file, where the folder should be")
    assert found(memory.reader()) == {NOTE: ()}


def test_a_locked_index_is_not_waited_for_for_ever_and_serves_nothing_stale(memory, monkeypatch):
    monkeypatch.setattr(store, "_WAIT_SECONDS", 0.01)
    memory.add({NOTE: "Cache."})
    memory.reader()
    memory.add({NOTE: "---\nstatus: wrong\n---\nCache.", "00-global/new.md": "Cache."})
    for kind in ("IMMEDIATE", "EXCLUSIVE"):
        other = sqlite3.connect(index_file(memory))
        other.execute(f"BEGIN {kind}")
        assert found(memory.reader()) == {"00-global/new.md": ()}
        other.close()


def test_a_reader_never_gains_by_another_process_refreshing(memory):
    memory.add({NOTE: "Cache."})
    older = memory.reader()
    memory.add({NOTE: "---\nclient: globex\n---\nCache."})
    memory.reader("app")
    assert found(older) == {}


def test_processes_that_start_together_agree(memory):
    memory.add({f"00-global/{number}.md": f"Cache {number}." for number in range(150)})
    command = [sys.executable, "-m", "fedmem", "search", "cache 7"]
    started = [
        subprocess.Popen(command, cwd=memory.root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) for _ in range(4)
    ]
    (output,) = {process.communicate()[0] for process in started}
    assert output.startswith(b"00-global/7.md")


def test_a_large_first_index_reports_progress_and_is_shared_among_processes(memory):
    memory.add({f"00-global/{number}.md": f"Note n{number}." for number in range(820)})
    reports = []
    reader = memory.reader(progress=lambda *report: reports.append(report))
    assert reports == [(0, 828), (480, 828), (828, 828)]
    assert [found(reader, f"n{number}") for number in (0, 819)] == [{"00-global/0.md": ()}, {"00-global/819.md": ()}]


def test_a_vault_in_a_folder_of_its_repository(memory, tmp_path):
    outer = type(memory)(tmp_path / "outer")
    shutil.copytree(memory.root, outer.root / "mem ory", ignore=shutil.ignore_patterns(".git"))
    outer.git("init", "-q")
    outer.add({f"mem ory/{NOTE}": "Cache.", "00-global/outside.md": "Cache."})
    outer.write("mem ory/00-global/new note.md", "Cache.")
    inner = type(memory)(outer.root / "mem ory")
    assert found(inner.person()) == {NOTE: (), "00-global/new note.md": ("uncommitted",)}
    assert found(inner.reader()) == {NOTE: ()}


def test_without_a_commit_or_without_git_only_a_person_is_served(memory):
    memory.write(NOTE, "Cache.")
    (memory.root / ".git").rename(memory.root.parent / "moved")
    assert found(memory.person()) == {NOTE: ("uncommitted",)}
    with pytest.raises(FedmemError, match="not in a git repository"):
        memory.reader()
    memory.git("init", "-q")
    assert found(memory.person()) == {NOTE: ("uncommitted",)}
    assert found(memory.reader(None)) == {}


def test_a_bad_note_is_not_served_and_stops_nothing(memory):
    bad = {
        "yaml": "---\na: b: c\n---\nCache.",
        "latin": "Cache é".encode("latin-1"),
        "wide": "Cache".encode("utf-16-le"),
    }
    memory.add({NOTE: "Cache.", **{f"00-global/{name}.md": text for name, text in bad.items()}})
    assert found(memory.reader()) == {NOTE: ()}


def test_a_warm_search_or_pack_loads_no_parser(memory):
    memory.add(
        {NOTE: "---\ntags: [a]\n---\nCache.", "60-context-packs/p.md": "---\ntags: [a]\n---\nUse:\n- /20-domains/\n"}
    )
    memory.fedmem("rules")
    for command in (["search", "cache"], ["context", "p"]):
        result = memory.run(sys.executable, "-X", "importtime", "-m", "fedmem", *command)
        assert NOTE in result.stdout
        assert not {"yaml", "jsonschema", "re2", "wcmatch"} & set(result.stderr.split())


@pytest.fixture
def git_commands(monkeypatch):
    """The name of each git command that has been run since the list was last cleared."""
    commands = []
    start = Repository.start

    def record(repository, *arguments, **options):
        commands.append(arguments[0])
        return start(repository, *arguments, **options)

    monkeypatch.setattr(Repository, "start", record)
    return commands


def test_an_agents_search_checks_the_whole_vault_only_if_a_result_differs_on_disk(memory, git_commands):
    other = "20-domains/engineering/other.md"
    memory.add({NOTE: "Cache.", other: "Queue."})
    memory.write(other, "Queues.")
    assert found(memory.reader()) == {NOTE: ()}
    assert "status" not in git_commands
    assert found(memory.reader(), "queue") == {other: ("unsaved edits",)}


def test_line_ends_that_git_converts_are_not_an_unsaved_edit(memory):
    memory.git("config", "core.autocrlf", "true")
    (memory.root / NOTE).write_bytes(b"Cache.\r\n")
    memory.commit()
    assert found(memory.reader()) == {NOTE: ()}


@pytest.mark.parametrize("count", [50, 250])
def test_notes_deleted_on_disk_do_not_crowd_out_the_one_that_is_left(memory, count):
    deleted = {f"20-domains/engineering/gone/{number}.md": "Cache." for number in range(count)}
    memory.add({**deleted, NOTE: "A longer note, which has the word cache only once."})
    shutil.rmtree(memory.root / "20-domains/engineering/gone")
    assert [hit.path for hit in search(memory.reader(), "cache", limit=1)] == [NOTE]
    assert deleted.keys().isdisjoint(memory.reader().paths())


def test_a_search_that_finds_nothing_checks_the_vault_once(memory, run, git_commands):
    assert "--project" in run("search", "cache").err
    assert git_commands.count("status") == 1


@pytest.fixture
def large(memory, monkeypatch):
    """A vault that counts as large, and in which git has saved its list of untracked files."""
    monkeypatch.setattr(target, "_LARGE_GIT_INDEX_BYTES", 0)
    memory.add({NOTE: "Queue.", ".gitignore": "ignored*\n", "20-domains/engineering/old": "Queue."})
    (memory.root / "20-domains/engineering/empty").mkdir()
    assert found(memory.person()) == {}
    assert has_untracked_cache(memory)
    return memory


def has_untracked_cache(memory):
    return b"UNTR" in (memory.root / ".git/index").read_bytes()


@pytest.mark.parametrize("folders", [1, 60])
def test_a_person_finds_every_unsaved_note_in_a_large_vault(large, folders):
    (large.root / "20-domains/engineering/old").unlink()
    names = ["note.md", "new.md", "empty/new.md", "old/new.md", "a b/[c]/new.md"]
    names += [f"{number}/new.md" for number in range(folders)]
    paths = [f"20-domains/engineering/{name}" for name in names]
    for path in [*paths, "20-domains/engineering/ignored.md", "20-domains/engineering/0/ignored.md"]:
        large.write(path, "Cache.")
    assert found(large.person()) == dict.fromkeys(paths, ("uncommitted",))

    large.write(".gitignore", "")
    assert len(found(large.person())) == len(paths) + 2


def test_a_search_of_a_large_vault_writes_to_gits_index_only_once_a_day(large):
    before = (large.root / ".git/index").read_bytes()
    large.write("20-domains/engineering/new.md", "Cache.")
    assert found(large.person())
    assert (large.root / ".git/index").read_bytes() == before


@pytest.mark.parametrize("reason", ["small", "turned off", "locked"])
def test_a_search_leaves_gits_index_alone(memory, monkeypatch, reason):
    if reason != "small":
        monkeypatch.setattr(target, "_LARGE_GIT_INDEX_BYTES", 0)
    if reason == "turned off":
        memory.git("config", "core.untrackedCache", "no")
    if reason == "locked":
        memory.write(".git/index.lock", "")
    before = (memory.root / ".git/index").read_bytes()
    memory.write(NOTE, "Cache.")
    assert found(memory.person()) == {NOTE: ("uncommitted",)}
    assert (memory.root / ".git/index").read_bytes() == before


@pytest.mark.parametrize("query", ["cache queue zebra", "cache queue", '"cache" queue'])
def test_common_terms_give_the_same_results_when_promising_notes_are_scored_first(memory, monkeypatch, query):
    texts = ["Cache."] * 60 + ["Queue."] * 60 + ["Cache of the queue."] * 45 + ["Zebra."]
    memory.add({f"20-domains/engineering/{number}.md": text for number, text in enumerate(texts)})

    def results():
        return [search(memory.reader(), query, limit=limit) for limit in (10, 100)]

    expected = results()
    assert [len(hits) for hits in expected] == [10, 100]
    monkeypatch.setattr(word_search, "_MAX_NOTES_OF_RARE_TERM", 20)
    assert results() == expected


def test_scores_are_the_same_if_the_index_file_is_deleted_while_a_reader_is_open(memory):
    memory.add({NOTE: "Cache.", "20-domains/engineering/other.md": "Cache of the queue."})
    expected = search(memory.reader(), "cache queue")
    reader = memory.reader()
    with suppress(PermissionError):  # Windows does not delete an open file.
        index_file(memory).unlink()
    assert search(reader, "cache queue") == expected != []


def test_many_edits_do_not_split_the_full_text_index_into_ever_more_segments(memory, monkeypatch):
    monkeypatch.setattr(update, "_PAGES_PER_MERGE", 2)
    words = [f"w{number}x" for number in range(60_000)]
    memory.add({f"20-domains/engineering/{part}.md": " ".join(words[part::6]) for part in range(6)})
    for edit in range(25):
        memory.write(NOTE, f"Cache number {edit}.")
        assert found(memory.person()) == {NOTE: ("uncommitted",)}
    with closing(sqlite3.connect(index_file(memory))) as database:
        [(segments,)] = database.execute("SELECT count(DISTINCT segid) FROM words_idx")
    assert segments < 20
