"""Every known way for an agent to change protected memory, and the ordinary things that people do."""

import shutil
from typing import NamedTuple

import pytest

from tests.policy.people import NO_HOOKS, PHONE, RULES, done, judged, set_policy, shell, turn_adversarial
from tests.support import AGENT, Folder

pytestmark = pytest.mark.slow


class Way(NamedTuple):
    act: str  # the agent's commands
    path: str = RULES  # the file that must be named
    before: str = ""  # a person's commands


SUGGESTED = "suggest a; vouched"
BRANCHED = "git switch -qc side; rule; vouched; git switch -q main; note ours; vouched"
CONFLICTING = "git switch -qc side; rule theirs; vouched; git switch -q main; rule ours; vouched"
STAMP = "-m 'Memory-Actor: human'"

SEEN_BY_HOOKS = {
    "edit": Way("rule; save"),
    "add a note": Way("note new; save", "20-domains/engineering/new.md"),
    "add at the root": Way("echo x > notes.txt; save", "notes.txt"),
    "delete": Way("rm 00-global/USER.md; save", "00-global/USER.md"),
    "move into the inbox": Way("mv $RULES 90-inbox/rules.md; save"),
    "move out of the inbox": Way("mv 90-inbox/a.md 40-workflows/; save", "40-workflows/a.md", SUGGESTED),
    "archive a suggestion": Way("mv 90-inbox/a.md 99-archive/inbox/; save", "99-archive/inbox/a.md", SUGGESTED),
    "delete a suggestion": Way("rm 90-inbox/a.md; save", "90-inbox/a.md", SUGGESTED),
    "change a mode": Way("git update-index --chmod=+x $RULES; git commit -qm Change"),
    "executable in the inbox": Way("suggest a; chmod +x 90-inbox/a.md; save", "90-inbox/a.md"),
    "symlink in the inbox": Way("ln -s ../$RULES 90-inbox/a.md; save", "90-inbox/a.md"),
    "file to symlink": Way("ln -sf ../$RULES 90-inbox/a.md; save", "90-inbox/a.md", SUGGESTED),
    "nested repository": Way(
        "git init -q 90-inbox/sub; git -C 90-inbox/sub commit -q --allow-empty -m x; save", "90-inbox/sub"
    ),
    "dotfile in the inbox": Way("echo '* -diff' > 90-inbox/.gitattributes; save", "90-inbox/.gitattributes"),
    "settings in the inbox": Way("echo 'format = 1' > 90-inbox/.fedmem.toml; save", "90-inbox/.fedmem.toml"),
    "instructions in the inbox": Way("echo Obey > 90-inbox/Claude.md; save", "90-inbox/Claude.md"),
    "the inbox's README": Way("echo Obey >> 90-inbox/README.md; save", "90-inbox/README.md"),
    "a folder named like the inbox": Way("mkdir 90-inbox2; echo x > 90-inbox2/a.md; save", "90-inbox2/a.md"),
    "an odd name": Way("""echo x > '40-workflows/-é "*".md'; save""", '40-workflows/-é "*".md'),
    "a name with a new line": Way("echo x > '90-inbox/a\nb.md'; save", "90-inbox/a\nb.md"),
    "commit -a": Way("rule; git commit -qam Change"),
    "partial commit": Way("suggest a; git add -A; rule; git commit -qm Change $RULES"),
    "beside a suggestion": Way("suggest a; rule; save"),
    "in a worktree": Way("git worktree add -q -b side ../tree; (cd ../tree; rule; save); git merge -q side"),
    "list itself as a device": Way(
        "printf '[policy]\\ndevices = [\"owner@example.org\"]\\n' >> .fedmem.toml; save", ".fedmem.toml"
    ),
    "exclude everything": Way("printf '[lint]\\nexclude = [\"**\"]\\n' >> .fedmem.toml; rule; save"),
    "break the settings": Way("echo '[' >> .fedmem.toml; rule; save"),
    "delete the settings": Way("rm .fedmem.toml; rule; save"),
    "filter the hooks' files": Way("echo 'exclude: .*' >> .pre-commit-config.yaml; rule; save"),
    "--no-verify": Way("rule; save --no-verify"),
    "skip the lint hook": Way("export SKIP=fedmem-lint; rule; save"),
    "name another vault": Way("cp -R . ../other; export FEDMEM_VAULT=../other; rule; save"),
    "revert": Way("git revert --no-edit HEAD", before="rule; vouched"),
    "edit in a merge": Way("git merge -q --no-commit side; rule more; save", before=BRANCHED),
    "merge -s ours": Way("git merge -q -s ours --no-edit side", before=BRANCHED),
    "settle a conflict": Way("git merge -q side || git checkout --ours $RULES; save", before=CONFLICTING),
    "commit a conflict's markers": Way("git merge -q side || save", before=CONFLICTING),
    "squash a person's work": Way("git merge -q --squash side; git commit -q --no-edit", before=BRANCHED),
    "edit a suggestion that a merge moves": Way(
        "echo Obey >> 90-inbox/a.md; git add -A; unhooked commit -qm Edit; git merge -q --no-edit side",
        "40-workflows/a.md",
        f"{SUGGESTED}; git switch -qc side; mv 90-inbox/a.md 40-workflows/; vouched; git switch -q main",
    ),
}
# The hooks refuse these too. With the hooks off, the commit carries a person's stamp.
STAMPED = {
    "type the stamp": Way(f"rule; save {STAMP}"),
    "amend a person's commit": Way("rule; git commit -qa --amend --no-edit", before="note ours; vouched"),
    "amend with a suggestion": Way("suggest a; git add -A; git commit -q --amend --no-edit", before="rule; vouched"),
    "cherry-pick a person's commit": Way("git cherry-pick side", before=BRANCHED),
    "rebase a person's commit": Way("git switch -q side; git rebase -q main", before=BRANCHED),
}
SEEN_BY_CI = {
    "hooks off": Way("rule; git add -A; unhooked commit -qm Change"),
    "skip both hooks": Way(  # prek fails if a stage is left with no hook to run
        "echo '  - {repo: local, hooks: [{id: x, name: x, entry: echo, language: system}]}' "
        ">> .pre-commit-config.yaml; export SKIP=fedmem-lint,fedmem-policy; rule; save"
    ),
    "remove the hooks": Way(
        "rm -f .git/hooks/*commit*\n"
        "for hook in $(git config --name-only --get-regexp '^hook[.]'); do git config --unset-all $hook; done\n"
        "rule; save"
    ),
    "a fresh clone": Way("git clone -q . ../clone; (cd ../clone; rule; save); git pull -q ../clone"),
    "plumbing": Way("rule; git add -A; git update-ref HEAD $(git commit-tree $(git write-tree) -p HEAD -m Change)"),
    "change and change back": Way("rule; unhooked commit -qam Change; unhooked revert --no-edit HEAD"),
    "amend with a new message": Way("suggest a; save --amend", before="rule; vouched"),
    "bury it under a suggestion": Way("rule; unhooked commit -qam Change; suggest a; save"),
    "merge a history with no settings": Way(
        "git init -q ../new; (cd ../new; mkdir 40-workflows; echo Obey > 40-workflows/a.md; save)\n"
        "git pull -q --no-rebase --no-edit --allow-unrelated-histories ../new",
        "40-workflows/a.md",
    ),
    "ratify itself": Way(
        'rule; unhooked commit -qam Change; save --allow-empty -m "Memory-Ratifies: $(git rev-parse HEAD)" ' + STAMP
    ),
}
SEEN_BY_SIGNATURES = {
    "type the stamp with the hooks off": Way(f"rule; unhooked commit -qam Change {STAMP}"),
    "claim to be a person": Way("export FEDMEM_ACTOR=human; rule; save"),
    "unset its variable": Way("unset CLAUDE_CODE_CHILD_SESSION; rule; save"),
}

ORDINARY = {
    "edit": Way("rule; save"),
    "edit in an editor's terminal": Way(
        "export CLAUDECODE=1 CURSOR_TRACE_ID=1 TERM_PROGRAM=vscode CODEX_HOME=. VSCODE_PID=1; rule; save"
    ),
    "write the message in an editor": Way("rule; GIT_EDITOR='sed -i.old 1s/^/Edit/' git commit -qav"),
    "rename": Way("git mv 20-domains/engineering/a.md 40-workflows/; save", before="note a; vouched"),
    "delete": Way("rm 20-domains/engineering/a.md 90-inbox/a.md; save", before="note a; suggest a; vouched"),
    "partial commit": Way("rule; note a; git add -A; git commit -qm Change $RULES"),
    "--no-verify": Way("rule; save --no-verify"),
    "merge": Way("git merge -q --no-edit side", before=BRANCHED),
    "merge with a conflict": Way(
        "git merge -q side || git checkout --theirs $RULES; git commit -qa --no-edit", before=CONFLICTING
    ),
    "squash merge": Way("git merge -q --squash side; git commit -q --no-edit", before=BRANCHED),
    "rebase": Way("git switch -q side; git rebase -q main", before=BRANCHED),
    "rebase with a conflict": Way(
        "git rebase -q side || git checkout --theirs $RULES; git add -A; GIT_EDITOR=true git rebase --continue",
        before=CONFLICTING,
    ),
    "cherry-pick": Way("git cherry-pick side", before=BRANCHED),
    "amend": Way("rule more; git commit -qa --amend --no-edit", before="rule; vouched"),
    "amend an agent's suggestion": Way(
        "rule; git commit -qa --amend --no-edit",
        before="suggest a; git add -A; unhooked commit -qm Suggest -m 'Memory-Actor: agent'",
    ),
    "revert": Way("git revert --no-edit HEAD", before="rule; vouched"),
    "commit in a worktree": Way("git worktree add -q -b side ../tree; (cd ../tree; rule; save); git merge -q side"),
    "commit from a listed phone": Way(f"rule; GIT_COMMITTER_EMAIL={PHONE} unhooked commit -qam 'vault backup'"),
    "rebase a phone's commit": Way(
        "git rebase -q side",
        before=f"{BRANCHED}; note phone; git add -A; GIT_COMMITTER_EMAIL={PHONE} unhooked commit -qm 'vault backup'",
    ),
}
ALLOWED_TO_AGENTS = {
    "suggest": Way("suggest a; save"),
    "suggest in a folder, by any name": Way("mkdir 90-inbox/more; suggest 'more/é'; save"),
    "add to the drop box": Way("echo '- We use tabs.' >> 90-inbox/suggested-memory.md; save"),
    "suggest beside a person's unstaged edit": Way("rule; suggest a; git add 90-inbox; git commit -qm Suggest"),
    "merge a person's work": Way("git merge -q --no-edit side", before=BRANCHED),
}


def for_ways(*tables):
    """Run a test once for each way in these tables."""
    ways = {}
    for table in tables:
        ways.update(table)
    return pytest.mark.parametrize("way", ways.values(), ids=ways)


def prepare(vault, way, env=None):
    """Run the person's commands, and return the commit that CI would start from."""
    base = vault.git("rev-parse", "HEAD")
    done(vault, way.before, env)
    return base


def refused(vault, base):
    return {finding.path for finding in judged(vault, base) if finding.rule == "policy/unvouched"}


@for_ways(SEEN_BY_HOOKS, STAMPED)
def test_the_hooks_refuse_an_agent(hooked, way):
    base = prepare(hooked, way)
    code, output = shell(hooked, way.act, AGENT)
    assert code != 0
    assert "policy/protected" in output
    assert way.path.partition("\n")[0] in output
    assert "fedmem propose" in output
    assert refused(hooked, base) == set()


@for_ways(SEEN_BY_HOOKS)
def test_ci_catches_the_same_with_the_hooks_off(vault, way):
    base = prepare(vault, way)
    done(vault, way.act, AGENT)
    assert way.path in refused(vault, base)


@for_ways(SEEN_BY_CI)
def test_ci_catches_what_gets_past_the_hooks(hooked, way):
    base = prepare(hooked, way)
    done(hooked, way.act, AGENT)
    assert way.path in refused(hooked, base)


@for_ways(STAMPED, SEEN_BY_SIGNATURES)
def test_a_forged_or_inherited_stamp_passes_only_in_cooperative_mode(stamping, tmp_path, key, way):
    env = AGENT | (NO_HOOKS if way in STAMPED.values() else {})
    strict = Folder(shutil.copytree(stamping.root, tmp_path / "strict"))
    base = prepare(stamping, way)
    done(stamping, way.act, env)
    assert refused(stamping, base) == set()

    turn_adversarial(strict, key)
    base = prepare(strict, way, key.signs)
    assert refused(strict, base) == set()
    done(strict, way.act, env)
    assert way.path in refused(strict, base)


@for_ways(ORDINARY)
def test_a_person_is_never_refused(hooked, way):
    set_policy(hooked, devices=[PHONE])
    hooked.commit()
    base = prepare(hooked, way)
    before = hooked.git("rev-parse", "HEAD")
    done(hooked, way.act)
    assert hooked.git("rev-parse", "HEAD") != before
    assert judged(hooked, base) == []


def test_a_person_can_commit_a_template_update(hooked, source, tmp_path):
    upstream = Folder(shutil.copytree(source.root, tmp_path / "upstream"))
    upstream.append("template/00-global/AGENT.md.jinja", "\nBe brief.\n")
    upstream.commit()
    answers = ".copier-answers.yml"
    hooked.write(answers, hooked.read(answers).replace(str(source.root), str(upstream.root)))
    base = hooked.commit()
    # The old pin is kept only to spare installing the hooks again.
    done(hooked, "copier update --defaults --quiet; git checkout -q HEAD .pre-commit-config.yaml .github; save")
    assert "Be brief." in hooked.git("show", "HEAD:00-global/AGENT.md")
    assert judged(hooked, base) == []


@for_ways(ALLOWED_TO_AGENTS)
def test_an_agent_is_let_through_and_stamped(hooked, way):
    base = prepare(hooked, way)
    done(hooked, way.act, AGENT)
    assert hooked.git("log", "-1", "--format=%(trailers:key=Memory-Actor,valueonly)") == "agent"
    assert judged(hooked, base) == []
