import subprocess
import sys
from datetime import date

import pytest

from fedmem import Memory
from fedmem.inbox.propose import propose
from fedmem.vault.vault import Vault
from tests.harvest.machine import SECRET, suggestions

DECISION = "We decided to use Postgres for orders."
IN_A_PROCESS = """
import sys
from pathlib import Path
from fedmem import Memory
from fedmem.vault.vault import Vault
Memory(sys.argv[1]).capture_turn(person=sys.argv[2], agent=sys.argv[3], source="claude", project="site")
print(*sys.modules)
"""


def capture(vault, person, agent="", **fields):
    return Memory(vault.root).capture_turn(person=person, agent=agent, source="codex", project="site", **fields)


def start(vault, person, agent):
    return subprocess.Popen([sys.executable, "-c", IN_A_PROCESS, vault.root, person, agent], stdout=subprocess.PIPE)


def test_each_kind_is_classed_as_the_guide_does(vault):
    preference, bug = "I prefer small commits.", "The root cause was a stale cache key."
    capture(vault, f"{DECISION} {preference}", bug, model="gpt-5.5")
    found = suggestions(vault)
    assert {text: (fields["type"], fields["confidence"], fields["risk"]) for text, fields in found.items()} == {
        DECISION: ("decision", "verified", "medium"),
        preference: ("preference", "preference", "low"),
        bug: ("fact", "verified", "low"),
    }
    assert all(
        fields["captured"] and (fields["project"], fields["model"]) == ("site", "gpt-5.5") for fields in found.values()
    )
    assert vault.findings() == []


def test_a_captured_bug_never_promotes_itself(vault):
    (captured,) = capture(vault, "", "The root cause was a stale cache key.")
    fields = {"source": "codex", "confidence": "verified", "risk": "low", "project": "site"}
    stated = propose(Vault(vault.root), "Staging is rebuilt nightly.", **fields)
    for path in (captured.path, stated.path):
        vault.write(path, vault.read(path).replace(date.today().isoformat(), "2024-01-01"))
    vault.commit(stamp="agent", date="2024-01-01")
    vault.fedmem("promote")
    assert list(suggestions(vault)) == ["The root cause was a stale cache key."]


def test_an_echo_and_a_second_firing_add_nothing(vault):
    outcomes = [capture(vault, DECISION, agent)[0].outcome for agent in ("", "Noted: we chose PostgreSQL.", DECISION)]
    assert outcomes == ["added", "waiting", "waiting"]
    assert list(suggestions(vault)) == [DECISION]


def test_hooks_that_fire_side_by_side_make_one_suggestion(vault):
    for process in [start(vault, DECISION, "Fine.") for _ in range(4)]:
        process.communicate()
        assert process.returncode == 0
    assert list(suggestions(vault)) == [DECISION]


@pytest.mark.parametrize("model", [SECRET, "\ud800", "m" * 5000], ids=["secret", "surrogate", "long"])
def test_what_is_unsafe_is_left_out_and_the_rest_is_kept(vault, model):
    capture(vault, f"We chose {SECRET} as the token. {DECISION}", model=model)
    assert {text: "model" in fields for text, fields in suggestions(vault).items()} == {DECISION: False}


def test_it_can_be_turned_off(vault):
    vault.write(".fedmem.toml", "format = 1\n[capture]\nenabled = false\n")
    assert capture(vault, DECISION) == []


def test_a_turn_with_nothing_to_capture_imports_nothing_heavy(vault):
    assert Vault(vault.root).config  # parsed once, then cached
    modules = start(vault, "Add a health route.", "Added `/health`, because it was asked for.").communicate()[0].split()
    assert b"fedmem.capture.cue_judge" in modules
    assert not {b"yaml", b"jsonschema", b"re2", b"filelock", b"detect_secrets", b"fedmem.inbox.propose"} & set(modules)
