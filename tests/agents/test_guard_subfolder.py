"""The guard, when the vault is a folder of the connected repository."""

import re
import shutil

import pytest

from fedmem.session.activity import recent_errors
from tests.support import Folder

REACH_OTHER_CLIENTS = [
    "rg x",
    "rg x .",
    "rg x -g '*.md'",
    "rg x -g '!src'",
    "grep -r x *",
    "grep -rn x .",
    "git grep x",
    "find . -type f | xargs grep x",
    "cd src && rg x ..",
]
CHANGE_THE_VAULT = ["prettier -w .", "prettier --write '**/*.md'", "prettier -w *", "markdownlint --fix ."]
OTHER_WORK = [
    "rg x src",
    "cd src && rg x",
    "rg x -g '*.py'",
    "rg x -g '!memory'",
    "rg x --glob '!memory/**'",
    "grep -r --exclude-dir=memory x .",
    "git grep x -- src",
    "git grep x -- '*.py'",
    "find . -name '*.py' | xargs grep x",
    "prettier -w src",
    "prettier -w '**/*.py'",
    "ls; ls *.py; pytest -q; npm test; make",
    "git status; git diff; git diff .; git log; git add -A; git commit -m x",
]


@pytest.fixture
def code(machine, vault):
    code = machine.repository("code")
    code.write("src/app.py", "x = 1\n")
    inner = Folder(shutil.copytree(vault.root, code.root / "memory", ignore=shutil.ignore_patterns(".git")))
    code.commit()
    machine.connect(code, "site", "claude", vault=inner)
    return code


def refused(machine, code, lines):
    return [line for line in lines if machine.refusal(code, "Bash", {"command": line})]


def test_a_command_on_the_whole_repository_does_not_reach_the_vault(machine, code):
    assert refused(machine, code, REACH_OTHER_CLIENTS + CHANGE_THE_VAULT) == REACH_OTHER_CLIENTS + CHANGE_THE_VAULT
    assert "name only the folders" in machine.refusal(code, "Grep", {"pattern": "x"})
    assert refused(machine, code, OTHER_WORK) == []


def test_a_search_goes_ahead_if_the_vault_hides_nothing(machine, code):
    code.git("rm", "-rq", "memory/30-clients/globex", "memory/10-projects/app")
    code.commit()
    assert refused(machine, code, REACH_OTHER_CLIENTS + CHANGE_THE_VAULT) == CHANGE_THE_VAULT


OTHER_CLIENTS_NOTE = "memory/30-clients/globex/pricing.md"
SHOW_CHANGES = ["git diff", "git diff HEAD", "git diff --stat", "git diff .", "cd src && git diff", "git -C src diff"]
DISCARD_CHANGES = [
    "git reset --hard",
    "git reset --hard HEAD",
    "git checkout .",
    "git checkout -- .",
    "git checkout HEAD -- .",
    "git checkout -f main",
    "git switch --discard-changes main",
    "git restore .",
    "cd src && git restore :/",
]
KEEP_CLEAR_OF_THE_VAULT = [
    "git diff src; git diff -- . ':!memory'; git diff --cached; git diff --quiet",
    "git reset; git reset src/app.py; git restore --staged .; git restore src; git checkout -- src",
    "git checkout -b next; git checkout main; git restore . ':!memory'; git clean -fd",
]


def test_git_neither_shows_nor_discards_an_uncommitted_note(machine, code):
    code.write(OTHER_CLIENTS_NOTE, "# Pricing\n")
    code.commit()
    code.write("src/app.py", "x = 2\n")
    assert refused(machine, code, SHOW_CHANGES + DISCARD_CHANGES) == []
    code.append(OTHER_CLIENTS_NOTE, "Doubled.\n")
    assert refused(machine, code, SHOW_CHANGES + DISCARD_CHANGES) == SHOW_CHANGES + DISCARD_CHANGES
    assert refused(machine, code, KEEP_CLEAR_OF_THE_VAULT) == []
    assert "-- . ':!memory'" in machine.refusal(code, "Bash", {"command": "git diff"})


def test_git_neither_shows_nor_undoes_a_commit_to_the_vault(machine, code):
    code.write(OTHER_CLIENTS_NOTE, "# Pricing\n")
    code.commit()
    code.write("src/app.py", "x = 2\n")
    code.commit()
    reach = ["git log -p", "git log -p -2", "git log --stat -n 2", "git show HEAD~1", "git diff HEAD~2..HEAD"]
    reach += ["git reset HEAD~2", "git reset --hard HEAD~2", "git reset --soft HEAD~2", "git checkout HEAD~2 ."]
    assert refused(machine, code, reach) == reach
    ordinary = ["git log -p -1", "git log -p src", "git log -p -- . ':!memory'", "git log --oneline", "git show"]
    ordinary += ["git show HEAD~1:src/app.py", "git show -s HEAD~1", "git diff HEAD~1", "git diff no-such-branch"]
    ordinary += ["git reset --hard HEAD~1", "git reset --soft HEAD~1", "git reset HEAD~2 -- src", "git checkout HEAD~2"]
    assert refused(machine, code, ordinary) == []


def test_git_clean_keeps_suggestions_but_does_not_stop_for_a_report(machine, code):
    code.write("memory/90-inbox/reports/session-1.log", "")
    assert refused(machine, code, ["git clean -fd"]) == []
    code.write("memory/90-inbox/idea.md", "An idea.\n")
    assert refused(machine, code, ["git clean -fd", "git clean -n", "git clean -fd src"]) == ["git clean -fd"]


def test_checking_a_git_command_does_not_carry_out_its_options(machine, code):
    refused(machine, code, ["git log -p --output=made.txt", "git diff -- --output=made.txt"])
    assert not (code.root / "made.txt").exists()


def check(machine, code, reach, ordinary):
    """Each is a text with one command on a line, or several between semicolons."""
    reach, ordinary = (
        [part.strip() for part in re.split(r"[;\n]", text) if part.strip()] for text in (reach, ordinary)
    )
    allowed = [line for line in reach if not refused(machine, code, [line])]
    assert (allowed, refused(machine, code, ordinary)) == ([], [])
    assert recent_errors() == []


def test_git_neither_lists_nor_sets_aside_an_uncommitted_note(machine, code):
    reach = """
        git stash; git stash -q; git stash push -m later; git stash save later; git stash -- .; git stash -p
        git status; git status -s .; git add -An; git add -p; git commit -av; git commit --dry-run
        git rebase --autostash main; git rebase --abort; git pull -q --autostash
        git diff-files -p; git diff-index HEAD; git difftool; git checkout-index -af; git read-tree -u --reset HEAD
    """
    code.write(OTHER_CLIENTS_NOTE, "# Pricing\n")
    code.commit()
    code.write("src/app.py", "x = 2\n")
    check(machine, code, "", reach)
    code.append(OTHER_CLIENTS_NOTE, "Doubled.\n")
    ordinary = """
        git stash push -- . ':!memory'; git stash push -m memory src; git stash --staged; git stash list
        git status src; git status -- . ':!memory'; git add src; git commit -m x; git rebase main; git rebase --continue
    """
    check(machine, code, reach, ordinary)


def test_git_sets_no_suggestion_aside_and_removes_no_ignored_file_of_the_vault(machine, code):
    code.write("memory/90-inbox/locks/site/SESSION.lock", "")
    check(machine, code, "", "git stash -a; git clean -fdx")
    code.write("memory/.obsidian/workspace.json", "{}")
    check(machine, code, "git stash -a; git clean -fdx; git clean -fX", "git stash -u; git clean -fd; git status")
    code.write("memory/90-inbox/idea.md", "An idea.\n")
    check(machine, code, "git stash -u; git stash push --include-untracked", "git stash; git status")


@pytest.mark.parametrize("is_tracked", [True, False])
def test_a_stash_that_holds_a_note_is_neither_shown_nor_applied_nor_dropped(machine, code, is_tracked):
    if is_tracked:
        code.write(OTHER_CLIENTS_NOTE, "# Pricing\n")
        code.commit()
    code.write(OTHER_CLIENTS_NOTE, "# Doubled\n")
    code.git("stash", "-u")
    code.write("src/app.py", "x = 2\n")
    code.git("stash")
    reach = """
        git stash show -up 1; git stash show -u 'stash@{1}'; git stash list -p; git stash clear
        git stash pop 1; git stash apply 'stash@{1}'; git stash drop -q 1; git stash branch side 1
    """
    check(machine, code, reach, "git stash list; git stash show -p; git stash pop; git stash drop; git stash pop 7")


def test_git_neither_rewrites_nor_drops_nor_repeats_a_commit_to_the_vault(machine, code):
    code.git("branch", "-M", "main")
    code.git("branch", "old")
    code.git("remote", "add", "origin", "../elsewhere")
    code.write(OTHER_CLIENTS_NOTE, "# Pricing\n")
    code.commit()
    code.git("branch", "notes")
    check(machine, code, "git commit --amend -m x", "")
    code.write("src/app.py", "x = 2\n")
    code.commit()
    code.git("update-ref", "refs/remotes/origin/main", "old")
    code.git("branch", "-u", "origin/main")
    code.git("config", "alias.undo", "reset --hard")
    reach = """
        git revert HEAD~1; git revert -n old..HEAD; git revert --no-edit HEAD HEAD~1; git cherry-pick notes
        git rebase old; git rebase; git rebase -i HEAD~2; git rebase --root; git rebase --onto old notes
        git rebase old notes; git pull -q --rebase; git pull -qr origin main; git undo HEAD~2
        git branch -f main old; git checkout -B main old; git switch -C main old; git update-ref HEAD old
        git filter-branch; git filter-repo --path src; git sparse-checkout set src; git rm -r .; git rm '*.md'
        git format-patch old; git format-patch -2 --stdout; git whatchanged; git reflog -p; git diff-tree -p HEAD~1
        git range-diff old...main; git archive HEAD; git ls-files; git ls-tree -r HEAD; git fast-export HEAD
        git archive HEAD '*.md'; git archive HEAD:memory; git grep x HEAD:memory; git grep x old
        git bundle create a.bundle HEAD; git rev-list --objects HEAD; git show HEAD:memory/30-clients
        git ls-tree HEAD memory/30-clients/; git log -L1,2:memory/30-clients/globex/pricing.md; git pull
    """
    ordinary = """
        git revert HEAD; git revert --abort; git cherry-pick main; git rebase notes; git rebase -i HEAD~1
        git commit --amend; git undo HEAD~1; git branch -D notes; git branch -f old; git checkout -B side
        git rm -r src; git sparse-checkout list; git format-patch -1; git format-patch notes; git reflog
        git archive HEAD src; git ls-files src; git ls-files -o; git ls-files ':!memory'; git ls-tree HEAD
        git grep x -- . ':!memory'; git pull --quiet; git merge notes; git push -f; git fetch; git lfs pull
    """
    check(machine, code, reach, ordinary)

    code.git("update-ref", "refs/remotes/origin/main", "main")
    code.git("checkout", "-q", "old")
    reach = """
        git merge notes; git branch -D notes; git branch -d -f main; git push -f origin old:main
        git push origin +HEAD:main; git push origin :main; git push --delete origin main
    """
    check(machine, code, reach, "git merge -q notes; git rebase main; git branch -d notes; git push origin old:main")


def test_a_commit_that_only_adds_a_suggestion_may_be_rebased_but_not_dropped(machine, code):
    code.write("memory/90-inbox/idea.md", "An idea.\n")
    code.commit()
    reach = "git revert HEAD; git rebase -i HEAD~1; git rebase --onto HEAD~1 HEAD"
    check(machine, code, reach, "git rebase HEAD~1; git commit --amend; git cherry-pick HEAD")


def test_a_patch_may_not_change_the_vault(machine, code):
    code.git("mv", "memory/README.md", "moved.md")
    code.write("notes.patch", code.git("diff", "--cached") + "\n")
    code.git("reset", "-q", "--hard")
    code.write("src/app.py", "x = 2\n")
    code.write("code.patch", code.git("diff", "src") + "\n")
    reach = (
        "git apply notes.patch; git apply < notes.patch; git am notes.patch; git apply --directory=memory code.patch"
    )
    check(
        machine, code, reach, "git apply code.patch; git apply --check notes.patch; git apply none; git am --continue"
    )
    assert refused(machine, code, [f"git apply <<'EOF'\n{code.read('notes.patch')}EOF"])


def test_git_is_checked_from_any_folder_of_the_repository(machine, code):
    code.write(OTHER_CLIENTS_NOTE, "# Pricing\n")
    code.commit()
    code.append(OTHER_CLIENTS_NOTE, "Doubled.\n")
    reach = "git stash; git diff; git reset --hard; git revert HEAD; git grep x :/"
    check(machine, Folder(code.root / "src"), reach, "git diff .; git grep x; git ls-files; git clean -fdx")


def test_the_vault_is_guarded_in_a_worktree_too(machine, code):
    code.git("worktree", "add", "-q", "../before", code.git("rev-list", "--max-parents=0", "HEAD"))
    check(machine, Folder(machine.folder / "before"), "", "rg x; git log -p")
    code.git("worktree", "add", "-q", "../second")
    check(machine, code, "cat ../second/memory/30-clients/globex/CONTEXT.md", "cat ../second/memory/README.md")
    reach = "cat memory/30-clients/globex/CONTEXT.md; rg x; git log -p; touch memory/a.md"
    check(
        machine, Folder(machine.folder / "second"), reach, "cat memory/30-clients/acme/CONTEXT.md; rg x src; git stash"
    )
