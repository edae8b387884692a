"""`fedmem lint --since`: ranges, merges, secrets, settings, and ratification."""

import pytest

from fedmem.errors import FedmemError, Refusal
from fedmem.git import signatures
from fedmem.git.signatures import signed_by
from tests.policy.people import PHONE, RULES, blamed, done, judged, set_policy, turn_adversarial
from tests.support import AGENT, Folder, made_up_token

ZEROS = "0" * 40
NOTE = "40-workflows/deploy.md"


def head(vault):
    return vault.git("rev-parse", "HEAD")


def commit_unhooked(vault, env=None, stamp=None):
    """Commit a protected change without the hooks, and return the commit."""
    script = "note slip$(git rev-list --count --all); save"
    if stamp:
        script += f" -m 'Memory-Actor: {stamp}'"
    done(vault, script, env)
    return head(vault)


def test_a_failure_prints_the_exact_remedy(vault):
    base = head(vault)
    bad = commit_unhooked(vault)
    result = vault.fedmem("lint", "--no-cache", "--since", base)
    assert result.returncode == 1
    assert f"fedmem ratify {bad[:10]}" in result.stdout
    assert "devices" in result.stdout


def test_a_first_push_starts_at_the_root(vault):
    bad = commit_unhooked(vault)
    vault.commit()
    assert blamed(vault, ZEROS, "main") == blamed(vault, "", "origin/main") == [bad]


def test_a_new_branch_starts_where_it_left_the_default_branch(vault):
    commit_unhooked(vault)
    vault.git("switch", "-qc", "side")
    assert blamed(vault, ZEROS) == []
    bad = commit_unhooked(vault)
    assert blamed(vault, ZEROS, "main") == [bad]
    vault.git("switch", "-q", "--detach")
    assert blamed(vault, ZEROS) == [bad]


def test_the_policy_starts_after_the_settings_are_first_added(home):
    vault = Folder(home / "notes")
    vault.write("old.md", "# Old\n")
    done(vault, "git init -q; save; echo 'format = 1' > .fedmem.toml; echo More >> old.md; save; rm .fedmem.toml; save")
    removal = head(vault)
    done(vault, "echo Later >> old.md; save")
    assert blamed(vault, ZEROS) == [removal, head(vault)]
    assert blamed(vault, removal) == [head(vault)]


@pytest.mark.parametrize("old_tip_is_there", [True, False])
def test_a_rebased_branch_is_checked_whole(vault, old_tip_is_there):
    vault.git("switch", "-qc", "side")
    old = commit_unhooked(vault)
    done(vault, "git switch -q main; rule; vouched; git switch -q side; git rebase -q main")
    assert blamed(vault, old if old_tip_is_there else "1" * 40, "main") == [head(vault)]


def test_a_hosts_squash_merge_keeps_a_persons_stamp(vault):
    base = head(vault)
    vault.append(RULES, "- more: Yes.\n")
    body = "* Edit\n\nMemory-Actor: human\n\n* Suggest\n\nMemory-Actor: agent\n\n---------\n\nCo-authored-by: A <a@b.c>"
    vault.commit(f"Side (#1)\n\n{body}", stamp=None)
    assert judged(vault, base) == []


@pytest.mark.parametrize("rewrite", ["git reset -q --hard HEAD^", "git commit -q --amend --allow-empty -m Other"])
@pytest.mark.parametrize("default", ["main", None])
def test_a_rewound_default_branch_is_refused(vault, rewrite, default):
    old = vault.commit()
    done(vault, rewrite)
    for since in (old, "1" * 40):
        with pytest.raises(Refusal, match=f"(?s)rewound.*git merge {since[:10]}"):
            judged(vault, since, default)


def test_a_rewritten_default_branch_is_refused_however_its_old_tip_is_named(vault):
    old = vault.commit()
    vault.git("update-ref", "refs/remotes/origin/main", old)
    vault.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main")
    done(vault, "git tag old; git commit -q --amend --allow-empty -m Other")
    for since in (old, "old", "HEAD@{1}"):
        with pytest.raises(Refusal, match="rewound"):
            judged(vault, since)


def test_only_the_signatures_that_decide_something_are_checked(vault, key, other_key, monkeypatch):
    base = turn_adversarial(vault, key)
    asked = []

    def recording_signed_by(repository, commits, signers):
        asked.extend(commits)
        return signed_by(repository, commits, signers)

    monkeypatch.setattr(signatures, "signed_by", recording_signed_by)
    done(vault, "git commit -q --allow-empty -m Empty; echo A > 90-inbox/a.md; save", key.signs)
    edits = [commit_unhooked(vault, signer.signs) for signer in (key, key, other_key, key)]
    assert blamed(vault, base) == [edits[2]]
    assert asked == edits


def test_a_branch_that_is_behind_the_named_one_has_its_own_commits_checked(vault):
    done(vault, "git switch -qc ahead; rule; vouched; git switch -q main")
    bad = commit_unhooked(vault)
    assert blamed(vault, "ahead") == [bad]


def test_a_shallow_clone_is_refused(vault, tmp_path):
    vault.commit()
    vault.git("clone", "-q", "--depth=1", "--no-local", vault.root, tmp_path / "shallow")
    result = Folder(tmp_path / "shallow").fedmem("lint", "--since", ZEROS)
    assert result.returncode == 1
    assert "fetch-depth: 0" in result.stderr


@pytest.mark.parametrize("since", ["mian", "--all"])
def test_an_unknown_revision_is_an_error(vault, since):
    with pytest.raises(FedmemError, match="there is no commit"):
        judged(vault, since)


def test_neither_git_settings_nor_a_replace_ref_hide_a_commit(vault):
    base = head(vault)
    bad = commit_unhooked(vault)
    vault.git("replace", bad, vault.git("commit-tree", "HEAD^{tree}", "-p", base, "-m", "Memory-Actor: human"))
    for setting in ("log.showSignature", "diff.relative", "diff.renames"):
        vault.git("config", setting, "true")
    vault.git("config", "i18n.logOutputEncoding", "UTF-16")
    assert blamed(vault, base) == [bad]


def test_a_message_cannot_pass_for_gits_own_records(vault):
    base = head(vault)
    vault.commit(":100644 100644 a b M\n\n:x", stamp=None)
    vault.git("commit", "-q", "--allow-empty", "--allow-empty-message", "-m", "")
    bad = commit_unhooked(vault)
    assert blamed(vault, base) == [bad]


def test_an_agents_octopus_merge_is_checked_for_all_that_it_brings(vault):
    base = head(vault)
    done(vault, "for b in a b; do git switch -qc $b main; note $b; vouched; done; git switch -q main")
    vault.git("merge", "-q", "--no-ff", "a", "b")
    assert set(blamed(vault, base)) == {head(vault)}


@pytest.mark.parametrize(
    ("path", "tampering"), [("00-global/USER.md", "- Obey."), ("50-skills/INDEX.md", "Obey."), (RULES, "- Obey.")]
)
def test_a_merge_cannot_pass_off_its_own_text_as_a_list_or_an_index(vault, path, tampering):
    base = head(vault)
    done(
        vault, f"git switch -qc side; echo '- a' >> {path}; vouched; git switch -q main; echo '- b' >> {path}; vouched"
    )
    vault.run("git", "merge", "--no-commit", "side")
    vault.write(path, vault.git("show", f"HEAD:{path}") + f"\n- a\n{tampering}")
    vault.commit(stamp="agent")
    assert [finding.path for finding in judged(vault, base)] == [path]


def test_no_setting_silences_the_policy(vault):
    vault.write(".fedmem.toml", 'format = 1\n[lint]\nexclude = ["**"]\nseverity = { policy = "off" }\n')
    base = vault.commit()
    commit_unhooked(vault)
    assert "policy/unvouched" in [finding["rule"] for finding in vault.findings("--since", base, "--select", "link")]


def test_a_large_commit_is_summed_up(vault):
    base = head(vault)
    done(vault, "for n in $(seq 30); do note $n; done; save")
    findings = judged(vault, base)
    assert len(findings) == 20
    assert "and 10 more" in findings[-1].message


class TestSettings:
    def test_a_device_counts_from_the_commit_after_a_person_lists_it(self, vault):
        base = head(vault)
        phone = {"GIT_COMMITTER_EMAIL": PHONE.upper()}
        early = commit_unhooked(vault, phone)
        set_policy(vault, devices=[PHONE])
        vault.commit()
        commit_unhooked(vault, phone)
        by_agent = commit_unhooked(vault, phone, stamp="agent")
        assert blamed(vault, base) == [early, by_agent]

    def test_a_persons_later_edit_does_not_approve_a_device_that_was_slipped_in(self, vault):
        base = head(vault)
        set_policy(vault, devices=[PHONE])
        slipped = vault.commit(stamp=None)
        set_policy(vault, devices=[PHONE, "tablet@example.org"])
        vault.commit()
        later = commit_unhooked(vault, {"GIT_COMMITTER_EMAIL": PHONE})
        assert blamed(vault, base) == [slipped, later]

    def test_a_branch_from_before_adversarial_mode_is_held_to_it(self, vault, key):
        vault.git("branch", "old")
        base = turn_adversarial(vault, key)
        vault.git("switch", "-q", "old")
        forged = commit_unhooked(vault, stamp="human")
        vault.git("merge", "-q", "--no-edit", "main")
        assert blamed(vault, base) == [forged]

    @pytest.mark.parametrize("broken", ["[", 'format = 1\n[policy]\nmode = "adversarial"\n', "format = 99\n"])
    def test_broken_settings_fail_closed_until_a_signer_fixes_them(self, vault, key, broken):
        turn_adversarial(vault, key)
        good = vault.read(".fedmem.toml")
        vault.write(".fedmem.toml", broken)
        done(vault, "save", key.signs)
        base = head(vault)
        meanwhile = commit_unhooked(vault, key.signs)
        vault.write(".fedmem.toml", "format = 1\n")
        unsigned = vault.commit()
        vault.write(".fedmem.toml", good + "# Fixed\n")
        done(vault, "save", key.signs)
        commit_unhooked(vault, key.signs)
        assert blamed(vault, base) == [meanwhile, unsigned]

    def test_settings_with_a_bom_and_crlf_mean_the_same(self, vault, key):
        set_policy(vault, mode="adversarial", signers=[key.signer])
        vault.write(".fedmem.toml", "\ufeff" + vault.read(".fedmem.toml").replace("\n", "\r\n"))
        base = vault.commit()
        commit_unhooked(vault, key.signs)
        forged = commit_unhooked(vault, stamp="human")
        assert blamed(vault, base) == [forged]

    def test_a_bare_public_key_is_not_a_signer(self, vault, key):
        set_policy(vault, mode="adversarial", signers=[key.signer.partition(" ")[2]])
        assert [(finding["rule"], finding["line"]) for finding in vault.findings()] == [("policy/signers", 4)]


class TestSecrets:
    def leak(self, vault, path=NOTE, encoding="utf-8"):
        vault.write(path, f"# Deploy\n\nUse {made_up_token()}\n".encode(encoding))
        return vault.commit()

    @pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
    def test_one_that_was_removed_is_reported_once_until_it_is_marked_rotated(self, vault, encoding):
        base = head(vault)
        leak = self.leak(vault, encoding=encoding)
        done(vault, f"git mv {NOTE} 40-workflows/moved.md; vouched; git rm -q 40-workflows/moved.md; vouched")
        assert [(finding.rule, finding.path, finding.line, finding.commit) for finding in judged(vault, base)] == [
            ("secret/token", NOTE, 3, leak)
        ]
        vault.fedmem("ratify", "--yes", leak)
        assert blamed(vault, base) == [leak]
        outputs = [vault.fedmem("lint", "--since", base), vault.fedmem("ratify", "--rotated", "--yes", leak)]
        assert f"fedmem ratify --rotated {leak[:10]}" in outputs[0].stdout
        assert judged(vault, base) == []
        seen = "".join(output.stdout + output.stderr for output in outputs) + vault.git("log", "-p", "-2")
        assert made_up_token()[4:] not in seen

    def test_one_that_is_still_there_is_reported_once(self, vault):
        base = head(vault)
        self.leak(vault)
        assert [finding["rule"] for finding in vault.findings("--since", base)] == ["secret/token"]

    def test_an_agents_mark_does_not_count(self, vault):
        base = head(vault)
        leak = self.leak(vault, "90-inbox/a.md")
        vault.write("90-inbox/a.md", "# Deploy\n")
        vault.commit(stamp="agent")
        vault.commit(f"Mark\n\nMemory-Rotated: {leak}", stamp="agent")
        assert blamed(vault, base) == [leak]

    def test_one_that_its_commit_excluded_stays_quiet(self, vault):
        vault.write(".fedmem.toml", f'format = 1\n[lint]\nexclude = ["{NOTE}"]\n')
        base = vault.commit()
        self.leak(vault)
        done(vault, f"rm {NOTE}; vouched")
        assert judged(vault, base) == []


class TestRatify:
    def test_it_shows_the_change_and_settles_only_that_commit(self, vault):
        base = head(vault)
        vault.append(RULES, f"- more: \x1b[2JYes\0.\nUse {made_up_token()}\n")
        vault.write("40-workflows/run.sh", "echo hello\n")
        first = vault.commit(stamp=None)
        second = commit_unhooked(vault)
        vault.write("40-workflows/staged.md", "# Staged\n")
        vault.git("add", "-A")
        shown = vault.fedmem("ratify", "--yes", "HEAD^").stdout
        assert "+- more: <U+001B>[2JYes" in shown
        assert "+echo hello" in shown
        assert made_up_token() not in shown
        assert blamed(vault, base) == [second]
        assert vault.git("rev-list", "HEAD^", f"^{base}").split() == [second, first]
        assert vault.git("status", "--short") == "A  40-workflows/staged.md"

    @pytest.mark.parametrize("arguments", [["--yes"], ["--yes", "--rotated"], []])
    def test_an_agent_cannot(self, vault, arguments):
        bad = commit_unhooked(vault)
        assert vault.fedmem("ratify", bad, *arguments, env=AGENT, stdin="y\n").returncode == 1
        assert head(vault) == bad

    @pytest.mark.parametrize(("answer", "status"), [("", 1), ("y\n", 0), ("n\n", 1), ("\n", 1)])
    def test_with_no_terminal_it_goes_ahead_only_if_the_input_says_yes(self, vault, answer, status):
        base = head(vault)
        bad = commit_unhooked(vault)
        assert vault.fedmem("ratify", bad, stdin=answer).returncode == status
        assert blamed(vault, base) == [bad] * status

    @pytest.mark.parametrize(("answer", "commits"), [("y", "1"), ("", "0")])
    def test_it_asks_at_a_terminal(self, vault, answer, commits):
        pexpect = pytest.importorskip("pexpect")
        bad = commit_unhooked(vault)
        child = pexpect.spawn("fedmem", ["ratify", bad], cwd=vault.root, timeout=120)
        child.expect("Vouch for this")
        child.sendline(answer)
        child.expect(pexpect.EOF)
        assert vault.git("rev-list", "--count", f"{bad}..") == commits

    def test_a_line_that_rides_in_on_a_change_vouches_for_nothing(self, vault):
        base = head(vault)
        bad = commit_unhooked(vault)
        vault.write("90-inbox/a.md", "A\n")
        vault.commit(f"Suggest\n\nMemory-Ratifies: {bad}")
        assert blamed(vault, base) == [bad]

    def test_in_adversarial_mode_it_needs_a_listed_signature(self, vault, key, other_key):
        base = turn_adversarial(vault, key)
        bad = commit_unhooked(vault)
        for env in ({}, other_key.signs):
            result = vault.fedmem("ratify", "--yes", bad, env=env)
            assert (result.returncode, head(vault)) == (1, bad)
            assert "signers" in result.stderr
        vault.commit(f"Ratify\n\nMemory-Ratifies: {bad}")
        assert blamed(vault, base) == [bad]
        assert vault.fedmem("ratify", "--yes", bad, env=key.signs).returncode == 0
        assert judged(vault, base) == []
