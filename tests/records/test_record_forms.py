"""How the status and the relations of decision records are read, in the forms that people write."""

import pytest

from fedmem.vault.decisions import Decisions
from fedmem.vault.layout import kind_of
from fedmem.vault.note import Note, set_field
from fedmem.vault.trust import can_age, trust

OLD = "70-decisions/0001-mysql.md"
NEW = "70-decisions/0002-postgres.md"
REST = "\n\n## Context\n\nWe need a database.\n\n## Decision\n\nWe use one.\n"


def record(path, top):
    frontmatter, title = (f"{top}\n", "") if top.startswith("---") else ("", top)
    return Note(path, f"{frontmatter}# A database\n\n{title}{REST}")


@pytest.mark.parametrize(
    "top",
    [
        "",
        "Date: 2026-01-05\n\n## Status\n\nAccepted",
        "## Status\n\nProposed\n\nAccepted on 2026-02-01",
        "## Status\n\nAccepted\n\nRejected alternatives are listed below, with the reasons.",
        "## Status\n\nAccepted; the clause on backups partially superseded by\n[ADR 2](0002-postgres.md)",
        "## Status\n\n`Accepted`",
        "## Status: Accepted",
        "Status\n------\n\nAccepted",
        "* Status: accepted <!-- optional -->\n* Deciders: Ann, Bo\n* Date: 2026-01-05",
        "- **Status:** ✅ Accepted",
        "**Status**: Implemented\n**Superseded by**: N/A",
        "**Status:** Accepted | **Date:** 2026-01-05",
        "> Status: Proposed → Accepted",
        "Status: Accepted (not superseded by ADR-2)",
        "Status: Accepted, item 10 superseded by ADR-2",
        "Status: Partially superseded by [ADR-2](0002-postgres.md)",
        "Status: Superseded in part by ADR-2",
        "## Limits\n\nKeep to this unless this ADR is superseded by ADR-9.",
        "Status: Accepted (supersedes ADR-0)",
        "| Field | Value |\n|---|---|\n| Status | Accepted |\n| Superseded by | — |",
        "---\nstatus: accepted\ndate: 2026-01-05\ndecision-makers: [Ann]\nsuperseded-by: null\n---",
        "---\nstatus: Done\nsuperseded_by: none\n---",
        "## Options\n\n```\nStatus: rejected\n```\n\n### Oracle\n\nStatus: rejected",
    ],
)
def test_a_record_in_force_is_served(top):
    assert trust(record(OLD, top)) == "approved"


@pytest.mark.parametrize(
    ("top", "expected"),
    [
        ("## Status\n\nAccepted\n\nSuperseded by [2. Postgres](0002-postgres.md)", "superseded"),
        ("## Status\nAccepted\nSuperceded by [2. Postgres](0002-postgres.md)", "superseded"),
        ("## Status\n\nSuperseded by [2. Postgres](0002-postgres.md)\n\nSupersedes [0. A](0000-a.md)", "superseded"),
        ("## Status\n\n- Accepted 2025-01-01\n- Deprecated 2026-01-01", "superseded"),
        ("## 2. Status\n\n~~Accepted~~ Obsolete", "superseded"),
        ("---\nstatus: accepted (superseded by ADR-7)\n---", "superseded"),
        ("---\nstatus: accepted\nsuperseded_by: 7\n---", "superseded"),
        ("---\nstatus: accepted\n---\n> **Note:** This ADR has been superseded by ADR-7.", "superseded"),
        ("Status: Accepted, deprecated in 2026", "superseded"),
        ("Status: Accepted — replaced by ADR-7", "superseded"),
        ("**Superseded by [ADR 7](0007-x.md).** It is kept for its reasons.", "superseded"),
        ("> ⚠️ **DEPRECATED**", "superseded"),
        ("- Status: accepted\n\n## Links\n\n- Superseded by [Use X](20260301-x.md)", "superseded"),
        ("| Status | Date |\n|:--|:--|\n| Rejected | 2026-01-05 |", "wrong"),
        ("| | |\n|--|--|\n| **Status** | Withdrawn |", "wrong"),
        ("**Date:** 2026-01-05 **Status:** ❌ Rejected", "wrong"),
        ("![status](https://example.org/badge/status-rejected-red)", "wrong"),
        ("## Summary\n\nA database.\n\n## Status\n\nNot accepted", "wrong"),
        ("## 状态\n\n已废弃", "superseded"),
        ("Status: Draft", "pending"),
        ("---\nstatus: on hold\n---", "pending"),
        ("Status: Proposed | Accepted | Rejected", "pending"),
        ("Status: Accepted | Superseded by ADR-XXXX", "pending"),
        ("Status: Flibbered", "pending"),
    ],
)
def test_a_record_that_is_not_in_force_is_withheld(top, expected):
    assert trust(record(OLD, top)) == expected


@pytest.mark.parametrize(
    "top",
    [
        "## Status\n\nAccepted\n\nSupersedes [1. MySQL](0001-mysql.md)",
        "**Supersedes**: ADR-001",
        "Supersedes: 0001",
        "- **Supersedes:** ADR 1 (MySQL), ADR 9",
        "Supersedes: ADR-0001: only one database is kept",
        "Supersedes: [ADR-1](./0001-its-old-name.md)",
        "Status: Accepted. Supersedes ADR-1.",
        "---\nstatus: accepted\nsupersedes: [1]\n---",
        "## Links\n\n- Supersedes [Use MySQL](0001-mysql.md)",
        "## Supersedes\n\n- ADR-9\n- ADR-1",
        "## Outcome\n\nThis decision supersedes [ADR-1](0001-mysql.md).",
    ],
)
def test_a_successor_retires_the_record_that_it_names(top):
    decisions = Decisions([record(OLD, "Status: Accepted"), record(NEW, top)])
    assert (decisions.trust(OLD), decisions.trust(NEW)) == ("superseded", "approved")
    assert decisions.chain(NEW) == [OLD, NEW]


@pytest.mark.parametrize(
    "top",
    [
        '**Supersedes:** the "span" decision in ADR-0001',
        "Supersedes: ADR-1 §3",
        "Supersedes: ADR-1 Phase 2 (the table of routes)",
        "Supersedes: ADR-1 (the clause on backups only)",
        "Status: Accepted (supersedes ADR-1 storage model)",
        "## Outcome\n\nWe move. This ADR supersedes ADR-1 only for reports.",
        "Supersedes: ADR-1 (partially)",
        "Supersedes: ADR-9 and section 2 of ADR-1",
        "Supersedes: ADR-1's retry policy",
        "Status: Accepted (partially supersedes ADR-1)",
        "## Status\n\nAccepted\n\nAmends [1. MySQL](0001-mysql.md)",
    ],
)
def test_a_record_that_is_partly_replaced_stays_in_force(top):
    decisions = Decisions([record(OLD, "Status: Accepted"), record(NEW, top)])
    assert decisions.trust(OLD) == "approved"
    assert decisions.amended_by(OLD) == [NEW]


@pytest.mark.parametrize(
    "top",
    [
        "Supersedes: none (it builds on ADR-1)",
        "Supersedes: ADR-9 (see ADR-1)",
        "Supersedes: ADR-9. It builds on ADR-1.",
        "Supersedes: RFC-1",
        "This ADR supersedes no earlier one, and builds on ADR-1.",
        "Supersedes: the wiki's page (see ADR-1)",
        "Status: Proposed\nSupersedes: ADR-1",
        "This decision does not supersede ADR-1.",
    ],
)
def test_a_record_that_is_only_mentioned_stays_in_force(top):
    assert Decisions([record(OLD, "Status: Accepted"), record(NEW, top)]).trust(OLD) == "approved"


def test_a_series_of_any_name_is_resolved_by_number():
    old = record("70-decisions/DL-003-mysql.md", "Status: Accepted")
    new = record("70-decisions/DL-015-postgres.md", "Status: Accepted (supersedes DL-3)")
    assert Decisions([old, new]).chain(new.path) == [old.path, new.path]


def test_a_number_never_means_another_clients_record():
    theirs = record("30-clients/globex/70-decisions/ADR-001.md", "Status: Accepted")
    ours = record("30-clients/acme/70-decisions/ADR-002.md", "Supersedes: ADR-001")
    assert Decisions([theirs, ours]).trust(theirs.path) == "approved"


@pytest.mark.parametrize(
    ("path", "kind", "level"),
    [
        ("10-projects/site/doc/adr/0001-a.md", "decision", "approved"),
        ("10-projects/site/doc/adr/superseded/0001-a.md", "decision", "superseded"),
        ("10-projects/adr/notes/a.md", "note", "approved"),
        ("70-decisions/0007-use-a-template.md", "decision", "approved"),
        ("70-decisions/unfinished.md", "decision", "pending"),
        ("70-decisions/template.md", "note", "pending"),
        ("repo:docs/adr/0000-adr-template.md", "note", "pending"),
        ("repo:why/0001-a.md", "decision", "approved"),
        ("repo:docs/01-setup.md", "note", "approved"),
    ],
)
def test_what_a_path_says(path, kind, level):
    assert (kind_of(path), trust(record(path, ""))) == (kind, level)


def test_a_record_never_ages():
    assert not can_age("10-projects/site/doc/adr/0001-a.md")


@pytest.mark.parametrize("top", ["## Status\n\nAccepted", "| Status | Accepted |", "* Status: Accepted <!-- why -->"])
def test_marking_a_record_superseded_changes_only_its_status(top):
    before = record(OLD, top).text.replace("\n", "\r\n").encode()
    assert set_field(OLD, before, "status", "superseded") == before.replace(b"Accepted", b"superseded")
