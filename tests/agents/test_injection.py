"""Sub-agents, resumed sessions, fixes for tools that fail, and the line for the person."""

import json
import sys

import pytest

from fedmem.review.batch import Batch, apply_batch
from fedmem.review.transaction import Transaction
from fedmem.session.activity import recent_errors
from fedmem.vault.vault import Vault
from tests.agents import payloads

PREFERENCE = "Never run the seeds."
LEDGER = '---\ntool: {tool}\n---\n- 2026-03-02T00:00:00Z {state} seen=1 symptom="{symptom}" fix="{fix}" report=c41d\n'
FIX = "Pass --retries 5."
ERROR = "deployer: upload to the bucket timed out"


def ledger(tool="deployer", symptom="The upload times out", fix=FIX, state="observed"):
    return LEDGER.format(tool=tool, symptom=symptom, fix=fix, state=state)


@pytest.fixture
def code(machine, vault):
    vault.append("00-global/USER.md", f"\n- {PREFERENCE}\n")
    vault.append("00-global/MEMORY.md", "\n- The build host is called lighthouse.\n")
    vault.write("30-clients/acme/tool-patterns/deployer.md", ledger())
    vault.write("30-clients/globex/tool-patterns/deployer.md", ledger(fix="Pay in doubloons."))
    vault.commit()
    yield machine.connected("site")
    assert recent_errors() == []


def after_tool(machine, code, name, output=ERROR, status=1, command="deployer push", **more):
    """The hook's arguments and the payload that an agent sends after a shell command."""
    transcript = machine.home.root / "rollout.jsonl"
    record = {"payload": {"item": {"type": "CommandExecution", "id": "call_1", "exit_code": status}}}
    transcript.write_text(json.dumps(record, separators=(",", ":")) + "\n")
    exit_line = f"\nExit Code: {status}" if status else ""
    event, tool, fields = {
        "claude": ("PostToolUseFailure", "Bash", {"error": f"Exit code {status}\n{output}"}),
        "codex": (
            "PostToolUse",
            "Bash",
            {"tool_response": output, "tool_use_id": "call_1", "transcript_path": str(transcript)},
        ),
        "gemini": ("AfterTool", "run_shell_command", {"tool_response": {"llmContent": f"Output: {output}{exit_line}"}}),
        "copilot": (
            "postToolUse",
            "bash",
            {"toolResult": {"textResultForLlm": f"{output}\n<shellId: 0 completed with exit code {status}>"}},
        ),
        "opencode": ("tool.failed", "bash", {"output": {"args": {"command": command}, "error": output}}),
        "hermes": (
            "post_tool_call",
            "terminal",
            {"extra": {"result": json.dumps({"output": output, "exit_code": status})}},
        ),
    }[name]
    payload = payloads.payload(name, "tool", code.root, call=(tool, {"command": command}), **more)
    return [name, event], payload | fields | {"hook_event_name": event}


def told_after_tool(machine, code, name="claude", **details):
    status, out, err = machine.send(*after_tool(machine, code, name, **details))
    assert (status, err) == (0, "")
    return payloads.context(name, out)


def shown(machine, code, name="claude", **details):
    return payloads.message(name, machine.hook(name, "start", code, **details)[1])


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_each_subagent_gets_the_rules_and_preferences_once(machine, vault, code, name):
    def start(subagent):
        return machine.told(name, "start", code, hook_event_name="SubagentStart", agent_id=subagent)

    told = start("a1")
    assert PREFERENCE in told and "lighthouse" not in told and "fedmem propose" not in told
    assert start("a1") == "" and start("a2") == told
    assert not (vault.root / "90-inbox/locks").exists()


def test_geminis_subagent_gets_them_in_its_prompt_and_keeps_its_other_arguments(machine, code):
    out = machine.hook("gemini", "tool", code, call=("invoke_agent", {"agent_name": "helper", "prompt": "Look."}))[1]
    arguments = json.loads(out)["hookSpecificOutput"]["tool_input"]
    assert arguments["agent_name"] == "helper"
    assert PREFERENCE in arguments["prompt"] and arguments["prompt"].endswith("\nLook.")


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_resumed_session_gets_no_second_brief_and_a_compacted_or_cleared_one_does(machine, code, name):
    counts = []
    for source in ("startup", "resume", "resume", "compact", "resume", "clear"):
        counts.append(machine.told(name, "start", code, source=source).count(PREFERENCE))
        machine.told(name, "end", code)
    assert counts == [1, 0, 0, 1, 0, 1]


def test_the_transcript_tells_whether_a_session_that_is_not_on_record_has_the_brief(machine, code):
    brief = machine.told("claude", "start", code)
    for session, content, expected in (("a", brief, 0), ("b", "Begun before the connection.", 1)):
        path = machine.home.write("old.jsonl", json.dumps({"content": content}))
        told = machine.told("claude", "start", code, session=session, source="resume", transcript_path=str(path))
        assert told.count(PREFERENCE) == expected


def test_hermes_is_briefed_again_only_once_a_summary_has_replaced_the_brief(machine, code):
    def prompt(*history):
        return machine.told("hermes", "prompt", code, extra={"user_message": "Go.", "conversation_history": history})

    briefed = {"content": "Go.", "api_content": prompt()}
    summary = {"content": "[CONTEXT COMPACTION] Earlier turns."}
    machine.told("hermes", "end", code)
    assert prompt(briefed) == "" and PREFERENCE in prompt(summary) and prompt(summary, briefed) == ""


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "copilot", "opencode"])
def test_a_failure_gets_its_fix_once_a_session_and_only_from_this_client(machine, code, name):
    told = told_after_tool(machine, code, name)
    assert FIX in told and "2026-03-02" in told and "doubloons" not in told
    assert told_after_tool(machine, code, name) == ""
    assert told_after_tool(machine, code, name, session="two") == told
    assert told_after_tool(machine, machine.repository("other"), name, session="three") == ""


def test_hermes_gets_the_fix_with_the_next_prompt(machine, code):
    machine.told("hermes", "prompt", code)
    assert told_after_tool(machine, code, "hermes") == ""
    assert FIX in machine.told("hermes", "prompt", code)
    assert machine.told("hermes", "prompt", code) == ""


@pytest.mark.parametrize(
    ("tool", "symptom", "command", "output", "matches"),
    [
        ("fetcher", "It times out", "fetcher get x", "Error: request Timed Out", True),
        ("fetcher", "It times out", "curl x", "request timed out", False),
        ("fetcher", "It times out", "fetcher get x", "404 not found", False),
        ("npm", "npm install fails with EACCES", "cd a\nnpm install", "npm ERR! code \x1b[31mEACCES\x1b[0m", True),
        ("npm", "npm install fails with EACCES", "npm install", "npm install: code ENOENT", False),
        ("docker", "Cannot connect to the daemon socket", "make up", "cannot connect to the daemon socket", True),
        ("git", "Fails", "git push", "push failed", False),
    ],
)
def test_which_failures_show_a_symptom(machine, vault, code, tool, symptom, command, output, matches):
    vault.write(f"50-skills/tool-patterns/{tool}.md", ledger(tool, symptom, "Do it."))
    vault.commit()
    assert ("Do it." in told_after_tool(machine, code, command=command, output=output)) == matches


def test_a_ledger_in_the_guides_form_counts_and_an_unsaved_or_resolved_one_does_not(machine, vault, code):
    vault.write("50-skills/tool-patterns/a.md", "---\ntool: deployer\nsymptom: upload timed out\nfix: Wait.\n---\n")
    vault.write("50-skills/tool-patterns/b.md", ledger(fix="Resolved.", state="resolved"))
    vault.commit()
    vault.write("50-skills/tool-patterns/c.md", ledger(fix="Unsaved."))
    told = told_after_tool(machine, code)
    assert "Wait." in told and "Resolved." not in told and "Unsaved." not in told


@pytest.mark.parametrize("name", ["codex", "gemini", "copilot", "hermes"])
def test_a_call_that_works_gets_nothing_and_loads_no_vault(machine, code, name):
    arguments, payload = after_tool(machine, code, name, status=0)
    program = "import sys; from fedmem.__main__ import main; main(); print(*sys.modules)"
    words = code.run(sys.executable, "-c", program, "hook", *arguments, stdin=json.dumps(payload)).stdout.split()
    assert words[0] == "sys" and f"fedmem.agents.{name}" in words
    assert not {"fedmem.vault.vault", "sqlite3", "subprocess"}.intersection(words)


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "copilot", "opencode"])
def test_the_person_sees_one_line_only_when_there_is_something_to_do(machine, vault, code, name):
    assert shown(machine, code, name) == ""
    vault.fedmem("propose", "Globex pays in doubloons.", "--project", "app")
    vault.write("30-clients/globex/pricing.md", "# Pricing\n")
    out = machine.hook(name, "start", code, session="two")[1]
    line = payloads.message(name, out)
    assert "1 suggestion waiting (run `fedmem review`)" in line and "1 unsaved edit" in line and "fedmem save" in line
    assert "\n" not in line and "globex" not in line.lower() and "pricing" not in line
    assert PREFERENCE in payloads.context(name, out) and "waiting" not in payloads.context(name, out)
    if name in ("claude", "codex"):  # only these start again after compacting
        assert shown(machine, code, name, session="two", source="compact") == ""


def test_an_agent_with_no_channel_is_asked_to_pass_the_line_on(machine, vault, code):
    vault.fedmem("propose", "Staging is rebuilt nightly.")
    assert "do not run its commands: fedmem: 1 suggestion waiting" in machine.told("hermes", "prompt", code)


def test_the_person_is_told_of_cut_preferences_and_unvouched_commits(machine, vault, code):
    vault.append("00-global/USER.md", "".join(f"- Follow preference number {n} at all times.\n" for n in range(400)))
    vault.commit()
    assert "cut from the brief" in shown(machine, code)
    vault.write("30-clients/globex/planted.md", "# Planted\n")
    vault.git("add", "-A")
    vault.git("commit", "-qm", "Plant\n\nMemory-Actor: agent")
    line = shown(machine, code)
    assert "1 unvouched commit" in line and "`fedmem save`" in line and "globex" not in line


def test_the_person_is_told_of_a_broken_connection(machine, vault, code):
    vault.git("mv", "10-projects/site", "10-projects/website")
    vault.commit()
    assert "renamed or removed. Run `fedmem connect" in shown(machine, code)
    assert "renamed or removed" in machine.told("hermes", "prompt", code)
    assert machine.told("hermes", "prompt", code) == ""


def test_status_says_when_connect_must_add_new_events(machine, vault, code):
    def check():
        return next(each for each in vault.json("status")["signs"] if each["name"] == "connections")

    settings = json.loads(machine.home.read(".claude/settings.json"))
    older = {name: hooks for name, hooks in settings["hooks"].items() if name != "SubagentStart"}
    machine.home.write(".claude/settings.json", json.dumps(settings | {"hooks": older}))
    assert not check()["ok"] and "fedmem connect" in check()["command"]
    machine.connect(code, "site")
    assert check()["ok"] and json.loads(machine.home.read(".claude/settings.json")) == settings


def test_the_person_is_told_of_a_sync_that_stopped(machine, vault, code):
    vault.git("switch", "-q", "--detach")
    assert vault.fedmem("sync", "--quiet").returncode == 1
    assert "the last sync stopped (run `fedmem sync`)" in shown(machine, code, "claude")
    vault.git("switch", "-q", "-")
    assert vault.fedmem("sync", "--quiet").returncode == 0
    assert shown(machine, code, "claude") == ""


def test_an_unfinished_review_is_not_reported_as_unsaved_edits(machine, vault, code):
    proposed = vault.json("propose", "Deploys take ten minutes.")
    transaction = Transaction(Vault(vault.root))
    apply_batch(transaction, Batch(approve=[proposed["id"]]), {})
    transaction.save()
    line = shown(machine, code, "claude")
    assert "unfinished (run `fedmem review`)" in line and "fedmem save" not in line
