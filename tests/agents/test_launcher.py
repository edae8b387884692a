"""The lines that `connect` writes: when fedmem is gone, on a second machine, and in a project with its own Python."""

import json
import os
import shlex
import shutil
import sys

import pytest
import yaml

from fedmem.agents import launcher, setup
from fedmem.agents.launcher import launcher_file
from fedmem.agents.model import AGENT_NAMES
from tests.agents import payloads
from tests.agents.test_connect import SETTINGS, tree
from tests.support import Folder

pytestmark = pytest.mark.skipif(os.name != "posix", reason="runs the lines in sh")

OTHER_PYTHON = "/Users/André Silva/.venv/bin/python"


def tool_hooks(home):
    """The command with which each agent runs its hook before a tool call."""

    def hooks(path):
        return json.loads(home.read(path))["hooks"]

    lines = {
        "claude": hooks(".claude/settings.json")["PreToolUse"][-1]["hooks"][0]["command"],
        "codex": hooks(".codex/hooks.json")["PreToolUse"][0]["hooks"][0]["command"],
        "gemini": hooks(".gemini/settings.json")["BeforeTool"][0]["hooks"][0]["command"],
        "copilot": hooks(".copilot/hooks/fedmem.json")["preToolUse"][0]["bash"],
        "cursor": hooks(".cursor/hooks.json")["preToolUse"][0]["command"],
        "windsurf": hooks(".codeium/windsurf/hooks.json")["pre_write_code"][0]["command"],
    }
    commands = {name: ["sh", "-c", line] for name, line in lines.items()}
    commands["hermes"] = shlex.split(
        yaml.safe_load(home.read(".hermes/config.yaml"))["hooks"]["pre_tool_call"][0]["command"]
    )
    plugin = home.read(".config/opencode/plugins/fedmem.js")
    commands["opencode"] = json.loads(plugin.rpartition("COMMANDS = ")[2].rstrip(";\n"))["hook"]
    commands["opencode"].append("tool.execute.before")
    return commands


def write_to(path, name, command, folder, env=None):
    payload = payloads.payload(name, "tool", folder.root, call=payloads.writing(name, path))
    result = folder.run(*command, stdin=json.dumps(payload), env=env)
    return result.returncode, result.stdout, result.stderr


def connections_check(vault):
    [check] = [check for check in vault.json("status")["signs"] if check["name"] == "connections"]
    return check


def connect_as_released(machine, code, monkeypatch, python):
    """Connect with the lines of 0.1.0, which name one machine's Python."""
    with monkeypatch.context() as patch:
        patch.setattr(launcher, "posix_line", lambda *arguments: shlex.join([python, "-P", "-m", "fedmem", *arguments]))
        patch.setattr(setup, "fedmem_command", lambda *arguments: [python, "-P", "-m", "fedmem", *arguments])
        machine.connect(code, "site", "--mcp", *AGENT_NAMES)
    os.remove(launcher_file())


@pytest.mark.slow
def test_every_line_lets_a_refusal_through_from_an_odd_home(machine, vault, monkeypatch):
    home = Folder(machine.folder / "André O'Neil $x")
    shutil.copytree(machine.home.root, home.root)
    monkeypatch.setenv("HOME", str(home.root))
    code = machine.connected("site", *AGENT_NAMES)
    for name, command in tool_hooks(home).items():
        assert "only under 90-inbox" in payloads.denial(name, *write_to(vault.root / "README.md", name, command, code))


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["moved", "uninstalled", "no launcher"])
def test_agents_go_on_without_fedmem_and_status_says_so(machine, vault, monkeypatch, fault):
    python = machine.home.write("venv/bin/python", f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
    python.chmod(0o755)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", str(python))
        code = machine.connected("site", *AGENT_NAMES)
    assert connections_check(vault)["ok"]

    if fault == "moved":
        python.parent.parent.rename(machine.home.root / "elsewhere")
    elif fault == "uninstalled":
        python.write_text(python.read_text().replace('"$@"', '-S "$@"'))  # this Python has no packages
    else:
        os.remove(launcher_file())

    for name, command in tool_hooks(machine.home).items():
        status, out, err = write_to("a.txt", name, command, code)
        assert (status, out) == (0, "") and (fault == "uninstalled" or not err)
    check = connections_check(vault)
    assert not check["ok"] and "moved or removed" in check["details"][0] and "fedmem connect" in check["command"]
    machine.connect(code, "site")
    assert connections_check(vault)["ok"]


@pytest.mark.slow
def test_no_hook_or_server_names_this_machine(machine):
    machine.connected("site", "--mcp", *AGENT_NAMES)
    for path, data in tree(machine.home).items():
        if data and not path.startswith(".config/fedmem"):
            assert sys.prefix.encode() not in data and str(machine.home.root).encode() not in data, path


@pytest.mark.parametrize("released", [True, False])
def test_settings_from_another_machine_end_with_one_line_and_are_restored(machine, vault, monkeypatch, released):
    for path, text in SETTINGS.items():
        machine.home.write(path, text)
    code = machine.repository("code")
    if released:
        other_vault = Folder(shutil.copytree(vault.root, machine.folder / "other vault"))
        with monkeypatch.context() as patch:
            patch.setattr(machine, "vault", other_vault)
            connect_as_released(machine, code, monkeypatch, OTHER_PYTHON)
    else:
        machine.connect(code, "site", "--mcp", *AGENT_NAMES)
    shutil.rmtree(machine.home.root / ".config/fedmem")  # only the agents' folders are shared
    shared = tree(machine.home)

    machine.connect(code, "site", "--mcp", *AGENT_NAMES)

    assert [
        path for path, data in tree(machine.home).items() if data and b"Silva" in data and "added-" not in path
    ] == []
    events = {".claude/settings.json": 7, ".codex/hooks.json": 7, ".gemini/settings.json": 6, ".cursor/hooks.json": 5}
    for path, count in events.items():
        assert machine.home.read(path).count("fedmem hook") == count
    assert machine.home.read(".hermes/config.yaml").count("fedmem hook") == 5
    assert "launcher.sh" in machine.home.read(".codex/config.toml")
    assert "+++ " not in machine.connect(code, "site")
    machine.disconnect(code)
    assert tree(machine.home) == shared


def test_the_users_own_handlers_and_timeouts_stay(machine):
    old = {"type": "command", "command": f"'{OTHER_PYTHON}' -P -m fedmem hook claude", "timeout": 5}
    mine = {"type": "command", "command": "notify && python -P -m fedmem hook claude"}
    machine.home.write(".claude/settings.json", json.dumps({"hooks": {"Stop": [{"hooks": [old, mine]}]}}))
    code = machine.connected("site")
    assert json.loads(machine.home.read(".claude/settings.json"))["hooks"]["Stop"][0] == {"hooks": [mine]}

    machine.home.write(".claude/settings.json", machine.home.read(".claude/settings.json").replace(": 60", ": 90"))
    assert "+++ " not in machine.connect(code, "site")


@pytest.mark.slow
def test_released_lines_work_until_connect_replaces_them(machine, vault, monkeypatch):
    machine.home.write(".config/other", "")
    before = tree(machine.home)
    code = machine.repository("code")
    connect_as_released(machine, code, monkeypatch, sys.executable)
    command = tool_hooks(machine.home)["gemini"]
    assert payloads.denial("gemini", *write_to(vault.root / "README.md", "gemini", command, code))
    assert "out of date" in connections_check(vault)["details"][0]

    machine.connect(code, "site")

    assert connections_check(vault)["ok"] and "-m fedmem" not in machine.home.read(".gemini/settings.json")
    machine.disconnect(code)
    assert {path: data for path, data in tree(machine.home).items() if ".cache" not in path} == before


@pytest.mark.slow
@pytest.mark.parametrize(
    "variables",
    [
        {"PYTHONPATH": "src"},
        {"PYTHONPATH": ".:src", "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"},
        {"PYTHONHOME": "src"},
        {"PYTHONSTARTUP": "src/sitecustomize.py", "PYTHONINSPECT": "1"},
    ],
)
def test_a_projects_python_settings_reach_neither_hook_nor_server(machine, variables):
    code = machine.connected("site", "--mcp", *AGENT_NAMES)
    for path in ("src/yaml/__init__.py", "src/sitecustomize.py", "src/click.py", "src/json.py", "fedmem/__init__.py"):
        code.write(path, "open('imported', 'w')\nraise SystemExit(2)\n")
    start = json.dumps(payloads.payload("claude", "start", code.root))
    assert "fedmem-memory" in code.run(*tool_hooks(machine.home)["claude"], stdin=start, env=variables).stdout

    server = json.loads(machine.home.read(".claude.json"))["mcpServers"]["fedmem"]
    assert "Model Context Protocol" in code.run(server["command"], *server["args"], "--help", env=variables).stdout
    assert not (code.root / "imported").exists()


@pytest.mark.slow
def test_a_hook_that_is_called_directly_ignores_pythonpath_too(machine):
    code = machine.connected("site")
    code.write("src/json.py", "raise SystemExit(2)\n")
    start = json.dumps(payloads.payload("claude", "start", code.root))
    variables = {"PYTHONPATH": "src", "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    assert "fedmem-memory" in code.fedmem("hook", "claude", stdin=start, env=variables).stdout
