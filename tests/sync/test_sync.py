"""`fedmem sync` between clones of a local bare repository."""

import os

import pytest

from fedmem.vault.sync_state import SyncState, sync_state
from fedmem.vault.vault import Vault
from tests.policy.people import PHONE, RULES, done, judged, set_policy, turn_adversarial
from tests.support import made_up_token
from tests.sync.machines import Machine, entry, sync_all

BOX = "90-inbox/suggested-memory.md"
NOTE = "20-domains/engineering/a.md"


def hook(repository, path, script):
    os.chmod(repository.write(path, f"#!/bin/sh\n{script}\n"), 0o755)


class TestCommitting:
    def test_only_suggestions_are_committed_and_never_as_a_person(self, laptop, remote, key):
        base = laptop.head
        for name, value in (("gpg.format", "ssh"), ("commit.gpgsign", "true"), ("user.signingkey", key.file)):
            laptop.git("config", name, value)
        done(laptop, "suggest a; rule; note a; git add 20-domains; echo x | tee 90-inbox/AGENTS.md 90-inbox/README.md")
        assert "Left for a person to commit: 00-global/RULES.md and 3 more" in laptop.sync()
        assert remote.git("diff", "--name-only", base, "HEAD") == "90-inbox/a.md"
        assert remote.git("log", "-1", "--format=%(trailers)") == "Memory-Actor: agent"
        assert "gpgsig" not in remote.git("cat-file", "commit", "HEAD")
        assert laptop.git("diff", "--cached", "--name-only") == NOTE

    def test_a_bad_file_holds_back_only_itself(self, laptop, remote):
        base = laptop.head
        done(laptop, f"suggest a; suggest run; chmod +x 90-inbox/run.md; ln -s ../{RULES} 90-inbox/link.md")
        laptop.write("90-inbox/key.md", f"Use {made_up_token()}\n")
        output = laptop.sync(expect=1)
        assert all(f"90-inbox/{name}.md: " in output for name in ("run", "link", "key"))
        assert made_up_token() not in output + laptop.read(".git/fedmem/sync.json")
        assert remote.git("diff", "--name-only", base, "HEAD") == "90-inbox/a.md"

    def test_a_deleted_suggestion_is_left_for_a_person(self, laptop, remote):
        done(laptop, "suggest a")
        laptop.sync()
        done(laptop, "rm 90-inbox/a.md")
        laptop.sync()
        assert remote.git("ls-tree", "--name-only", "HEAD", "90-inbox/a.md")

    def test_with_nothing_to_do_it_is_quiet_and_makes_no_commit(self, laptop):
        head = laptop.head
        assert laptop.call("sync", "--quiet") == ""
        assert laptop.head == head

    @pytest.mark.parametrize(
        "state",
        [
            "git switch -q --detach",
            "git switch -qc side",
            "git switch -qc side; rule; vouched; git switch -q main; git merge -q --no-ff --no-commit side",
            "mkdir -p .git/fedmem; echo '[[], []]' > .git/fedmem/review.journal",
        ],
    )
    def test_nothing_is_pushed_in_the_middle_of_other_work(self, laptop, remote, state):
        before = remote.git("for-each-ref")
        done(laptop, f"{state}; suggest a")
        assert laptop.fedmem("sync").returncode != 0
        assert remote.git("for-each-ref") == before


class TestPolicy:
    def test_a_commit_that_breaks_it_is_not_merged_until_it_is_ratified(self, laptop, desktop, clone):
        done(desktop, "rule; save; suggest a; save; git push -q")
        bad, head = desktop.git("rev-parse", "HEAD^"), laptop.head
        for _ in range(2):
            assert f"fedmem ratify {bad[:10]}" in laptop.sync(expect=1)
        assert (laptop.head, laptop.git("status", "--porcelain")) == (head, "")
        assert "Always agree" not in laptop.call("rules")
        laptop.call("ratify", "--yes", bad)
        sync_all(laptop, desktop)
        assert "Always agree" in laptop.read(RULES)
        assert judged(laptop, head) == []

    def test_an_arriving_commit_cannot_relax_its_own_check(self, laptop, desktop):
        set_policy(desktop, devices=[PHONE])
        done(desktop, "rule; save; git push -q", {"GIT_COMMITTER_EMAIL": PHONE})
        assert RULES in laptop.sync(expect=1)

    def test_a_local_commit_that_breaks_it_is_not_pushed(self, laptop, desktop, remote):
        done(desktop, "suggest a; save; git push -q")
        done(laptop, "rule; save")
        assert "nothing was pushed" in laptop.sync(expect=1)
        assert remote.head == desktop.head
        assert (laptop.root / "90-inbox/a.md").exists()

    def test_a_committed_secret_is_not_pushed(self, laptop, remote):
        head = remote.head
        done(laptop, f"echo Use {made_up_token()} > {NOTE}; vouched; rm {NOTE}; vouched")
        assert "secret/token" in laptop.sync(expect=1)
        assert remote.head == head

    def test_its_merges_pass_a_server_in_adversarial_mode(self, laptop, desktop, remote, key, monkeypatch):
        turn_adversarial(laptop, key)
        sync_all(laptop, desktop)
        assert laptop.fedmem("git-hook", "install", remote.root).returncode == 0
        for name, value in key.signs.items():
            monkeypatch.setenv(name, value)
        for machine, word in ((laptop, "zebra"), (desktop, "quince")):
            for kind in ("skill", "preference"):
                machine.call("review", "--approve", machine.propose(f"{word} {kind} {word * 2}", "--type", kind))
        sync_all(laptop, desktop)
        for path in ("50-skills/INDEX.md", "00-global/USER.md"):
            assert "zebra" in laptop.read(path) and "quince" in laptop.read(path)
        assert laptop.findings() == []


class TestMerging:
    def test_a_conflict_leaves_the_vault_as_it_was(self, laptop, desktop):
        done(desktop, "echo '- tests: Theirs.' >> $RULES; vouched; git push -q")
        done(laptop, "echo '- tests: Ours.' >> $RULES; vouched")
        head = laptop.head
        assert RULES in laptop.sync(expect=1)
        assert (laptop.head, laptop.git("status", "--porcelain")) == (head, "")

    @pytest.mark.parametrize("path", [RULES, NOTE, ".obsidian/workspace.json"])
    def test_an_uncommitted_untracked_or_ignored_file_is_never_overwritten(self, laptop, desktop, path):
        desktop.write(path, "# Theirs\n")
        done(desktop, f"git add -f {path}; suggest a; vouched; git push -q")
        laptop.write(path, "# Mine\n")
        laptop.git("config", "merge.autoStash", "true")
        status = laptop.git("status", "--porcelain")
        assert path in laptop.sync(expect=1)
        assert (laptop.read(path), laptop.git("status", "--porcelain")) == ("# Mine\n", status)

    def test_a_checkout_that_was_interrupted_is_finished(self, laptop, desktop):
        done(desktop, "rule; note a; note b; suggest a; vouched; git push -q")
        for path in (RULES, NOTE, "90-inbox/a.md"):
            laptop.write(path, desktop.read(path))
        sync_all(laptop, desktop)

    def test_an_edit_follows_a_note_that_was_moved(self, laptop, desktop):
        done(laptop, f"seq 20 > {NOTE}; vouched")
        sync_all(laptop, desktop)
        done(laptop, f"git mv {NOTE} 40-workflows; vouched")
        done(desktop, f"echo More >> {NOTE}; vouched")
        sync_all(laptop, desktop)
        assert laptop.holding("More", "40-workflows/a.md")

    @pytest.mark.parametrize("laptop_first", [False, True])
    def test_an_edit_does_not_follow_a_suggestion_out_of_the_inbox(self, laptop, desktop, laptop_first):
        done(laptop, "suggest a")
        sync_all(laptop, desktop)
        base = laptop.head
        done(laptop, "git mv 90-inbox/a.md 40-workflows; vouched")
        desktop.append("90-inbox/a.md", "Unreviewed\n")
        if laptop_first:
            sync_all(laptop, desktop)
        else:
            sync_all(desktop, laptop)
        assert laptop.holding("Unreviewed") == ["90-inbox/a.md"]
        assert judged(laptop, base) == []

    def test_two_versions_of_one_inbox_file_are_both_kept(self, laptop, desktop):
        laptop.write("90-inbox/idea.md", "A zebra.\n")
        desktop.write("90-inbox/idea.md", "A quince.\n")
        sync_all(laptop, desktop)
        assert {item["text"] for item in laptop.waiting()} == {"A zebra.", "A quince."}

    @pytest.mark.parametrize("by_git", [False, True])
    def test_both_drop_boxes_entries_are_kept_whole(self, laptop, desktop, by_git):
        for machine, word in ((laptop, "zebra"), (desktop, "quince")):
            machine.append(BOX, entry(f"We like {word}."))
            if by_git:
                machine.commit(stamp="agent")
        if by_git:
            desktop.git("push", "-q")
        sync_all(laptop, desktop, laptop)
        found = sorted((item["type"], item["source"], item["text"].split()[-1]) for item in desktop.waiting())
        assert found == [("fact", "codex", "quince."), ("fact", "codex", "zebra.")]

    def test_a_ledger_that_both_machines_start_counts_both_reports(self, laptop, desktop):
        for machine, word in ((laptop, "zebra"), (desktop, "quince")):
            fields = f"type: tool_pattern\nsource: codex\ntool: ruff\nsymptom: {word} fails\nfix: retry"
            machine.write(f"90-inbox/{word}.md", f"---\n{fields}\n---\nThe {word} fails.\n")
            machine.call("review", "--approve", machine.waiting()[0]["id"])
        sync_all(laptop, desktop)
        ledger = laptop.read("50-skills/tool-patterns/ruff.md")
        assert (ledger.count("tool: ruff"), "zebra" in ledger, "quince" in ledger) == (1, True, True)
        assert laptop.findings() == []


class TestRemote:
    def test_when_it_is_unreachable_suggestions_are_kept_and_the_state_says_so(self, laptop, remote):
        assert sync_state(Vault(laptop.root)) == SyncState(
            "origin/main", ahead=0, behind=0, last_sync=None, outcome=None
        )
        done(laptop, "suggest a")
        with remote.unreachable():
            laptop.sync(expect=2)
            state = sync_state(Vault(laptop.root))
        assert (state.ahead, state.behind, state.outcome) == (1, 0, "unreachable")
        laptop.sync()
        state = sync_state(Vault(laptop.root))
        assert (state.ahead, state.outcome, remote.head) == (0, "synced", laptop.head)

    def test_a_push_that_loses_a_race_is_tried_again(self, laptop, desktop, remote):
        done(desktop, "suggest b; save")
        done(laptop, "suggest a")
        hook(laptop, ".git/hooks/pre-push", f"rm $0; unset GIT_DIR; git -C '{desktop.root}' push -q")
        laptop.sync()
        assert remote.git("rev-parse", "HEAD^2") == desktop.head

    def test_a_servers_refusal_is_passed_on(self, laptop, remote):
        hook(remote, "hooks/pre-receive", "echo Closed today; exit 1")
        done(laptop, "suggest a")
        assert "Closed today" in laptop.sync(expect=1)

    def test_commits_that_were_purged_from_it_are_not_put_back(self, laptop, desktop, remote):
        done(laptop, "note purged; vouched")
        sync_all(laptop, desktop)
        done(desktop, "git reset -q --hard HEAD^; note a; vouched; git push -qf")
        done(laptop, "suggest a")
        for _ in range(2):
            assert "git rebase --fork-point origin/main" in laptop.sync(expect=1)
        assert remote.head == desktop.head
        laptop.git("rebase", "-q", "--fork-point", "origin/main")
        sync_all(laptop, desktop)
        assert (laptop.holding("# purged"), laptop.holding("of a.")) == ([], ["90-inbox/a.md"])

    def test_with_none_it_only_commits_and_an_empty_one_gets_the_branch(self, vault, tmp_path, capsys):
        machine = Machine(vault.root, capsys)
        done(machine, "suggest a")
        assert "no remote" in machine.sync()
        assert machine.git("status", "--porcelain") == ""
        done(machine, "git init -q --bare ../empty.git; git remote add origin ../empty.git")
        assert "Pushed 2 commits" in machine.sync()
        assert machine.git("-C", tmp_path / "empty.git", "rev-parse", "main") == machine.head

    def test_another_repositorys_history_is_not_merged(self, laptop):
        done(laptop, "git init -q ../other; (cd ../other; save --allow-empty); git remote remove origin")
        laptop.git("remote", "add", "origin", "../other")
        assert "shares no history" in laptop.sync(expect=1)

    def test_a_vault_in_a_subfolder_never_pushes_the_projects_own_commits(self, laptop, desktop, remote, capsys):
        done(laptop, "mkdir .v; git mv $(git ls-tree --name-only HEAD) .v; git mv .v v; vouched; git push -q")
        desktop.git("pull", "-q")
        inner = Machine(laptop.root / "v", capsys)
        other = Machine(desktop.root / "v", capsys)
        done(inner, "suggest a; echo a >> 99-archive/session-log.md; vouched; suggest c")
        done(other, "suggest b; echo b >> 99-archive/session-log.md; vouched")
        sync_all(inner, other)
        done(laptop, "echo 'print(1)' > app.py; save")
        assert "outside the vault" in inner.sync(expect=1)
        assert remote.head == desktop.head
