"""A hook never stops the agent by accident, says what went wrong where `status` looks, and starts quickly."""

import json
import os
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fedmem.agents.model import AGENT_NAMES
from fedmem.hooks import agent
from fedmem.session.activity import agent_activity, recent_errors
from tests.agents import payloads
from tests.support import remove_folder

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=12) | st.sampled_from(["", "\0", "\ud800", "/", "~"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["path", "text", "command"]), inner),
    max_leaves=4,
)
WORDS = [
    "git",
    "rm",
    "cd",
    "env",
    "sh",
    "-c",
    "-u",
    "-m",
    "python",
    "cp",
    "find",
    "fedmem",
    "sed",
    "-i",
    "a",
    "X=",
    "E",
]
LINES = st.lists(st.sampled_from([*WORDS, *" \n'\"\\`;|&()<>*[{$#~\0", "$(", "<<", "2>&1"]), max_size=14)
shared = settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def code(machine):
    return machine.connected("site")


@pytest.mark.slow
@settings(shared, max_examples=150)
@given(data=st.data(), name=st.sampled_from(AGENT_NAMES), kind=st.sampled_from(list(payloads.CLAUDE_EVENTS)))
def test_any_field_may_hold_anything(machine, code, data, name, kind):
    payload = payloads.payload(name, kind, code.root, text="Hello.", call=("Edit", {"file_path": "a.py"}))
    payload[data.draw(st.sampled_from(sorted(payload)))] = data.draw(VALUES)
    status, out, _ = machine.send([name, payloads.EVENTS[name][kind]], payload)
    assert status == 0
    assert not out or "deny" not in json.dumps(json.loads(out))
    assert [
        fault for fault in recent_errors() if "null byte" not in fault.message and "encode" not in fault.message
    ] == []


@shared
@given(words=LINES, gap=st.sampled_from(["", " "]))
def test_any_shell_line_is_read_without_a_fault(machine, code, words, gap):
    machine.refusal(code, "Bash", {"command": gap.join(words)})
    assert recent_errors() == []


def test_bad_input_is_named_and_logged(machine, code, monkeypatch):
    monkeypatch.setattr(agent, "PAYLOAD_BYTES", 200_000)
    for arguments, data, cause in [
        (["claude"], b"", "not JSON"),
        (["copilot", "preToolUse"], b"\xff{", "not JSON"),
        (["windsurf"], b"[]", "not a JSON object"),
        (["codex"], b"[" * 100_000, "RecursionError"),
        (["gemini"], b" " * 200_001, "past the limit"),
        (["clod"], b"{}", "no agent is called clod"),
    ]:
        status, out, err = machine.send(arguments, data)
        assert (status, out) == (0, "")
        assert cause in err and cause in recent_errors()[-1].message


def test_a_payload_with_a_bom_or_an_unknown_event_is_no_fault(machine, code):
    start = json.dumps(payloads.payload("claude", "start", code.root))
    assert "fedmem-memory" in machine.send(["claude"], start.encode("utf-8-sig"))[1]
    assert machine.send(["claude"], {"hook_event_name": "PostToolUse", "cwd": str(code.root)}) == (0, "", "")
    assert recent_errors() == []


def test_a_user_with_no_name_is_still_briefed(machine, monkeypatch):
    code = machine.connected("site")
    monkeypatch.setitem(sys.modules, "pwd", None)
    assert "fedmem-memory" in machine.told("claude", "start", code)
    assert recent_errors() == []


def test_a_vault_that_is_gone_is_logged_and_not_made_again(machine, vault, code):
    remove_folder(vault.root)
    for kind in ("start", "prompt", "reply", "end"):
        status, out, _ = machine.hook("claude", kind, code, text="We decided to use Postgres.")
        assert status == 0 and payloads.context("claude", out) == ""
        assert ("which is gone" in payloads.message("claude", out)) == (kind == "start")
    assert machine.refusal(code, "Write", {"file_path": "a.py"}) is None
    assert not vault.root.exists()
    assert [fault.event for fault in recent_errors() if "is gone" in fault.message][0:1] == ["UserPromptSubmit"]


def test_with_nowhere_to_keep_state_it_still_briefs_and_guards(machine, vault, code, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(code.root / "main.py"))
    assert machine.refusal(code, "Write", {"file_path": str(vault.root / "README.md")})
    assert "fedmem-memory" in machine.told("claude", "start", code)


def test_activity_says_who_is_set_up_and_who_has_fired(machine, code):
    assert [(each.name, each.set_up, each.last_fired) for each in agent_activity()] == [("claude", True, None)]
    machine.refusal(code, "Bash", {"command": "ls"}, "codex")
    assert [(each.name, each.set_up, bool(each.last_fired)) for each in agent_activity()] == [
        ("claude", True, False),
        ("codex", False, True),
    ]


def test_a_closed_pipe_is_no_failure(code):
    reading, writing = os.pipe()
    os.close(reading)
    stdin = json.dumps(payloads.payload("claude", "start", code.root)).encode()
    run = subprocess.run([sys.executable, "-m", "fedmem", "hook", "claude"], input=stdin, stdout=writing)
    os.close(writing)
    assert run.returncode == 0


@pytest.mark.parametrize("command", ["hook", "git-hook"])
def test_asking_for_help_is_no_fault(code, command):
    assert code.fedmem(command, "-h").stdout.startswith(f"Usage: fedmem {command}")
    assert recent_errors() == []


def test_a_hook_with_nothing_to_do_imports_nothing_heavy(machine, code):
    other = machine.repository("other")
    program = "import sys; from fedmem.__main__ import main; main(); print(*sys.modules)"
    heavy = {
        "tree_sitter",
        "click",
        "subprocess",
        "pathlib",
        "sqlite3",
        "platformdirs",
        "yaml",
        "hashlib",
        "fedmem.vault.vault",
    }
    heavy -= set(code.run(sys.executable, "-c", "import sys; print(*sys.modules)").stdout.split())
    for name, kind, folder, call in [
        ("claude", "tool", code, ("Bash", {"command": "git status && pytest -q tests/*.py > out.txt"})),
        ("codex", "tool", other, payloads.writing("codex", "a.py")),
        ("claude", "start", other, ("", None)),
        ("gemini", "start", other, ("", None)),
        ("opencode", "prompt", other, ("", None)),
    ]:
        stdin = json.dumps(payloads.payload(name, kind, folder.root, call=call, text="Hello."))
        run = folder.run(sys.executable, "-c", program, "hook", name, payloads.EVENTS[name][kind], stdin=stdin)
        assert "fedmem.session.context" in run.stdout
        assert heavy & set(run.stdout.split()) == set()


def test_a_turns_end_and_a_read_inside_the_vault_run_no_git_and_open_no_database(machine, vault, code):
    program = "import sys; from fedmem.__main__ import main; main(); print(*sys.modules)"
    machine.told("claude", "start", code)
    for kind, folder, call, wanted in [
        ("reply", code, ("", None), "fedmem.session.last_work"),
        ("tool", vault, ("Read", {"file_path": "00-global/RULES.md"}), "fedmem.access"),
        ("tool", vault, ("Bash", {"command": "git status && ls"}), "fedmem.access"),
    ]:
        stdin = json.dumps(payloads.payload("claude", kind, folder.root, call=call, text="I renamed it."))
        loaded = set(folder.run(sys.executable, "-c", program, "hook", "claude", stdin=stdin).stdout.split())
        assert wanted in loaded
        assert loaded & {"subprocess", "sqlite3", "fedmem.vault.vault", "fedmem.vault.note"} == set()
    assert recent_errors() == []
