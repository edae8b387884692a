from fedmem.markdown.passages import split_passages


def words(text):
    return [passage.words for passage in split_passages(text)]


def test_each_paragraph_and_item_is_a_passage_and_a_heading_leads_in():
    text = "# Title\n\nOne line\nand its next.\n\n## Tools\n\n- Use **pnpm**.\n  - See [the docs](a/b.html).\n\n---\n"
    assert words(text) == ["Title", "One line and its next.", "Tools Use pnpm.", "See the docs."]


def test_a_long_paragraph_is_cut_evenly_and_loses_nothing():
    text = " ".join(f"w{number}" for number in range(170))
    assert [len(part.split()) for part in words(text)] == [56, 57, 57]
    assert " ".join(words(text)) == text
