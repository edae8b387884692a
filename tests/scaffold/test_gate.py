"""The generated CI gates, run as their hosts would run them."""

import re
import shutil
import sys

import pytest
import yaml
from wcmatch import glob

from fedmem.scaffold.template import token_notice
from fedmem.vault import layout
from tests.scaffold.making import committed_copy, pin_of
from tests.support import Folder, decision, made_up_token

ZEROS = "0" * 40
WORKFLOW = ".github/workflows/fedmem.yml"
RATIFY_WORKFLOW = ".github/workflows/fedmem-ratify.yml"

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform == "win32", reason="the gates run on Linux")]


def github(checkout, base):
    step = yaml.safe_load(checkout.read(WORKFLOW))["jobs"]["lint"]["steps"][-1]
    return step["run"], {**step["env"], "FEDMEM_TOKEN": "", "BASE": base, "DEFAULT_BRANCH": "main"}


def gitlab(checkout, base):
    job = yaml.safe_load(checkout.read(".gitlab-ci.yml"))["fedmem"]
    return "\n".join(job["script"]), {**job["variables"], "CI_COMMIT_BEFORE_SHA": base, "CI_DEFAULT_BRANCH": "main"}


def run_gate(vault, gate, base, *, install=False):
    """On a fresh clone. Installing is slow, so most runs use this environment's fedmem in its place."""
    checkout = Folder(vault.root.with_name("checkout"))
    shutil.rmtree(checkout.root, ignore_errors=True)
    vault.git("clone", "-q", ".", checkout.root)
    script, env = gate(checkout, base)
    assert (env["FEDMEM_REPO"], env["FEDMEM_COMMIT"]) == pin_of(vault)
    if not install:
        after_install = script.partition("\nfi\n")[2]
        script = after_install.replace('"$tools/venv/bin/fedmem"', "fedmem")
    result = checkout.run("bash", "-e", "-c", script, env={**env, "TMPDIR": str(vault.root.parent)})
    return result.returncode, result.stdout + result.stderr


@pytest.mark.parametrize("gate", [github, gitlab])
def test_the_gate_passes_a_sound_vault_and_fails_a_bad_one(source, tmp_path, gate):
    vault = committed_copy(source, tmp_path / "vault", ci=gate.__name__)
    first = vault.git("rev-parse", "HEAD")
    assert run_gate(vault, gate, ZEROS)[0] == 0

    vault.append("00-global/RULES.md", "- tests: none\n")
    vault.commit(stamp=None)
    for base in (first, ZEROS):
        code, output = run_gate(vault, gate, base)
        assert (code, "policy/" in output) == (1, True), output


def test_the_gate_installs_fedmem_at_the_pin_and_annotates_the_fault(source, tmp_path):
    vault = committed_copy(source, tmp_path / "vault")
    first = vault.git("rev-parse", "HEAD")
    vault.write("70-decisions/db.md", decision("db", "aproved"))
    vault.commit()
    code, output = run_gate(vault, github, first, install=True)
    assert (code, "::error " in output, "file=70-decisions/db.md" in output) == (1, True, True), output

    # The next run finds the install in its cache, and so needs no source.
    script, env = github(vault, vault.git("rev-parse", "HEAD"))
    again = vault.run("bash", "-e", "-c", script, env={**env, "FEDMEM_REPO": str(tmp_path / "gone")})
    assert "file=70-decisions/db.md" in again.stdout, again.stderr


@pytest.mark.parametrize("origin", ["git@example.org:team/fedmem.git", "ssh://git@example.org:22/team/fedmem.git"])
def test_an_ssh_source_is_read_over_https_and_a_failure_names_the_secret(vault, tmp_path, origin):
    assert "FEDMEM_TOKEN" in token_notice({"linter_repo": origin, "ci": "github"})
    vault.git("config", "--global", f"url.{tmp_path}/missing/.insteadOf", "https://example.org/")
    script, env = github(vault, ZEROS)
    env |= {"FEDMEM_REPO": origin, "GIT_ALLOW_PROTOCOL": "file", "TMPDIR": str(tmp_path)}
    result = vault.run("bash", "-e", "-c", script, env=env)
    assert result.returncode == 1
    assert "https://example.org/team/fedmem.git" in result.stderr and "FEDMEM_TOKEN" in result.stderr


def test_a_squash_merge_that_drops_the_stamps_is_mended_by_the_printed_command(source, tmp_path):
    vault = committed_copy(source, tmp_path / "vault")
    first = vault.git("rev-parse", "HEAD")
    vault.append("00-global/RULES.md", "- tests: none\n")
    vault.commit("Add a rule (#1)", stamp=None)
    code, output = run_gate(vault, github, first)
    assert code == 1
    assert vault.fedmem("ratify", re.search(r"`fedmem ratify (\w+)`", output)[1], "--yes").returncode == 0
    assert run_gate(vault, github, first)[0] == 0


def test_the_empty_commit_of_ratify_starts_a_run_and_a_session_report_does_not(source, tmp_path, vault):
    job = yaml.safe_load(vault.read(RATIFY_WORKFLOW))["jobs"]["ratified"]
    assert job["uses"] == f"./{WORKFLOW}"
    words = re.findall(r"'(.+?)'", job["if"])
    on_gitlab = committed_copy(source, tmp_path / "on-gitlab", ci="gitlab")
    rule = yaml.safe_load(on_gitlab.read(".gitlab-ci.yml"))["fedmem"]["rules"][-2]
    assert "changes" not in rule
    pattern = re.search("=~ /(.+)/", rule["if"])[1]

    def hosts_that_start_a_run():
        message = vault.git("log", "-1", "--format=%B")
        return any(word in message for word in words), bool(re.search(pattern, message))

    vault.write(f"{layout.REPORTS}/a.md", "# Session\n")
    vault.commit(stamp="agent")
    assert hosts_that_start_a_run() == (False, False)
    vault.append("00-global/RULES.md", f"- token: {made_up_token()}\n")
    commit = vault.commit(stamp=None)
    for options in ([], ["--rotated"]):
        assert vault.fedmem("ratify", commit, "--yes", *options).returncode == 0
        assert hosts_that_start_a_run() == (True, True)


def test_a_source_on_the_web_gets_one_notice_about_the_token(source, init, tmp_path):
    url = "https://git.example.invalid/fedmem.git"
    Folder(tmp_path).git("config", "--global", f"url.{source.root.as_posix()}.insteadOf", url)
    assert "FEDMEM_TOKEN" in init("checked", "--defaults", f"--data=linter_repo={url}").stdout
    assert "FEDMEM_TOKEN" not in init("unchecked", "--defaults", f"--data=linter_repo={url}", "--data=ci=none").stdout

    later = Folder(tmp_path / "unchecked")
    assert "FEDMEM_TOKEN" in later.fedmem("update", "--data=ci=gitlab").stderr
    again = later.fedmem("update")
    assert (again.returncode, "FEDMEM_TOKEN" in again.stderr) == (0, False)


def test_only_session_reports_start_no_run(source, tmp_path):
    vault = committed_copy(source, tmp_path / "vault", ci="gitlab")
    patterns = yaml.safe_load(vault.read(".gitlab-ci.yml"))["fedmem"]["rules"][-1]["changes"]
    paths = [*vault.git("ls-files").splitlines(), "90-inbox/a/b.md", "90-inbox/research/a.md", "90-x/a.md", "9/a.md"]
    paths += [f"{layout.REPORTS}/a.md", f"{layout.REPORTS}/site/a.md"]
    starting = glob.globfilter(paths, patterns, flags=glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB)
    assert starting == [path for path in paths if not path.startswith(f"{layout.REPORTS}/")]


def test_no_event_data_is_pasted_into_the_script(pristine):
    assert "${{" not in github(pristine, ZEROS)[0]


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_the_workflow_passes_actionlint(pristine):
    result = pristine.run("actionlint", WORKFLOW, RATIFY_WORKFLOW)
    assert (result.returncode, result.stdout) == (0, "")
