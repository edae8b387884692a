"""The generated CI gates, run as their hosts would run them."""

import shutil
import sys

import pytest
import yaml

from tests.scaffold.making import committed_copy, pin_of
from tests.support import Folder, decision

ZEROS = "0" * 40
WORKFLOW = ".github/workflows/fedmem.yml"

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform == "win32", reason="the gates run on Linux")]


def github(checkout, base):
    step = yaml.safe_load(checkout.read(WORKFLOW))["jobs"]["lint"]["steps"][-1]
    return step["run"], {**step["env"], "BASE": base, "DEFAULT_BRANCH": "main"}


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
        after_install = script.partition("/bin/pip")[2].partition("\n")[2]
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


def test_no_event_data_is_pasted_into_the_script(pristine):
    assert "${{" not in github(pristine, ZEROS)[0]


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_the_workflow_passes_actionlint(pristine):
    result = pristine.run("actionlint", WORKFLOW)
    assert (result.returncode, result.stdout) == (0, "")
