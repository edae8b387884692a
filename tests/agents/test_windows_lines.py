"""The hook lines that `connect` writes on Windows and that a vault holds, run in real PowerShell."""

import json
import os
import shutil
import sys

import pytest

from fedmem.agents import launcher
from fedmem.agents.model import AGENT_NAMES, load_agent
from tests.agents import payloads
from tests.scaffold.making import committed_copy
from tests.support import Folder

POWERSHELL = shutil.which("powershell") or shutil.which("pwsh")
needs_powershell = pytest.mark.skipif(not POWERSHELL, reason="PowerShell is not on PATH")

# The file that holds each agent's hook before a tool call, and the keys that lead to its line for Windows.
USER_LINES = {
    "claude": (".claude/settings.json", "PreToolUse", 0, "hooks", 0, "command"),
    "codex": (".codex/hooks.json", "PreToolUse", 0, "hooks", 0, "command"),
    "gemini": (".gemini/settings.json", "BeforeTool", 0, "hooks", 0, "command"),
    "copilot": (".copilot/hooks/fedmem.json", "preToolUse", 0, "powershell"),
    "cursor": (".cursor/hooks.json", "preToolUse", 0, "command"),
    "windsurf": (".codeium/windsurf/hooks.json", "pre_write_code", 0, "powershell"),
}
VAULT_LINES = {name: USER_LINES[name] for name in ("claude", "codex", "gemini")}
VAULT_LINES["copilot"] = (".github/hooks/fedmem.json", *USER_LINES["copilot"][1:])


def line_in(folder, file, *keys):
    value = json.loads(folder.read(file))["hooks"]
    for key in keys:
        value = value[key]
    return value


def write_to(path, name, line, folder, shell=None, env=None):
    """Run a hook's line as its agent does, and return the refusal that the agent would see."""
    payload = json.dumps(payloads.payload(name, "tool", folder.root, call=payloads.writing(name, path)))
    if shell is None and name == "gemini":
        line += "; if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }"
    elif shell is None and name == "cursor":
        folder.write("event.json", payload)
        line, payload = f"Get-Content event.json -Raw | & {{ $input | {line} }}", ""
    env = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off", **(env or {})}
    result = folder.run(*(shell or (POWERSHELL, "-NoProfile", "-Command")), line, stdin=payload, env=env)
    assert name == "windsurf" or result.stderr == ""
    return payloads.denial(name, result.returncode, result.stdout, result.stderr)


@pytest.fixture
def windows(machine, monkeypatch):
    """A machine that `connect` takes for Windows, whose home folder and Python have awkward names."""
    home = Folder(shutil.copytree(machine.home.root, machine.folder / "André O'Neil $x [1]"))
    machine.home = home
    monkeypatch.setenv("HOME", str(home.root))
    monkeypatch.setenv("USERPROFILE", str(home.root))
    if os.name != "nt":
        (home.root / "venv").symlink_to(sys.prefix)
        monkeypatch.setattr(sys, "executable", str(home.root / "venv" / os.path.relpath(sys.executable, sys.prefix)))
    monkeypatch.setattr(launcher, "ON_WINDOWS", True)
    return machine


@pytest.mark.slow
@needs_powershell
@pytest.mark.parametrize("name", USER_LINES)
def test_a_refusal_arrives_through_powershell(windows, vault, name):
    code = windows.connected("site", name)
    line = line_in(windows.home, *USER_LINES[name])
    assert "André" not in line and '"' not in line
    assert "only under 90-inbox" in write_to(vault.root / "café.md", name, line, code)
    assert write_to(code.root / "a.py", name, line, code) is None

    shutil.rmtree(windows.home.root / ".local/share/fedmem")
    assert write_to(vault.root / "café.md", name, line, code) is None


@pytest.mark.slow
@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_the_same_lines_work_in_a_posix_shell(windows, vault, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not on PATH")
    code = windows.connected("site", *USER_LINES)
    for name, route in USER_LINES.items():
        line = line_in(windows.home, *route)
        assert "only under 90-inbox" in write_to(vault.root / "a.md", name, line, code, (shell, "-c"))


@pytest.mark.slow
@needs_powershell
def test_the_vaults_own_lines_work_in_powershell(source, tmp_path):
    vault = committed_copy(source, tmp_path / "André's vault", adapters=list(VAULT_LINES))
    for name, route in VAULT_LINES.items():
        assert "only under 90-inbox" in write_to(vault.root / "a.md", name, line_in(vault, *route), vault)
    without_fedmem = {"PATH": os.defpath}
    line = line_in(vault, *VAULT_LINES["gemini"])
    assert write_to(vault.root / "a.md", "gemini", line, vault, env=without_fedmem) is None


@pytest.mark.parametrize("order", [(True, False), (False, True)])
def test_settings_shared_with_windows_end_with_one_line_for_both(machine, monkeypatch, order):
    code = machine.repository("code")
    for on_windows in order:
        monkeypatch.setattr(launcher, "ON_WINDOWS", on_windows)
        shutil.rmtree(machine.home.root / ".config/fedmem", ignore_errors=True)
        machine.connect(code, "site", "gemini")
    [group] = line_in(machine.home, ".gemini/settings.json", "BeforeTool")
    assert [handler["command"] for handler in group["hooks"]] == [launcher.windows_line("hook", "gemini")]


def test_disconnecting_on_windows_leaves_no_launcher(windows):
    code = windows.connected("site", *AGENT_NAMES)
    assert "PowerShell(fedmem search:*)" in windows.home.read(".claude/settings.json")
    windows.disconnect(code)
    assert not (windows.home.root / ".local/share/fedmem").exists()


def test_cursor_is_served_for_whichever_open_folder_is_connected(machine):
    code, other = machine.connected("site", "cursor"), machine.repository("other")
    roots = ["/" + folder.root.as_posix().lstrip("/") for folder in (other, code)]  # on Windows, /C:/Users/...
    assert "fedmem-memory" in machine.told("cursor", "start", other, workspace_roots=roots)


@pytest.mark.skipif(os.name != "nt", reason="only Windows has this folder")
def test_hermes_is_set_up_in_local_app_data(machine):
    machine.connected("site", "hermes")
    assert load_agent("hermes").PROFILE.home.path() == os.path.join(os.environ["LOCALAPPDATA"], "hermes")
    assert "fedmem hook hermes" in machine.home.read("hermes/config.yaml")
