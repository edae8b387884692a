"""The review screen, in a pseudo-terminal."""

import re
import sys

import pytest
from prompt_toolkit.utils import get_cwidth

from fedmem import Memory
from fedmem.api.git import has_unsaved
from fedmem.cli.review_drawing import Page, Row, Section, draw
from fedmem.index.usage import recall_counts
from tests.inbox.support import DUE, LOG, block
from tests.inbox.terminal import Terminal, pexpect
from tests.support import AGENT, decision

USER = "00-global/USER.md"

# Each is an earlier decision, and the later one that reverses it.
REVERSALS = [
    ("Store the audit events in SQLite.", "Store the audit events in JSONL files."),
    ("Indent Python source code with tabs.", "Indent Python source code with spaces."),
    ("Release the mobile build every Friday.", "Release the mobile build every Tuesday."),
    ("Host the marketing pages on Netlify.", "Host the marketing pages on Cloudflare."),
    ("Squash feature branches when merging.", "Never squash feature branches when merging."),
    ("Password reset links expire after 24 hours.", "Password reset links expire after 2 hours."),
]
REPEATS = [
    ("Staging deploys take ten minutes.", "A staging deploy takes about ten minutes."),
    ("Invoices are numbered per calendar year.", "Invoices get numbered per calendar year, from one."),
    ("The thumbnail worker needs libvips.", "libvips is needed by the thumbnail worker."),
    ("Maria approves every schema migration.", "Every schema migration is approved by Maria."),
    ("The payment sandbox rejects amounts in yen.", "Amounts in yen are rejected by the payment sandbox."),
    ("Backups are encrypted with age.", "All backups get encrypted with age."),
    ("The VPN drops idle connections.", "Idle connections are dropped by the VPN."),
    ("Translations come from Crowdin overnight.", "Crowdin translations come overnight."),
    ("Safari blocks the embedded video player.", "The embedded video player is blocked in Safari."),
    ("Feature flags live in Unleash.", "Our feature flags all live in Unleash."),
]
PLAIN = [
    "Grafana dashboards are provisioned by Terraform.",
    "Support tickets arrive through Zendesk.",
    "The logo must keep its clear margin.",
    "Timestamps travel as UTC.",
    "Postcodes may contain letters.",
    "Redis evicts sessions under pressure.",
    "Legal reviews cookie wording.",
    "Fonts are licensed for two domains.",
    "The warehouse closes in August.",
    "Sitemaps regenerate hourly.",
    "Uploads pass a virus scan.",
    "The office printer speaks only IPP.",
    "Contractors have no production access.",
    "Coupons cannot be stacked.",
    "Webhooks retry five times.",
    "Maps use OpenStreetMap tiles.",
    "Avatars default to initials.",
    "Newsletter opens are not tracked.",
    "Kiosks boot from read-only images.",
    "Refunds settle within a fortnight.",
    "Barcode scanners emulate keyboards.",
    "DNS is managed at Gandi.",
    "The chatbot hands over to humans after lunch.",
    "Screen readers announce cart totals.",
    "CSV exports start with a BOM.",
    "Load tests run against Frankfurt.",
    "会議の議事録は日本語で書く。",
    "Celebrate launches with 🎉 in Slack.",
]


def served(inbox, words, *options):
    return inbox.ok("search", words, *options, env=AGENT)


@pytest.mark.slow
def test_sixty_suggestions_are_settled_in_sixty_keys_and_no_reversed_decision_is_served(inbox):
    earlier = [(old, "decision") for old, _ in REVERSALS] + [(old, "fact") for old, _ in REPEATS]
    later = [(new, "decision") for _, new in REVERSALS] + [(new, "fact") for _, new in REPEATS]
    everything = earlier + [(text, "fact") for text in PLAIN] + later
    assert len(everything) == 60
    for number, (text, kind) in enumerate(everything):
        day = f"2026-{1 + number // 28:02}-{1 + number % 28:02}"
        inbox.write(f"90-inbox/{number:012x}.md", block(text, type=kind, project="site", date=day))

    # The keys are chosen from what is on the screen, as a person who knows their own mind would choose them.
    terminal = Terminal(inbox)
    reverses = {new: old for old, new in REVERSALS}
    while "That was the last" not in terminal.page and terminal.keys < 60:
        page = terminal.page
        if "Plain suggestions" in page:
            assert not any(text in page for text, _ in earlier + later)
            terminal.press("t")
            terminal.press("a")
            continue
        text = re.search(r"(?m)^ │ (.*)", page)[1]
        if text in reverses:
            assert f"▸ 1 │ {reverses[text]}" in page and "approved just now" in page
            terminal.press("p")
        elif text in dict(REPEATS):
            assert f"▸ 1 │ {dict(REPEATS)[text]}" in page
            terminal.press("k")
        else:
            terminal.press("a")
    said = terminal.leave()

    print(f"{terminal.keys} keys")
    assert terminal.keys <= 60 and "50 approved, 10 dropped" in said
    assert inbox.listed() == [] and inbox.problems() == []
    for old, new in REVERSALS:
        found = served(inbox, old, "--project", "site").replace("**", "")
        assert new in found and old not in found


@pytest.mark.slow
def test_one_key_for_each_verdict_and_undo(inbox):
    inbox.write("20-domains/engineering/deploys.md", "Staging deploys take 10 minutes.\n")
    inbox.commit()
    inbox.propose("Staging deploys take 25 minutes. \x1b[2J", model="big")
    for text in ("Second.", "Third.", "Fourth."):
        inbox.propose(text, risk="high")
    before = inbox.files()
    terminal = Terminal(inbox, ("25", "30"))
    for shown in ("1/4", "codex using big", "<U+001B>[2J", "1 │ Staging deploys take 10 minutes.", "every agent"):
        assert shown in terminal.page
    assert "status" not in terminal.page
    assert "model: big" in terminal.press("v") + terminal.press(" ") and "+approved_by" in terminal.press(" ")
    terminal.press("v")
    assert "2/4" in terminal.press("a") and inbox.files() != before
    assert "1/4" in terminal.press("u") and inbox.files() == before
    assert "│ Staging deploys take 30 minutes" in terminal.press("e", until="30 minutes")
    assert "cannot be approved" in terminal.press("m", "../outside.md")
    assert "20-domains/writing/" in terminal.press("m", "20-domains/writing")
    for key in "ard":
        terminal.press(key)
    assert "That was the last" in terminal.press("s")
    assert ": 1 approved, 1 rejected, 1 deferred." in terminal.leave()
    assert "30 minutes" in inbox.read(inbox.events()[0].fields["to"])
    assert [row["text"] for row in inbox.listed()] == ["Fourth.", "Third."]
    assert recall_counts(inbox.vault) == {}
    assert "Nothing was changed" in inbox.ok("review", "--approve-lazy")


@pytest.mark.slow
def test_promotion_then_the_list_then_notes_to_confirm(inbox):
    inbox.write("20-domains/writing/tone.md", "---\nstatus: unverified\n---\nBe brief.\n")
    inbox.commit()
    inbox.ok("search", "brief", env=AGENT)
    inbox.propose("Due.", project="site", **DUE)
    for text in PLAIN[:3]:
        inbox.propose(text, confidence="verified")
    inbox.age(8)
    terminal = Terminal(inbox)
    assert terminal.page.count("[x]") == 3
    unticked = re.search(r"\[ \].*│ (.*)", terminal.press(" "))[1]
    assert f"│ {unticked}" in terminal.press("a") and "3/3" in terminal.page
    assert "Be brief." in terminal.press("r")
    terminal.press("c")
    assert ": 1 promoted, 2 approved, 1 rejected, 1 confirmed." in terminal.leave("\x03")
    assert inbox.git("status", "--porcelain") == ""


@pytest.mark.slow
def test_full_core_memory_is_consolidated_in_the_editor(inbox):
    inbox.append(USER, "- " + "padding" * 180 + "\n")
    inbox.commit()
    inbox.propose("Prefers short answers, with the reason given first.", type="preference")
    terminal = Terminal(inbox, ("padding", "p"))
    assert "c consolidate" in terminal.page and "a approve" not in terminal.page
    terminal.press("c")
    terminal.press("a")
    assert "c consolidate" in terminal.press("u")
    terminal.press("c")
    terminal.press("a")
    terminal.leave()
    assert inbox.read(USER).endswith("p" * 180 + "\n- Prefers short answers, with the reason given first.\n")


@pytest.mark.slow
def test_a_key_typed_before_its_page_shows_is_dropped(inbox):
    for text in PLAIN[:3]:
        inbox.propose(text, risk="high")
    terminal = Terminal(inbox)
    assert "2/3" in terminal.press("aaa")
    assert ": 1 approved." in terminal.leave()


@pytest.mark.slow
def test_an_edit_outlives_a_review_without_a_verdict(inbox):
    inbox.propose("Rough words.")
    first = Terminal(inbox, ("Rough", "Polished"))
    first.press("e")
    first.leave()
    second = Terminal(inbox)
    assert "Polished words." in second.page
    second.leave()


@pytest.mark.slow
def test_replacing_a_shared_entry_from_a_clients_project_takes_a_second_key(inbox):
    inbox.append(USER, "- Drinks tea.\n- Indents Python code with tabs.\n")
    inbox.commit()
    inbox.propose("Indents Python code with spaces.", type="preference", origin_project="site")
    terminal = Terminal(inbox)
    assert "agents in project site" in terminal.page
    assert "every agent, at the start" in terminal.press("p") and "tabs" in inbox.read(USER)
    terminal.press("p")
    terminal.leave()
    assert inbox.read(USER).endswith("- Drinks tea.\n- Indents Python code with spaces.\n")


@pytest.mark.slow
def test_a_repeat_of_memory_is_dropped_with_its_exact_repeats(inbox):
    old, new = REPEATS[0]
    path = inbox.remember(old)
    for name in ("one", "two"):
        inbox.write(f"90-inbox/{name}.md", block(new, source=name))
    terminal = Terminal(inbox)
    assert "1 exact repeat" in terminal.page
    terminal.press("x")
    assert ": 2 dropped." in terminal.leave()
    assert path in inbox.ok("propose", new) and inbox.listed() == []


@pytest.mark.slow
@pytest.mark.parametrize("key", ["q", "1"])
def test_a_pair_of_memories_is_offered_once(inbox, key):
    old, new = REVERSALS[1]
    inbox.write("70-decisions/old.md", decision("old", body=old))
    inbox.write("70-decisions/new.md", decision("new", body=new))
    inbox.commit()
    terminal = Terminal(inbox)
    assert old in terminal.page and new in terminal.page
    kept = re.search(r"1 │ (.*)", terminal.page)[1]
    if key != "q":
        terminal.press(key)
    terminal.leave()
    found = served(inbox, "indent Python").replace("**", "")
    assert [text for text in (old, new) if text in found] == ([old, new] if key == "q" else [kept])
    assert inbox.problems() == []

    inbox.propose("Something else.")
    again = Terminal(inbox)
    assert "That was the last" in again.press("s")
    again.leave()


@pytest.mark.parametrize(("width", "height"), [(80, 24), (40, 15), (200, 60)])
def test_a_long_page_fits_and_says_what_it_hides(width, height):
    rows = [Row("word 日本語🎉\t" * 30)] * 40
    page = Page("見出し" * 40, "aside", [Section("One", rows), Section("Two", rows)], [{"q": "quit"}])
    lines = ["".join(text for _, text in line) for line in draw(page, "A message.", width, height)]
    assert len(lines) == height and max(map(get_cwidth, lines)) <= width
    assert sum("more lines" in line for line in lines) == 2


@pytest.mark.slow
def test_a_review_whose_terminal_was_closed_is_finished_by_the_next_one(inbox):
    for text in PLAIN[:2]:
        inbox.propose(text, risk="high")
    terminal = Terminal(inbox)
    terminal.press("a")
    terminal.child.close(force=True)

    for advice in (inbox.ok("status"), inbox.call("sync")[2], inbox.ok("status", "--all")):
        assert "unfinished" in advice and "fedmem review" in advice and "fedmem save" not in advice
    assert not has_unsaved(Memory(inbox.root, "human"))

    inbox.write("20-domains/engineering/mine.md", "Mine.\n")
    child = pexpect.spawn(sys.executable, ["-m", "fedmem", "review"], cwd=inbox.root, encoding="utf-8", timeout=120)
    child.expect_exact("Save this as yours first?")
    assert "interrupted: 1 approved" in child.before and "mine.md" in child.before and "review-log" not in child.before
    child.close(force=True)
    assert inbox.git("log", "-1", "--format=%s") == "Review the inbox: 1 approved"


@pytest.mark.slow
def test_a_waiting_repeat_is_dropped_with_one_key_while_a_memory_is_marked(inbox):
    inbox.remember("Staging deploys need a tag.", project="site")
    for text in REPEATS[0]:
        inbox.propose(text, project="site")
    terminal = Terminal(inbox)
    assert "▸ 1 │ Staging deploys need a tag." in terminal.page and "k approve, drop 2 as repeat" in terminal.page
    terminal.press("k")
    assert "1 approved, 1 dropped" in terminal.leave()


@pytest.mark.slow
def test_one_key_replaces_the_memory_and_drops_the_agents_report_of_the_same_change(inbox):
    inbox.remember("The card fee is 2.9%.", type="decision", project="site")
    inbox.propose("From now on the card fee is 3.1%, not 2.9%.", type="preference", project="site")
    inbox.propose("The card fee on invoices is 3.1%.", project="site")
    terminal = Terminal(inbox)
    assert "▸ 1 │ The card fee is 2.9%." in terminal.page and "p replace 1, drop 2 as repeat" in terminal.page
    assert "That was the last" in terminal.press("p")
    assert "1 approved, 1 dropped" in terminal.leave()
    assert inbox.ok("brief", "--project", "site").count("card fee") == 1


@pytest.mark.slow
def test_a_memory_that_another_machine_rejected_is_withdrawn_with_one_key(inbox):
    name = inbox.propose("Answer in Latin.", type="preference")
    inbox.approve(name)
    inbox.append(LOG, f"- 2026-03-16T10:00:00Z rejected id={name}\n")
    inbox.commit()
    terminal = Terminal(inbox)
    assert "different verdicts" in terminal.page and "Answer in Latin." in terminal.page
    terminal.press("w")
    terminal.leave()
    assert "Latin" not in inbox.read(USER) and inbox.problems() == []
