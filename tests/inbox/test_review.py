import pytest

from fedmem.inbox import stats
from fedmem.vault import logs
from fedmem.vault.trust import trust
from tests.inbox.support import BOX, LOG, block, days_ago
from tests.support import AGENT, decision, needs_symlinks

MEMORY, USER = "00-global/MEMORY.md", "00-global/USER.md"


def test_a_review_is_one_commit_of_only_its_own_files(inbox):
    inbox.write("20-domains/writing/staged.md", "Staged.\n")
    inbox.git("add", "-A")
    inbox.append("00-global/RULES.md", "- an agent's edit\n")
    kept, dropped, put_off = (inbox.propose(text, domain="engineering") for text in ("Keep.", "Drop.", "Later."))
    original, head = inbox.read(f"90-inbox/{kept}.md"), inbox.git("rev-parse", "HEAD")
    path = inbox.data("review", "--approve", kept[:5], "--reject", dropped, "--defer", put_off)["results"][0]["path"]
    archived = [f"99-archive/inbox/{name}.md" for name in (kept, dropped)]
    assert inbox.git("rev-parse", "HEAD^") == head
    assert set(inbox.git("show", "--name-only", "--format=").split()) == {path, LOG, *archived}
    assert inbox.read(archived[0]) == original
    assert [event.action for event in inbox.events()] == ["approved", "rejected", "deferred"]
    assert [(row["id"], row["deferred"]) for row in inbox.listed()] == [(put_off, True)]
    note = inbox.note(path)
    assert [note.get(name) for name in ("source", "suggestion", "approved_by")] == ["codex", kept, "Vault Owner"]
    assert inbox.git("diff", "--cached", "--name-only") == "20-domains/writing/staged.md"
    assert "already approved" in inbox.ok("review", "--approve", kept)
    assert "already rejected" in inbox.refused("--approve", dropped)


@pytest.mark.parametrize("command", [["review", "--list"], ["review", "--approve", "abcd"], ["promote", "--dry-run"]])
def test_an_agent_cannot_review_or_promote(inbox, command):
    inbox.propose("A private matter.", client="acme")
    code, out, err = inbox.call(*command, env=AGENT)
    assert (code, out) == (1, "") and "only a person" in err


def test_each_kind_goes_to_its_own_scope_and_lints_clean(inbox):
    cases = [
        ({"domain": "Engineering"}, "20-domains/engineering"),
        ({}, "00-global/notes"),
        ({"type": "workflow"}, "40-workflows"),
        ({"type": "preference"}, "00-global"),
        ({"type": "decision"}, "70-decisions"),
        ({"type": "skill"}, "50-skills/published"),
        ({"type": "skill", "sensitivity": "private"}, "50-skills/proposed"),
        ({"project": "site", "domain": "writing"}, "10-projects/site/notes"),
        ({"project": "site", "type": "decision"}, "10-projects/site/70-decisions"),
        ({"client": "acme", "domain": "writing"}, "30-clients/acme/notes"),
        ({"client": "acme", "type": "decision"}, "30-clients/acme/70-decisions"),
        ({"origin_project": "site", "domain": "writing"}, "10-projects/site/notes"),
        ({"origin_project": "site", "type": "preference"}, "10-projects/site/notes"),
        ({"origin_project": "site", "type": "skill"}, "10-projects/site/skills"),
        ({"origin_project": "site", "type": "tool_pattern", "tool": "npm"}, "30-clients/acme/tool-patterns"),
        ({"title": "What Globex pays", "domain": "writing"}, "30-clients/globex/notes"),
    ]
    ids = [inbox.propose(f"Point {number}.", **fields) for number, (fields, _) in enumerate(cases)]
    results = inbox.data("review", "--approve", *ids)["results"]
    assert [result["path"].rpartition("/")[0] for result in results] == [folder for _, folder in cases]
    assert inbox.problems() == []


@pytest.mark.parametrize(
    ("text", "clients"),
    [
        ("AT&T pays late.", {"at-t"}),
        ("30-clients/acme/x.md says that globex pays late.", {"acme", "globex"}),
    ],
)
def test_review_routes_by_the_clients_that_a_suggestion_names(inbox, text, clients):
    inbox.write("30-clients/at-t/CONTEXT.md", "# AT&T\n")
    inbox.commit()

    name = inbox.propose(text, domain="writing")
    if len(clients) == 1:
        assert inbox.approve(name).startswith(f"30-clients/{min(clients)}/notes/")
    else:
        assert f"more than one client: {', '.join(sorted(clients))}" in inbox.refused("--approve", name)


def test_no_destination_is_taken_as_typed(inbox):
    wrong = [
        "../outside.md",
        "/etc/passwd",
        "20-domains/engineering/../../00-global/RULES.md",
        "00-global/AGENT.md",
        "[[Acme]]",
        "20-domains",
        "20-domains/enginering/a.md",
        "20-domains/engineering/CLAUDE.md",
        "20-domains/engineering/run.sh",
        "20-domains/engineering/README.md/a.md",
        "20-domains/engineering/.obsidian/a.md",
        "10-projects/site/PROJECT.md",
        "50-skills/INDEX.md",
        "50-skills/tool-patterns",
        "60-context-packs/code-work.md",
        "90-inbox/a.md",
        "AGENTS.md",
    ]
    ids = [inbox.propose(f"Point {number}.", destination=path) for number, path in enumerate(wrong)]
    assert inbox.refused("--approve", *ids).count("was not approved") == len(wrong)
    assert "Did you mean `engineering`" in inbox.refused("--approve", ids[0], "--to", "20-domains/enginering")
    assert inbox.approve(ids[0], "--to", "20-domains/Writing/").startswith("20-domains/writing/point-0-")


@needs_symlinks
def test_a_link_out_of_the_vault_is_not_written_through(inbox, tmp_path):
    (tmp_path / "outside").mkdir()
    (inbox.root / "20-domains/writing/out").symlink_to(tmp_path / "outside")
    inbox.refused("--approve", inbox.propose("A point."), "--to", "20-domains/writing/out")
    assert not list((tmp_path / "outside").iterdir())


def test_only_a_person_shares_a_clients_fact_and_nobody_gives_it_to_another(inbox):
    inbox.write("20-domains/writing/theirs.md", "---\nclient: globex\n---\nText.\n")
    inbox.commit()
    name = inbox.propose("They pay late.", origin_project="site", destination="20-domains/writing")
    assert "outside its own project" in inbox.refused("--approve", name)
    for other in ("10-projects/app", "30-clients/globex", "20-domains/writing/theirs.md"):
        assert "another client's" in inbox.refused("--approve", name, "--to", other)
    assert "site" not in inbox.read(inbox.approve(name, "--to", "20-domains/writing"))


def test_an_existing_note_is_only_added_to(inbox):
    path, before = "20-domains/writing/style.md", "\ufeff---\r\nid: 0010 # kept\r\n---\r\nOld."
    inbox.write(path, before)
    inbox.commit()
    inbox.remember("New.", destination=path)
    assert inbox.read(path).startswith(before + "\r\n\r\nNew.\r\n")


def test_a_hand_written_file_cannot_approve_itself_or_take_a_used_id(inbox):
    used = inbox.propose("First.")
    inbox.ok("review", "--reject", used)
    archived = inbox.read(f"99-archive/inbox/{used}.md")
    inbox.write(
        f"90-inbox/{used}.md", block("Second.", id=used, approved_by="boss", status="active", date="2999-01-01")
    )
    (row,) = inbox.listed()
    note = inbox.note(inbox.approve(row["id"]))
    assert [note.get(name) for name in ("approved_by", "status", "date")] == ["Vault Owner", "curated", days_ago(0)]
    assert inbox.read(f"99-archive/inbox/{used}.md") == archived


def test_a_decision_supersedes_by_changing_only_the_old_status(inbox):
    old = decision("db", body="Keep  this.")
    inbox.write("70-decisions/db.md", old)
    inbox.commit()
    theirs = inbox.propose("Use Oracle.", type="decision", project="site", supersedes=["db"])
    assert "different project or client" in inbox.refused("--approve", theirs)
    first, second = (inbox.propose(text, type="decision", supersedes=["[[db]]"]) for text in ("Use A.", "Use B."))
    code, _, err = inbox.call("review", "--approve", first, second)
    assert code == 1 and "no longer current" in err
    assert inbox.read("70-decisions/db.md") == old.replace("approved", "superseded")
    assert inbox.problems() == []
    assert "no committed notes" in inbox.refused("--approve", second, "--set", "supersedes=nothing")
    assert "cannot be superseded" in inbox.refused("--approve", second, "--set", "supersedes=00-global/RULES.md")


def test_a_result_with_errors_is_refused_and_holds_up_no_other(inbox):
    inbox.write("30-clients/acme/plan.md", "Their plan.\n")
    inbox.commit()
    bad, good = inbox.propose("See [[plan]].", project="app"), inbox.propose("Fine.")
    code, _, err = inbox.call("review", "--approve", bad, good)
    assert code == 1 and "scope/" in err
    assert [row["id"] for row in inbox.listed()] == [bad]


def test_uncommitted_changes_are_not_committed_along_with_an_approval(inbox):
    inbox.append(USER, "- planted\n")
    assert "uncommitted changes" in inbox.refused("--approve", inbox.propose("Short answers.", type="preference"))


def test_core_memory_asks_for_consolidation_and_is_never_truncated(inbox):
    inbox.remember("Two\nlines.", "--to", "memory.md")
    assert inbox.read(MEMORY).endswith("-->\n\n- Two\n  lines.\n")
    room = 2200 - len(inbox.read(MEMORY)) - len("- \n")
    assert "Consolidate" in inbox.refused("--approve", inbox.propose("y" * (room + 1)), "--to", MEMORY)
    inbox.remember("x" * room, "--to", MEMORY)
    assert len(inbox.read(MEMORY)) == 2200


def test_filters_and_lazy_approval(inbox):
    lazy = [inbox.propose(f"Lazy {name}.", confidence="verified", project=name) for name in ("site", "app")]
    inbox.propose("Risky.", confidence="verified", risk="high", source="gemini", client="acme")
    inbox.propose("A guess.", type="risk", domain="writing")
    wanted = {"--client=Acme": 2, "--project=app": 1, "--source=gemini": 1, "--type=risk": 1, "--risk=medium": 3}
    assert {option: len(inbox.listed(option)) for option in wanted} == wanted
    assert [result["name"] for result in inbox.data("review", "--approve-lazy", "--project", "app")["results"]] == lazy[
        1:
    ]
    assert [result["name"] for result in inbox.data("review", "--approve-lazy")["results"]] == lazy[:1]
    assert [event.action for event in inbox.events()] == ["approved", "approved"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "needs a terminal"),
        (["--approve", "nothing"], "no such suggestion"),
        (["--to", "40-workflows"], "go with --approve"),
        (["--approve", "ID", "--reject", "ID"], "two different verdicts"),
        (["--approve", "ID", "--set", "source=me"], "FIELD=VALUE"),
        (["--approve", "ID", "--set", "risk=none at all"], "`risk` is"),
        (["--approve", "ID", "--text", " "], "empty"),
    ],
)
def test_a_mistaken_option_changes_nothing(inbox, arguments, said):
    name = inbox.propose("A point.")
    assert said in inbox.refused(*(name if word == "ID" else word for word in arguments))


@pytest.mark.parametrize("arguments", [["--text", "New."], ["--cause", "DNS"], ["--list", "--reject", "abcd"]])
def test_options_that_do_not_go_together_are_refused_before_the_drop_box_is_emptied(inbox, arguments):
    inbox.append(BOX, block("An entry."))
    assert arguments[0] in inbox.refused("--defer", "abcd", *arguments)


def test_reports_are_folded_into_the_logs_once(inbox):
    pack = "60-context-packs/code-work.md"
    for second in range(3):
        logs.report(inbox.root, "pack", logs.Event(f"2026-03-01T00:00:0{second}Z", "bad", {"pack": pack}))
    logs.report(inbox.root, "session", logs.Event(logs.now(), "worked", {"project": "a\nb"}))
    inbox.write("90-inbox/reports/pack-odd.log", "not an event\n")
    inbox.ok("promote")
    inbox.ok("promote")
    assert len(logs.parse_events(inbox.read("99-archive/pack-usage.log"))) == 3
    assert logs.parse_events(inbox.read("99-archive/session-log.md"))[0].fields["project"] == "a\nb"
    assert pack in inbox.read("99-archive/pack-status.md")
    assert inbox.git("status", "--porcelain", "-uall") == "?? 90-inbox/reports/pack-odd.log"


def test_the_most_recalled_unverified_notes_are_offered_and_only_a_person_raises_trust(inbox):
    paths = [f"20-domains/writing/{word}.md" for word in ("often", "seldom", "never")]
    for path in paths:
        inbox.write(path, f"---\nstatus: unverified # why\n---\nAbout {path[19:-3]}ness.\n")
    inbox.commit()
    for word in ("often", "often", "seldom"):
        inbox.ok("search", f"{word}ness", env=AGENT)
    offered = inbox.data("review", "--list")["to_confirm"]
    assert offered == [{"path": paths[0], "recalls": 2}, {"path": paths[1], "recalls": 1}]
    inbox.ok("review", "--confirm", "often", "--wrong", paths[1])
    assert [trust(inbox.note(path)) for path in paths] == ["approved", "wrong", "unverified"]
    assert inbox.read(paths[0]) == "---\nstatus: curated # why\n---\nAbout oftenness.\n"
    assert inbox.data("review", "--list")["to_confirm"] == []
    assert "not a current note" in inbox.refused("--wrong", "00-global/AGENT.md")


def test_a_note_marked_wrong_is_not_suggested_again(inbox):
    inbox.ok("review", "--wrong", inbox.remember("The sky is green."))
    assert "turned down" in inbox.ok("propose", "The sky is green.")


def test_stats_count_the_last_verdict_on_each_suggestion(inbox):
    first, second, third = (inbox.propose(text) for text in ("One.", "Two.", "Three."))
    inbox.ok("review", "--defer", first, third)
    inbox.ok("review", "--approve", first, "--reject", second)
    inbox.append(LOG, inbox.read(LOG) + "- 2026-03-01 10:00 — **human_approved** — an old line\n")
    found = stats.verdicts(inbox.vault)
    assert sorted(verdict.action for verdict in found) == ["approved", "deferred", "rejected"]
    assert [(rate.source, rate.approved_share) for rate in stats.rates_by_source(found)] == [("codex", 0.5)]


def test_malformed_and_long_waiting_suggestions_are_only_warnings(inbox):
    name = inbox.propose("Old news.")
    inbox.age(45)
    inbox.write("90-inbox/bad.md", "---\nid: bad\ntype: [\nrisk: enormous\n---\nText.\n")
    inbox.append(BOX, "loose\n")
    assert set(inbox.problems()) == {
        ("inbox/stale", f"90-inbox/{name}.md"),
        ("inbox/malformed", "90-inbox/bad.md"),
        ("inbox/malformed", BOX),
    }
    inbox.git("add", "-A")
    inbox.ok("lint", "--staged")


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_draft_that_an_editor_saved_in_another_encoding_is_used(inbox, encoding):
    name = inbox.propose("The office opens at nine.", domain="engineering")
    assert inbox.call("review", "--approve", name, "--text", "The café opens at ten.", "--to", "nowhere")[0] == 1
    [draft] = (inbox.vault.state_dir / "drafts").glob("*.md")
    draft.write_bytes(draft.read_text("utf-8").encode(encoding))
    [result] = inbox.data("review", "--approve", name)["results"]
    assert "opens at ten." in inbox.read(result["path"])


def test_the_list_has_headings_over_its_columns(inbox):
    inbox.propose("Deploys take ten minutes.", type="decision")
    inbox.write("90-inbox/a rather long file name.md", "Lunch is at noon.\n")
    headings, *rows = inbox.ok("review", "--list").splitlines()
    assert headings.split() == ["ID", "AGE", "TYPE", "CONFIDENCE", "RISK", "SUGGESTION"]
    assert {row[headings.index("TYPE") :].split()[0] for row in rows} == {"decision", "fact"}
    assert inbox.ok("review", "--list", "--project", "app") == "No waiting suggestion matches these filters.\n"


def test_the_reason_for_an_approval_or_a_skill_s_move_is_logged(inbox):
    suggestion_id = inbox.propose("Tag, then push.", type="skill", title="Release")
    inbox.approve(suggestion_id.upper(), "--reason", "tried it")
    inbox.ok("review", "--deprecate", "release", "--reason", "automated")
    assert [event.fields.get("reason") for event in inbox.events()] == ["tried it", "automated"]


def test_an_empty_new_text_does_not_block_a_later_approval(inbox):
    suggestion_id = inbox.propose("Deploys take ten minutes.")
    assert "empty" in inbox.refused("--approve", suggestion_id, "--text", "")
    assert "ten minutes" in inbox.read(inbox.approve(suggestion_id))
