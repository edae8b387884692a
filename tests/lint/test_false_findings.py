"""Everyday files that must not be reported, and above all must not stop a commit."""

import pytest

from fedmem import Memory
from fedmem.api.checks import lint_staged
from fedmem.vault import layout

NOTE = "20-domains/engineering/note.md"
NEW_NOTES = [
    *(f"{folder}/Untitled.md" for folder in layout.FOLDERS),
    "Untitled.md",
    "70-decisions/Untitled 1.md",
    "70-decisions/drafts/Untitled.md",
    "10-projects/site/decisions/Untitled.md",
    "10-projects/new/Untitled.md",
    "10-projects/newer/PROJECT.md",
    "30-clients/new/Untitled.md",
    "50-skills/published/Untitled.md",
    "50-skills/published/new/SKILL.md",
    "50-skills/proposed/Untitled.md",
    "50-skills/tool-patterns/Untitled.md",
    "80-agent-adapters/new/Untitled.md",
    "80-agent-adapters/claude/Untitled.md",
]


def found(vault):
    return [(finding.rule, finding.path) for finding in Memory(vault.root, "human").lint()]


@pytest.mark.parametrize(
    "text", ["", "\ufeff\r\n \r\n", "# Untitled\n", "Untitled\n===\n", "---\n---\n\n# Use Postgres\n"]
)
def test_an_empty_or_title_only_note_is_never_an_error(vault, text):
    for path in NEW_NOTES:
        vault.write(path, text)
    vault.git("add", "-A")
    person = Memory(vault.root, "human")
    findings = lint_staged(person) + person.lint()
    assert [(finding.rule, finding.path) for finding in findings if finding.severity == "error"] == []

    vault.commit()
    agent = Memory(vault.root, "agent", project="site")
    assert agent.search("Untitled", types=["decision"]) == []


def test_a_decision_with_any_text_is_checked_and_so_is_a_title(vault):
    vault.write("70-decisions/a.md", "# Use Postgres\n\nWe will.\n")
    vault.write("70-decisions/b.md", "# The password is " + "plum-Otter-58\n")
    errors = {finding.path for finding in Memory(vault.root, "human").lint() if finding.severity == "error"}
    assert "70-decisions/b.md" in errors
    assert "70-decisions/a.md" in {path for _, path in found(vault)}


@pytest.mark.parametrize(
    "link",
    [
        "![](./flow.png?raw=true)",
        "![](flow.png?v=2&w=300#center)",
        "![](flow.png?raw)",
        "[a](Why?.md)",
        "[a](Why%3F.md?plain=1#Because)",
        "[a](?tab=readme)",
        "[a][b]\n\n[b]: flow.png?raw=true",
    ],
)
def test_a_query_is_no_part_of_a_links_file(vault, link):
    vault.write("20-domains/engineering/flow.png", "image")
    if "Why" in link:
        vault.write("20-domains/engineering/Why?.md", "# Because\n")
    vault.write(NOTE, link + "\n")
    assert [rule for rule, _ in found(vault) if rule.startswith("link/")] == []
    vault.write(NOTE, "![](gone.png?raw=true)\n")
    assert ("link/missing", NOTE) in found(vault)


@pytest.mark.parametrize("field", ["domains: [astronomy, data analysis]", "domain: astronomy"])
def test_a_skills_metadata_may_list_topics(vault, field):
    path = "50-skills/published/stars/SKILL.md"
    vault.write(path, f"---\nname: stars\ndescription: Find stars.\nmetadata:\n  {field}\n---\nSteps.\n")
    assert ("scope/unknown", path) not in found(vault)
    vault.write(path, "---\nname: stars\ndescription: Find stars.\nmetadata:\n  client: acmee\n---\nSteps.\n")
    assert ("scope/unknown", path) in found(vault)
