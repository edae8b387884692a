"""A person's machine in use, under a path with spaces and accents, and every command that they run on it."""

import json
import os
import shutil
import subprocess
import sys
from typing import NamedTuple

from tests.agents.payloads import payload
from tests.harvest.machine import age, claude_record
from tests.support import Folder, decision, remove_folder

FEDMEM = (sys.executable, "-m", "fedmem")
PROPOSED = "O café da equipa fecha às cinco."
DROPPED = "The staging host restarts on Sundays."
UNCOMMITTED = "A thought that is not committed yet."
OWN_SETTING = "the-persons-own-theme"


class Command(NamedTuple):
    arguments: tuple[str, ...]
    says: str  # when it does its job
    folder: str = "vault"
    event: str = ""  # of a hook


COMMANDS = {
    "init": Command(("init", "../nova memória", "--defaults"), "hooks are installed", "code"),
    "init-again": Command(("init", "."), "hooks are installed"),
    "new": Command(("new", "decision", "Usar ação", "--project", "site"), "usar-ação.md"),
    "update": Command(("update", "--data", "ci=gitlab"), ".gitlab-ci.yml"),
    "lint": Command(("lint",), "inbox/malformed"),
    "checklist": Command(("checklist",), "11"),
    "status": Command(("status",), "inbox"),
    "propose": Command(("propose", "A reunião é às terças."), "waits for review", "code"),
    "review-list": Command(("review", "--list"), PROPOSED),
    "review": Command(("review", "--approve-lazy"), "pproved"),
    "promote": Command(("promote",), "2 waiting"),
    "search": Command(("search", "faturação"), "use-postgres", "code"),
    "sessions": Command(("search", "--sessions", "queue"), "Redis", "code"),
    "context": Command(("context", "code-work"), "site", "code"),
    "rules": Command(("rules",), "No rule", "code"),
    "history": Command(("history", "use-postgres"), "use-postgres", "code"),
    "connect": Command(("connect", "claude", "codex", "--project", "site", "--yes"), "Codex", "code"),
    "disconnect": Command(("disconnect", "--yes"), "Disconnected", "code"),
    "hook-start": Command(("hook", "claude"), "fedmem-memory", "code", "start"),
    "hook-prompt": Command(("hook", "claude"), "", "code", "prompt"),
    "hook-tool": Command(("hook", "claude"), "deny", "code", "tool"),
    "hook-reply": Command(("hook", "claude"), "", "code", "reply"),
    "sync": Command(("sync",), "origin/main"),
    "ratify": Command(("ratify", "origin/main", "--yes"), "Recorded"),
    "harvest": Command(("harvest",), "Proposed 1"),
}


class World:
    def __init__(self, folder):
        self.root, self.saved = folder / "área de João", folder / "saved"
        self.home = Folder(self.root / "minha casa")
        self.vault, self.code = Folder(self.root / "memória viva"), Folder(self.root / "código fonte")
        self.env = {**os.environ, **dict.fromkeys(("HOME", "USERPROFILE", "LOCALAPPDATA"), str(self.home.root))}

    def build(self, pristine):
        self.home.write(".gitconfig", Folder(os.environ["HOME"]).read(".gitconfig"))
        self.home.write(".claude/settings.json", json.dumps({"theme": OWN_SETTING}))
        self.code.write("main.py", "")
        self.code.git("init", "-q")
        said = claude_record("user", "We decided to use Redis for the queue.", self.code.root)
        age(self.home.write(".claude/projects/code/talk.jsonl", said))

        vault = Folder(shutil.copytree(pristine.root, self.vault.root, symlinks=True))
        vault.git("init", "-q", "--bare", "--template=", self.root / "cópia remota.git")
        vault.git("remote", "add", "origin", self.root / "cópia remota.git")
        vault.write("70-decisions/use-postgres.md", decision("use-postgres", body="Para a faturação.\n"))
        vault.commit(stamp=None)
        vault.git("push", "-qu", "origin", "main")
        self.succeed(Command(("sync",), ""))
        vault.write("20-domains/engineering/café.md", "# Café\n")
        vault.commit()
        vault.git("gc", "-q")

        connect = ("connect", "claude", "--project", "site", "--yes", "--vault", str(vault.root))
        self.succeed(Command(connect, "", "code"))
        self.succeed(Command(("propose", PROPOSED, "--type", "decision", "--confidence", "verified"), "", "code"))
        vault.append("90-inbox/suggested-memory.md", f"\n{DROPPED}\n")
        vault.write("20-domains/writing/draft.md", f"# Draft\n\n{UNCOMMITTED}\n")
        for name in ("lint", "search", "hook-start", "hook-prompt"):
            self.succeed(COMMANDS[name])
        age(self.home.root / ".config/fedmem/connections.json")  # Each test starts from a restored backup.
        shutil.copytree(self.root, self.saved, symlinks=True)

    def restore(self):
        remove_folder(self.root)
        shutil.copytree(self.saved, self.root, symlinks=True)

    def folder(self, command):
        return getattr(self, command.folder).root

    def run(self, command, *, through=(), env=None, **options):
        """`through` is a command line that ends by running its arguments."""
        call = ("Write", {"file_path": str(self.vault.root / "00-global/RULES.md")})
        said = {"text": "We decided to use Kafka for faturação.", "call": call, "session": os.urandom(4).hex()}
        said["prompt"] = said["text"]  # so that the end of a turn has something to capture
        sent = json.dumps(payload("claude", command.event, self.code.root, **said)) if command.event else ""
        defaults = {"input": sent, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": self.folder(command)}
        return subprocess.run(
            [*map(str, through), *FEDMEM, *command.arguments],
            env=self.env | (env or {}),
            encoding="utf-8",
            errors="surrogateescape",
            start_new_session=True,
            timeout=60,
            **defaults | options,
        )

    def succeed(self, command, **options):
        done = self.run(command, **options)
        assert done.returncode == 0 and command.says in done.stdout, done.stdout + done.stderr
        return done

    def losses(self):
        """What the person had, and has no longer; and what a cut-off command left in their way."""
        files = [file for file in self.vault.root.rglob("*.md") if ".git" not in file.parts]
        kept = b"".join(file.read_bytes() for file in (*files, self.home.root / ".claude/settings.json"))
        lost = [text for text in (PROPOSED, DROPPED, UNCOMMITTED, OWN_SETTING) if text.encode() not in kept]
        litter = ("*.fedmem-tmp", "fedmem-index-*", "index.lock", "HEAD.lock", "main.lock", "config.lock")
        return lost + [file.name for file in self.root.rglob("*") if any(map(file.match, litter))]
