"""The options of the one routine that commits files."""

import pytest

from fedmem.actor import PERSON
from fedmem.errors import Refusal
from fedmem.policy.commit import commit_paths
from fedmem.vault.vault import Vault
from tests.support import made_up_token

NOTE = "40-workflows/deploy.md"


def test_an_error_stops_the_commit_unless_it_is_no_secret_and_the_check_is_skipped(vault):
    head = vault.git("rev-parse", "HEAD")
    vault.write(NOTE, f"# Deploy\n\nUse {made_up_token()}\n")
    with pytest.raises(Refusal, match=f"{NOTE}:3: secret/token"):
        commit_paths(Vault(vault.root), PERSON, [NOTE], "Add a note")
    assert vault.git("rev-parse", "HEAD") == head
    assert vault.git("status", "--porcelain") == f"?? {NOTE}"

    with pytest.raises(Refusal, match="secret/token"):
        commit_paths(Vault(vault.root), PERSON, [NOTE], "Add a note", check=None)

    vault.write(NOTE, "---\ntitle: [unclosed\n---\n")
    with pytest.raises(Refusal, match="would have errors"):
        commit_paths(Vault(vault.root), PERSON, [NOTE], "Add a note")
    commit = commit_paths(Vault(vault.root), PERSON, [NOTE], "Add a note", check=None)
    assert vault.git("rev-parse", "HEAD") == commit
    assert vault.git("log", "-1", "--format=%B") == "Add a note\n\nMemory-Actor: human"
    assert vault.git("status", "--porcelain") == ""


@pytest.mark.parametrize("sign", [True, False])
def test_the_users_signing_settings_apply_only_with_sign(vault, key, monkeypatch, sign):
    for name, value in key.signs.items():
        monkeypatch.setenv(name, value)
    vault.write(NOTE, "# Deploy\n")
    commit_paths(Vault(vault.root), PERSON, [NOTE], "Add a note", sign=sign)
    assert ("gpgsig" in vault.git("cat-file", "commit", "HEAD")) == sign
