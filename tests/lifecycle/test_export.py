"""`fedmem export`."""

import re

import pytest

from tests.support import AGENT, Folder, made_up_token

pytestmark = pytest.mark.slow


def test_the_export_is_a_clean_vault_of_one_client(vault, tmp_path, files_in, killed_at):
    vault.write(
        "20-domains/engineering/both.md", "---\nshared: true\n---\n# Both\n\nGlobex has a teapot.\n\nBe kind.\n"
    )
    vault.append("00-global/RULES.md", "\n- teapot: Globex wants a teapot. <!-- shared -->\n")
    vault.append("00-global/RULES.md", "- invoices: Zorvex wants one each month.\n")
    vault.append("00-global/USER.md", "\nI own a teapot.\n")
    vault.write("30-clients/zorvex/rivals.md", "# Rivals\n\n- Globex sells a teapot.\n- See [[rates]].\n- Be first.\n")
    vault.write("30-clients/zorvex/key.md", f"# Key\n\n{made_up_token()}\n")
    out = Folder(tmp_path / "out")
    command = ("export", "--client", "zorvex", out.root)

    assert "30-clients/zorvex/logo.png" in vault.fedmem(*command, "--dry-run").stdout
    killed_at(vault, "os.fsync", 5, *command)
    assert not out.root.exists()
    done = vault.fedmem(*command)
    assert done.returncode == 0, done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "vault"]

    files = files_in(out.root)
    assert list(out.root.rglob("*.fedmem-tmp")) == []
    assert [
        path for path, data in files.items() if re.search(rb"(?i)globex|acme|teapot|ghp_", path.encode() + data)
    ] == []
    own = [
        "10-projects/quillon/notes/draft.md",
        "30-clients/zorvex/logo.png",
        "70-decisions/use-jam.md",
        "Work/Z/call.md",
    ]
    for path in own:
        assert files[path] == (vault.root / path).read_bytes()
    assert "Be first." in out.read("30-clients/zorvex/rivals.md")
    assert "20-domains/writing/style.md" not in files  # No project of the client sees that domain.
    assert out.findings() == []
    assert out.git("rev-list", "--all", "--count") == "1"
    assert out.git("status", "--porcelain") == ""
    assert "caching.md" in out.fedmem("search", "expires", "--project", "quillon", env=AGENT).stdout

    assert "not an empty folder" in vault.fedmem(*command).stderr
    assert "inside the vault" in vault.fedmem("export", "--client", "zorvex", "inside").stderr
