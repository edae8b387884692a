"""Capture, propose and personas follow the settings that a person vouched for."""

import pytest

from fedmem import Memory
from fedmem.api.capture import capture_turn
from fedmem.api.review import list_pending
from fedmem.vault import layout
from fedmem.vault.personas import machine_name
from tests.policy.test_vouched import ratify, slip

OFF = "format = 1\n[capture]\nenabled = false\n"
ON = "format = 1\n"
CUE = 'format = 1\n[capture.cues]\ndecision = ["henceforth"]\n'
ELSEWHERE = 'format = 1\n[personas.elsewhere]\nallowed = ["dev"]\n'


def captures(vault, prompt="From now on, always indent with seven spaces."):
    return bool(capture_turn(Memory(vault.root, "agent"), prompt, source="claude", project="site"))


def outcome(vault, text):
    return Memory(vault.root, "agent").propose(text).outcome


def vouch(vault, settings):
    vault.write(layout.CONFIG, settings)
    vault.commit()


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_cue_counts_only_once_a_person_vouches(vault, is_committed):
    prompt = "Henceforth the queue is drained on Fridays."
    vault.write(layout.CONFIG, CUE)
    commit = vault.commit(stamp=None) if is_committed else None
    assert not captures(vault, prompt)
    if commit:
        ratify(vault, commit)
    else:
        vault.commit()
    assert captures(vault, prompt)


def test_an_unvouched_commit_that_breaks_the_settings_does_not_stop_capture(vault):
    slip(vault, layout.CONFIG, "format = = 1\n")
    assert captures(vault)


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize("unvouched", [ON, f'{ELSEWHERE}[personas."{machine_name()}"]\nallowed = ["dev"]\n'])
def test_an_unvouched_change_does_not_lift_a_quarantine(vault, unvouched, is_committed):
    vouch(vault, ELSEWHERE)
    vault.write(layout.CONFIG, unvouched)
    if is_committed:
        vault.commit(stamp=None)
    assert outcome(vault, "The queue is drained on Fridays.") == "quarantined"
    vault.write("90-inbox/by-hand.md", "The cache is warmed on Mondays.\n")
    assert [bool(pending.quarantine) for pending in list_pending(Memory(vault.root, "human"))] == [True, True]


def test_an_unvouched_commit_quarantines_nothing(vault):
    commit = slip(vault, layout.CONFIG, ELSEWHERE)
    assert outcome(vault, "The queue is drained on Fridays.") == "added"
    ratify(vault, commit)
    assert outcome(vault, "The cache is warmed on Mondays.") == "quarantined"
