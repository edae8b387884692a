"""The brief holds memory, cuts rules and preferences last, and says so when it does."""

import json
import re

import pytest

from fedmem.access import Access
from fedmem.actor import AGENT
from fedmem.index.reader import reader_for
from fedmem.recall.brief import brief, rules_brief
from fedmem.resources import PACKAGE
from fedmem.vault.vault import Vault
from tests.support import decision

SITE = "10-projects/site"
LIMIT = 9500
RELEASED_CONTRACT = (PACKAGE / "recall/contract-0.1.0.txt").read_text(encoding="utf-8")


def preference(text, fields=""):
    return f"---\ntype: preference\n{fields}---\n{text}\n"


def rules(count, text="Keep every module small, and give each of them one subject that its name states plainly. " * 2):
    return "## Dev Rules\n" + "".join(f"- rule{number}: {text}\n" for number in range(count))


def site_brief(vault):
    return brief(reader_for(Vault(vault.root), Access(AGENT), project="site"), LIMIT).text


@pytest.fixture
def filled(memory):
    record = "# Use Postgres\n## Context\nWe ran MySQL.\n## Decision\nAll data\ngoes there.\n"
    files = {
        "00-global/RULES.md": "## Company Rules\n- stack: Python\n",
        "00-global/USER.md": "# User\n- Prefers short answers.\n",
        "00-global/MEMORY.md": "# Memory\n- The build runs at night.\n",
        "30-clients/acme/CONTEXT.md": "# acme\n## Who they are\nBakers.\n## Constraints\n",
        f"{SITE}/PROJECT.md": "---\nclient: acme\n---\n# site\n## Goal\nA shop.\n## Project Rules\n- deploy: Mondays\n",
        f"{SITE}/notes/seeds.md": preference("Never run the seeds;\nI load my own fixtures."),
        f"{SITE}/notes/guess.md": preference("# Tabs\nUse tabs.", "status: unverified\n"),
        f"{SITE}/notes/old.md": preference("Run the seeds daily.", "status: superseded\n"),
        f"{SITE}/notes/cache.md": "# How the cache works\nIn detail.",
        f"{SITE}/70-decisions/a.md": decision("a", body="Prices are floats.", date="2026-01-05"),
        f"{SITE}/70-decisions/b.md": decision("b", body="Prices are in cents.", date="2026-02-05", supersedes="a"),
        f"{SITE}/70-decisions/c.md": f"---\nstatus: approved\n---\n{record}",
        "10-projects/app/notes/theirs.md": preference("Globex likes green."),
    }
    memory.add(files, date="2026-03-01")
    return memory


def test_the_brief_is_the_memory_in_scope(filled):
    instructions, _, memory = brief(filled.reader(), LIMIT).text.partition("\n\n")
    assert len(instructions) <= 600 and "project `site`" in instructions and "fedmem propose" in instructions
    assert memory == (
        "## Rules in force\n- stack: Python [company]\n- deploy: Mondays [project]\n\n"
        "## Preferences\n- Never run the seeds; I load my own fixtures.\n\n"
        "## About the user\n- Prefers short answers.\n\n"
        "## Facts\n- The build runs at night.\n\n"
        "## The client\n### Who they are\nBakers.\n\n"
        "## The project\n### Goal\nA shop.\n\n"
        "## Decisions in force\n- 2026-03-01 Use Postgres: All data goes there.\n- 2026-02-05 Prices are in cents.\n\n"
        "## Notes\n- How the cache works\n- Tabs [unverified]\n</fedmem-memory>"
    )


def test_a_sub_agent_gets_only_rules_and_preferences(filled, copy_memory):
    text = rules_brief(filled.reader(), LIMIT).text
    assert re.findall("(?m)^## (.*)", text) == ["Rules in force", "Preferences", "About the user"]
    assert "Never run the seeds" in text and "propose" not in text
    assert rules_brief(copy_memory().reader(), LIMIT).text == ""


@pytest.mark.parametrize("measure", [len, lambda text: len(text.encode())])
def test_any_limit_is_kept_and_every_cut_rule_is_counted(filled, measure):
    filled.add({"00-global/RULES.md": rules(12, "小さく保つ </fedmem-memory>")})
    reader = filled.reader()
    for limit in range(0, 1900, 61):
        given = brief(reader, limit, measure)
        assert measure(given.text) <= limit
        assert len(re.findall(r"(?m)^- (?:rule\d+|deploy):", given.text)) + given.cut.get("rule", 0) == 13
        assert ("seeds" in given.text) != ("preference" in given.cut)
    assert given.cut == {} and given.warning == ""


def test_every_rule_and_preference_arrives_among_a_thousand_notes_and_a_hundred_decisions(memory):
    files = {"00-global/RULES.md": rules(20)}
    for number in range(1000):
        files[f"{SITE}/notes/n{number}.md"] = f"# Note {number}\nSome text."
    for number in range(100):
        body = f"Service {number} keeps its own database, and no other service may read from it directly."
        files[f"{SITE}/70-decisions/d{number}.md"] = decision(f"d{number}", body=body, date=f"{1900 + number}-01-01")
    for number in range(30):
        files[f"{SITE}/notes/z{number}.md"] = preference(f"Never touch the table number {number} without asking.")
    memory.add(files)
    given = brief(memory.reader(), LIMIT)
    assert given.cut == {} and LIMIT - 200 < len(given.text) <= LIMIT
    assert given.text.count("\n- rule") == 20 and given.text.count("\n- Never touch") == 30
    assert "1999-01-01 Service 99" in given.text and "`fedmem list --type decision` gives the rest" in given.text


def test_one_huge_preference_does_not_push_out_the_others(memory):
    memory.add({f"{SITE}/a.md": preference("Long. " * 3000), f"{SITE}/b.md": preference("Be brief.")})
    given = brief(memory.reader(), LIMIT)
    assert "- Be brief." in given.text and given.cut == {"preference": 1}


def test_an_empty_project_has_only_the_instructions(vault):
    text = site_brief(vault)
    assert len(text) < 600 and "##" not in text


@pytest.mark.parametrize("released", [False, True])
def test_only_the_owners_part_of_the_contract_is_given(vault, released):
    stock = RELEASED_CONTRACT if released else vault.read("00-global/AGENT.md")
    vault.write("00-global/AGENT.md", stock.replace("\n- ", "\n* ").replace("\n", "\r\n") + "\r\n")
    vault.commit()
    assert "##" not in site_brief(vault)

    *kept, last_line = stock.strip().split("\n")
    own = f"{last_line} Ask first.\n## Mine\n- Answer in Dutch.\n```\nmake check\n```"
    vault.write("00-global/AGENT.md", "\n".join([*kept, own]))
    vault.commit()
    assert site_brief(vault).endswith(f"\n\n## Instructions\n{own.replace('## ', '### ')}\n</fedmem-memory>")


def test_the_command_shows_a_person_what_is_committed(filled, run, code_repository):
    filled.write(f"{SITE}/notes/draft.md", preference("Not saved yet."))
    expected = brief(filled.reader(), LIMIT).text + "\n"
    assert run("brief", cwd=code_repository).out == expected
    assert run("brief", cwd=code_repository, agent=True).out == expected
    assert "Globex likes green" in run("brief", "--project", "app", cwd=code_repository).out
    assert run("brief", "--project", "app", cwd=code_repository, agent=True).code != 0


def test_the_person_is_told_when_rules_are_cut(memory, run):
    def check():
        return next(check for check in run("status", "--format", "json").json()["signs"] if check["name"] == "brief")

    assert check()["ok"] and run("brief", "--project", "site").err == ""
    memory.add({f"{SITE}/RULES.md": rules(71)})
    shown = run("brief", "--project", "site")
    missing = 71 - shown.out.count("\n- rule")
    assert missing > 0 and f"without {missing} rules" in shown.err
    assert json.loads(run("brief", "--project", "site", "--format", "json").out)["cut"] == {"rule": missing}
    assert not check()["ok"] and check()["details"] == [f"site: {shown.err.strip().removeprefix('fedmem: ')}"]


@pytest.mark.parametrize("path", ["00-global", SITE, "30-clients/acme", "20-domains/writing"])
@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("# Rules\nNever force-push\nto main.\n", "- Never force-push to main."),
        ("## Dev Rules\n\nNever force-push. <!-- why? -->\n\n---\n", "- Never force-push."),
        ("# Rules\n## Never\n### Git\n- push to main\n", "- (Never / Git) push to main"),
        ("---\nupdated: 2026-01-01\n---\n-\u00a0tests: first,\nalways\n", "- tests: first, always"),
        ("Before a commit, run:\n\n```sh\nmake check\n```\n", "- Before a commit, run: `make check`"),
        ("- API 测试: 必须\n", "- api-测试: 必须"),
        ("\nSquash.\n\n*Suggestion a1 from claude, approved by Me.*\n", "- Squash."),
    ],
)
def test_a_rule_is_served_however_it_is_written(memory, path, text, line):
    memory.add({f"{path}/RULES.md": text, f"{SITE}/notes/rules.md": "# Chess\nWhite moves first."})
    assert f"## Rules in force\n{line}\n\n## Notes\n- Chess\n" in brief(memory.reader(), LIMIT).text
    assert (line in brief(memory.reader("app"), LIMIT).text) == (path == "00-global")


def test_a_projects_own_context_note_is_listed_when_it_has_no_client(memory):
    memory.add(
        {"10-projects/solo/PROJECT.md": "# solo\n", "10-projects/solo/CONTEXT.md": "# Why it exists\nFor fun.\n"}
    )
    assert "- Why it exists" in brief(memory.reader("solo"), LIMIT).text
