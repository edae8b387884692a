"""The bytes that are written for notes and suggestions."""

import subprocess
import sys

from fedmem.markdown.edits import render_note
from fedmem.vault.note import set_field
from fedmem.vault.suggestions import render


def test_a_suggestion_file_keeps_the_bytes_that_other_clones_write() -> None:
    fields = {
        "id": "3f9c",
        "source": "claude code",
        "date": "15 Mar 2026",
        "said": "soon",
        "title": "2026-03-15",
        "tags": ["a", "no", "é\u200b"],
        "supersedes": [],
        "client": None,
        "captured": True,
        "ttl_days": 0,
    }
    assert render(fields, "---\ntext").decode() == (
        '---\nid: "3f9c"\nsource: claude code\ndate: 2026-03-15\nsaid: soon\ntitle: "2026-03-15"\n'
        'tags: [a, "no", "é\\U0000200b"]\ncaptured: true\nttl_days: 0\n---\n<!-- text -->\n---\ntext\n'
    )


def test_a_new_note_has_bare_dates_and_nested_metadata() -> None:
    fields = {"date": "2026-03-15", "id": "2026-13-45", "metadata": {"version": "1", "risk": "low"}}
    expected = '---\ndate: 2026-03-15\nid: "2026-13-45"\nmetadata:\n  version: "1"\n  risk: low\n---\nBody\n'
    assert render_note(fields, "Body").decode() == expected


def test_a_label_is_set_without_yaml_quotes() -> None:
    before = b"# Title\nStatus: approved\nSupersedes: 0001-a\n"
    after = set_field("70-decisions/b.md", before, "supersedes", ["0001-a", "0002-b"])
    assert after == b"# Title\nStatus: approved\nSupersedes: 0001-a, 0002-b\n"


def test_proposing_does_not_import_yaml() -> None:
    program = "import sys, fedmem.inbox.propose; print(*sys.modules)"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert "fedmem.markdown.edits" in result.stdout.split()
    assert "yaml" not in result.stdout.split()
