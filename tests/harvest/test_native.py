import re

from fedmem.access import Access
from fedmem.actor import PERSON
from fedmem.capture.harvest import Options, harvest
from fedmem.vault.vault import Vault
from tests.harvest.machine import SECRET, age, claude_record, suggestions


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
    machine.home.write(".hermes/memories/MEMORY.md", entries)
    machine.home.write(".hermes/memories/USER.md", "Likes short answers.")
    assert run(machine, native=False).added == []
    assert run(machine).stats["unsafe"] == 1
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
