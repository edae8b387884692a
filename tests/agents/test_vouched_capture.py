"""Whether the agents' hooks capture is for a person to say."""

import pytest

from fedmem.vault import layout
from tests.policy.test_vouched_settings import OFF, ON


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
