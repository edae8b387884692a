"""Whether the agents' hooks capture is for a person to say."""

import pytest

from fedmem.vault import layout
from tests.policy.test_vouched_settings import CUE, OFF, ON


@pytest.mark.parametrize(
    ("vouched", "later", "is_committed", "count"),
    [(OFF, ON, True, 0), (OFF, ON, False, 0), (ON, OFF, True, 1), (ON, OFF, False, 0)],
    ids=["unvouched on", "uncommitted on", "unvouched off", "uncommitted off"],
)
def test_without_a_persons_commit_only_an_edit_that_turns_it_off_counts(
    machine, vault, vouched, later, is_committed, count
):
    vault.write(layout.CONFIG, vouched)
    vault.commit()
    code = machine.connected("site")
    vault.write(layout.CONFIG, later)
    if is_committed:
        vault.commit(stamp=None)
    machine.told("claude", "prompt", code, prompt="From now on, always indent with seven spaces.")
    machine.told("claude", "reply", code)
    assert len(machine.suggestions()) == count


@pytest.mark.parametrize("packs_refs", [False, True])
def test_the_end_of_a_turn_follows_settings_that_were_committed_during_it(machine, vault, packs_refs):
    code = machine.connected("site")
    vault.write(layout.CONFIG, CUE)
    machine.told("claude", "prompt", code, prompt="Henceforth the queue is drained on Fridays.")
    vault.commit()
    if packs_refs:
        vault.git("pack-refs", "--all")
    machine.told("claude", "reply", code)
    assert len(machine.suggestions()) == 1
