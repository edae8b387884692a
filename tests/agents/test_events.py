"""Telling a sub-agent's or a script's words from a person's. The marks are those that the real agents send."""

import json

import pytest

from fedmem.agents.model import load_agent
from tests.agents import payloads

MARKS = [
    ("claude", {"agent_id": "a1", "agent_type": "general-purpose"}),
    ("codex", {"agent_id": "a1", "agent_type": "default"}),
    ("copilot", {"agentId": "a1", "parentAgentId": "one"}),
    ("opencode", {"subagent": True}),
]


def event(name, kind, **details):
    return load_agent(name).read_event(payloads.payload(name, kind, "/work", **details), payloads.EVENTS[name][kind])


@pytest.mark.parametrize(("name", "mark"), MARKS)
def test_a_subagents_events_are_marked_and_its_tools_guarded(machine, vault, name, mark):
    for kind in ("prompt", "tool", "reply"):
        assert event(name, kind, **mark).from_subagent and not event(name, kind).from_subagent
    call = payloads.writing(name, vault.root / "README.md")
    assert payloads.denial(name, *machine.hook(name, "tool", machine.connected("site"), call=call, **mark))


def test_a_session_that_a_person_starts_with_a_named_agent_is_theirs():
    assert not event("claude", "prompt", agent_type="reviewer").from_subagent


@pytest.mark.parametrize(("entry_point", "scripted"), [("sdk-cli", True), ("cli", False), ("claude-vscode", False)])
def test_claude_is_scripted_under_its_print_option(monkeypatch, entry_point, scripted):
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", entry_point)
    assert event("claude", "prompt").scripted == scripted


@pytest.mark.parametrize(("source", "scripted"), [("exec", True), ("cli", False), ("vscode", False)])
def test_codex_is_scripted_if_its_transcript_says_so(tmp_path, source, scripted):
    transcript = tmp_path / "rollout.jsonl"
    transcript.write_text(json.dumps({"type": "session_meta", "payload": {"source": source}}) + "\n")
    assert event("codex", "reply", transcript_path=str(transcript)).scripted == scripted


def test_other_agents_signs_of_a_scripted_run():
    assert event("gemini", "prompt", text="<hook_context>x</hook_context>\n\nGo.").scripted
    assert event("opencode", "prompt", scripted=True).scripted
    assert event("hermes", "prompt", extra={"platform": "cron"}).scripted
    assert not any(event(name, "prompt", text="Go.").scripted for name in ("gemini", "opencode", "hermes", "codex"))
