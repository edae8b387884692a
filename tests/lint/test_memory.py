"""Decisions, packs and scope, in fedmem's forms and in the guide's."""

import pytest

from fedmem.lint.engine import view_of
from fedmem.lint.rules.examples import pack
from fedmem.vault.note import Note
from fedmem.vault.scope import names_in_fields
from fedmem.vault.vault import Vault
from tests.support import decision

PACK = "60-context-packs/release.md"
WRITING = {
    "20-domains/writing/STYLE.md": "# Style\n",
    "20-domains/writing/voice/one.md": "# One\n",
    "20-domains/writing/old posts.md": "# Posts\n",
}

GUIDE_PACK = """\
# Context Pack: newsletter
Goal:
Draft the weekly letter.
Use:
- /20-domains/writing/STYLE.md
- /20-domains/writing/voice/*.md (the newest first)
- Last 5 entries from /20-domains/writing/old posts.md
- /70-decisions/ (status: approved, domain: writing)
- /10-projects/<projeto>/PROJECT.md
- /20-domains/writing/glossary.md (se houver)
- The brief that the reader gave, and/or the /health report
Avoid:
- /20-domains/engineering/* (other words)
- /70-decisions/ with status superseded
- /10-projects/* (unless named)
- Stock phrases
Output expected:
```
## Objetivo
Use:
- /nowhere.md
```
Confidence / validity:
- Samples should not be older than 30 days.
Review:
- next_review: 2099-01-01 # every year
"""
PLAIN_DECISION = """\
# Decision: One database
Date: 2026-03-15
Scope: engineering
Status: {status}
Source: meeting
Decision: Keep one database.
Supersedes: {supersedes}
"""


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: (
            text.replace("Goal:", "**Objetivo:**")
            .replace("Avoid:", "EVITAR:")
            .replace("\nUse:\n- /2", "\n## Usar\n\n* /2")
        ),
        lambda text: text.replace("\n", "\n\n"),
    ],
)
def test_a_pack_in_the_guides_form_reports_only_its_missing_paths(change, lint):
    findings = lint({PACK: change(GUIDE_PACK)})
    assert [finding.message.split("`")[1] for finding in findings] == [
        "/20-domains/writing/STYLE.md",
        "/20-domains/writing/voice/*.md",
        "/20-domains/writing/old posts.md",
    ]
    assert lint(WRITING) == []


def test_filters_and_avoid_decide_a_packs_sources(vault):
    files = {
        "70-decisions/a.md": decision("a", domain="writing"),
        "70-decisions/b.md": decision("b"),
        "70-decisions/c.md": decision("c", "deprecated", domain="writing"),
    }
    for path, text in {**WRITING, **files, PACK: GUIDE_PACK}.items():
        vault.write(path, text)
    opened = Vault(vault.root)
    view = view_of(opened, opened.working_tree())
    [read] = [parsed for parsed in view.packs if parsed.path == PACK]
    used = view.sources.used_by(read)
    assert [paths for _, paths in used[:4]] == [[path] for path in (*WRITING, "70-decisions/a.md")]
    last_five_entries, _ = used[2]
    assert (last_five_entries.last, read.max_age_days, str(read.next_review)) == (5, 30, "2099-01-01")


@pytest.mark.parametrize("path", ["../../x.md", "/20-domains/../../x.md", "~/notes/x.md", "C:\\notes\\x.md"])
def test_a_pack_cannot_leave_the_vault(path, found):
    assert found(pack(path)) == [("pack/outside", 4)]


def test_a_sources_age_comes_from_git_and_its_review_date(vault, lint):
    vault.write("20-domains/writing/STYLE.md", "---\nreview_date: 2020-01-01\n---\n")
    vault.commit(date="2020-01-01")
    [finding] = [finding for finding in lint(pack("/20-domains/writing/STYLE.md")) if finding.path == PACK]
    assert (finding.rule, finding.severity) == ("pack/stale-source", "warning")
    assert "2020-01-01" in finding.message
    vault.write("20-domains/writing/STYLE.md", "---\nreview_date: 2099-01-01\n---\n")
    vault.commit(date="2020-01-02")
    assert lint() == []


def test_plain_label_decisions_are_read_and_chained(vault, found):
    old = {"70-decisions/two.md": PLAIN_DECISION.format(status="Approved", supersedes="")}
    assert found(old) == []
    new = {"70-decisions/one.md": PLAIN_DECISION.format(status="approved", supersedes="[two](two.md)")}
    assert found(new) == [("decision/one-sided", 4)]
    assert vault.fedmem("lint", "--fix").returncode == 0
    assert vault.read("70-decisions/two.md") == PLAIN_DECISION.format(status="superseded", supersedes="")


def test_the_guides_rules_and_override_in_portuguese(found):
    rules = (
        "# RULES.md\n## Regras da Empresa\n- stack: TypeScript\n- padrão de testes: TDD\n## Dev Rules\n- PR: small\n"
    )
    override = "---\nid: O-{0}\ndate: 2026-06-01\napproved-by: Me\nstatus: approved\nrule-override: {1}\n---\n"
    targets = ["company/stack/mongodb", "company/tests", "dev/pr"]
    files = {f"10-projects/site/70-decisions/{n}.md": override.format(n, name) for n, name in enumerate(targets)}
    assert found({"00-global/RULES.md": rules, **files}) == []
    assert found({"70-decisions/loose.md": override.format(9, "dev/pr")}) == [("decision/override", 6)]


def test_a_pending_decision_retires_nothing(found):
    files = {"70-decisions/a.md": decision("a"), "70-decisions/b.md": decision("b", "pending", supersedes="[a]")}
    assert found(files) == []


def test_ids_with_leading_zeros_are_different_ids(found):
    files = {"70-decisions/a.md": decision("0010", "superseded"), "70-decisions/b.md": decision("8", supersedes="0010")}
    assert found(files) == []


def test_two_live_ends_of_one_chain_are_found_at_any_distance(lint):
    chain = {"a": ("superseded", "[]"), "b": ("superseded", "[a]"), "c": ("approved", "[b]"), "d": ("approved", "[a]")}
    files = {f"70-decisions/{n}.md": decision(n, status, supersedes=old) for n, (status, old) in chain.items()}
    [finding] = lint(files)
    assert (finding.rule, finding.path, finding.related.path) == (
        "decision/two-successors",
        "70-decisions/d.md",
        "70-decisions/c.md",
    )


@pytest.mark.parametrize(
    ("path", "text", "rule"),
    [
        ("10-projects/app/notes/a.md", "[[rates]]", "scope/cross-client"),
        ("20-domains/writing/a.md", "---\nClient: Globex\n---\n![[rates]]", "scope/cross-client"),
        ("10-projects/app/70-decisions/a.md", decision("a", "pending", supersedes="[own]"), "scope/cross-client"),
        ("20-domains/writing/a.md", "[x](../../30-clients/acme/rates.md)", "scope/shared-uses-client"),
        ("20-domains/writing/a.md", "[[10-projects/site/PROJECT]]", "scope/shared-uses-client"),
        (PACK, pack("/30-clients/*/rates.md")[PACK], "scope/shared-uses-client"),
        (PACK, "---\nproject: app\n---\n" + pack("/10-projects/site/")[PACK], "scope/cross-client"),
        ("10-projects/site/notes/a.md", "[[rates]]", None),
        (PACK, "---\nclient: acme\n---\n" + pack("/30-clients/acme/")[PACK], None),
        ("Daily/a.md", "---\nclient: Someone\n---\n[[rates]]", None),
        ("10-projects/site/PROJECT.md", "---\nclient: acme\ndomains: [enginering]\n---", "scope/unknown"),
        ("10-projects/site/PROJECT.md", "---\nclient: acme\npacks: [cod-work]\n---", "scope/unknown"),
    ],
)
def test_scope(path, text, rule, found):
    acme = {"30-clients/acme/rates.md": "# Rates\n", "10-projects/site/70-decisions/own.md": decision("own")}
    assert [name for name, _ in found({**acme, path: text + "\n"})] == ([rule] if rule else [])


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("30-clients/acme/rates.md", "# Rates\n"),
        ("99-archive/30-clients/acme/rates.md", "# Rates\n"),
        ("99-archive/10-projects/site/notes/rates.md", "# Rates\n"),
        ("20-domains/writing/rates.md", "---\nprojects: [site]\n---\n"),
        ("20-domains/writing/adr/rates.md", "---\nstatus: accepted\nscope: acme\n---\n"),
        ("20-domains/writing/adr/rates.md", "# Rates\n\nStatus: accepted\n\n## Context\n\nScope: acme\n"),
    ],
)
def test_a_link_is_checked_whatever_gives_its_target_a_client(path, text, found):
    files = {path: text, "30-clients/globex/quote.md": "Same as [[rates]].\n"}
    assert [rule for rule, _ in found(files)] == ["scope/cross-client"]


@pytest.mark.parametrize(
    ("size", "expected"), [(1759, []), (1760, ["warning"]), (2200, ["warning"]), (2201, ["error"])]
)
def test_core_memory_is_measured_in_characters(size, expected, lint):
    findings = lint({"00-global/MEMORY.md": "é" * (size - 1) + "\r\n"})
    assert [finding.severity for finding in findings] == expected
    assert all(f"{size:,}" in finding.message and "2,200" in finding.message for finding in findings)


def test_the_index_keeps_hand_written_text_and_hides_a_clients_skill(vault):
    fields = "author_agent: me\ndomain: writing\nconfidence: verified\nrisk: low\n"
    vault.append("50-skills/INDEX.md", "\nMy own remark.\n")
    vault.write("50-skills/published/edit.md", f"---\n{fields}---\n")
    vault.write("50-skills/published/acme-billing.md", f"---\n{fields}client: acme\n---\n")
    assert vault.fedmem("lint", "--fix", "--strict").returncode == 0
    index = vault.read("50-skills/INDEX.md")
    assert "[edit](published/edit.md)" in index
    assert "acme" not in index
    assert index.endswith("My own remark.\n")


@pytest.mark.slow
def test_the_checklist_shows_eleven_items_and_honours_an_opt_out(vault):
    def states():
        return [item["status"] for item in vault.json("checklist")["items"]]

    assert states() == ["pass"] * 5 + ["not-yet-shown", "pass", "pass", "skipped", "not-yet-shown", "pass"]
    (vault.root / "60-context-packs/code-work.md").unlink()
    assert states()[3] == "fail"
    assert vault.fedmem("checklist").returncode == 1
    vault.write(".fedmem.toml", 'format = 1\n[checklist.skip]\n4 = "Two are enough"\n')
    assert states()[3] == "skipped"
    assert vault.findings() == []


def test_one_missing_folder_is_one_finding(vault, found):
    vault.git("rm", "-rq", "90-inbox")
    assert [rule for rule, _ in found() if rule != "link/missing"] == ["layout/missing"]


@pytest.mark.parametrize(
    ("use", "avoid", "expected"),
    [
        ("/50-skills/published/", "x", []),
        ("The repository's README.md and CONTRIBUTING.md", "x", []),
        ("/review command output", "x", []),
        ("12-factor/app principles", "x", []),
        ('"/20-domains/writing/old posts.md"', "x", []),
        ("/20-domains/writing/STYLE.md（主要）", "x", []),
        ("/20-domains/writing/STYLE.md—main", "x", []),
        ("/20-domains/writing/old%20posts.md", "x", []),
        ("./code-work.md", "x", []),
        ("/20-domains/writing/gone.md (optional)", "x", []),
        ("/20-domains/writing/", "Drafts in /20-domains/writing/", []),
        ("/20-domains/writing/STYLE.md", "Anything that contradicts /20-domains/writing/STYLE.md", []),
        ("/40-workflows/\n\nDo not use:\n- /20-domains/gone/", "x", []),
        ("/40-workflows/\n\nExample: /20-domains/gone/", "x", []),
        ("/40-workflows/\n\n### Core\n- /20-domains/gone/", "x", ["pack/missing-path"]),
        ("/40-workflows/", "/40-workflows/ (not relevant)", ["pack/use-avoided"]),
        ("_/20-domains/writing/gone.md_", "x", ["pack/missing-path"]),
        ("/20-domains/writing/gone.md (optional chaining guide)", "x", ["pack/missing-path"]),
        ("/20-domain/<project>/x.md", "x", ["pack/missing-path"]),
        ("/notes/", "x", ["pack/missing-path"]),
        ("gone.md", "x", ["pack/missing-path"]),
        ("/70-decisions/ (domain: enginering)", "x", ["scope/unknown"]),
        ("/30-clients/acme/<topic>.md", "x", ["scope/shared-uses-client"]),
    ],
)
def test_bullets_as_people_write_them(use, avoid, expected, found):
    assert [rule for rule, _ in found({**WRITING, **pack(use, avoid)})] == expected


@pytest.mark.parametrize("day", ["2020-01-01.", "2020-01-01 <!-- quarterly -->", "`2020-01-01`"])
def test_an_overdue_review_however_it_is_punctuated(day, found):
    assert [rule for rule, _ in found(pack("/40-workflows/", validity=f"next_review: {day}"))] == ["pack/review-due"]


@pytest.mark.parametrize(
    "written", ["\n- two", "[Use MySQL, v1](two.md)", "[[two|Use A, B]]", "two.md (MySQL, the old one)"]
)
def test_a_plain_decision_supersedes_in_any_of_these_forms(written, found):
    old = {"70-decisions/two.md": PLAIN_DECISION.format(status="approved", supersedes="none (the first)")}
    new = {"70-decisions/one.md": PLAIN_DECISION.format(status="approved", supersedes=written)}
    assert found({**old, **new}) == [("decision/one-sided", 4)]


def test_a_fix_keeps_what_a_person_added_to_a_status(lint):
    old = {"70-decisions/two.md": PLAIN_DECISION.format(status="approved by the board", supersedes="")}
    [finding] = lint({**old, "70-decisions/one.md": decision("one", supercedes="[two]")})
    assert (finding.rule, finding.fix) == ("decision/one-sided", None)


@pytest.mark.parametrize(
    ("text", "rules", "seen_by_globex"),
    [
        (PLAIN_DECISION.replace("engineering", "client acme"), [], False),
        (PLAIN_DECISION.replace("engineering", "acmee"), ["scope/unknown"], False),
        (PLAIN_DECISION.replace("engineering", "Global") + "Impacts:\n- Client: must retry\n", [], True),
        (decision("a", cliente="acme", body="database"), [], False),
        (decision("a", client='"[[30-clients/acme/CONTEXT|Acme]]"', body="database"), [], False),
    ],
)
def test_a_decisions_scope_fails_closed(text, rules, seen_by_globex, vault, found):
    assert [rule for rule, _ in found({"70-decisions/a.md": text.format(status="approved", supersedes="")})] == rules
    results = vault.json("search", "database", "--client", "globex")["results"]
    assert ("70-decisions/a.md" in [result["path"] for result in results]) == seen_by_globex


@pytest.mark.parametrize(
    "domains", ["/20-domains/engineering/, writing", "engineering and writing (mostly)", "\n- engineering\n- writing"]
)
def test_the_guides_project_context(domains, vault, found):
    text = f"# Project: x\nRelevant domains: {domains}\nRelevant context packs: code-work (main)\n"
    text += "## Stack\n- Client: React\n"
    assert found({"10-projects/x/PROJECT_CONTEXT.md": text}) == []
    assert names_in_fields(Note("10-projects/x/PROJECT_CONTEXT.md", text), "domain") == ["engineering", "writing"]


def test_prices_hide_no_link(found):
    assert found({"10-projects/app/a.md": "De R$50 [[acme/CONTEXT]] para R$60\n"})[0] == ("scope/cross-client", 1)
