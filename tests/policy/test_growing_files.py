"""A secret is found in history even though only the end of a growing file is scanned."""

import pytest

from tests.policy.people import blamed
from tests.support import made_up_token

NOTE = "20-domains/engineering/journal.md"
LINES = "".join(f"- Entry {number} says nothing of note.\n" for number in range(200))
TABLE = "| Host | Password |\n|---|---|\n" + "".join(f"| host-{number} | |\n" for number in range(200))
TOKEN = made_up_token()
PASSWORD = "".join(["xK9", "mQ2vL", "p7Zt"])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (LINES, f"{LINES}{TOKEN}\n{LINES}"),
        (LINES, f"{TOKEN}\n{LINES}"),
        (LINES + TOKEN[:10], f"{LINES}{TOKEN}\n"),
        (f"{LINES}\nPassword:\n", f"{LINES}\nPassword:\n{PASSWORD}\n"),
        (TABLE, f"{TABLE}| db | {PASSWORD} |\n"),
    ],
    ids=["appended", "at the top", "completed", "under a label", "in a long table"],
)
def test_the_commit_that_adds_a_secret_is_reported(vault, old, new):
    base = vault.git("rev-parse", "HEAD")
    vault.write(NOTE, old)
    vault.commit()
    vault.write(NOTE, new)
    leak = vault.commit()
    vault.write(NOTE, f"{new}\nOne more line.\n")
    vault.commit()
    vault.write(NOTE, "# Journal\n")
    vault.commit()
    assert blamed(vault, base) == [leak]
