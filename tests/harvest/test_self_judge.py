"""`harvest --judge self`, with stand-ins for the agents' programs. test_real_agents.py runs the real ones."""

import json
import os
import re
import sys

import pytest

from fedmem import Memory
from fedmem.api.capture import harvest_conversations
from fedmem.errors import Refusal
from fedmem.recall.budget import tokens
from tests.harvest.machine import age, claude_record, suggestions
from tests.support import AGENT

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-ins are scripts")

SELF = ("harvest", "--judge", "self")
FACT = {"type": "fact", "text": "Staging is rebuilt nightly."}


@pytest.fixture
def sent(machine, monkeypatch):
    """Returns what an agent's stand-in was sent. Only those for Claude Code and Codex are installed."""
    for name in ("claude", "codex"):
        log = str(machine.home.root / f"{name}.log")
        script = f"#!{sys.executable}\nimport sys\nopen({log!r}, 'a').write(sys.stdin.read())\n"
        machine.home.write(f"bin/{name}", f"{script}print({json.dumps([FACT])!r})\n").chmod(0o755)
    monkeypatch.setenv("PATH", f"{machine.home.root / 'bin'}{os.pathsep}{os.environ['PATH']}")
    return lambda name: "".join(file.read_text() for file in machine.home.root.glob(f"{name}.log"))


def test_each_agent_gets_only_its_own_and_the_estimate_is_of_what_is_sent(machine, vault, sent):
    machine.talk(machine.site, "Read @/etc/motd about the kiwi.")
    machine.install("codex")
    result = vault.fedmem(*SELF, stdin="y\n")
    assert "kiwi" in sent("claude") and "codex service" not in sent("claude") and "@" not in sent("claude")
    assert "codex service" in sent("codex") and "kiwi" not in sent("codex")
    estimate = re.search(r"sends about ([\d,]+) tokens in 2 requests", result.stderr)[1]
    assert int(estimate.replace(",", "")) == tokens(sent("claude")) + tokens(sent("codex"))
    assert list(suggestions(vault)) == [FACT["text"]]
    assert vault.fedmem(*SELF, stdin="").returncode == 0  # with nothing to send, there is nothing to ask


@pytest.mark.parametrize(
    ("arguments", "options", "status"),
    [
        (SELF, {"stdin": ""}, 1),
        (SELF, {"stdin": "n\n"}, 1),
        (("harvest",), {"stdin": "", "env": {"FEDMEM_JUDGE": "self"}}, 1),
        ((*SELF, "--yes"), {"env": AGENT}, 1),
        ((*SELF, "--yes", "--dry-run"), {}, 0),
    ],
)
def test_nothing_is_sent_unless_a_person_says_yes(machine, vault, sent, arguments, options, status):
    machine.talk(machine.site, "Hello.")
    result = machine.site.fedmem(*arguments, **options)
    assert (result.returncode, sent("claude"), suggestions(vault)) == (status, "", {})
    assert status or "Tokens to send" in result.stdout


def test_a_program_must_ask_too(machine, vault, sent):
    machine.talk(machine.site, "Hello.")
    with pytest.raises(Refusal, match="nothing was sent"):
        harvest_conversations(Memory(vault.root), ["claude"], judge="self", native=False, dry_run=False)


def test_an_agent_that_fails_holds_up_no_other(machine, vault, sent):
    machine.talk(machine.site, "Hello.")
    machine.install("codex")
    machine.home.write("bin/claude", f"#!{sys.executable}\nraise SystemExit('Not logged in')\n")
    result = vault.fedmem(*SELF, "--yes")
    assert result.returncode == 2 and "Not logged in" in result.stderr
    assert suggestions(vault)[FACT["text"]]["source"] == "codex"


@pytest.mark.slow
def test_review_mentions_it_only_while_a_conversation_is_unread(machine, vault, sent):
    def is_mentioned():
        return "harvest --judge self" in vault.fedmem("review", "--list").stdout

    assert not is_mentioned()
    machine.talk(machine.site, "Hello.")
    assert is_mentioned()
    vault.fedmem(*SELF, "--yes")
    assert not is_mentioned()
    stop = {"hook_event_name": "Stop", "session_id": "new", "cwd": str(machine.site.root)}
    machine.site.fedmem("hook", "claude", stdin=json.dumps(stop))
    assert is_mentioned()
    vault.fedmem(*SELF, "--yes")
    assert not is_mentioned()


def test_private_scripted_and_proposed_turns_are_not_sent(machine, vault, sent):
    file = machine.talk(machine.site, "The kiwi. <private>walrus", "A walrus.", "We decided to keep the marmot.")
    call = [{"type": "tool_use", "name": "Bash", "input": {"command": "fedmem propose 'Keep it.'"}}]
    machine.home.append(file, claude_record("assistant", call, machine.site.root))
    age(file)
    scripted = claude_record("user", "We decided to keep the otter.", machine.site.root, entrypoint="sdk-cli")
    age(machine.home.write(file.with_name("scripted.jsonl"), scripted))
    assert vault.json("harvest")["suggestions"] == []
    vault.fedmem(*SELF, "--yes")
    assert re.findall("kiwi|walrus|marmot|otter", sent("claude")) == ["kiwi"]
