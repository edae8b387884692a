"""`fedmem init` in a new folder, a clone, a repository and a folder of notes."""

import sys

import pytest
import yaml

from fedmem.scaffold.git_hooks import hook_state
from fedmem.vault import layout
from fedmem.vault.vault import Vault
from tests.scaffold.making import commit_through_hooks, contents, copy
from tests.support import AGENT, Folder

HOOKS = {"pre-commit", "prepare-commit-msg", "commit-msg"}


def hooks_in(repository):
    return {file.name for file in (repository.root / ".git/hooks").iterdir() if not file.suffix}


@pytest.fixture
def notes(tmp_path):
    folder = Folder(tmp_path / "notes")
    folder.write("Journal/Día 1.md", "\ufeff# Día\r\n")
    return folder


@pytest.mark.slow
def test_it_makes_a_committed_vault_and_is_safe_to_run_again(init, tmp_path):
    result = init("a/vault", "--defaults", "-d", "adapters=claude, Codex", "-d", "clients=Acme", "-d", "ci=none")
    vault = Folder(tmp_path / "a/vault")
    assert result.returncode == 0, result.stderr
    assert (hooks_in(vault), vault.git("status", "--porcelain"), vault.findings()) == (HOOKS, "", [])
    record = yaml.safe_load(vault.read(".copier-answers.yml"))
    assert (record["owner"], record["adapters"], record["own_files"]) == ("Vault Owner", ["claude", "codex"], [])

    (vault.root / "CLAUDE.md").unlink()
    vault.write("draft.md", "Mine\n")
    before = contents(vault), vault.git("rev-parse", "HEAD")
    assert init(vault.root).returncode == 0
    assert (contents(vault), vault.git("rev-parse", "HEAD")) == before
    assert "fedmem update --data" in init(vault.root, "-d", "ci=github").stderr


@pytest.mark.slow
def test_it_restores_only_what_a_vault_must_have(init, vault):
    required = (layout.CONFIG, layout.DROP_BOX, "40-workflows/README.md")
    vault.git("rm", "-q", *required, layout.USER)
    assert init(vault.root, env=AGENT).returncode == 1
    assert init(vault.root).returncode == 0
    assert vault.git("reset", "-q") + vault.git("status", "--porcelain") == f"D {layout.USER}"


def test_in_a_clone_it_only_installs_the_hooks(init, vault, tmp_path):
    clone = Folder(tmp_path / "clone")
    vault.git("clone", "-q", ".", clone.root)
    assert init(clone.root).stdout == "The git hooks are installed.\n"
    assert (hooks_in(clone), contents(clone)) == (HOOKS, contents(vault))
    assert clone.git("rev-parse", "HEAD") == vault.git("rev-parse", "HEAD")


@pytest.mark.parametrize("runner", ["pre-commit", "prek"])
def test_hooks_count_as_installed_once_every_stage_has_one(vault, runner):
    vault.run(runner, "install", "--hook-type", "pre-commit")
    assert hook_state(Vault(vault.root)) == "missing"
    vault.run(runner, "install")
    assert hook_state(Vault(vault.root)) == "stashing"


@pytest.mark.slow
def test_it_finishes_what_copier_began(init, source, tmp_path):
    vault = copy(source.root, tmp_path / "vault")
    assert init(vault.root).returncode == 0
    assert (hooks_in(vault), vault.git("status", "--porcelain")) == (HOOKS, "")


@pytest.mark.slow
def test_with_no_git_identity_it_commits_and_gives_the_fix(init, home, tmp_path):
    (home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    result = init("vault", "--defaults")
    assert (result.returncode, "git config --global user.email" in result.stdout) == (0, True)
    assert Folder(tmp_path / "vault").git("log", "--format=%an %D") == "fedmem HEAD -> main"


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["vault"], "Pass --defaults"),
        (["vault", "--defaults", "-d", "domain=x"], "domains"),
        (["vault", "--defaults", "-d", "adapters=claud"], "not a choice"),
        (["vault", "--defaults", "-d", "clients=a/b"], "cannot name a folder"),
        (["vault", "--defaults", "--subfolder"], "no repository around"),
        (["~", "--defaults"], "whole home folder"),
    ],
)
def test_bad_input_is_explained_and_nothing_is_written(init, tmp_path, arguments, reason):
    result = init(*arguments)
    assert (result.returncode, reason in result.stderr) == (2, True), result.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_vault_is_not_made_inside_another(init, vault):
    assert "is inside the vault" in init(vault.root / "90-inbox/new", "--defaults").stderr


@pytest.mark.slow
def test_a_new_vault_stays_out_of_the_repository_around_it(init, notes):
    notes.git("init", "-q")
    head = notes.commit()
    assert "a repository of its own" in init("notes/memory", "--defaults").stdout
    assert (notes.git("rev-parse", "HEAD"), hooks_in(notes)) == (head, set())
    assert hooks_in(Folder(notes.root / "memory")) == HOOKS


@pytest.mark.slow
def test_a_vault_in_a_subfolder_is_guarded_and_the_rest_is_free(init, notes):
    notes.git("init", "-q")
    notes.commit()
    notes.write("staged.txt", "x")
    notes.git("add", "staged.txt")

    assert init("notes/my memory", "--defaults", "--subfolder").returncode == 0

    assert notes.git("status", "--porcelain") == "A  staged.txt"
    workflow = ".github/workflows/fedmem.yml"
    assert notes.git("show", f"HEAD:{workflow}") == notes.read(f"my memory/{workflow}").strip()
    assert commit_through_hooks(notes, AGENT)[0] == 0
    notes.append(f"my memory/{layout.RULES}", "- tests: none\n")
    code, output = commit_through_hooks(notes, AGENT)
    assert (code, "RULES.md" in output) == (1, True), output


@pytest.mark.slow
def test_another_hook_config_is_kept_and_commits_are_still_checked(init, notes):
    notes.write(".pre-commit-config.yaml", "repos: []\n")
    result = init(notes.root, "--defaults")
    assert (result.returncode, hooks_in(notes), notes.read(".pre-commit-config.yaml")) == (0, HOOKS, "repos: []\n")
    notes.append(layout.RULES, "- tests: none\n")
    assert [commit_through_hooks(notes, env)[0] for env in (AGENT, None)] == [1, 0]


@pytest.mark.slow
def test_a_hooks_path_is_reported(init, notes):
    notes.git("config", "--global", "core.hooksPath", "hooks")
    result = init(notes.root, "--defaults")
    assert (result.returncode, "core.hooksPath" in result.stderr) == (1, True)
    for stage in HOOKS:
        command = "lint --staged" if stage == "pre-commit" else 'git-hook message "$1"'
        assert f"fedmem {command}" in result.stderr
        notes.write(f"hooks/{stage}", f"#!/bin/sh\nexec fedmem {command}\n").chmod(0o755)
    assert init(notes.root).returncode == 0
    assert [commit_through_hooks(notes, env)[0] for env in (AGENT, None)] == [1, 0]


@pytest.mark.slow
def test_adoption_changes_no_byte_and_commits_no_secret(init, notes, token):
    mine = {
        "Readme.md": "Mine\n",
        "CLAUDE.md": "Be brief.\n",
        ".gitattributes": "*.png binary\n",
        ".cursor": "a file where the template has a folder",
        ".env": "PORT=1\n",
        ".obsidian/plugins/sync/data.json": "{}",
        "Keys.md": f"token: {token}\n",
        "20-domains/Cooking/bread.md": "See [[nowhere]].\n",
        "70-decisions/half.md": "---\nid: half\ndomain: cooking\n---\n",
    }
    for path, content in mine.items():
        notes.write(path, content)
    (notes.root / "AGENTS.md").symlink_to("CLAUDE.md")
    notes.write(".gitignore", "*.tmp\r\n.env")
    notes.git("init", "-q")
    notes.git("add", "--force", ".")
    before = contents(notes)

    result = init(notes.root, "--defaults")

    assert result.returncode == 0, result.stderr
    after = contents(notes)
    ignore = after[".gitignore"]
    assert ignore.startswith(before.pop(".gitignore") + b"\r\n") and ignore.count(b"\n") == ignore.count(b"\r\n")
    assert before.items() <= after.items()
    assert "README.md" not in after
    assert {layout.member_of(path, layout.DOMAINS) for path in after} == {None, "Cooking"}
    committed = set(notes.git("ls-tree", "-rz", "--name-only", "HEAD").split("\0"))
    assert after.keys() - committed == {"Keys.md", ".env", ".obsidian/plugins/sync/data.json"}
    said = (
        "Keys.md",
        "70-decisions/half.md",
        "link/",
        "CLAUDE.md does not lead to the contract",
        "merge=union",
        "Journal/**",
    )
    assert [words for words in said if words not in result.stdout] == []
    assert token not in result.stdout


@pytest.mark.slow
def test_adoption_leaves_a_repositorys_uncommitted_work_alone(init, notes):
    notes.write(".gitignore", ".*\n!.gitignore\n")
    notes.git("init", "-q")
    notes.commit(stamp=None)
    notes.append("Journal/Día 1.md", "More\r\n")
    notes.write("draft.md", "Not yet\n")
    before = notes.git("status", "--porcelain")

    assert init(notes.root, "--defaults").returncode == 0

    assert notes.git("status", "--porcelain") == before
    assert notes.git("ls-files", layout.CONFIG) == layout.CONFIG
    assert notes.fedmem("lint", "--since", "0" * 40).returncode == 0


@pytest.mark.slow
def test_an_ignore_file_that_git_cannot_read_stops_adoption(init, notes):
    notes.write(".gitignore", "private/\n".encode("utf-16"))
    before = contents(notes)
    assert "UTF-16" in init(notes.root, "--defaults").stderr
    assert contents(notes) == before


@pytest.mark.slow
def test_no_advice_shares_an_adopted_folder(init, notes):
    notes.write("Clients/A/fees.md", "Fees\n")
    notes.write("Clients/B/fees.md", "Fees\n")
    said = init(notes.root, "--defaults").stdout
    assert ('"Clients/A/**" = "client:NAME"' in said, '"shared"' in said) == (True, False)


@pytest.mark.slow
def test_the_vaults_files_are_tracked_whatever_git_ignores_globally(init, home, tmp_path):
    Folder(home).write(".config/git/ignore", "*.log\nAGENTS.md\nCLAUDE.md\n.claude/\n*-log*\n.git*\n*.json\n")
    assert init("vault", "--defaults").returncode == 0
    vault = Folder(tmp_path / "vault")
    assert set(vault.git("ls-files").splitlines()) == contents(vault).keys()
    vault.write("99-archive/session-log-0001.md", "")
    vault.write("99-archive/pack-usage-0001.log", "")
    assert len(vault.git("status", "--porcelain").splitlines()) == 2


# Runs fedmem, and ends it without any cleaning up just before its Nth rename or git command in the vault.
KILLED = """
import os, sys
from fedmem.__main__ import main
left = int(sys.argv.pop(1))
def count(event, arguments):
    global left
    if event in ("os.rename", "subprocess.Popen") and "my-vault" in repr(arguments[:3]):
        left -= 1
        if left == 0:
            os._exit(9)
sys.addaudithook(count)
main()
print(-left)
"""


@pytest.mark.slow
def test_killed_at_any_point_it_finishes_when_run_again(tmp_path):
    here = Folder(tmp_path)
    options = ("--defaults", "-d", "clients=Acme", "-d", "adapters=codex,claude")
    whole = here.run(sys.executable, "-c", KILLED, 0, "init", "my-vault", *options)
    steps = int(whole.stdout.split()[-1])
    expected = contents(Folder(tmp_path / "my-vault"))

    for step in sorted({*range(1, steps, 11), *range(steps - 8, steps + 1, 2)}):
        vault = Folder(tmp_path / f"my-vault-{step}")
        left_over = set()
        assert here.run(sys.executable, "-c", KILLED, step, "init", vault.root, *options).returncode == 9
        if (vault.root / ".git").exists() and vault.run("git", "rev-parse", "HEAD").returncode:
            vault.write(".git/index.lock", "")
        for half_written in vault.root.rglob(".????????????.fedmem-tmp"):  # Git and fedmem ignore these.
            left_over.add(half_written.relative_to(vault.root).as_posix())
        again = here.fedmem("init", vault.root, *options)
        assert again.returncode == 0, (step, again.stderr)
        assert (hooks_in(vault), vault.git("status", "--porcelain")) == (HOOKS, ""), step
        assert {path: data for path, data in contents(vault).items() if path not in left_over} == expected, step
