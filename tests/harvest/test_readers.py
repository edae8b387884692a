import json
import sqlite3
import tracemalloc
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fedmem.agents.opencode import unquote_prompt
from fedmem.agents.records import MAX_RECORD_BYTES, Skipped
from fedmem.agents.transcripts import AGENTS_WITH_TRANSCRIPTS, reader
from fedmem.capture.prose import spoken
from tests.harvest.machine import RECORDED, bug_in, claude_record, decision_in

IN_FILES = AGENTS_WITH_TRANSCRIPTS[:4]


def read(agent):
    skipped = Skipped()
    (transcript,) = reader(agent).transcripts(skipped)
    messages = reader(agent).messages(transcript, skipped)
    said = [(message.speaker, message.text) for message in messages if spoken(message.text)]
    return said, skipped


def conversation(agent):
    return [
        ("person", f"{decision_in(agent)} Read notes.txt."),
        ("agent", "Understood, we decided to use Postgres."),
        ("person", "Why does the export crash?"),
        ("agent", bug_in(agent)),
    ]


@pytest.mark.parametrize("agent", AGENTS_WITH_TRANSCRIPTS)
def test_only_what_was_said_is_read(machine, agent):
    machine.install(agent)
    assert read(agent) == (conversation(agent), {})
    assert [transcript.folder for transcript in reader(agent).transcripts(Skipped())] == [str(machine.site.root)]


@pytest.mark.parametrize("agent", IN_FILES)
def test_damage_is_counted_and_the_rest_is_read(machine, agent):
    file = machine.install(agent)
    first, rest = file.read_bytes().split(b"\n", 1)
    damage = b'{"type": "from-the-future"}\n[1]\n\n\xff\xfe\xfd\n' + b"[" * 100_000 + b"\n"
    file.write_bytes((b"\xef\xbb\xbf" + first + b"\n" + damage + rest).replace(b"\n", b"\r\n") + b'{"type": "us')
    assert read(agent) == (conversation(agent), {"unknown": 2, "cut_off": 3})


def test_damaged_rows_are_counted(machine):
    with closing(sqlite3.connect(machine.install("opencode"))) as database, database:
        database.execute("""UPDATE part SET data = '{"type": "te' WHERE data LIKE '%"tool"%'""")
        database.execute("""UPDATE part SET data = '{"type": "new"}' WHERE data LIKE '%step-start%'""")
    with closing(sqlite3.connect(machine.install("hermes"))) as database, database:
        database.execute("UPDATE messages SET role = 'new' WHERE role = 'tool'")
    assert read("opencode") == (conversation("opencode"), {"cut_off": 1, "unknown": 3})
    assert read("hermes") == (conversation("hermes"), {"unknown": 1})


def test_a_database_is_read_while_its_agent_has_it_open(machine):
    with closing(sqlite3.connect(machine.install("hermes"), isolation_level=None)) as database:
        database.execute("UPDATE messages SET content = 'Only in the log.' WHERE id = 1")
        assert read("hermes")[0][0] == ("person", "Only in the log.")


def test_a_database_is_found_in_a_folder_whose_name_needs_escaping(machine, monkeypatch):
    folder = machine.install("hermes").parent
    moved = folder.rename(folder.with_name("100%41 #1 [é]"))
    monkeypatch.setenv("HERMES_HOME", str(moved))
    assert read("hermes") == (conversation("hermes"), {})


@pytest.mark.parametrize("agent", ["opencode", "hermes"])
def test_a_file_that_is_no_database_is_counted(machine, agent):
    machine.install(agent).write_text("not a database, " * 100)
    skipped = Skipped()
    assert list(reader(agent).transcripts(skipped)) == []
    assert skipped == {"unreadable": 1}


def test_a_huge_record_is_passed_over_without_being_held(machine):
    file = machine.talk(machine.site, "Before.", "x" * (10 * MAX_RECORD_BYTES), "After.")
    tracemalloc.start()
    found = read("claude")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == ([("person", "Before."), ("person", "After.")], {"too_large": 1})
    assert peak < file.stat().st_size / 2


@pytest.mark.parametrize("flag", ["isMeta", "isSidechain", "isCompactSummary"])
def test_what_claude_wrote_in_the_persons_name_is_not_theirs(machine, flag):
    file = machine.talk(machine.site, "Mine.")
    machine.home.append(file, claude_record("user", "Not mine.", machine.site.root, **{flag: True}))
    assert read("claude")[0] == [("person", "Mine.")]


def test_only_opencodes_own_quotes_are_taken_off():
    assert unquote_prompt('"Name it \\"x\\" please"') == 'Name it "x" please'
    assert unquote_prompt('"a" is not "b"') == '"a" is not "b"'


def mutated(value, draw):
    if draw(st.integers(0, 11)) == 11:
        return draw(st.sampled_from([None, 7, 1e300, "x", [], [None], {}, {"text": 1}]))
    if isinstance(value, dict):
        return {key: mutated(inner, draw) for key, inner in value.items()}
    return [mutated(inner, draw) for inner in value] if isinstance(value, list) else value


@pytest.mark.parametrize("agent", IN_FILES)
@settings(max_examples=20, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_a_field_of_any_type_yields_only_text(machine, agent, data):
    records = map(json.loads, (RECORDED / f"{agent}.jsonl").read_text().splitlines())
    machine.install(agent).write_text("".join(json.dumps(mutated(record, data.draw)) + "\n" for record in records))
    (transcript,) = reader(agent).transcripts(Skipped())
    for message in reader(agent).messages(transcript, Skipped()):
        assert {type(field) for field in (message.text, message.date, message.model, message.folder)} == {str}
