"""The brief, the lock, matches, capture and the session's record."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from fedmem.agents.model import AGENT_NAMES, load_agent
from fedmem.session import log
from fedmem.session.activity import recent_errors
from fedmem.vault import logs, schemas
from tests.agents import payloads
from tests.support import Folder, made_up_token

DECISION = "We decided to use Postgres 16 for the billing service."
QUESTION = "How do the zebra queue retries work?"
LOCK = "90-inbox/locks/site/SESSION.lock"


@pytest.fixture
def code(machine, vault):
    vault.append("00-global/MEMORY.md", "\n- The build host is called lighthouse.\n")
    vault.write("20-domains/engineering/queues.md", "# Zebra queue retries\nThe zebra queue retries seven times.\n")
    vault.write("30-clients/globex/queues.md", "# Zebra queue retries\nThe zebra queue retries for doubloons.\n")
    vault.commit()
    yield machine.connected("site")
    assert recent_errors() == []


def reports(vault):
    return [event for file in vault.root.glob("90-inbox/reports/*") for event in logs.parse_events(file.read_text())]


@pytest.mark.slow
@pytest.mark.parametrize("name", AGENT_NAMES)
def test_a_session_in_each_clients_payloads(machine, vault, code, name):
    told = machine.told(name, "start", code) + machine.told(name, "prompt", code, text=f"{DECISION} {QUESTION}")
    assert (vault.root / LOCK).exists()
    assert machine.told(name, "reply", code, text=f"Understood. {DECISION}") == ""
    assert machine.told(name, "end", code) == ""

    brief = code.read(".windsurf/rules/fedmem.md") if name == "windsurf" else told
    assert brief.count("lighthouse") == 1 and "doubloons" not in brief
    assert ("seven times" in told) == (name != "windsurf")
    assert [(each["text"], each["source"], each["project"]) for each in machine.suggestions()] == [
        (DECISION, name, "site")
    ]
    assert (vault.root / LOCK).exists() == (name == "windsurf")  # it has no event for the end
    assert code.git("status", "--porcelain") == ""


@pytest.mark.parametrize("last_event", ["reply", "end"])
def test_the_prompt_of_an_interrupted_turn_is_captured_too(machine, code, last_event):
    correction = "From now on use pnpm to install packages."
    machine.told("claude", "prompt", code, text=correction)
    machine.told("claude", "prompt", code, text=DECISION)
    assert machine.suggestions() == []
    machine.told("claude", last_event, code)
    assert sorted(each["text"] for each in machine.suggestions()) == [correction, DECISION]
    kept = [file.read_text() for file in machine.home.root.glob(".local/state/fedmem/sessions/*/*")]
    assert kept and not any("pnpm" in text for text in kept)


def test_nothing_is_injected_captured_or_kept_where_there_is_no_connection(machine, vault, code):
    other = machine.repository("other")
    for name in AGENT_NAMES:
        for kind in ("start", "prompt", "reply", "end"):
            assert machine.hook(name, kind, other, text=f"{DECISION} {QUESTION}") == (0, "", "")
    assert vault.git("status", "--porcelain", "--ignored") == ""
    assert not (machine.home.root / ".local/state/fedmem/sessions").exists()


def test_a_worktree_and_a_subfolder_are_connected_too(machine, code):
    code.git("worktree", "add", "-q", machine.folder / "branch")
    inner = Folder(Folder(machine.folder / "branch").write("src/a.py", "").parent)
    assert "project `site`" in machine.told("claude", "start", inner)


def test_the_brief_fits_each_clients_cap(machine, vault, code):
    vault.append(
        "10-projects/site/PROJECT.md", "".join(f"- 第{number}条规则需要遵守和检查。\n" for number in range(2000))
    )
    vault.commit()
    for name in ("claude", "codex", "hermes"):
        told = machine.told(name, "prompt" if name == "hermes" else "start", code, text=QUESTION)
        assert 7_000 < load_agent(name).PROFILE.measure(told) <= 10_000
        assert "lighthouse" in told and told.endswith("</fedmem-memory>")


def test_a_note_is_never_given_twice_unless_the_model_has_lost_it(machine, code):
    assert "lighthouse" in machine.told("claude", "start", code, source="startup")
    assert "lighthouse" in machine.told("claude", "start", code, source="startup")  # here no hook has a copy
    assert machine.told("claude", "prompt", code, text="Rename this variable, please.") == ""
    assert "seven times" in machine.told("claude", "prompt", code, text=QUESTION)
    assert machine.told("claude", "prompt", code, text=QUESTION) == ""
    assert "seven times" in machine.told("claude", "prompt", code, text=QUESTION, session="two")
    assert "lighthouse" in machine.told("claude", "start", code, source="compact")
    assert "seven times" in machine.told("claude", "prompt", code, text=QUESTION)


def test_the_vaults_hooks_and_the_users_run_together_and_act_once(machine, vault, code):
    def fire(kind, text=""):
        stdin = json.dumps(payloads.payload("claude", kind, vault.root, text=text))
        with ThreadPoolExecutor() as pool:
            runs = pool.map(lambda _: vault.fedmem("hook", "claude", stdin=stdin), range(3))
        return sum(bool(run.stdout) for run in runs)

    assert [fire("start"), fire("prompt", f"{DECISION} {QUESTION}"), fire("reply", DECISION), fire("end")] == [
        1,
        1,
        0,
        0,
    ]
    assert len(machine.suggestions()) == len(reports(vault)) == 1


@pytest.mark.slow
def test_clients_that_run_claudes_hooks_are_told_by_their_payloads(machine, vault, code):
    protected = {"path": str(vault.root / "README.md")}
    copilot = {"session_id": "one", "timestamp": "2026-03-15T12:00:00Z", "cwd": str(code.root)}
    answer = machine.send(
        ["claude"], {**copilot, "hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": protected}
    )
    assert payloads.denial("copilot", *answer) and payloads.denial("claude", *answer)
    answer = machine.send(["claude"], payloads.payload("cursor", "tool", code.root, call=("Write", protected)))
    assert payloads.denial("cursor", *answer)

    assert machine.told("copilot", "start", code, source="new")
    assert machine.send(["claude"], {**copilot, "hook_event_name": "SessionStart", "source": "new"}) == (0, "", "")


def test_the_lock_is_advisory_and_the_work_is_recorded(machine, vault, code):
    assert "SESSION.lock" not in machine.told("claude", "start", code)
    lock = next(yaml.safe_load_all(vault.read(LOCK)))
    assert schemas.check(schemas.validator(schemas.schema("session-lock")), lock) == []
    assert (lock["agent"], lock["ttl_minutes"]) == ("claude", 60)

    told = machine.told("codex", "start", code, session="two")
    assert "holds this project's SESSION.lock: claude, for " in told and "lighthouse" in told
    machine.told("codex", "end", code, session="two")
    assert next(yaml.safe_load_all(vault.read(LOCK))) == lock

    machine.told("claude", "prompt", code, text=f"{DECISION}\nMore.")
    machine.told("claude", "reply", code)
    machine.told("claude", "end", code)
    [fields] = [event.fields for event in reports(vault) if event.fields["agent"] == "claude"]
    assert (fields["project"], fields["started"]) == ("site", lock["started"])
    assert fields["suggested"] == machine.suggestions()[0]["id"]
    assert not (vault.root / LOCK).exists()
    assert vault.findings() == []


def test_a_lapsed_or_damaged_lock_is_taken_over(machine, vault, code):
    lapsed = "---\nagent: codex\nmachine: m\nuser: u\nstarted: 2020-01-01T00:00:00Z\nttl_minutes: 60\n---\n"
    for number, content in enumerate((lapsed, "---\nagent: [\n---\n", b"\xff", "")):
        vault.write(LOCK, content)
        assert log.holder(vault.root, "site") is None
        assert "SESSION.lock" not in machine.told("claude", "start", code, session=str(number))
        assert log.holder(vault.root, "site").agent == "claude"


def test_fedmems_own_text_is_not_captured(machine, vault, code, monkeypatch):
    monkeypatch.setenv("FEDMEM_CAPTURE", "1")  # only a headless run repeats the brief in its prompt
    vault.append("00-global/MEMORY.md", "- We decided to use Kafka for the event stream.\n")
    vault.commit()
    escaped = machine.told("gemini", "start", code).replace("<", "&lt;").replace(">", "&gt;")
    prompt = f"<hook_context>{escaped}</hook_context>\n\n{DECISION}"
    machine.told("gemini", "reply", code, prompt=prompt)
    assert [each["text"] for each in machine.suggestions()] == [DECISION]


def test_a_secret_in_a_prompt_is_kept_nowhere(machine, vault, code):
    token = made_up_token()
    machine.told("claude", "start", code)
    machine.told("claude", "prompt", code, text=f"We decided to use the token {token} for CI.\n{DECISION}")
    kept = [file for file in machine.home.root.rglob("*") if file.is_file() and token.encode() in file.read_bytes()]
    machine.told("claude", "reply", code)
    machine.told("claude", "end", code)
    kept += [file for file in vault.root.rglob("*") if file.is_file() and token.encode() in file.read_bytes()]
    assert kept == []
    assert [each["text"] for each in machine.suggestions()] == [DECISION]


@pytest.mark.parametrize("name", ["copilot", "opencode"])
def test_a_payload_that_does_not_name_its_event_is_told_by_its_shape(machine, vault, code, name, monkeypatch):
    monkeypatch.chdir(code.root)
    tool, arguments = payloads.writing(name, vault.root / "README.md")
    prompt, call = {
        "copilot": ({"prompt": QUESTION}, {"toolName": tool, "toolArgs": arguments}),
        "opencode": (
            {"output": {"parts": [{"type": "text", "text": QUESTION}]}},
            {"input": {"tool": tool}, "output": {"args": arguments}},
        ),
    }[name]
    assert "seven times" in payloads.context(name, machine.send([name], prompt)[1])
    assert payloads.denial(name, *machine.send([name], call))


def test_with_capture_off_no_word_of_a_prompt_is_kept(machine, vault, code):
    vault.write(".fedmem.toml", "format = 1\n[capture]\nenabled = false\n")
    vault.commit()
    for kind in ("start", "prompt", "reply", "end"):
        machine.told("claude", kind, code, text=DECISION)
    assert machine.suggestions() == []


def test_in_the_vault_itself_only_shared_notes_are_injected(machine, vault, code):
    assert "lighthouse" in machine.told("claude", "start", vault)
    told = machine.told("claude", "prompt", vault, text=f"{DECISION} {QUESTION}")
    assert "seven times" in told and "doubloons" not in told
    machine.told("claude", "reply", vault)
    assert [each["text"] for each in machine.suggestions()] == [DECISION]


def test_a_user_without_a_name_still_gets_a_lock_and_a_report(machine, vault, code, monkeypatch):
    pwd = pytest.importorskip("pwd")
    for variable in ("LOGNAME", "USER", "LNAME", "USERNAME"):
        monkeypatch.delenv(variable, raising=False)
    unlisted = max(entry.pw_uid for entry in pwd.getpwall()) + 1  # as in a container that is run with `--user`
    monkeypatch.setattr("os.getuid", lambda: unlisted)
    machine.told("claude", "start", code)
    assert log.holder(vault.root, "site").agent == "claude"
    machine.told("claude", "end", code)
    assert len(list(vault.root.glob("90-inbox/reports/*"))) == 1
