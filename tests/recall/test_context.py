import random
import re
from datetime import date

import pytest

from fedmem.errors import FedmemError
from fedmem.recall.budget import tokens
from fedmem.recall.context import assemble
from fedmem.vault.pack_usage import flagged_packs, plan_pack_status
from fedmem.vault.plan import Plan
from fedmem.vault.vault import Vault
from tests.support import decision

D = "20-domains/engineering"
PACK = "60-context-packs/work.md"
STATUS = "99-archive/pack-status.md"
LONG = "# Long\nThe first line.\n\n## Part\nIts lead.\n" + "More of the same. " * 200


def pack(*use, rest=""):
    return {PACK: "# Context Pack: work\nGoal: Ship it.\n\nUse:\n" + "".join(f"- {bullet}\n" for bullet in use) + rest}


def undated(context):
    return re.sub(r"(?m)^Date: \d{4}-\d\d-\d\d\n", "", context.text)


def sources(memory, **options):
    return [(block.path, tier) for block, tier in assemble(memory.reader(), "work", **options).sources]


def test_a_pack_is_its_instructions_then_its_sources_less_avoid(memory):
    memory.add(
        {
            **pack("/00-global/a.md", f"/{D}/", "Your own judgement", rest=f"\nAvoid:\n- /{D}/old*.md\n- Guesses\n"),
            "00-global/a.md": "---\ntags: [x]\n---\n# A\nSee ![[chart.png]].\n",
            f"{D}/a-guess.md": "---\nstatus: unverified\n---\nMaybe.\n",
            f"{D}/b.md": "Bee.\n",
            f"{D}/old-way.md": "Old.\n",
            f"{D}/spec.pdf": b"\0",
            "00-global/assets/chart.png": b"\0",
        }
    )
    assert undated(assemble(memory.reader(), "Work")) == (
        f"# Context Pack: work\nGoal: Ship it.\n\nUse:\n- Your own judgement\n\nAvoid:\n- /{D}/old*.md\n- Guesses\n\n"
        f"Pack: {PACK}\n\n## Source: 00-global/a.md\n# A\nSee ![[chart.png]].\nAsset: 00-global/assets/chart.png\n\n"
        f"## Source: {D}/b.md\nBee.\n\n## Source: {D}/a-guess.md [unverified]\nMaybe.\n\n## Assets\n- {D}/spec.pdf\n"
    )


def test_decisions_by_domain_come_newest_first(memory):
    memory.add(
        {
            **pack("/70-decisions/ (domain: engineering, status: approved)", "/10-projects/<project>/notes/"),
            "70-decisions/a.md": decision("a", date="2026-01-05"),
            "70-decisions/b.md": decision("b", date="March 1, 2026"),
            "70-decisions/c.md": decision("c", domain="writing"),
            "70-decisions/d.md": decision("d", "pending"),
            "10-projects/site/notes/n.md": "Ours.",
        }
    )
    assert [path for path, _ in sources(memory)] == [
        "70-decisions/b.md",
        "70-decisions/a.md",
        "10-projects/site/notes/n.md",
    ]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("# Log\n## a\n1\n## b\n2\n```\n## code\n```\n## c\n3\n", "## b\n2\n```\n## code\n```\n## c\n3"),
        ("# Log\n- a\n- b\n  - more\n- c\n", "- b\n  - more\n- c"),
        ("# Log\n\na\n\nb\n\nc\n", "b\n\nc"),
        ("## 2026-03-03\nc\n## 2026-03-02\nb\n## 2026-03-01\na\n", "## 2026-03-03\nc\n## 2026-03-02\nb"),
    ],
)
def test_the_last_entries_of_a_file(memory, text, kept):
    memory.add({**pack(f"The last 2 entries of /{D}/log.md"), f"{D}/log.md": text})
    assert undated(assemble(memory.reader(), "work")).endswith(f"log.md, last 2 entries\n{kept}\n")


def test_the_last_entries_of_a_folder_are_its_newest_notes(memory):
    memory.add({**pack(f"/{D}/ (last 2)"), f"{D}/z.md": "x"}, date="2026-02-01")
    memory.add({f"{D}/a.md": "x", f"{D}/README.md": "x"}, date="2026-04-01")
    memory.add({f"{D}/m.md": "---\ndate: 2026-03-01\n---\nx"}, date="2026-05-01")
    assert [path for path, _ in sources(memory)] == [f"{D}/a.md", f"{D}/m.md"]


def test_notes_step_down_as_the_budget_shrinks(memory):
    memory.add({**pack(f"/{D}/long.md"), f"{D}/long.md": LONG})
    reader = memory.reader()
    budgets = (*range(30, 90, 2), 1100)
    tiers = [tier for budget in budgets for _, tier in assemble(reader, "work", budget=budget).sources]
    assert list(dict.fromkeys(tiers)) == ["abstract", "outline", "full"]
    assert undated(assemble(reader, "work", tier="abstract")).endswith("(abstract)\nLong: The first line.\n")
    assert undated(assemble(reader, "work", tier="outline")).endswith(
        "(outline)\n# Long\nThe first line.\n## Part\nIts lead.\n"
    )
    assert assemble(reader, "work", tier="full", budget=200).text.endswith(
        f"Left out for the budget: 1\n- {D}/long.md\n"
    )


def test_a_named_file_stays_whole_beside_a_large_folder(memory):
    memory.add(
        {**pack(f"/{D}/", "/00-global/key.md"), "00-global/key.md": LONG, **{f"{D}/{n}.md": LONG for n in range(200)}}
    )
    assembled = assemble(memory.reader(), "work", budget=2500)
    assert assembled.sources[-1][1] == "full" and len(assembled.sources) > 40
    assert f"Left out for the budget: {201 - len(assembled.sources)}\n- {assembled.left_out[0]}\n" in assembled.text


@pytest.mark.parametrize("seed", range(3))
def test_the_budget_is_never_exceeded_and_every_file_is_accounted_for(memory, seed):
    rng = random.Random(seed)
    pieces = ["word ", "缓存服务", "\n## Heading\n", "\n", "[[x]] ", "é", "[[30-clients/globex/a]]"]
    files = {
        f"{D}/{n}.{rng.choice(['md', 'md', 'png'])}": "".join(rng.choices(pieces, k=rng.randint(0, 300)))
        for n in range(25)
    }
    rest = "\nOutput expected:\n" + "- Something.\n" * rng.randint(0, 40)
    memory.add(
        {**pack(f"/{min(files)}", f"/{D}/", rest=rest), **files, "30-clients/globex/x.md": ""}, date="2026-02-01"
    )
    reader = memory.reader()
    for budget in (30, 31, *(rng.randint(30, 600) for _ in range(15)), *(rng.randint(600, 9000) for _ in range(10))):
        assembled = assemble(reader, "work", budget=budget, tier=rng.choice([None, None, "full", "outline"]))
        assert tokens(assembled.text) <= budget
        assert sorted(
            [*(block.path for block, _ in assembled.sources), *assembled.assets, *assembled.left_out]
        ) == sorted(files)
        assert not assembled.left_out or f"Left out for the budget: {len(assembled.left_out)}\n" in assembled.text


def test_tokens_are_estimated_as_documented(memory):
    assert [tokens(text) for text in ("abcd", "abcde", "缓存", "é a")] == [1, 2, 2, 2]
    with pytest.raises(FedmemError, match="too small"):
        assemble(memory.reader(), "work", budget=29)


def test_stale_sources_and_overdue_reviews_are_warned_of_by_gits_dates(memory):
    files = {
        f"{D}/old.md": "x",
        f"{D}/reviewed.md": "---\nreview_date: 2026-04-20\n---\nx",
        **pack(f"/{D}/", rest="\nReview:\n- next_review: 2026-05-02\n"),
    }
    memory.add(files, date="2026-02-01")
    memory.add({f"{D}/due.md": "---\nnext_review: 2026-05-02\n---\nx"}, date="2026-04-01")
    assert assemble(memory.reader(as_of=date(2026, 5, 2)), "work").warnings == []
    late = assemble(memory.reader(as_of=date(2026, 5, 3)), "work")
    assert late.warnings == [
        "this pack's review is overdue since 2026-05-02",
        f"{D}/due.md: its review is overdue since 2026-05-02",
        f"{D}/old.md: stale: unchanged since 2026-02-01, past the pack's limit of 90 days",
    ]
    assert late.text.count("Warning: ") == 3
    memory.add({PACK: "---\nmax_age_days: 10\n---\n" + files[PACK]}, date="2026-04-02")
    assert len(assemble(memory.reader(as_of=date(2026, 4, 15)), "work").warnings) == 2


def test_an_approved_decision_does_not_go_stale(memory):
    files = {**pack("/70-decisions/", f"/{D}/"), "70-decisions/a.md": decision("a"), f"{D}/old.md": "x"}
    memory.add(files, date="2026-02-01")
    late = assemble(memory.reader(as_of=date(2026, 12, 1)), "work")
    assert [source.block.path for source in late.sources] == ["70-decisions/a.md", f"{D}/old.md"]
    assert late.warnings == [f"{D}/old.md: stale: unchanged since 2026-02-01, past the pack's limit of 90 days"]


def test_the_output_is_the_same_from_run_to_run(memory):
    memory.add({**pack(f"/{D}/"), **{f"{D}/{n}.md": LONG for n in range(9)}}, date="2026-02-01")
    first, second = (
        memory.fedmem("context", "work", "--budget", "1500", env={"PYTHONHASHSEED": n}).stdout for n in "12"
    )
    assert first == second and "stale" in first and tokens(first) <= 1500


def test_with_no_name_the_packs_in_scope_are_listed(memory, run):
    memory.add(
        {
            **pack(),
            "60-context-packs/other.md": "# Other\n## Goal\nElse.\n",
            "60-context-packs/theirs.md": "---\nproject: app\n---\nGoal: x\n",
            "10-projects/site/PROJECT.md": "---\nclient: acme\npacks: [work]\n---\n",
        }
    )
    assert run("context", "--project", "site").out == "- work (usual here): Ship it.\n- other: Else.\n"
    assert "Did you mean `work`?" in run("context", "wrok").err


def test_a_pack_is_also_found_by_the_name_in_its_title(memory):
    memory.add({"60-context-packs/exemplo-bugs.md": "# Context Pack: bug-tracking\nGoal: Fix them.\n"})
    assert assemble(memory.reader(), "bug-tracking").pack == "60-context-packs/exemplo-bugs.md"


def test_the_templates_packs_assemble_without_a_warning(vault):
    for name in ("code-work", "writing-style", "architecture-review"):
        printed = vault.json("context", name, "--project", "site")
        assert printed["sources"] and not printed["warnings"] and not printed["left_out"]


@pytest.mark.slow
def test_three_bad_marks_in_a_row_flag_a_pack(vault, run):
    def mark(*marks, **how):
        for given in marks:
            assert run("context", "code-work", *(["--mark", given] if given else []), cwd=vault.root, **how).code == 0

    def flagged():
        in_lint = [finding["path"] for finding in vault.findings() if finding["rule"] == "pack/flagged"]
        return in_lint, "code-work" in vault.git("show", f"HEAD:{STATUS}")

    before = vault.read(STATUS)
    mark("bad", "bad", "partial", "bad", None, "bad")
    assert flagged() == ([], False)
    assert len(list((vault.root / "90-inbox/reports").glob("pack-*"))) == 6
    mark("bad")
    assert flagged() == (["60-context-packs/code-work.md"], True)
    assert run("context", "code-work", cwd=vault.root).out.startswith("Warning: this pack is flagged")
    mark("useful")
    assert vault.read(STATUS) == before


def test_an_agents_marks_stay_in_the_inbox_until_a_person_folds_them(memory, run):
    memory.add({**pack(), STATUS: "# Status\r\nMy own words."})
    assert [
        run("context", "work", "--mark", "bad", "--format", "json", agent=True).json()["flagged"] for _ in range(3)
    ] == [False, False, True]
    assert memory.git("status", "--porcelain") == "?? 90-inbox/"
    snapshot, plan = Vault(memory.root).working_tree(), Plan(memory.root)
    assert flagged_packs(snapshot) == {PACK: 3}
    for _ in range(2):
        plan_pack_status(plan, snapshot)
    assert plan.read(STATUS) == f"# Status\r\nMy own words.\r\n- flagged: {PACK}\r\n".encode()


def test_a_mark_commits_no_edit_but_its_own(memory, run):
    head = memory.add({**pack(), STATUS: "# Status\n"})
    memory.append(STATUS, "Slipped in.\n")
    for _ in range(3):
        run("context", "work", "--mark", "bad")
    assert memory.read(STATUS) == f"# Status\nSlipped in.\n- flagged: {PACK}\n"
    assert memory.git("rev-parse", "HEAD") == head


def test_a_pack_loads_where_its_use_cannot_be_logged(memory):
    memory.add({**pack(), "90-inbox/reports": "a file, where the folder should be"})
    assert "Ship it." in assemble(memory.reader(), "work").text
