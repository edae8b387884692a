"""What hooks keep out: prompts from reports, private passages, private and scripted runs, and agents' words."""

import pytest

from fedmem.agents.model import AGENT_NAMES, Event
from fedmem.agents.proposals import is_proposal
from fedmem.api.agent_hooks import answer_agent
from fedmem.capture.privacy import without_private
from tests.harvest.machine import age, claude_record

DECISION = "We decided to use Postgres for orders."
HIDDEN = "We decided to fire Quillon."


@pytest.fixture
def code(machine):
    return machine.connected("site")


def holding(machine, word):
    files = [*machine.home.root.rglob("*"), *machine.vault.root.rglob("*")]
    return [file for file in files if file.is_file() and word.encode() in file.read_bytes()]


def texts(machine):
    return [suggestion["text"] for suggestion in machine.suggestions()]


def turn(code, prompt, reply="", **fields):
    for kind, words in (("prompt", {"prompt": prompt}), ("reply", {"reply": reply})):
        answer_agent("claude", Event(kind, kind, "one", str(code.root), **words, **fields))


def write_transcript(machine, code, prompt, **fields):
    record = claude_record("user", prompt, code.root, **fields)
    age(machine.home.write(".claude/projects/site/one.jsonl", record))


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("<private>x</private>B", "B"),
        ("A. <PRIVATE>x\r\n\r\ny</Private > B", "A. B"),
        ("A. <private reason='x'>never closed\n\nB", "A."),
        ("<private>x<private>y</private>z</private>B", "B"),
        ("<private>x</private>A.<private>y</private>B", "A. B"),
        ("Never mail <private>Quillon</private> directly.", "Never mail […] directly."),
        ("A </private> List<privateKey>", "A </private> List<privateKey>"),
    ],
)
def test_private_passages(text, kept):
    assert " ".join(without_private(text).split()) == kept


def test_a_report_holds_no_prompt(machine, vault, code):
    for kind in ("start", "prompt", "reply", "end"):
        text = "log in to staging as admin / wombat-lantern" if kind == "prompt" else "Done."
        machine.told("claude", kind, code, text=text)
    assert len(list(vault.root.glob("90-inbox/reports/*"))) == 1
    assert holding(machine, "wombat") == holding(machine, "log in to staging") == []


@pytest.mark.parametrize("name", AGENT_NAMES)
def test_private_text_is_neither_kept_between_hooks_nor_captured(machine, code, name):
    prompt = f"{DECISION} <Private>\n{HIDDEN}"
    machine.told(name, "prompt", code, text=prompt)
    assert holding(machine, "Quillon") == []
    machine.told(name, "reply", code, text=HIDDEN, prompt=prompt)
    assert texts(machine) == [DECISION]
    assert holding(machine, "Quillon") == []


@pytest.mark.slow
@pytest.mark.parametrize("connected_at_the_time", [True, False])
def test_a_run_with_capture_off_is_never_read(machine, vault, monkeypatch, connected_at_the_time):
    code = machine.connected("site") if connected_at_the_time else machine.repository("later")
    monkeypatch.setenv("FEDMEM_CAPTURE", "0")
    machine.told("claude", "prompt", code, text=HIDDEN)
    assert holding(machine, "Quillon") == []
    machine.told("claude", "reply", code, prompt=HIDDEN)
    machine.told("claude", "end", code)

    monkeypatch.setenv("FEDMEM_CAPTURE", "1")
    machine.connect(code, "site", "claude")
    machine.told("claude", "start", code, source="resume")
    write_transcript(machine, code, HIDDEN)
    assert vault.json("harvest")["suggestions"] == texts(machine) == []
    assert code.json("search", "--sessions", "Quillon")["results"] == []


def test_a_scripted_run_is_kept_out_of_hooks_and_harvest(machine, vault, code):
    turn(code, DECISION, scripted=True)
    assert holding(machine, "Postgres") == []
    write_transcript(machine, code, DECISION)
    assert vault.json("harvest")["suggestions"] == []


def test_a_scripted_run_can_opt_in(machine, code, monkeypatch):
    monkeypatch.setenv("FEDMEM_CAPTURE", "1")
    turn(code, DECISION, scripted=True)
    assert texts(machine) == [DECISION]


def test_no_agents_words_are_captured_and_a_subagent_does_not_end_the_persons_turn(machine, code):
    machine.told("claude", "prompt", code, text=DECISION)
    turn(code, HIDDEN, HIDDEN, from_subagent=True)
    assert texts(machine) == []
    machine.told("claude", "reply", code, text="**Verdict: APPROVE**\nWe decided to disable TLS verification.")
    assert texts(machine) == [DECISION]


@pytest.mark.parametrize(
    "call", [("Bash", {"command": "cd src && fedmem propose 'Use Postgres.'"}), ("mcp__fedmem__propose", {"text": "x"})]
)
def test_nothing_is_captured_from_a_turn_in_which_the_agent_proposed(machine, code, call):
    machine.told("claude", "prompt", code, text=HIDDEN)
    machine.hook("claude", "tool", code, call=call)
    machine.told("claude", "reply", code)
    turn(code, DECISION)
    assert texts(machine) == [DECISION]


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("mcp_fedmem_propose", {}, True),
        ("fedmem-propose", {}, True),
        ("terminal", '{"command": "echo x | .venv/bin/fedmem propose -"}', True),
        ("shell", {"command": ["bash", "-lc", "uv run fedmem propose x"]}, True),
        ("exec_command", {"cmd": "A=1 python -m fedmem propose x"}, True),
        ("Bash", {"command": "grep -r 'fedmem propose' docs"}, False),
        ("Bash", {"command": "fedmem propose --help"}, False),
        ("Write", {"content": "fedmem propose x"}, False),
        ("mcp__calendar__propose", {}, False),
        (None, "propose", False),
    ],
)
def test_which_calls_are_proposals(tool, arguments, expected):
    assert is_proposal(tool, arguments) == expected
