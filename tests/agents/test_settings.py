"""Additions to settings files as people write them."""

import json

import pytest
import tomlkit
import yaml
from hypothesis import given
from hypothesis import strategies as st

from fedmem.agents.setup import Addition
from fedmem.connect.additions import is_made, make, syntax_of, undo

ODD = "'/a b/é' -m \"x\": #y \\ $z"
SAMPLES = {
    "json": [
        "",
        "// nothing yet\n",
        "{}",
        "{ }\n",
        "{\n}\n",
        '{"a":1,"hooks":{"Stop":[{"x":"//"}]}}',
        '{\n\t"a": "/* no */", // why\n\t"hooks": {\n\t\t"Stop": [], /* none */\n\t},\n}\n',
        '{\n    "hooks": {\n        "Stop": [\n            1 // mine\n        ]\n    }\n    // the end\n}',
        '{"hooks": null, "servers": {"other": {}}}',
        '{"hooks": 1, "hooks": {}}',
        '{\r\n  "a": 1\n}',
    ],
    "yaml": [
        "",
        "# nothing yet",
        "a: 1",
        "---\na: 1 # why\nhooks: {}\nservers:\nz: 2\n...\n",
        "hooks:\n  Stop:\n  - command: mine # why\n# the end\nz: 1\n",
        "hooks:\n    Stop:\n        -   command: mine\n\n\nz: |\n  text\n\n# the end\n",
        "hooks:\n  Stop: []  # none\nservers: null\n",
        "hooks: {Stop: [{command: a}], b: []}\n",
        "base: &base {a: 1}\nother:\n  b: *base\n",
    ],
    "toml": [
        "",
        "a = 1",
        "# why\na = 1\n\n[hooks] # mine\nStop = [\n  'x', # first\n]\n\n[servers.other]\nb = 2\n\n# the end\n",
        "hooks = { Stop = [] }\nservers = {}\n",
        "hooks.Stop = ['x']\n",
        "[servers.a]\nb = 1\n[other]\n[servers.c]\nd = nan\n",
    ],
}
DUMPERS = {"json": lambda data: json.dumps(data, indent=1), "yaml": yaml.safe_dump, "toml": tomlkit.dumps}
CASES = [(kind, text) for kind, texts in SAMPLES.items() for text in texts]


def additions(kind):
    item = ODD if kind == "toml" else {"command": ODD, "more": [1]}
    return [
        Addition(f"f.{kind}", ["hooks", "Stop"], item, True),
        Addition(f"f.{kind}", ["hooks", "Start"], item, True),
        Addition(f"f.{kind}", ["hooks", "Start"], "second", True),
        Addition(f"f.{kind}", ["servers", "fedmem"], {"command": ODD, "args": ["a"]}, False),
    ]


def made(kind, text):
    receipts = []
    for addition in additions(kind):
        assert not is_made(text, addition)
        text, receipt = make(text, addition)
        receipts.append(receipt)
    assert all(is_made(text, addition) for addition in additions(kind))
    return text, receipts


def undone(text, receipts):
    for receipt in reversed(receipts):
        text = undo(text, receipt)
    return text


@pytest.mark.parametrize(("kind", "text"), CASES)
def test_undoing_restores_every_byte_and_keeps_what_was_written_since(kind, text):
    edited, receipts = made(kind, text)
    for comment in ("// why", "# why", "# the end", "// the end", "# mine", "/* none */", "# first"):
        assert edited.count(comment) == text.count(comment)
    assert undone(edited, receipts) == text
    remark = "// since\n" if kind == "json" else "# since\n"
    assert undone(remark + edited, receipts) == remark + text


@pytest.mark.slow
@pytest.mark.parametrize("kind", DUMPERS)
@given(data=st.dictionaries(st.text("abc", min_size=1), st.integers(0, 9) | st.lists(st.text('x#/" \n'), min_size=1)))
def test_undoing_after_the_client_has_rewritten_the_file(kind, data):
    load, dump = syntax_of(f"f.{kind}").load, DUMPERS[kind]
    edited, receipts = made(kind, dump(data))
    assert undone(edited, receipts) == dump(data)

    changed = load(edited)
    changed["hooks"]["Start"].append("theirs")
    changed["new"] = True
    rewritten = dump(dict(reversed(changed.items())))
    assert load(undone(rewritten, receipts)) == {**data, "hooks": {"Start": ["theirs"]}, "new": True}


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("json", '{"hooks": []}'),
        ("json", "[]"),
        ("json", '{"hooks": {"Stop": "x"}}'),
        ("json", '{"a": 1'),
        ("yaml", "a: [1"),
        ("yaml", "hooks: &shared\n  Stop: [a]\nother: *shared\n"),
        ("toml", "hooks = 1"),
    ],
)
def test_a_file_that_cannot_take_an_addition_safely_is_refused(kind, text):
    with pytest.raises(ValueError):
        make(text, additions(kind)[0])
