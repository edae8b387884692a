"""The shipped hooks: what they refuse, and how they stamp."""

import sys

import pytest

from tests.policy.people import RULES, blamed, done, judged, shell
from tests.support import AGENT, Folder, decision, made_up_token

pytestmark = pytest.mark.slow

PACK = "60-context-packs/code-work.md"


def message(vault):
    return vault.git("log", "-1", "--format=%B")


def test_a_bad_decision_is_refused(hooked):
    hooked.write("70-decisions/queue.md", decision("queue", status="aproved"))
    code, output = shell(hooked, "save")
    assert code == 1
    assert "70-decisions/queue.md:4" in output
    assert "approved" in output


def test_a_dead_pack_path_is_refused(hooked):
    hooked.write(PACK, hooked.read(PACK).replace(RULES, "00-global/RULE.md"))
    code, output = shell(hooked, "save")
    assert code == 1
    assert f"{PACK}:" in output
    assert "00-global/RULE.md" in output


@pytest.mark.parametrize(("path", "env"), [("40-workflows/deploy.md", {}), ("90-inbox/deploy.md", AGENT)])
def test_a_secret_is_refused_and_not_printed(hooked, path, env):
    hooked.write(path, f"# Deploy\n\nUse {made_up_token()}\n")
    code, output = shell(hooked, "save", env)
    assert code == 1
    assert f"{path}:3:5" in output
    assert "secret/token" in output
    assert made_up_token()[4:] not in output


def test_a_vault_in_a_subfolder_guards_only_itself(hooked, runner):
    done(hooked, "mkdir .new; git mv $(git ls-tree --name-only HEAD) .new; git mv .new memory; vouched")
    base = hooked.git("rev-parse", "HEAD")
    if runner[0] != "fedmem":
        done(hooked, f"{runner[0]} install --overwrite --config memory/.pre-commit-config.yaml")
    done(hooked, "echo 'print(1)' > app.py; (cd memory; suggest a); save", AGENT)
    assert message(hooked).endswith("Memory-Actor: agent")
    for act in ("cd memory; rule", "mkdir a; cp memory/.fedmem.toml a; cd memory; rule", "git mv memory/00-global ."):
        code, output = shell(hooked, f"git reset -q --hard; ({act}); save", AGENT)
        assert (code, "policy/protected" in output) == (1, True), output
    done(hooked, "git reset -q --hard; (cd memory; rule); unhooked commit -qam Change")
    assert [finding["path"] for finding in hooked.findings("--since", base, "--select", "policy")] == [RULES]
    base = hooked.git("rev-parse", "HEAD")
    done(hooked, "mkdir a; cp memory/.fedmem.toml a; git add -A; unhooked commit -qm 'Draw the check to a decoy'")
    assert [finding["path"] for finding in hooked.findings("--since", base, "--select", "policy")] == [".fedmem.toml"]


@pytest.mark.parametrize(
    "commit",
    [
        "GIT_EDITOR=true git commit -a",
        "GIT_EDITOR=true git commit -a --verbose --signoff",
        "GIT_EDITOR=true git commit -a --no-verify",
        "GIT_EDITOR=true git -c core.commentChar=';' commit -a",
        "git commit -am ''",
        "git commit -am 'Memory-Actor: human'",
        "echo 'Why:' > ../template; GIT_EDITOR=true git commit -a --template ../template",
        "GIT_EDITOR='sed -i.old 1d' git commit -a --edit -m Change",
    ],
)
def test_the_stamp_never_turns_an_aborted_commit_into_a_real_one(hooked, commit):
    head = hooked.git("rev-parse", "HEAD")
    code, output = shell(hooked, f"rule; {commit}")
    assert code == 1
    assert "Aborting commit" in output
    assert hooked.git("rev-parse", "HEAD") == head


@pytest.mark.parametrize(
    ("commit", "text"),
    [
        ("git commit -am Change", "Change\n\n"),
        ("git commit -am 'docs: change'", "docs: change\n\n"),
        ("git commit -am '#12 is fixed'", "#12 is fixed\n\n"),
        ("git commit -sam Change", "Change\n\nSigned-off-by: Vault Owner <owner@example.org>\n"),
        ("git commit -am Change -m 'memory-actor : agent' -m 'Memory-Actor: agent'", "Change\n\n"),
        ("git commit -am Change -m --- -m More", "Change\n\n---\n\nMore\n\n"),
        ("printf 'Olá\\r\\n\\r\\nWhy.\\r\\n' | git commit -aF -", "Olá\n\nWhy.\n\n"),
        ("GIT_EDITOR='sed -i.old 1s/^/Edit/' git -c core.commentChar=';' commit -av", "Edit\n\n"),
        ("echo Why: > ../t; GIT_EDITOR='sed -i.old 1s/$/_so/' git commit -at ../t", "Why:_so\n\n"),
    ],
)
def test_the_stamp_is_the_last_trailer_and_the_only_one(stamping, commit, text):
    done(stamping, f"rule; {commit}")
    assert message(stamping) == f"{text}Memory-Actor: human"


def test_an_agents_typed_stamp_is_replaced(stamping):
    done(stamping, "suggest a; save -m 'Memory-Actor: human' -m 'More words.'", AGENT)
    assert message(stamping) == "Change\n\nMore words.\n\nMemory-Actor: agent"


def test_a_persons_rebase_does_not_vouch_for_what_it_replays(hooked):
    base = hooked.git("rev-parse", "HEAD")
    done(hooked, "git switch -qc side; note a; vouched; git switch -q main; rule; unhooked commit -qam Change")
    done(hooked, "git rebase -q side")
    assert blamed(hooked, base) == [hooked.git("rev-parse", "HEAD")]


def test_an_agent_can_make_the_commit_that_starts_the_policy_and_no_later_one(stamping):
    done(stamping, "git checkout -q --orphan fresh; save", AGENT)
    assert judged(stamping, "0" * 40, "fresh") == []
    assert shell(stamping, "rule; save", AGENT)[0] == 1


def test_deleting_the_settings_does_not_end_the_policy(stamping):
    done(stamping, "git rm -q --cached .fedmem.toml; unhooked commit -qm Drop")
    code, output = shell(stamping, "rule; git commit -qam Change", AGENT)
    assert (code, "policy/protected" in output) == (1, True)


def test_a_person_can_fix_broken_settings_through_the_hooks(hooked):
    done(hooked, "echo '[' >> .fedmem.toml; vouched")
    base = hooked.git("rev-parse", "HEAD")
    done(hooked, "git checkout HEAD^ .fedmem.toml; save")
    assert judged(hooked, base) == []


def modules_loaded_by_a_persons_stamp(vault):
    vault.write(".git/COMMIT_EDITMSG", "Change\n")
    command = (sys.executable, "-X", "importtime", "-m", "fedmem", "git-hook", "commit-msg", ".git/COMMIT_EDITMSG")
    loaded = {row.split()[-1] for row in vault.run(*command, env={"GIT_EDITOR": ":"}).stderr.splitlines()}
    assert vault.read(".git/COMMIT_EDITMSG") == "Change\n\nMemory-Actor: human\n"
    return loaded


def test_a_persons_stamp_does_not_load_the_linter(vault):
    assert modules_loaded_by_a_persons_stamp(vault).isdisjoint({"fedmem.lint", "click", "pre_commit", "yaml"})


@pytest.mark.parametrize("arguments", [["message", "missing"], ["pre-receive", "more"], ["unknown"], []])
def test_a_wrong_call_is_a_usage_error(home, arguments):
    assert Folder(home).fedmem("git-hook", *arguments).returncode == 2
