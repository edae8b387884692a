"""List items, code blocks and link targets."""

import pytest

from fedmem.markdown.blocks import line_item, outline
from fedmem.markdown.links import link_target
from fedmem.vault.note import Note


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("- a\n  b\n  - c\n- d\n", [("-", "a\n  b", 0), ("-", "c", 1), ("-", "d", 0)]),
        ("- é\n\t- ç\n\t\t* ã\n", [("-", "é", 0), ("-", "ç", 1), ("*", "ã", 2)]),
        ("  1) [x] done\n  2) [link](a)\n", [("1", "done", 0), ("2", "[link](a)", 0)]),
        ("-\ta\n-\u00a0b\n-\n", [("-", "a", 0), ("-", "b", 0), ("-", "", 0)]),
        ("```\n- code\n```\n<!--\n- a\n-->\n%%\n\n- b\n\n%%\n\n* * *\n", []),
    ],
)
def test_list_items_have_their_own_text_and_depth(body: str, expected: list[tuple[str, str, int]]) -> None:
    found = [(body[item.start], body[item.content_start : item.end], item.depth) for item in outline(body).items]
    assert found == expected


def test_a_line_read_alone_is_an_item_at_any_indent() -> None:
    item = line_item("      2. [ ] text ")
    assert item is not None
    assert (item.start, item.content_start, item.end) == (6, 13, 17)
    assert [line_item(line) for line in ("", "-text", "**bold**", "---", "> - quoted")] == [None] * 5


def test_code_blocks_say_whether_they_are_fenced() -> None:
    body = "é `inline`\n\n~~~\na\n~~~\n\n    b\n\n```\nopen\n"
    found = [(body[block.start : block.end], block.fenced) for block in outline(body).code_blocks]
    assert found == [("~~~\na\n~~~", True), ("b\n", False), ("```\nopen\n", True)]


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ("[[a#b|c]]", "a"),
        ("![[dir/A\\|c]]", "dir/A"),
        ("[t](a%20b.md#c)", "a b.md"),
        ('[t](<a b.md> "title")', "a b.md"),
        (" `a` ", "a"),
        ("`[[a]]`", "a"),
        ("[a|b]", "a"),
        ("C#", "C#"),
        ("Acme (UK)", "Acme (UK)"),
    ],
)
def test_link_target(text: str, target: str) -> None:
    assert link_target(text) == target


def test_a_note_built_from_parts_does_not_parse_its_body_for_fields() -> None:
    body = "---\nstatus: approved\n---\n"
    note = Note.from_parts("20-domains/a/b.md", {"status": "draft"}, body)
    assert (note.get("status"), note.body, note.text) == ("draft", body, body)


def test_a_decision_built_from_parts_has_the_outline_of_its_body():
    from fedmem.vault.note import Note

    assert Note.from_parts("70-decisions/a.md", {}, "# Use jam\n\nIt is sweet.\n").title == "Use jam"
