"""The hook scripts that `fedmem init` installs: nothing is stashed, the user's hooks run, and git outlives fedmem."""

import shutil
import sys
import sysconfig
import threading
import venv
from pathlib import Path

import pytest
import yaml

from fedmem.scaffold.git_hooks import hook_state, install_hooks
from fedmem.vault import layout
from fedmem.vault.vault import Vault
from tests.policy.people import done, shell
from tests.support import AGENT, Folder, made_up_token

CONFIG = ".pre-commit-config.yaml"
NOTE = "20-domains/engineering/edited.md"


@pytest.fixture
def hooked(vault):
    vault.write(NOTE, "# Edited\n")
    vault.commit()
    install_hooks(Vault(vault.root))
    return vault


def stamp(vault):
    return vault.git("log", "-1", "--format=%(trailers:key=Memory-Actor,valueonly)")


def health(vault):
    (check,) = [check for check in vault.json("status")["signs"] if check["name"] == "git hooks"]
    return check


def recording_hook(name, **fields):
    """Return a hook that writes its name and each of its files to ../calls."""
    entry = f"""sh -c 'for file in "${{@:-}}"; do echo "{name} $file" >> ../calls; done' -"""
    return {"id": name, "name": name, "entry": entry, "language": "system", "require_serial": True, **fields}


def add_source(vault, source):
    config = yaml.safe_load(vault.read(CONFIG))
    config["repos"].append(source)
    vault.write(CONFIG, yaml.safe_dump(config))
    vault.commit()


def add_local_hooks(vault, *hooks):
    add_source(vault, {"repo": "local", "hooks": list(hooks)})


def take_calls(vault):
    file = vault.root.parent / "calls"
    calls = sorted(line.strip() for line in file.read_text().splitlines())
    file.unlink()
    return calls


def stashes(home):
    return list(home.rglob("patch*"))


@pytest.fixture(autouse=True)
def own_store(caches, home, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(home / "store"))


@pytest.mark.slow
@pytest.mark.parametrize("has_own_hook", [False, True])
def test_a_writer_loses_nothing_during_twenty_commits(hooked, home, has_own_hook):
    if has_own_hook:
        add_local_hooks(hooked, recording_hook("mine"))
    hooked.append(NOTE, "An edit.\n")
    before = {path: hooked.read(path) for path in (layout.DROP_BOX, NOTE)}
    written = []
    stop = threading.Event()

    def write():
        while not stop.wait(0.03):
            written.append(f"- Line {len(written)}.\n")
            for path in before:
                with (hooked.root / path).open("a", newline="") as stream:
                    stream.write(written[-1])

    writer = threading.Thread(target=write)
    writer.start()
    try:
        for number in range(20):
            hooked.git("add", hooked.write(f"40-workflows/step-{number}.md", f"# Step {number}\n"))
            hooked.git("commit", "-qm", f"Add step {number}")
    finally:
        stop.set()
        writer.join()

    assert len(written) > 20
    assert {path: hooked.read(path) for path in before} == {path: before[path] + "".join(written) for path in before}
    assert (stamp(hooked), stashes(home)) == ("human", [])


def test_a_commit_does_not_start_pre_commit_or_import_the_projects_modules(hooked, home):
    hooked.write("../src/fedmem/__init__.py", "raise SystemExit(9)\n")
    done(hooked, "rule; save", {"PYTHONPATH": str(hooked.root.parent / "src")})
    assert (stamp(hooked), (home / "store").exists()) == ("human", False)


@pytest.mark.slow
def test_the_users_hooks_run_once_on_what_is_committed(hooked, home):
    add_local_hooks(hooked, recording_hook("mine", always_run=True))
    hooked.append(layout.DROP_BOX, "- Unstaged.\n")

    output = done(hooked, "echo x > ./-é.txt; git add ./-é.txt; git commit -qm Add")
    assert (take_calls(hooked), "fedmem" in output) == (["mine -é.txt"], False)
    done(hooked, "git rm -q --cached ./-é.txt; git commit -qm Delete")
    assert take_calls(hooked) == ["mine"]
    done(hooked, "rule; git commit -qm Part $RULES")
    assert take_calls(hooked) == [f"mine {layout.RULES}"]
    done(hooked, "git commit -qam All")
    assert take_calls(hooked) == [f"mine {layout.DROP_BOX}"]
    assert stashes(home) == []


@pytest.mark.slow
def test_more_files_than_a_command_line_holds(hooked):
    add_local_hooks(hooked, recording_hook("mine"))
    folder = "/".join(["long" * 50] * 4)
    for number in range(3000):
        hooked.write(f"{folder}/{number}.txt", "x")
    done(hooked, "save")
    assert len(take_calls(hooked)) == 3000


@pytest.mark.slow
def test_the_users_message_hooks_run_and_can_refuse(hooked, home, tmp_path):
    published = Folder(tmp_path / "published")
    polite = {"id": "polite", "name": "polite", "entry": "grep -q please", "language": "system"}
    published.write(".pre-commit-hooks.yaml", yaml.safe_dump([{**polite, "stages": ["commit-msg"]}]))
    published.git("init", "-q")
    add_source(hooked, {"repo": str(published.root), "rev": published.commit(), "hooks": [{"id": "polite"}]})
    add_local_hooks(hooked, recording_hook("prepare", stages=["prepare-commit-msg"]))
    hooked.append(NOTE, "Unstaged.\n")

    assert shell(hooked, "rule; git commit -qm Now $RULES")[0] == 1
    done(hooked, "git commit -qm 'Now, please' $RULES")

    assert take_calls(hooked) == ["prepare .git/COMMIT_EDITMSG"] * 2
    assert (stamp(hooked), stashes(home)) == ("human", [])


@pytest.mark.slow
def test_a_hook_that_fails_or_edits_a_staged_file_stops_the_commit(hooked):
    edit = """sh -c 'echo Tidied. >> "$1"' -"""
    add_local_hooks(hooked, {"id": "tidy", "name": "tidy", "entry": edit, "language": "system"})
    code, output = shell(hooked, "note a; save")
    assert (code, "modified" in output) == (1, True), output
    done(hooked, "SKIP=tidy git commit -qm Change")
    hooked.append(CONFIG, "- {id: [\n")
    code, output = shell(hooked, "save")
    assert (code, "is not valid" in output) == (1, True), output


@pytest.mark.slow
@pytest.mark.parametrize("runner", ["pre-commit", "prek"])
def test_an_existing_hook_goes_on_running_whoever_installs_next(vault, runner):
    vault.write(CONFIG, yaml.safe_dump({"repos": [{"repo": "local", "hooks": [recording_hook("config")]}]}))
    vault.commit()
    vault.write(".git/hooks/pre-commit", "#!/bin/sh\necho script >> ../calls\ntest ! -e ../stop\n").chmod(0o755)

    for number, installer in enumerate([runner, "fedmem", "fedmem", runner, "fedmem"]):
        if installer == "fedmem":
            install_hooks(Vault(vault.root))
        else:
            assert vault.run(runner, "install").returncode == 0
        done(vault, f"rule rule{number}; save")
        assert take_calls(vault) == [f"config {layout.RULES}", "script"], number

    assert shell(vault, "touch ../stop; rule; save")[0] == 1


@pytest.mark.slow
def test_status_says_that_the_runners_hooks_stash_and_init_replaces_them(vault):
    vault.run("pre-commit", "install")
    check = health(vault)
    assert (check["ok"], "stash" in check["summary"], check["command"]) == (False, True, "fedmem init .")
    assert vault.fedmem("init", ".").returncode == 0
    assert health(vault)["ok"]


def test_hooks_installed_from_a_worktree_or_under_a_hooks_path_in_gits_folder_run(vault, tmp_path):
    tree = Folder(tmp_path / "tree")
    vault.git("worktree", "add", "-q", "-b", "side", tree.root)
    vault.git("config", "core.hooksPath", vault.root / ".git/other hooks")
    install_hooks(Vault(tree.root))
    assert [shell(folder, "rule; save", AGENT)[0] for folder in (vault, tree)] == [1, 1]


def test_a_branch_with_no_vault_can_be_committed_to(hooked):
    done(hooked, "git switch -q --orphan pages; echo x > index.html; git add index.html; git commit -qm Page")
    assert hooked.git("ls-files") == "index.html"


@pytest.mark.slow
@pytest.mark.parametrize("loss", ["moved", "emptied"])
def test_git_works_when_fedmem_is_gone_and_status_says_so(vault, tmp_path, without_fedmem, loss):
    folder = tmp_path / "it's an env"
    venv.create(folder, symlinks=sys.platform != "win32")
    paths = sysconfig.get_paths("venv", {"base": folder, "platbase": folder})
    borrowed = Path(paths["purelib"], "borrowed.pth")
    borrowed.write_text(f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})")
    assert vault.run(shutil.which("python", path=paths["scripts"]), "-m", "fedmem", "init", ".").returncode == 0
    done(vault, "note a; save", without_fedmem)
    assert (stamp(vault), hook_state(Vault(vault.root))) == ("human", "installed")

    if loss == "moved":
        folder.rename(tmp_path / "elsewhere")
    else:
        borrowed.unlink()

    for commit in ("note b; save", "note c; save --no-verify"):
        (warning,) = done(vault, commit, without_fedmem).splitlines()
        assert ("fedmem init ." in warning, stamp(vault)) == (True, "")
    assert (done(vault, "note d; save"), stamp(vault)) == ("", "human")  # The fedmem on PATH stands in.
    check = health(vault)
    assert (check["ok"], "broken" in check["summary"], check["command"]) == (False, True, "fedmem init .")
    vault.fedmem("init", ".")
    assert health(vault)["ok"]


def test_a_secret_in_the_message_stops_the_commit(hooked):
    head = hooked.git("rev-parse", "HEAD")
    hooked.append(NOTE, "More.\n")
    refused = hooked.run("git", "commit", "-am", f"Use {made_up_token()}")
    assert "holds a secret" in refused.stderr and made_up_token() not in refused.stderr
    assert hooked.git("rev-parse", "HEAD") == head
