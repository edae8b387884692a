"""Which changes an agent may make, and stamping a message."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fedmem.access import change_deny_reason, write_deny_reason
from fedmem.git.trees import ABSENT, EXECUTABLE, NESTED_REPOSITORY, PLAIN, SYMLINK, Change
from fedmem.policy import stamps

MODES = st.sampled_from([ABSENT, PLAIN, EXECUTABLE, SYMLINK, NESTED_REPOSITORY])


@pytest.mark.parametrize("name", ["a.md", "suggested-memory.md", "reports/a b.log", "olá/記.md", "more/README.md"])
def test_an_agent_may_write_a_plain_name_in_the_inbox(name):
    assert write_deny_reason(f"90-inbox/{name}") is None


@pytest.mark.parametrize(
    "path",
    [
        *("90-inbox", "90-inbox/", "90-INBOX/a.md", "90-inbox2/a.md", "a/90-inbox/a.md", "/90-inbox/a.md"),
        *("90-inbox/../00-global/RULES.md", "90-inbox/a\\..\\..\\b.md", "90-inbox//a.md", "90-inbox/a.md:stream"),
        *("90-inbox/.gitignore", "90-inbox/.claude/settings.json", "90-inbox/\u200c.gitattributes"),
        *("90-inbox/readme.MD", "90-inbox/README.md.", "90-inbox/README.md ", "90-inbox/README.md/a.md"),
        *("90-inbox/a/AGENTS.md", "90-inbox/AGENTſ.md", "90-inbox/CLAUDE.local.md", "90-inbox/a.instructions.md"),
        *("90-inbox/a\x1b.md", "90-inbox/a\udcff.md"),
    ],
)
def test_an_agent_may_not_write_anything_else(path):
    assert write_deny_reason(path)


@given(old=MODES, new=MODES, path=st.sampled_from(["90-inbox/a.md", "00-global/RULES.md"]))
def test_only_adding_or_changing_a_plain_inbox_file_needs_no_person(old, new, path):
    change = Change(path, old, new, "", "")
    allowed = path.startswith("90-") and old in (ABSENT, PLAIN) and new == PLAIN
    assert (change_deny_reason(change) is None) == allowed


@given(st.lists(st.sampled_from(["Memory-Actor: human", "memory-actor:", "Memory-", "\n", "\r\n", "\r", " ", "a"])))
def test_no_message_keeps_a_stamp_of_its_own(parts):
    assert stamps.values(stamps.stamped("".join(parts), "agent"), stamps.ACTOR) == {"agent"}
