import unicodedata

import pytest

from fedmem.vault.links import Resolver
from tests.support import decision

NOTE = "20-domains/engineering/a.md"
TARGETS = {
    "20-domains/writing/plan.md": "# Plan\n\n## Step 1: CI/CD?\n\n### Detail\n\nText. ^key-1\n\nSetext\n---\n",
    "20-domains/writing/my note.md": "",
    "20-domains/writing/v1.2 notes.md": "",
    "20-domains/writing/a.png": b"\x89PNG\0",
    unicodedata.normalize("NFD", "20-domains/writing/decisão.md"): "",
    "20-domains/writing/queue.md": "---\naliases: [MQ]\n---\n",
}


@pytest.mark.parametrize(
    "text",
    [
        "[[plan]] [[Plan.md]] [x](plan) [x](plan.md) [[PLAN|shown]]",
        "[[20-domains/writing/plan]] [[writing/plan]] [x](../writing/plan.md) [x](/20-domains/writing/plan.md)",
        "| a |\n|---|\n| [[plan\\|the plan]] |",
        "```sh\nif [[ -d out ]]; then :; fi\n```\n\n`[[x]]`\n\n    [[indented]]",
        "%% [[gone]] %%\n\n%%\n[x](gone.md)\n\n[[gone]]\n%%\n\n<!-- [[gone]] -->",
        "## Step 1: CI/CD?\n\n[[#Step 1 CI CD]] [x](#step-1-cicd)",
        "[[plan#Step 1 CI CD#Detail]] [[plan#^key-1]] [[plan#setext]] [x](plan.md#Step%201%20CI%20CD)",
        "## [The plan](plan.md)\n\n## [[plan|Next]]\n\n[x](#the-plan) [[#Next]]",
        "[[decisão]] é [[v1.2 notes]]",
        "[x](https://example.org/a%20b.md) <me@example.org> [x](mailto:me@example.org) [x](obsidian://open)",
        "[x](my%20note.md) [x](<my note.md>) ![[a.png#interface]] ![[a.png|200]] ![](a.png)",
        "[[1]](https://example.org) \\[[escaped]] $[[x]]$ [folder](../writing/)",
        '---\nup: "[[plan]]"\nsee: "[x](plan.md)"\n---',
    ],
)
def test_links_that_obsidian_resolves_are_quiet(text, found):
    assert found({**TARGETS, NOTE: text + "\n"}) == []


@pytest.mark.parametrize(
    ("text", "rule", "place", "advice"),
    [
        ("é 中 [[plna]]", "missing", (1, 5), "Create it"),
        ("x\n\n[[queeu]]", "missing", (3, 1), "Create it"),
        ("[[my-note]]", "missing", (1, 1), "Did you mean `20-domains/writing/my note.md`?"),
        ("[[decisao]]", "missing", (1, 1), "Did you mean"),
        ("é [x](../research/plan.md)", "missing", (1, 3), "Did you mean `20-domains/writing/plan.md`?"),
        ("[[MQ]]", "missing", (1, 1), "`[[queue|MQ]]`"),
        ("![[a]] ![[chart.png]]", "missing", (1, 8), "Create it"),
        ("[x][r]\n\n[r]: gone.md", "missing", (1, 1), "Create it"),
        ('---\nup: "[[gone]]"\n---', "missing", (2, 6), "Create it"),
        ("[[plan#Detial]]", "fragment", (1, 1), "Did you mean `Detail`?"),
        ("[[plan#^key-2]]", "fragment", (1, 1), "^key-1"),
        ("[x](my note.md)", "space", (1, 5), "my%20note.md"),
    ],
)
def test_broken_links_are_located(text, rule, place, advice, lint):
    [finding] = lint({**TARGETS, NOTE: text + "\n"})
    assert (finding.rule, (finding.line, finding.column), finding.severity) == (f"link/{rule}", place, "warning")
    assert advice in finding.remedy


def test_another_days_note_is_not_offered(lint):
    [finding] = lint({"Daily/2026-03-15.md": "[[2026-03-16]]\n"})
    assert "Did you mean" not in finding.remedy


def test_a_dead_link_in_a_decision_is_an_error(lint):
    [finding] = lint({"70-decisions/a.md": decision("a", body="[[gone]]\n")})
    assert finding.severity == "error"


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (["x/rules.md", "rules.md"], "rules.md"),
        (["a/rules.md", "x/y/rules.md"], "x/y/rules.md"),
        (["x/rules.md", "a/rules.md", "long/rules.md"], "a/rules.md"),
    ],
)
def test_of_several_the_vault_path_then_the_own_folder_then_the_shortest(paths, expected):
    assert Resolver(paths).resolve("rules", "x/y/a.md") == expected
