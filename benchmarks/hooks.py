"""Agents' hooks, run by the command that `fedmem connect` writes, beside a bare Python start."""

import json
import shlex
from itertools import count
from pathlib import Path

from benchmarks.harness import Bench

IDLE_RUNS = 41
REPLY = "I renamed it."
NOTE = "# Zebra queue retries\nThe zebra queue retries seven times, and then gives up.\n"


def run(bench: Bench) -> None:
    vault = bench.vault("hooks-vault")
    (vault / "20-domains/engineering/zebra.md").write_text(NOTE)
    bench.run(["git", "add", "-A"], vault)
    bench.run(["git", "commit", "-qm", "Add a note\n\nMemory-Actor: human"], vault)
    connected, other = _repository(bench, "hooks-connected"), _repository(bench, "hooks-other")
    bench.run([bench.fedmem, "connect", "claude", "--project", "site", "--vault", vault, "--yes"], connected)
    settings = json.loads((bench.home / ".claude/settings.json").read_text())
    command = shlex.split(settings["hooks"]["Stop"][0]["hooks"][0]["command"])
    state, sessions = bench.folder / "hooks-state", count()

    def measure(name: str, folder: Path, event: str, expected: str, runs: int | None = None, **fields: object) -> None:
        """Every run is a session's first such event: a repeated one would be skipped as a duplicate."""
        stdin = json.dumps({"hook_event_name": event, "session_id": "one", "cwd": str(folder), **fields})
        env: dict[str, str] = {}

        def renew() -> None:
            env["XDG_STATE_HOME"] = str(state / str(next(sessions) if expected else 0))

        renew()
        answer = bench.run(command, folder, stdin=stdin, env=env)
        if expected not in answer or bool(answer) != bool(expected) or any(state.glob("*/fedmem/faults.log")):
            raise SystemExit(f"{name}: the hook answered {answer!r}, or logged a fault in {state}")
        bench.row(name, bench.time(command, folder, stdin=stdin, env=env, before=renew, runs=runs))

    edit = {"tool_name": "Edit", "tool_input": {"file_path": "src/main.py"}}
    shell = {"tool_name": "Bash", "tool_input": {"command": "git status && pytest -q tests/ > out.txt"}}
    listing = {"tool_name": "Bash", "tool_input": {"command": "ls"}}
    pipeline = {"tool_name": "Bash", "tool_input": {"command": "git status && grep -n x 00-global/RULES.md | head"}}
    script = {"tool_name": "Bash", "tool_input": {"command": 'for f in 00-global/R*.md; do wc "$f" 2>&1; done'}}
    protected = {"tool_name": "Write", "tool_input": {"file_path": str(vault / "README.md")}}
    measure("hook: an edit, connected", connected, "PreToolUse", "", IDLE_RUNS, **edit)
    measure("hook: a shell command, connected", connected, "PreToolUse", "", IDLE_RUNS, **shell)
    measure("hook: a shell command, in the vault", vault, "PreToolUse", "", IDLE_RUNS, **listing)
    measure("hook: several commands, in the vault", vault, "PreToolUse", "", IDLE_RUNS, **pipeline)
    measure("hook: a shell loop, in the vault", vault, "PreToolUse", "", IDLE_RUNS, **script)
    measure("hook: a prompt, not connected", other, "UserPromptSubmit", "", IDLE_RUNS, prompt="Hello.")
    measure("hook: a refused write", connected, "PreToolUse", "deny", IDLE_RUNS, **protected)
    measure("hook: the brief", connected, "SessionStart", "fedmem-memory", source="startup")
    measure("hook: a prompt with no match", connected, "UserPromptSubmit", "", prompt="Rename the variable, please.")
    measure("hook: a prompt with a match", connected, "UserPromptSubmit", "seven", prompt="How do zebra queues retry?")
    measure("hook: a turn with nothing to capture", connected, "Stop", "", IDLE_RUNS, last_assistant_message=REPLY)
    bench.run([bench.fedmem, "disconnect", "--yes"], connected)


def _repository(bench: Bench, name: str) -> Path:
    bench.run(["git", "init", "-q", name], bench.folder)
    return bench.folder / name
