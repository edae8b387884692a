import subprocess
import sys
from datetime import date

import pytest

from fedmem import Memory
from fedmem.api.capture import capture_turn
from fedmem.policy.config_in_force import config_in_force
from fedmem.vault.vault import Vault
from tests.harvest.machine import SECRET, suggestions
from tests.inbox.support import propose

DECISION = "We decided to use Postgres for orders."
IN_A_PROCESS = """
import sys
from fedmem import Memory
from fedmem.api.capture import capture_turn
capture_turn(Memory(sys.argv[1]), sys.argv[2], source="claude", project="site")
print(*sys.modules)
"""


def capture(vault, person, **fields):
    return capture_turn(Memory(vault.root), person, source="codex", project="site", **fields)


def start(vault, person):
    return subprocess.Popen([sys.executable, "-c", IN_A_PROCESS, vault.root, person], stdout=subprocess.PIPE)


def test_each_kind_is_classed_and_none_is_verified(vault):
    preference, fact = "Always make small commits.", "Remember that staging is rebuilt nightly."
    capture(vault, f"{DECISION} {preference} {fact}", model="gpt-5.5", session="0123")
    found = suggestions(vault)
    assert {text: (fields["type"], fields["confidence"], fields["risk"]) for text, fields in found.items()} == {
        DECISION: ("decision", "hypothesis", "medium"),
        preference: ("preference", "preference", "low"),
        fact: ("fact", "hypothesis", "medium"),
    }
    for fields in found.values():
        assert fields["captured"]
        assert (fields["project"], fields["model"], fields["session"]) == ("site", "gpt-5.5", "0123")
    assert vault.findings() == []


@pytest.mark.slow
def test_what_an_earlier_release_captured_as_verified_waits_for_a_person(vault):
    fields = {"source": "codex", "confidence": "verified", "project": "site"}
    results = [
        propose(Vault(vault.root), "A stale cache key broke the build.", risk="low", captured=True, **fields),
        propose(Vault(vault.root), DECISION, type="decision", captured=True, **fields),
        propose(Vault(vault.root), "Staging is rebuilt nightly.", risk="low", **fields),
    ]
    for result in results:
        vault.write(result.path, vault.read(result.path).replace(date.today().isoformat(), "2024-01-01"))
    vault.commit(stamp="agent", date="2024-01-01")
    vault.fedmem("promote")
    vault.fedmem("review", "--approve-lazy")
    waiting = {row["text"]: row["confidence"] for row in vault.json("review", "--list")["suggestions"]}
    assert waiting == {"A stale cache key broke the build.": "hypothesis", DECISION: "hypothesis"}


def test_a_second_firing_adds_nothing(vault):
    assert [capture(vault, DECISION)[0].outcome for _ in range(2)] == ["added", "waiting"]


@pytest.mark.slow
def test_hooks_that_fire_side_by_side_make_one_suggestion(vault):
    for process in [start(vault, DECISION) for _ in range(4)]:
        process.communicate()
        assert process.returncode == 0
    assert list(suggestions(vault)) == [DECISION]


@pytest.mark.parametrize("model", [SECRET, "\ud800", "m" * 5000], ids=["secret", "surrogate", "long"])
def test_what_is_unsafe_is_left_out_and_the_rest_is_kept(vault, model):
    capture(vault, f"We chose {SECRET} as the token. {DECISION}", model=model, session=model)
    assert {text: "model" in fields or "session" in fields for text, fields in suggestions(vault).items()} == {
        DECISION: False
    }


def test_a_turn_with_nothing_to_capture_imports_nothing_heavy(vault):
    assert config_in_force(Vault(vault.root))  # parsed once, then cached
    modules = start(vault, "Add a health route.").communicate()[0].split()
    assert b"fedmem.capture.cues" in modules
    assert not {b"yaml", b"jsonschema", b"re2", b"filelock", b"detect_secrets", b"fedmem.inbox.propose"} & set(modules)
