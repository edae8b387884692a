"""The review screen, in a pseudo-terminal."""

import os
import re
import select
import sys

import pytest

from fedmem.cli.review_pages import Page, Row, Section, draw
from fedmem.cli.review_screen import key_after
from fedmem.index.usage import recall_counts
from tests.inbox.support import DUE
from tests.support import AGENT

pexpect = pytest.importorskip("pexpect")

EDITOR = (
    "import pathlib, sys; file = pathlib.Path(sys.argv[-1]); file.write_text(file.read_text().replace(*sys.argv[1:3]))"
)


class Terminal:
    def __init__(self, inbox, replace=("a", "a")):
        script = inbox.write(".git/editor.py", EDITOR)
        env = {**os.environ, "TERM": "xterm", "NO_COLOR": "1", "PAGER": "cat"}
        env["EDITOR"] = f"'{sys.executable}' '{script}' {' '.join(replace)} --wait"
        arguments = ["-m", "fedmem", "review"]
        self.child = pexpect.spawn(sys.executable, arguments, cwd=inbox.root, env=env, encoding="utf-8", timeout=120)
        self.page = self._next()

    def press(self, key, line=None):
        self.child.send(key)
        if line:
            self.child.expect_exact("keeps it): ")
            self.child.sendline(line)
        self.page = self._next()
        return self.page

    def leave(self, key="q"):
        self.child.send(key)
        said = self.child.read()
        assert self.child.wait() == 0, said
        return said

    def _next(self):
        self.child.expect_exact("[q]uit")
        return self.child.before.rpartition("\x1b[1;1H")[2]


def test_one_key_for_each_verdict_and_undo(inbox):
    inbox.write("20-domains/engineering/deploys.md", "Staging deploys take 10 minutes.\n")
    inbox.commit()
    inbox.propose("Staging deploys take 25 minutes. \x1b[2J", model="big", domain="engineering")
    for text in ("Second.", "Third.", "Fourth."):
        inbox.propose(text)
    before = inbox.files()
    terminal = Terminal(inbox, ("25", "30"))
    for shown in (
        "1/4",
        "codex using big",
        "<U+001B>[2J",
        "May conflict with 20-domains/engineering/deploys.md",
        "+status",
    ):
        assert shown in terminal.page
    terminal.press("v")
    assert re.search(r"Approval writes[^\x1b]*\+approved_by", terminal.child.before)
    assert "2/4" in terminal.press("a") and inbox.files() != before
    assert "1/4" in terminal.press("u") and inbox.files() == before
    assert "│ Staging deploys take 30 minutes" in terminal.press("e")
    assert "cannot be approved" in terminal.press("m", "../outside.md")
    assert "Approval writes 20-domains/writing/" in terminal.press("m", "20-domains/writing")
    for key in "ard":
        terminal.press(key)
    assert "That was the last" in terminal.press("s")
    assert ": 1 approved, 1 rejected, 1 deferred." in terminal.leave()
    assert "30 minutes" in inbox.read(inbox.events()[0].fields["to"])
    assert [row["text"] for row in inbox.listed()] == ["Fourth.", "Third."]
    assert recall_counts(inbox.vault) == {}


def test_promotion_then_the_batch_then_notes_to_confirm(inbox):
    inbox.write("20-domains/writing/tone.md", "---\nstatus: unverified\n---\nBe brief.\n")
    inbox.commit()
    inbox.ok("search", "brief", env=AGENT)
    inbox.propose("Due.", project="site", **DUE)
    for text in ("Lazy one.", "Lazy two."):
        inbox.propose(text, confidence="verified")
    inbox.age(8)
    terminal = Terminal(inbox)
    assert "Lazy one." in terminal.page and "Lazy two." in terminal.page
    assert "Be brief." in terminal.press("a")
    terminal.press("c")
    assert ": 1 promoted, 2 approved, 1 confirmed." in terminal.leave("\x03")
    assert inbox.git("status", "--porcelain") == ""


def test_full_core_memory_is_consolidated_in_the_editor(inbox):
    inbox.append("00-global/USER.md", "- " + "padding" * 180 + "\n")
    inbox.commit()
    inbox.propose("Prefers short answers, with the reason given first.", type="preference")
    terminal = Terminal(inbox, ("padding", "p"))
    assert "[c]onsolidate" in terminal.page and "[a]pprove" not in terminal.page
    terminal.press("c")
    terminal.press("a")
    assert "[c]onsolidate" in terminal.press("u")
    terminal.press("c")
    terminal.press("a")
    terminal.leave()
    assert inbox.read("00-global/USER.md").endswith(
        "p" * 180 + "\n- Prefers short answers, with the reason given first.\n"
    )


def test_a_key_counts_from_the_moment_that_its_page_shows(monkeypatch):
    keyboard, device = os.openpty()
    with open(keyboard, "wb", buffering=0) as keys, open(device) as terminal:
        monkeypatch.setattr(sys, "stdin", terminal)
        keys.write(b"a\n")
        assert select.select([terminal], [], [], 10)[0]
        assert key_after(lambda: keys.write(b"e")) == "e"


def test_similar_memory_shares_half_of_the_main_words(inbox):
    inbox.write("40-workflows/deploys.md", "Staging deploys take 10 minutes.\n")
    inbox.write("40-workflows/lunch.md", "Lunch is 45 minutes.\n")
    inbox.commit()
    inbox.propose("Staging deploys take 25 minutes.")
    inbox.propose("Agents suggest, and review decides.")
    terminal = Terminal(inbox)
    pages = [terminal.page, terminal.press("s")]
    terminal.leave()
    assert sorted(re.findall(r"(\S+\.md): ", page) for page in pages) == [[], ["40-workflows/deploys.md"]]


def test_an_edit_outlives_a_review_without_a_verdict(inbox):
    inbox.propose("Rough words.")
    first = Terminal(inbox, ("Rough", "Polished"))
    first.press("e")
    first.leave()
    second = Terminal(inbox)
    assert "Polished words." in second.page
    second.leave()


@pytest.mark.parametrize(("width", "height"), [(79, 23), (39, 15), (200, 60)])
def test_a_long_page_fits_and_says_what_it_hides(width, height):
    rows = [Row("word 日本語\t" * 30)] * 40
    page = Page(Row("heading"), [Section("One", rows), Section("Two", rows)], "[v]iew [q]uit")
    lines = re.sub("\x1b\\[\\d+m", "", draw(page, "A message.", width, height)).split("\n")
    assert len(lines) == height and max(len(line) + len(re.findall("[日本語]", line)) for line in lines) <= width
    assert sum("more lines" in line for line in lines) == 2
