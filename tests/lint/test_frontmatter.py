"""Frontmatter as people really write it."""

from datetime import date

import pytest

from fedmem.markdown.dates import parse_date
from fedmem.vault.note import Note
from tests.support import Folder, decision

NOTE = "20-domains/engineering/a.md"
DECISION = "70-decisions/a.md"


def front(text):
    return f"---\n{text}\n---\n"


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\n\n" + text,
        lambda text: text.replace("---\n", "---  \n"),
        lambda text: text.replace("status: approved", "Status: APPROVED"),
        lambda text: text.replace("\nowner", "\n\n\nowner"),
        lambda text: text.partition("\n# a")[0],
        lambda text: text + "```\nstatus: nonsense\n```\n",
    ],
)
def test_a_decision_reads_the_same_however_it_was_saved(change, found):
    assert found({DECISION: change(decision("a"))}) == []
    newer = decision("b", supersedes="[a]")
    assert [rule for rule, _ in found({"70-decisions/b.md": newer})] == ["decision/one-sided"]


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("0010", "0010"),
        ("0009", "0009"),
        ("no", "no"),
        ("1.10", "1.10"),
        ("10:30", "10:30"),
        ("1e3", "1e3"),
        ("1_000", "1_000"),
        ("2026-03-15 23:30:00", "2026-03-15 23:30:00"),
        ("42", 42),
        ("1.5", 1.5),
        ("true", True),
        ('"42"', "42"),
        ("", None),
    ],
)
def test_values_keep_their_spelling(written, value):
    assert Note(NOTE, front(f"id: {written}")).fields == {"id": value}


@pytest.mark.parametrize(
    "day",
    [
        "2026-03-15",
        '"2026-03-15"',
        "2026-03-15T10:30",
        "2026-03-15 10:30:00",
        "2026-03-15T10:30:00+08:00",
        "20260315103000",
        "20260315",
        '"[[2026-03-15]]"',
        "2026/3/15",
        "15/03/2026",
        "03/15/2026",
        "March 15, 2026",
        "15 de março de 2026",
    ],
)
def test_dates_in_any_clear_spelling(day, found):
    text = decision("a", date=day)
    assert found({DECISION: text, "Daily/2026-03-15.md": ""}) == []
    assert parse_date(Note(DECISION, text).get("date")) == date(2026, 3, 15)


@pytest.mark.parametrize(
    ("day", "cause"),
    [
        ("2026-02-30", "not a day in the calendar"),
        ("soon", "is not a date"),
        ("YYYY-MM-DD", "is not a date"),
        ("01/02/2026", "could be 2026-02-01 or 2026-01-02"),
    ],
)
def test_a_wrong_or_ambiguous_date_names_its_cause(day, cause, lint):
    [finding] = lint({DECISION: decision("a", date=day)})
    assert (finding.rule, finding.line, finding.column) == ("frontmatter/value", 3, 7)
    assert cause in finding.message


@pytest.mark.parametrize(
    "text",
    [
        "No frontmatter.\n",
        "",
        "---\n---\n",
        "---\n\nA note that opens with a rule.\n",
        front("content: x\nhandler: y"),
        front("tags:\naliases:\n  -\n  - x\nempty:"),
        front("tags: one\naliases: Queue"),
        front("status: draft"),
        front('{"tags": ["a"], "title": "JSON: fine"}'),
        front("base: &base [a]\nagain: *base"),
        front("created: <% tp.date.now() %>"),
        front("point: [[1, 2], [3, 4]]"),
        front("text: |\n  up: [[RULES]]\n  fixes #4"),
        front("title: x # a comment"),
    ],
)
def test_ordinary_notes_are_quiet(text, found):
    assert found({NOTE: text}) == []


@pytest.mark.parametrize(
    ("text", "rule", "line", "advice"),
    [
        (front("a: b\ntitle: Plan: phase two"), "syntax", 3, 'Quote this value: "Plan: phase two"'),
        (front("title: *draft*"), "syntax", 2, 'Quote this value: "*draft*"'),
        (front('path: "C:\\work\\x"'), "syntax", 2, "'C:\\work\\x'"),
        (front("see: [[RULES]], [[USER]]"), "syntax", 2, '["[[RULES]]", "[[USER]]"]'),
        (front("owner: @me"), "syntax", 2, '"@me"'),
        (front("tags:\n\t- a"), "syntax", 3, "spaces"),
        (front('title: "open\nnext: 1'), "syntax", 2, "quotes"),
        ("---\nid: a\n\n# Title\n", "syntax", 1, "Add a line of `---`"),
        (front("- a\n- b"), "syntax", 2, "key: value"),
        (front("just words"), "syntax", 2, "key: value"),
        (front("permalink: a") + "\n" + front("status: approved"), "syntax", 5, "first block"),
        (front("status: approved\nstatus: superseded"), "duplicate-key", 3, "Keep one"),
        (front("status: approved\nStatus: superseded"), "duplicate-key", 3, "Keep one"),
        (front("up: [[RULES]]"), "unquoted-link", 2, '"[[RULES]]"'),
        (front("up:\n  - [[RULES]]"), "unquoted-link", 3, '"[[RULES]]"'),
        (front("date: {{date}}"), "placeholder", 2, "Templates"),
        (front("description: fixes issue #4 today"), "comment", 2, "quotes"),
        (front("tags: #a #b"), "comment", 2, "quotes"),
    ],
)
def test_each_error_is_one_located_finding_with_its_remedy(text, rule, line, advice, lint):
    [finding] = lint({NOTE: text})
    assert (finding.rule, finding.line) == (f"frontmatter/{rule}", line)
    assert advice in finding.remedy


def test_a_duplicate_key_names_both_lines(lint):
    [finding] = lint({NOTE: front("status: approved\nx: 1\nstatus: superseded")})
    assert "lines 2 and 4" in finding.message
    assert finding.related == (NOTE, 2)


def test_bad_notes_do_not_stop_the_run(lint):
    files = {"a.md": front("title: *draft*"), "b.md": front('path: "C:\\work\\x"'), "c.md": "---\nid: c\n"}
    findings = lint({**files, "d.md": "[[gone]]\n"})
    assert [finding.path for finding in findings] == ["a.md", "b.md", "c.md", "d.md"]


def test_obsidians_template_folder_is_not_checked(found):
    files = {".obsidian/templates.json": '{"folder": "Meta/Modelos"}', "Meta/Modelos/t.md": front("date: {{date}}")}
    assert found(files) == []


def test_a_decision_at_any_depth_needs_a_status_from_any_folder(vault):
    vault.write("70-decisions/x/y/a.md", "# Only a heading\n\nWe chose it.\n")
    [finding] = Folder(vault.root / "20-domains").findings()
    assert (finding["rule"], finding["path"]) == ("decision/status", "70-decisions/x/y/a.md")


def test_a_vaults_own_schema_sees_numbers_and_dates(lint):
    rules = '{"properties": {"rating": {"type": "integer"}, "seen": {"type": "string", "format": "date"}}}'
    files = {".fedmem.toml": 'format = 1\n[lint.schemas]\n"Films/**" = "film.json"\n', "film.json": rules}
    assert lint({**files, "Films/a/b.md": front("rating: 7\nseen: 2026-03-15")}) == []
    [finding] = lint({"Films/a/b.md": front("seen: 2026-03-15\nrating: good")})
    assert (finding.rule, finding.line) == ("frontmatter/schema", 3)
    [finding] = lint({"film.json": '{"$ref": "other.json"}'})
    assert "$ref" in finding.message
    [finding] = lint({"film.json": '{"type": 5}'})
    assert (finding.rule, finding.path, finding.line) == ("layout/config", ".fedmem.toml", 3)


@pytest.mark.parametrize(
    ("folder", "name", "rule"),
    [("pdf--tools", "pdf--tools", "frontmatter/value"), ("review", "team-review", "skill/spec")],
)
def test_skill_names(folder, name, rule, found):
    assert found({f"50-skills/proposed/{folder}/SKILL.md": front(f"name: {name}\ndescription: Do it.")}) == [(rule, 2)]


def test_a_skills_own_top_level_keys_are_only_a_warning(lint):
    [finding] = lint({"50-skills/proposed/a/SKILL.md": front("name: a\ndescription: Do it.\nstatus: proposed")})
    assert (finding.rule, finding.severity, finding.line) == ("skill/spec", "warning", 4)


def test_a_unicode_line_separator_ends_no_line(lint):
    title = "a\u2028b\u2028c\x85d"
    assert Note(NOTE, front(f"title: {title}")).fields == {"title": title}
    [finding] = lint({NOTE: front(f'title: "{title}"\ntags: #x')})
    assert (finding.rule, finding.line) == ("frontmatter/comment", 3)


def test_a_value_that_runs_on_is_not_half_quoted(lint):
    [finding] = lint({NOTE: front("description: Use when: a thing\n  and more")})
    assert (finding.rule, finding.fix) == ("frontmatter/syntax", None)
