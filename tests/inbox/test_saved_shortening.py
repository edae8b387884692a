"""A core memory file that a person shortened during review is not lost if the approval does not follow."""

import re
from pathlib import Path

import pytest

from fedmem.vault import layout
from tests.inbox.support import fake_token
from tests.inbox.terminal import Terminal

PREFERENCE = "Prefers short answers, with the reason given first."


@pytest.fixture
def full(inbox):
    inbox.append(layout.USER, "- " + "padding" * 180 + "\n")
    inbox.commit()
    inbox.propose(PREFERENCE, type="preference")
    return inbox


def drafts(inbox):
    return list((inbox.vault.state_dir / "drafts").glob("*.md"))


@pytest.mark.slow
@pytest.mark.parametrize("has_secret", [False, True])
def test_it_is_kept_without_secrets_until_the_suggestion_is_settled(full, has_secret):
    before = full.read(layout.USER)
    terminal = Terminal(full, ("padding" * 180, f"'Shortened. {fake_token() if has_secret else ''}'"))
    terminal.press("c")
    named = re.search(r"as you shortened it is kept in (.*\.md)\.", terminal.leave())

    kept = Path(named[1]).read_text()
    assert "- Shortened." in kept and PREFERENCE in kept and fake_token() not in kept
    assert full.read(layout.USER) == before
    full.ok("review", "--reject", full.listed()[0]["id"])
    assert drafts(full) == []
