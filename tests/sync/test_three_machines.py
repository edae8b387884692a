"""Three clones propose, review and sync at random, and the remote comes and goes."""

import random
import string
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.policy.people import judged
from tests.sync.machines import entry, sync_all

pytestmark = pytest.mark.slow

STEPS = 60
TYPES = ("fact", "decision", "preference", "workflow", "skill")


def sentence(chance):
    return " ".join("".join(chance.choices(string.ascii_lowercase, k=7)) for _ in range(4))


@pytest.mark.parametrize("seed", [1, 2])
def test_all_end_at_one_commit_with_nothing_lost(clone, remote, seed):
    chance = random.Random(seed)
    machines = [clone(name) for name in ("laptop", "desktop", "server")]
    assert machines[0].fedmem("git-hook", "install", remote.root).returncode == 0
    base = remote.head
    proposed = set()
    approved = set()
    reviewed_ids = set()
    for _ in range(STEPS):
        machine = chance.choice(machines)
        (step,) = chance.choices(["propose", "drop", "review", "sync", "offline"], [5, 1, 5, 5, 2])
        if step == "propose":
            text = sentence(chance)
            proposed.add(text)
            machine.call("propose", text, "--type", chance.choice(TYPES))
        elif step == "drop":
            text = sentence(chance)
            proposed.add(text)
            machine.append("90-inbox/suggested-memory.md", entry(text))
        elif step == "sync":
            machine.sync()
        elif step == "offline":
            with remote.unreachable():
                machine.sync(expect=2)
        elif waiting := sorted(machine.waiting(), key=lambda suggestion: suggestion["text"]):
            # Two machines often take the same one, and may disagree.
            chosen = chance.choice(waiting[:2])
            verdict = chance.choice(["--approve", "--approve", "--reject"])
            machine.call("review", verdict, chosen["id"])
            reviewed_ids.add(chosen["id"])
            if verdict == "--approve":
                approved.add(chosen["text"])
    sync_all(*machines)

    last = machines[0]
    assert last.head == remote.head
    assert approved and int(last.git("rev-list", "--count", "--merges", "HEAD")) >= 3
    for text in proposed:
        holders = last.holding(text)
        assert len([path for path in holders if path.startswith(("90-inbox/", "99-archive/inbox/"))]) == 1, holders
        assert any(not path.startswith(("90-", "99-")) for path in holders) == (text in approved), holders
    assert all(reviewed_id in last.read("99-archive/review-log.md") for reviewed_id in reviewed_ids)
    assert judged(last, base) == []
    assert [finding for finding in last.findings() if finding["severity"] == "error"] == []


def test_what_is_written_during_a_sync_is_not_lost(laptop, desktop):
    chance = random.Random(1)
    texts = [sentence(chance) for _ in range(16)]

    def write():
        for proposed, dropped in zip(texts[::2], texts[1::2], strict=True):
            assert laptop.fedmem("propose", proposed).returncode == 0
            with open(laptop.root / "90-inbox/suggested-memory.md", "a") as box:
                box.write(entry(dropped))

    with ThreadPoolExecutor() as pool:
        writing = pool.submit(write)
        while not writing.done():
            desktop.call("propose", sentence(chance))
            desktop.sync()
            laptop.sync()
        writing.result()
    sync_all(laptop, desktop)
    assert sorted(suggestion["text"] for suggestion in desktop.waiting() if suggestion["text"] in texts) == sorted(
        texts
    )
