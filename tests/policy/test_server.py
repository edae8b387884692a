"""Real pushes to a local bare repository that runs the pre-receive hook."""

import pytest

from tests.policy.people import RULES, done, set_policy, shell, turn_adversarial
from tests.support import Folder


@pytest.fixture
def server(vault, key, tmp_path):
    server = Folder(tmp_path / "the server's.git")
    vault.git("init", "-q", "--bare", server.root)
    assert vault.fedmem("git-hook", "install", server.root).returncode == 0
    turn_adversarial(vault, key)
    vault.git("remote", "add", "origin", server.root)
    vault.git("push", "-qu", "origin", "main")
    return server


def refusal(vault, server, push="git push"):
    before = server.git("for-each-ref")
    code, output = shell(vault, push)
    assert (code, server.git("for-each-ref")) == (1, before), output
    assert "fedmem: " in output
    assert "Traceback" not in output
    return output


def accepted(vault, server):
    vault.git("push", "-q")
    return server.git("rev-parse", "main") == vault.git("rev-parse", "HEAD")


@pytest.mark.parametrize("push", ["git push", "git push origin HEAD:side", "git tag -am v v; git push origin v"])
def test_a_forged_stamp_is_refused(vault, server, push):
    done(vault, "rule; vouched")
    assert f"{RULES}: policy/unvouched" in refusal(vault, server, push)


@pytest.mark.slow
def test_a_self_added_signer_is_refused_and_cannot_ratify_itself(vault, server, key, other_key):
    set_policy(vault, mode="adversarial", signers=[key.signer, other_key.signer])
    done(vault, 'save; save --allow-empty -m "Memory-Ratifies: $(git rev-parse HEAD)"; rule; save', other_key.signs)
    output = refusal(vault, server)
    assert ".fedmem.toml: policy/unvouched" in output
    assert f"{RULES}: policy/unvouched" in output


@pytest.mark.slow
def test_a_violation_beneath_a_signed_tip_is_refused_until_it_is_ratified(vault, server, key):
    done(vault, "rule; vouched")
    done(vault, "note a; save", key.signs)
    assert RULES in refusal(vault, server)
    vault.fedmem("ratify", "--yes", "HEAD^", env=key.signs)
    assert accepted(vault, server)


def test_an_agents_commit_is_refused_even_with_the_persons_key(vault, server, key):
    done(vault, "rule; save -m 'Memory-Actor: agent'", key.signs)
    assert "by an agent" in refusal(vault, server)


@pytest.mark.parametrize("refspec", ["+HEAD^:main", ":main", "HEAD:refs/replace/x", "HEAD^{tree}:refs/tags/x"])
def test_rewinding_and_odd_refs_are_refused(vault, server, refspec):
    refusal(vault, server, f"git push origin '{refspec}'")


@pytest.mark.slow
def test_a_branch_is_held_to_the_policy_when_the_servers_head_names_none(vault, server):
    server.git("symbolic-ref", "HEAD", "refs/heads/master")
    assert "symbolic-ref" in refusal(vault, server, "git push origin HEAD^:refs/heads/master")
    assert "drop commits" in refusal(vault, server, "git push origin +HEAD^:main")
    done(vault, "rule; vouched")
    assert RULES in refusal(vault, server)


def test_an_unsigned_suggestion_and_a_signed_edit_are_accepted(vault, server, key):
    done(vault, "suggest a; save")
    assert accepted(vault, server)
    done(vault, "rule; save", key.signs)
    assert accepted(vault, server)


@pytest.mark.slow
def test_a_signer_can_hand_over_to_another_key(vault, server, key, other_key):
    set_policy(vault, mode="adversarial", signers=[other_key.signer])
    done(vault, "save", key.signs)
    done(vault, "rule; save", other_key.signs)
    assert accepted(vault, server)
    done(vault, "rule more; save", key.signs)
    assert RULES in refusal(vault, server)


@pytest.mark.slow
def test_an_unsigned_merge_of_logs_is_accepted_unless_it_adds_a_line(vault, server, key):
    log = "99-archive/review-log.md"
    done(vault, f"git switch -qc side; echo a >> {log}; save; git switch -q main; echo b >> {log}; save", key.signs)
    done(vault, f"git merge -q --no-commit side; echo c >> {log}; save")
    assert log in refusal(vault, server)
    done(vault, "git reset -q --hard HEAD^; git merge -q --no-edit side")
    assert accepted(vault, server)


@pytest.mark.slow
def test_install_can_be_run_again_and_spares_what_is_not_its_own(vault, server):
    assert vault.fedmem("git-hook", "install", server.root).returncode == 0
    server.write("hooks/pre-receive", "#!/bin/sh\n")
    for folder in (server.root, vault.root, vault.root / ".git", vault.root / "missing"):
        assert vault.fedmem("git-hook", "install", folder).returncode == 2
    assert server.read("hooks/pre-receive") == "#!/bin/sh\n"


@pytest.mark.slow
def test_a_secret_is_refused_even_if_a_later_commit_removes_it(vault, server, key):
    secret = "plum" + "-Otter-58"
    vault.write("90-inbox/staging.md", f"The password is {secret}.\n")
    leak = vault.commit(stamp="agent")
    vault.write("90-inbox/staging.md", "Ask the owner.\n")
    vault.commit(stamp="agent")
    output = refusal(vault, server)
    assert "90-inbox/staging.md: secret/password" in output
    assert secret not in output
    vault.fedmem("ratify", "--yes", "--rotated", f"{leak}^..HEAD", env=key.signs)
    assert accepted(vault, server)
