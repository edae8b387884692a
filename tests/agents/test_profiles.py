import subprocess
import sys

import pytest

from fedmem.actor import current_actor
from fedmem.agents.model import AGENT_NAMES, all_profiles, real_sender

HEAVY = {"click", "hashlib", "pathlib", "platformdirs", "sqlite3", "subprocess", "tomlkit", "yaml", "fedmem.vault.note"}


def modules_after(statement):
    program = f"import sys; {statement}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", program], text=True).split())


def test_the_agents_files_import_nothing_heavy():
    loaded = modules_after("import fedmem.agents.transcripts") - modules_after("pass")
    assert {f"fedmem.agents.{name}" for name in AGENT_NAMES} <= loaded
    assert loaded & HEAVY == set()


@pytest.mark.parametrize("name", AGENT_NAMES)
def test_an_agent_is_recognised_by_its_own_variables_before_the_generic_one(name):
    variables = all_profiles()[name].shell_variables
    assert variables
    for variable in variables:
        assert current_actor({"AI_AGENT": "1", variable: "1"}).name == name


def test_only_claudes_hooks_are_run_by_other_agents():
    from_cursor = {"cursor_version": "1.0"}
    assert real_sender("claude", from_cursor) == "cursor"
    assert real_sender("claude", {}) == "claude"
    assert real_sender("codex", from_cursor) == "codex"
