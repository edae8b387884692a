"""What `fedmem connect` takes in from an agent, and what it only offers."""

import os
import sys

import pytest

from tests.harvest.machine import suggestions

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name != "posix", reason="the stand-in agent is a script")]


def test_memory_is_suggested_and_conversations_are_sent_only_after_a_yes(machine, vault, monkeypatch):
    machine.talk(machine.site, "We decided to use Postgres for the ledger.")
    machine.home.write(".claude/projects/site/memory/MEMORY.md", "- The build takes nine minutes.\n")
    sent = machine.home.root / "sent"
    script = f"#!{sys.executable}\nimport sys\nopen({str(sent)!r}, 'w').write(sys.stdin.read())\nprint('[]')\n"
    machine.home.write("bin/claude", script).chmod(0o755)
    monkeypatch.setenv("PATH", f"{machine.home.root / 'bin'}{os.pathsep}{os.environ['PATH']}")

    for options, answers in ((["--yes"], "y\ny\n"), ([], "n\n")):
        run = machine.site.fedmem("connect", "claude", *options, stdin=answers)
        assert run.returncode == 0 and "harvest --judge self" in run.stdout, run.stderr
        assert not sent.exists() and not (machine.home.root / ".local/share/fedmem/embeddings").exists()
    assert list(suggestions(vault)) == ["The build takes nine minutes."]

    run = machine.site.fedmem("connect", "claude", stdin="n\ny\n")
    assert "This sends about" in run.stderr and "Postgres for the ledger" in sent.read_text()
