"""Other inputs of the kinds that once lost, leaked or misjudged something, tried through the command line."""

import pytest

from fedmem.vault import layout
from tests.support import AGENT, Folder


def test_a_drop_box_entry_in_a_windows_code_page_is_kept(machine, vault):
    vault.write(layout.DROP_BOX, vault.read(layout.DROP_BOX).encode() + "\nThe café shuts at six.\n".encode("cp1252"))
    assert machine.fedmem(vault, "sync")[0] in (0, 1)
    assert any("shuts at six" in suggestion["text"] for suggestion in machine.suggestions())


@pytest.mark.parametrize(
    "text",
    [
        "GLOBEX's zeppelin costs 900 a day.",
        "| Client | Zeppelin |\n|---|---|\n| Globex | 900 |",
        "Ask ana@globex.com about the zeppelin.",
        "The zeppelin is late. #globex",
        "---\naliases: [Globex zeppelin]\n---\nThe zeppelin is late.",
    ],
)
def test_a_shared_note_that_names_a_client_in_another_way_is_withheld(machine, vault, monkeypatch, text):
    vault.write("40-workflows/late.md", f"{text}\n")
    vault.commit()
    acmes, globexs = machine.connected("site"), machine.connected("app")
    monkeypatch.setenv(*next(iter(AGENT.items())))
    assert "late.md" not in machine.fedmem(acmes, "search", "zeppelin")[1]
    assert "late.md" in machine.fedmem(globexs, "search", "zeppelin")[1]


@pytest.mark.parametrize("option", ["of=", "--output=", "-o"])
def test_a_path_with_a_space_is_found_in_an_option(machine, vault, tmp_path, option):
    spaced = Folder(tmp_path / "my notes")
    Folder(tmp_path).git("clone", "-q", vault.root, spaced.root)
    code = machine.repository("code")
    assert code.fedmem("connect", "claude", "--project", "site", "--vault", spaced.root, "--yes").returncode == 0
    line = f"convert {option}'{(spaced.root / layout.RULES).as_posix()}'"
    assert machine.refusal(code, "Bash", {"command": line})


def test_other_programs_that_write_are_refused(machine, vault):
    code = machine.connected("site")
    rules = (vault.root / layout.RULES).as_posix()
    lines = [
        f'ruby -e \'File.write("{rules}", "x")\'',
        f"dd if=/dev/null of='{rules}'",
        f"echo x | sponge '{rules}'",
        f'while read f; do truncate -s0 "$f"; done <<< "{rules}"',
    ]
    assert [line for line in lines if not machine.refusal(code, "Bash", {"command": line})] == []


def test_everyday_links_are_no_findings(vault):
    vault.write("40-workflows/my flow.png", b"\x89PNG\0")
    vault.write(
        "40-workflows/links.md",
        "# Links\n\n![](my%20flow.png?raw=1#gh-dark-mode-only)\n\n"
        "[API key rotation](https://example.org/docs/API_Key_Rotation.html#hmac-sha256)\n",
    )
    vault.write("70-decisions/Untitled 1.md", "\ufeff\r\n")
    assert [finding for finding in vault.findings() if "Untitled" not in finding["path"]] == []
    assert vault.fedmem("lint").returncode == 0
