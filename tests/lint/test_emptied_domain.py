"""Git keeps no empty folder, so a domain disappears with its last note. That must not stop the deletion."""

import pytest

from fedmem import Memory
from fedmem.access import Access
from fedmem.actor import PERSON
from fedmem.lint.rules.examples import pack
from fedmem.policy.staged import lint_staged
from fedmem.vault.vault import Vault
from tests.support import decision

NOTE = "20-domains/design/colours.md"
PROJECT = "10-projects/site/PROJECT.md"


@pytest.mark.parametrize(
    "files",
    [
        {PROJECT: "---\nclient: acme\ndomains: [design]\n---\n"},
        {PROJECT: "---\nclient: acme\ndomains: [designs, design]\n---\n", "20-domains/designs/a.md": "# A\n"},
        {"70-decisions/a.md": decision("a", domain="design")},
        pack("/20-domains/design/"),
        pack("20-domains/design/**"),
        pack("/70-decisions/ (domain: design)"),
    ],
)
def test_what_still_names_the_domain_gets_only_a_warning(vault, files):
    for path, text in {NOTE: "# Colours\n", **files}.items():
        vault.write(path, text)
    vault.commit()
    vault.git("rm", "-q", NOTE)
    [finding] = lint_staged(Vault(vault.root), Access(PERSON))
    assert finding.severity == "warning"
    assert "has no notes" in finding.message


def test_the_deletion_is_saved_and_the_project_is_served_no_more_than_before(vault):
    vault.write(NOTE, "# Colours\n")
    vault.write("20-domains/writing/style.md", "# Style\n")
    vault.write("40-workflows/deploy.md", "# Deploy\n")
    vault.write(PROJECT, "---\nclient: acme\ndomains: [design]\n---\n")
    vault.commit()
    (vault.root / NOTE).unlink()
    done = vault.fedmem("save", "--yes")
    assert done.returncode == 0, done.stdout + done.stderr
    assert vault.git("status", "--porcelain") == ""
    served = [note.path for note in Memory(vault.root, "agent", project="site").list()]
    assert served == ["40-workflows/deploy.md"]
    assert vault.fedmem("new", "decision", "Use blue", "--project", "site").returncode == 0


@pytest.mark.parametrize(
    "files",
    [
        {PROJECT: "---\nclient: acme\ndomains: [enginering]\n---\n"},
        pack("/20-domains/enginering/"),
        pack("/70-decisions/ (domain: enginering)"),
        pack("/20-domains/design/colours.md"),
    ],
)
def test_a_misspelt_domain_or_a_missing_note_is_still_an_error(lint, files):
    assert [finding.severity for finding in lint(files)] == ["error"]
