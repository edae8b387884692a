"""The generated CI gates, run as their hosts would run them."""

import re
import shutil
import sys

import pytest
import yaml
from wcmatch import glob

from fedmem.scaffold.template import pin_warning
from fedmem.vault import layout
from tests.scaffold.making import committed_copy, pin_of
from tests.support import Folder, decision

ZEROS = "0" * 40
WORKFLOW = ".github/workflows/fedmem.yml"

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
    assert "FEDMEM_TOKEN" in pin_warning(origin, "a" * 40, dirty=False)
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
    result = pristine.run("actionlint", WORKFLOW)
    assert (result.returncode, result.stdout) == (0, "")
