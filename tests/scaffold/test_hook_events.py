"""A vault's own agent settings have the hooks for sub-agents and failed tools."""

import json

import pytest

from fedmem.vault import layout
from tests.scaffold.test_upgrade import repaired

EVENTS = {
    ".claude/settings.json": ["SubagentStart", "PostToolUseFailure"],
    ".codex/hooks.json": ["SubagentStart", "PostToolUse"],
    ".gemini/settings.json": ["AfterTool"],
    ".github/hooks/fedmem.json": ["subagentStart", "postToolUse", "postToolUseFailure"],
}


@pytest.mark.parametrize("path", EVENTS)
def test_an_older_vault_gains_the_events_of_a_new_one(vault, path):
    new = json.loads(vault.read(path))
    old = json.loads(vault.read(path))
    for event in EVENTS[path]:
        del old["hooks"][event]
    assert json.loads(repaired(vault, path, json.dumps(old, indent=2))) == new


def test_the_users_own_hooks_and_line_ends_stay(vault):
    path = ".claude/settings.json"
    settings = json.loads(vault.read(path))
    ours = settings["hooks"].pop("SubagentStart")
    mine = {"hooks": [{"type": "command", "command": "say oops"}]}
    settings["hooks"]["PostToolUseFailure"] = [mine]
    text = repaired(vault, path, "\ufeff" + json.dumps(settings, indent=2).replace("\n", "\r\n"))
    assert json.loads(text.encode())["hooks"]["PostToolUseFailure"] == [mine, *ours]
    assert text.startswith("\ufeff") and text.count("\n") == text.count("\r\n")


@pytest.mark.parametrize("text", ["", "{", "[]", '{"hooks": []}', '{"hooks": {"PreToolUse": [{"command": "mine"}]}}'])
def test_settings_without_fedmems_hooks_are_left_alone(vault, text):
    assert repaired(vault, ".claude/settings.json", text) == text


def test_a_subagent_in_the_vault_gets_the_rules(vault):
    vault.append(layout.RULES, "- indent: Indent with seven spaces.\n")
    vault.commit()
    (entry,) = json.loads(vault.read(".claude/settings.json"))["hooks"]["SubagentStart"]
    payload = {"hook_event_name": "SubagentStart", "session_id": "s", "agent_id": "a", "cwd": str(vault.root)}
    assert "seven spaces" in vault.run("sh", "-c", entry["hooks"][0]["command"], stdin=json.dumps(payload)).stdout
