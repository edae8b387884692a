import os

import pytest

from fedmem.access import Access
from fedmem.actor import PERSON
from fedmem.agents.transcripts import AGENTS_WITH_TRANSCRIPTS
from fedmem.capture.session_search import search_sessions
from fedmem.index.conversations import index_file
from fedmem.index.reader import reader_for
from fedmem.vault.vault import Vault
from tests.harvest.machine import SECRET, bug_in
from tests.support import AGENT


def search(machine, query, limit=10, **scope):
    reader = reader_for(Vault(machine.vault.root), Access(PERSON), **(scope or {"everything": True}))
    return [said.snippet for said in search_sessions(reader, query, limit)]


def index(machine):
    return index_file(Vault(machine.vault.root))


def test_all_six_agents_are_searched_and_no_tool_result(machine, vault):
    for agent in AGENTS_WITH_TRANSCRIPTS:
        machine.install(agent)
    results = machine.site.json("search", "--sessions", "what were the null dates?")["results"]
    assert {(result["agent"], result["snippet"]) for result in results} == {
        (agent, bug_in(agent)) for agent in AGENTS_WITH_TRANSCRIPTS
    }
    assert search(machine, "toolresult") == []
    assert search(machine, "hermes null date", limit=1) == [bug_in("hermes")]
    assert vault.git("status", "--porcelain") == ""


def test_scope_fails_closed(machine, vault):
    machine.talk(machine.site, "The acme kiwi.")
    machine.talk(machine.app, "The globex kiwi.")
    machine.talk(machine.other, "The unconnected kiwi.")
    assert sorted(search(machine, "kiwi")) == ["The acme kiwi.", "The globex kiwi."]
    assert search(machine, "kiwi", project="site") == search(machine, "kiwi", client="acme") == ["The acme kiwi."]
    assert search(machine, "kiwi", everything=False) == []
    output = machine.site.fedmem("search", "--sessions", "kiwi", env=AGENT).stdout
    assert "acme kiwi" in output and "globex" not in output
    assert machine.site.fedmem("search", "--sessions", "kiwi", "--project", "app", env=AGENT).returncode == 1


def test_finding_nothing_is_said(machine, vault):
    assert vault.fedmem("search", "--sessions", "walrus").stdout.startswith("No conversation in scope matches.")


def test_the_index_is_private_and_holds_no_secret(machine):
    machine.talk(machine.site, f"The kiwi token is {SECRET} \x1b[2J")
    (snippet,) = search(machine, "kiwi")
    assert SECRET not in snippet and "\x1b" not in snippet
    assert search(machine, SECRET) == []
    assert SECRET[4:].lower().encode() not in index(machine).read_bytes().lower()
    assert not index(machine).is_relative_to(machine.vault.root)
    assert os.name == "nt" or index(machine).stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("how", ["deleted", "emptied", "disconnected"])
def test_what_is_gone_leaves_no_trace(machine, how):
    file = machine.talk(machine.app, "The zanzibar plan.")
    machine.talk(machine.site, "Another plan.")
    assert len(search(machine, "plan")) == 2
    if how == "deleted":
        file.unlink()
    elif how == "emptied":
        file.write_text("")
    else:
        machine.connect(machine.app, None)
    assert search(machine, "plan", project="site") == ["Another plan."]
    assert b"zanzibar" not in index(machine).read_bytes()


def test_a_reconnected_repository_leaves_its_old_project(machine):
    machine.talk(machine.app, "The kiwi.")
    assert search(machine, "kiwi", project="app") == ["The kiwi."]
    machine.connect(machine.app, "site")
    assert search(machine, "kiwi", project="app") == []


def test_new_messages_are_found_at_once_and_a_resumed_copy_only_once(machine):
    machine.talk(machine.site, "One kiwi.")
    assert search(machine, "kiwi") == ["One kiwi."]
    os.utime(machine.talk(machine.site, "Two kiwis."))
    machine.talk(machine.site, "One kiwi.", session="resumed")
    assert sorted(search(machine, "kiwi")) == ["One kiwi.", "Two kiwis."]


def test_a_damaged_index_is_rebuilt(machine):
    machine.talk(machine.site, "The kiwi.")
    search(machine, "kiwi")
    index(machine).write_text("damaged " * 1000)
    assert search(machine, "kiwi") == ["The kiwi."]


def test_a_query_is_words_in_any_script(machine):
    machine.talk(machine.site, "A migração falhou.", "数据库迁移失败了")
    assert search(machine, 'migracao AND (NEAR "') == ["A migração falhou."]
    assert search(machine, "迁移") == ["数据库迁移失败了"]
    assert search(machine, "*") == []


def test_a_private_passage_and_the_reply_to_it_are_not_indexed(machine):
    machine.talk(machine.site, "The kiwi. <PRIVATE>A walrus\nkiwi.", "A walrus, you say.", "Next.", "A ripe kiwi.")
    assert sorted(search(machine, "kiwi")) == ["A ripe kiwi.", "The kiwi."]
    assert b"walrus" not in index(machine).read_bytes()
