"""Skills and tool patterns."""

import pytest

from fedmem.inbox.stats import needing_root_cause
from fedmem.vault.tool_patterns import symptoms
from tests.inbox.support import BOX, block

INDEX, LEDGER = "50-skills/INDEX.md", "50-skills/tool-patterns/fetcher.md"


def report(inbox, symptom, **fields):
    return inbox.propose(symptom, type="tool_pattern", tool="Fetcher", **fields)


def tiers(inbox):
    return {symptom.symptom: (symptom.seen, symptom.status) for symptom in symptoms(inbox.note(LEDGER)).values()}


@pytest.mark.slow
def test_a_skill_never_overwrites_another_and_versions_go_through_supersedes(inbox):
    inbox.append(INDEX, "\nWritten by hand.\n")
    inbox.commit()
    first = inbox.remember("# Release\nTag it.", type="skill", domain="engineering")
    namesake = inbox.remember("# Release\nSomething else.", type="skill", domain="writing")
    assert first == "50-skills/published/release.md" != namesake
    assert inbox.note(first).get("status") == "published"
    assert inbox.remember("# Releasing\nTag and sign it.", type="skill", supersedes=["release"]) == first
    new, old = inbox.note(first), inbox.note("50-skills/deprecated/release.md")
    assert (new.get("version"), new.get("domain"), old.get("status")) == ("2", "engineering", "deprecated")
    assert old.body == "# Release\nTag it.\n"
    inbox.remember("Third.", type="skill", supersedes=["release"])
    assert inbox.note("50-skills/deprecated/release-v2.md").body.endswith("sign it.\n")
    index = inbox.read(INDEX)
    assert "release.md) v3" in index and "- codex" in index and index.endswith("Written by hand.\n")
    assert inbox.problems() == []


def test_a_proposed_skill_is_published_and_deprecated_by_a_person(inbox):
    inbox.remember("Old steps.", type="skill", title="ship")
    inbox.remember("New steps.", "--to", "50-skills/proposed", type="skill", supersedes=["ship"])
    assert inbox.note("50-skills/published/ship.md").body == "Old steps.\n"
    inbox.write("50-skills/proposed/pdf/SKILL.md", "---\nname: pdf\ndescription: Read PDFs.\n---\nSteps.\n")
    inbox.write("50-skills/proposed/pdf/notes.txt", "More.\n")
    inbox.commit()
    inbox.ok("review", "--publish", "ship", "pdf")
    assert inbox.note("50-skills/published/ship.md").body == "New steps.\n"
    assert inbox.read("50-skills/published/pdf/notes.txt") == "More.\n"
    inbox.ok("review", "--deprecate", "ship")
    assert "ship" not in inbox.read(INDEX) and "pdf" in inbox.read(INDEX)
    assert inbox.problems() == []


def test_a_skill_or_ledger_never_gets_the_name_of_an_instruction_file(inbox):
    assert inbox.remember("Claude", type="skill").startswith("50-skills/published/claude-")
    assert inbox.remember("It hangs", type="tool_pattern", tool="Gemini") == "50-skills/tool-patterns/gemini-tool.md"


def test_a_private_skill_is_not_published(inbox):
    name = inbox.propose("Mine.", type="skill", sensitivity="private")
    assert "private" in inbox.refused("--approve", name, "--to", "50-skills/published")
    inbox.approve(name)
    assert "private" in inbox.refused("--publish", "mine")


@pytest.mark.slow
def test_reports_climb_the_tiers_once_each_and_only_when_approved(inbox):
    inbox.approve(report(inbox, "It times out", fix="Wait."))
    second = report(inbox, "it times out.", fix="Retry.")
    inbox.age(30)
    inbox.ok("promote")
    assert tiers(inbox) == {"It times out": (1, "observed")}
    for _ in range(2):
        inbox.approve(second)
        assert tiers(inbox) == {"It times out": (2, "auto_fix")}
    assert "root cause" in inbox.ok("review", "--approve", report(inbox, "It times out"))
    assert [(symptom.tool, symptom.fix) for symptom in needing_root_cause(inbox.vault)] == [("Fetcher", "Retry.")]
    assert inbox.problems() == [("skill/root-cause", LEDGER)]
    inbox.approve(report(inbox, "It drops headers"))
    assert "2 such open symptoms" in inbox.refused("--resolve", "fetcher", "--cause", "DNS")
    inbox.ok("review", "--resolve", "fetcher", "--symptom", "times", "--cause", "DNS")
    assert tiers(inbox) == {"It times out": (3, "resolved"), "It drops headers": (1, "observed")}
    assert "root_cause=DNS" in inbox.read(LEDGER)
    assert (needing_root_cause(inbox.vault), inbox.problems()) == ([], [])


def test_the_same_words_in_the_drop_box_again_are_a_second_report(inbox):
    for _ in range(2):
        inbox.append(BOX, block("", type="tool_pattern", tool="fetcher", symptom="Slow", fix="Wait"))
        inbox.approve(inbox.listed()[0]["id"])
    assert tiers(inbox) == {"Slow": (2, "auto_fix")}


@pytest.mark.slow
def test_a_ledger_in_the_guides_form_keeps_its_symptom_and_root_cause(inbox):
    fields = "tool: fetcher\nsymptom: It times out\noccurrences: 2\nstatus: auto_fix\nfix: Wait\nroot_cause: DNS\n"
    inbox.write(LEDGER, f"---\n{fields}---\n# Padrão: fetcher\n")
    inbox.commit()
    inbox.ok("review", "--approve", report(inbox, "It drops headers"), report(inbox, "It times out"))
    assert tiers(inbox) == {"It times out": (3, "root_cause_pending"), "It drops headers": (1, "observed")}
    assert fields.replace("2", "3").replace("auto_fix", "root_cause_pending") in inbox.read(LEDGER)
