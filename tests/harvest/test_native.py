import re

from fedmem.access import Access
from fedmem.actor import PERSON
from fedmem.agents.model import Event
from fedmem.api.agent_hooks import answer_agent
from fedmem.capture import native_memory
from fedmem.capture.harvest import Options, harvest
from fedmem.session.activity import recent_errors
from fedmem.vault.vault import Vault
from tests.harvest.machine import SECRET, age, claude_record, suggestions
from tests.support import HERMES


def run(machine, native=True):
    return harvest(Vault(machine.vault.root), Access(PERSON), Options(native=native), print)


def found(vault):
    assert {fields["confidence"] for fields in suggestions(vault).values()} <= {"hypothesis"}
    return {
        text: (fields["source"], fields["type"], fields.get("project")) for text, fields in suggestions(vault).items()
    }


def claude_folder(repository):
    return ".claude/projects/" + re.sub(r"[^a-zA-Z0-9]", "-", str(repository.root))


def test_hermes_entries_come_in_once_and_only_when_asked_for(machine, vault):
    entries = f"\ufeffBuilds run on ARM.\r\nSee § 4.\r\n§\r\nThe token is {SECRET}\r\n§\r\n"
    machine.home.write(f"{HERMES}/memories/MEMORY.md", entries)
    machine.home.write(f"{HERMES}/memories/USER.md", "Likes short answers.")
    assert run(machine, native=False).added == []
    report = run(machine)
    assert report.stats["unsafe"] == 1
    assert "MEMORY.md" in report.text() and "The token is" in report.text() and SECRET not in report.text()
    assert found(vault) == {
        "Builds run on ARM.\nSee § 4.": ("hermes", "fact", None),
        "Likes short answers.": ("hermes", "preference", None),
    }
    assert run(machine).added == []


def test_claude_and_gemini_folders_keep_their_project(machine, vault):
    site = claude_folder(machine.site)
    machine.home.write(
        f"{site}/memory/MEMORY.md", "# Memory\n- [Tests](tests.md) - how\n- CI is slow.\n## Avoid\n- Mocks\n"
    )
    machine.home.write(f"{site}/memory/tests.md", "---\nname: Tests\ntype: feedback\n---\nUse a real database.\n")
    machine.home.write(f"{site}/memory/binary.md", b"\xff\xfe")
    machine.home.write(f"{claude_folder(machine.other)}/memory/MEMORY.md", "- Not connected.\n")
    machine.home.write(".gemini/tmp/app/.project_root", str(machine.app.root))
    machine.home.write(".gemini/tmp/app/memory/MEMORY.md", "- The app ships weekly.\n")
    machine.home.write(".gemini/GEMINI.md", "Be brief.\n\n## Gemini Added Memories\n- Uses fish.\n\n## Mine\n- Own.\n")
    assert run(machine).stats["unreadable"] == 1
    assert found(vault) == {
        "CI is slow.": ("claude", "fact", "site"),
        "Avoid: Mocks": ("claude", "fact", "site"),
        "Use a real database.": ("claude", "preference", "site"),
        "The app ships weekly.": ("gemini", "fact", "app"),
        "Uses fish.": ("gemini", "fact", None),
    }


def test_a_folder_name_that_two_repositories_share_is_not_guessed_at(machine, vault):
    site = claude_folder(machine.site)
    machine.home.write(f"{site}/memory/MEMORY.md", "- Whose is this?\n")
    age(machine.home.write(f"{site}/one.jsonl", claude_record("user", "Hello.", machine.home.root / "code-site")))
    run(machine)
    assert found(vault) == {}


def hook(machine, kind, session="one", repository=None):
    answer_agent("claude", Event(kind, kind, session, str((repository or machine.site).root)))
    assert recent_errors() == []


def test_hooks_suggest_each_new_entry_once_with_its_type(machine, vault):
    memory = f"{claude_folder(machine.site)}/memory"
    machine.home.write(f"{memory}/a.md", "---\nmetadata:\n  type: Feedback\n---\nUse a real database.\n")
    machine.home.write(".gemini/tmp/app/.project_root", str(machine.app.root))
    machine.home.write(".gemini/tmp/app/memory/MEMORY.md", "- The app ships weekly. <private>Walrus.</private>\n")
    hook(machine, "start")
    assert found(vault) == {"Use a real database.": ("claude", "preference", "site")}

    (vault.root / f"90-inbox/{suggestions(vault)['Use a real database.']['id']}.md").unlink()
    machine.home.write(f"{memory}/b.md", "---\ntype: decision\n---\nOrders live in Postgres.\n")
    hook(machine, "end")
    hook(machine, "start", repository=machine.app)
    assert found(vault) == {
        "Orders live in Postgres.": ("claude", "decision", "site"),
        "The app ships weekly.": ("gemini", "fact", "app"),
    }
    assert run(machine).added == []


def test_unchanged_memory_is_not_opened(machine, vault, monkeypatch):
    machine.home.write(f"{claude_folder(machine.site)}/memory/MEMORY.md", "- CI is slow.\n")
    hook(machine, "start")
    monkeypatch.setattr(native_memory, "project_of_folder", None)
    monkeypatch.setattr(native_memory, "read_folder", None)
    hook(machine, "end", session="two")
    assert list(found(vault)) == ["CI is slow."]


def test_what_is_written_with_capture_off_is_never_suggested(machine, vault, monkeypatch):
    memory = f"{claude_folder(machine.site)}/memory"
    age(machine.home.write(f"{memory}/before.md", "CI is slow.\n"))
    monkeypatch.setenv("FEDMEM_CAPTURE", "0")
    hook(machine, "start")
    machine.home.write(f"{memory}/during.md", "The walrus is leaving.\n")
    hook(machine, "reply")
    assert found(vault) == {}
    monkeypatch.delenv("FEDMEM_CAPTURE")
    hook(machine, "start", session="two")
    run(machine)
    assert list(found(vault)) == ["CI is slow."]
