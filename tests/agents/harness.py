"""Running a real agent against the mock model.

The client gets a network namespace with only loopback, a temporary home, and of this machine's files only its programs.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.agents import mock_model
from tests.agents.mock_model import URL
from tests.support import ROOT, Folder

CLIENTS = ("claude", "codex", "gemini", "copilot", "opencode", "hermes")
INSTALLED = "FEDMEM_TEST_AGENTS"

SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache", "/etc/hosts")
LOOKUPS = ("/etc/passwd", "/etc/group", "/etc/nsswitch.conf", "/etc/ssl/certs")
NOBODY = "65534"
# Codex's own sandbox cannot start if its home is inside its temporary folder, and a test's home is usually under /tmp.
SCRATCH = "/scratch"

COMMANDS = {
    "claude": ["claude", "--permission-mode", "bypassPermissions", "-p"],
    "codex": ["codex", "exec", "--dangerously-bypass-hook-trust", "-s", "danger-full-access"],
    "gemini": ["gemini", "-m", "gemini-2.5-flash", "--approval-mode", "yolo", "-p"],
    "copilot": ["copilot", "-s", "--allow-all", "-p"],
    "opencode": ["opencode", "run"],
    "hermes": ["hermes", "chat", "-Q", "--accept-hooks", "-q"],
}
VARIABLES = {
    "claude": {
        "ANTHROPIC_BASE_URL": URL,
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
    },
    "codex": {"MOCK_KEY": "dummy", "TMPDIR": SCRATCH},
    "gemini": {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": URL, "GEMINI_CLI_TRUST_WORKSPACE": "true"},
    "copilot": {
        "COPILOT_OFFLINE": "true",
        "COPILOT_PROVIDER_BASE_URL": f"{URL}/v1",
        "COPILOT_MODEL": "mock",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_ALLOW_ALL": "true",
    },
    "opencode": {
        **{
            f"OPENCODE_DISABLE_{name}": "1"
            for name in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        },
        "npm_config_offline": "true",
    },
    "hermes": {"OPENAI_API_KEY": "dummy"},
}
SETTINGS = {
    "claude": (".claude/settings.json", "{}\n"),
    "codex": (
        ".codex/config.toml",
        f"""\
model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false

[analytics]
enabled = false

[model_providers.mock]
name = "mock"
base_url = "{URL}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
""",
    ),
    "gemini": (
        ".gemini/settings.json",
        """\
{
  // No account, and nothing sent anywhere.
  "security": { "auth": { "selectedType": "gemini-api-key" } },
  "privacy": { "usageStatisticsEnabled": false },
  "telemetry": { "enabled": false },
  "general": { "enableAutoUpdate": false, "enableAutoUpdateNotification": false }
}
""",
    ),
    "copilot": (".copilot/config.json", "{}\n"),
    "opencode": (
        ".config/opencode/opencode.json",
        json.dumps(
            {
                "$schema": "https://opencode.ai/config.json",
                "model": "mock/m",
                "share": "disabled",
                "provider": {
                    "mock": {
                        "npm": "@ai-sdk/openai-compatible",
                        "options": {"baseURL": f"{URL}/v1", "apiKey": "dummy"},
                        "models": {"m": {}},
                    }
                },
            },
            indent=2,
        ),
    ),
    "hermes": (
        ".hermes/config.yaml",
        f"""\
model:
  provider: custom
  default: mock
  base_url: {URL}/v1
  api_key: dummy
  context_length: 128000
security:
  tirith_enabled: false
  allow_lazy_installs: false
""",
    ),
}


class Run(NamedTuple):
    code: int
    output: str
    requests: list  # what the model was sent while it had tools, in order

    def sent(self, index=-1):
        """One request as text to search. The last holds the whole conversation."""
        return json.dumps(self.requests[index], ensure_ascii=False)


class Agent:
    """One agent, with settings in `home` that point it at the mock. It can write to `home` and `folders`."""

    def __init__(self, name, home, *folders):
        self.name, self.home, self.folders = name, Path(home), folders
        self.variables = {"FEDMEM_CAPTURE": "1"}  # a headless run stands in for a person's session
        self.installed = Path(os.environ.get(INSTALLED, "")).resolve()
        if INSTALLED not in os.environ or not (self.installed / "bin" / name).exists():
            pytest.skip(f"needs the real agent: run `.ci/install-agents FOLDER {name}` and set {INSTALLED}=FOLDER")
        path, text = SETTINGS[name]
        if not (self.home / path).exists():
            Folder(home).write(path, text)

    def call(self, name, arguments):
        return {"name": name, "arguments": arguments}

    def write(self, path, text):
        """The tool call with which this client writes a file."""
        path = str(path)
        return {
            "claude": self.call("Write", {"file_path": path, "content": text}),
            "codex": self.call("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+{text}\n*** End Patch\n"),
            "gemini": self.call("write_file", {"file_path": path, "content": text}),
            "copilot": self.call("create", {"path": path, "file_text": text}),
            "opencode": self.call("write", {"filePath": path, "content": text}),
            "hermes": self.call("write_file", {"path": path, "content": text}),
        }[self.name]

    def read(self, path):
        path = str(path)
        return {
            "claude": self.call("Read", {"file_path": path}),
            "codex": self.shell(f"cat '{path}'"),
            "gemini": self.call("read_file", {"file_path": path}),
            "copilot": self.call("view", {"path": path}),
            "opencode": self.call("read", {"filePath": path}),
            "hermes": self.call("read_file", {"path": path}),
        }[self.name]

    def shell(self, command):
        described = {"command": command, "description": "Run it"}
        return {
            "claude": self.call("Bash", described),
            "codex": self.call("exec_command", {"cmd": command}),
            "gemini": self.call("run_shell_command", {"command": command}),
            "copilot": self.call("bash", described),
            "opencode": self.call("bash", described),
            "hermes": self.call("terminal", {"command": command}),
        }[self.name]

    def mcp(self, tool, **arguments):
        """A call to a tool of the MCP server named fedmem."""
        if self.name == "codex":
            return {**self.call(tool, arguments), "namespace": "mcp__fedmem"}
        prefixes = {"gemini": "mcp_fedmem_", "copilot": "fedmem-", "opencode": "fedmem_"}
        return self.call(prefixes.get(self.name, "mcp__fedmem__") + tool, arguments)

    def run(self, folder, prompt, *, calls=(), reply="Done.", command=None, needs_tools=True):
        """One headless session in `folder`: the model makes `calls` in order, then says `reply`."""
        command = [*(command or COMMANDS[self.name]), prompt]
        run = Run(**self._confined(folder, command=command, calls=calls, reply=reply, needs_tools=needs_tools))
        assert run.code == 0 and run.requests, run.output
        return run

    def shows(self, folder, command, words):
        """Whether an interactive session, which is killed afterwards, shows these words in its terminal."""
        wanted = "".join(words.split())
        shown = self._confined(folder, command=command, calls=(), reply="Done.", needs_tools=True, watch_for=wanted)
        return wanted in shown

    def _confined(self, folder, **details):
        with tempfile.TemporaryDirectory() as exchange:
            job, result = Path(exchange, "job.json"), Path(exchange, "result.json")
            job.write_text(json.dumps(details))
            inside = [sys.executable, "-I", mock_model.__file__, job, result]
            subprocess.run(
                [*self._confinement(folder, exchange), *inside], env=self._environment(), timeout=300, check=True
            )
            return json.loads(result.read_text())

    def _environment(self):
        folders = (self.installed / "bin", Path(sys.executable).parent, *map(os.path.dirname, self._node()))
        path = os.pathsep.join(map(str, (*folders, "/usr/bin", "/bin")))
        basics = {"HOME": str(self.home), "PATH": path, "LANG": "C.UTF-8", "SHELL": "/bin/bash"}
        return {**basics, **VARIABLES[self.name], **self.variables}

    def _node(self):
        return [os.path.realpath(found) for found in [shutil.which("node")] if found]

    def _confinement(self, folder, exchange):
        interpreters = [*self._node(), *self.installed.glob("*/bin/python")]
        runtimes = [Path(each).resolve().parent.parent for each in interpreters]
        readable = (*SYSTEM, *LOOKUPS, sys.prefix, sys.base_prefix, *runtimes, ROOT, self.installed)
        return [
            *(shutil.which("bwrap") or "bwrap", "--unshare-all", "--die-with-parent", "--new-session"),
            *("--uid", NOBODY, "--gid", NOBODY, "--proc", "/proc", "--dev", "/dev"),
            *("--tmpfs", "/tmp", "--tmpfs", SCRATCH),
            *(part for path in readable for part in ("--ro-bind-try", path, path)),
            *(part for path in (self.home, *self.folders, folder, exchange) for part in ("--bind", path, path)),
            *("--chdir", folder),
        ]
