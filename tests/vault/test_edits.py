import os

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from fedmem.errors import FedmemError, Refusal
from fedmem.markdown.edits import render_note
from fedmem.vault import logs
from fedmem.vault.note import Note, set_field
from fedmem.vault.plan import Plan


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("---\nz: 1 # why\nid: 0010\nstatus: old # note\na: [x]\n---\nend", "status: new # note\n"),
        ("\ufeff---\r\né: é\r\nStatus:   'old'\r\n---\r\n", "Status:   new\r\n"),
        ("---\nstatus:\nb: 1\n---\n", "status: new\nb: 1\n"),
        ("---\nstatus:\n  - old\n  - older\nb: 1\n---\n", "status: new\nb: 1\n"),
        ("---\nstatus: |\n  old\nb: 1\n---\n", "status: new\nb: 1\n"),
        ('---\n{"status": "old", "b": 1}\n---\n', '{"status": new, "b": 1}'),
        ("---\r\nb: 1\r\n---\r\nstatus: body\r\n", "b: 1\r\nstatus: new\r\n---\r\nstatus: body"),
        ("\ufeff# Title", "\ufeff---\nstatus: new\n---\n# Title"),
    ],
)
def test_setting_a_field_changes_only_that_field(before, after):
    result = set_field("a.md", before.encode(), "status", "new").decode()
    assert after in result
    assert result.endswith(before[-4:])
    old, new = (Note("a.md", text.lstrip("\ufeff").replace("\r", "")) for text in (before, result))
    assert (new.fields, new.body) == ({**old.fields, "status": "new"}, old.body)


def test_a_note_with_broken_yaml_is_left_alone():
    with pytest.raises(FedmemError, match="left as it is"):
        set_field("a.md", b"---\na: b: c\n---\n", "status", "new")


@given(st.text(min_size=1) | st.sampled_from(["no", "0010", "1e3", "null", "a\n---\nb: c", "[[x]]", "a\x85b", "1.5"]))
def test_any_text_stays_text_in_a_new_note(value):
    text = render_note({"a": value, "b": [value]}, "Body").decode()
    assert Note("a.md", text).meta == yaml.safe_load(text.split("\n---\n")[0]) == {"a": value, "b": [value]}


@given(st.text(min_size=1))
def test_no_value_forges_a_log_line_or_field(value):
    event = logs.Event("2026-01-01T00:00:00Z", "approved", {"text": value, "id": "1"})
    assert len(event.line.splitlines()) == 1
    assert logs.parse_events(f"# Log\n{event.line}\n") == [event]


def test_a_plan_refuses_all_if_one_file_changed_and_can_be_rerun(tmp_path):
    (tmp_path / "b").write_bytes(b"old")
    plan = Plan(tmp_path)
    plan.create("x/a", b"a")
    plan.write("b", b"new")
    (tmp_path / "b").write_bytes(b"theirs")
    with pytest.raises(Refusal, match="changed"):
        plan.apply()
    assert not (tmp_path / "x").exists()
    (tmp_path / "b").write_bytes(b"new")
    plan.apply()
    assert (tmp_path / "x/a").read_bytes() == b"a"
    plan.inverse().apply()
    assert ((tmp_path / "b").read_bytes(), list((tmp_path / "x").iterdir())) == (b"old", [])


@pytest.mark.skipif(os.name != "posix", reason="needs symlinks")
@pytest.mark.parametrize("path", ["../a", "/a", "link/a", "x/../../a"])
def test_a_plan_cannot_leave_its_root(tmp_path, path):
    (tmp_path / "link").symlink_to(tmp_path.parent)
    with pytest.raises(Refusal):
        Plan(tmp_path).write(path, b"")
