"""New notes, and changes to existing ones that touch only their own bytes."""

import re
from collections.abc import Iterable, Mapping

from fedmem.errors import FedmemError
from fedmem.vault.frontmatter import HANDLER
from fedmem.vault.note import Note, field_key
from fedmem.vault.text import decode, newline_of

Place = tuple[int, int]  # line and column, from 1, in characters


def render_note(fields: Mapping[str, object], body: str) -> bytes:
    """A new note. Fields keep their order and stay text; those that are None or an empty list are left out."""
    present = {name: value for name, value in fields.items() if value is not None and value != []}
    head = f"---\n{HANDLER.export(present)}\n---\n" if present else ""
    return (head + body + ("" if body.endswith("\n") else "\n")).encode()


def replace_span(data: bytes, start: Place, end: Place, text: str) -> bytes:
    return replace_spans(data, [(start, end, text)])


def replace_spans(data: bytes, spans: Iterable[tuple[Place, Place, str]]) -> bytes:
    """Put each text in place of its span, keeping the file's BOM and line ends. The spans are in order."""
    whole, newline = data.decode(), newline_of(data).decode()
    starts = [int(whole.startswith("\ufeff")), *(match.end() for match in re.finditer(r"\r\n?|\n", whole))]

    def offset(line: int, column: int) -> int:
        return starts[line - 1] + column - 1 if line <= len(starts) else len(whole)

    pieces, done = [], 0
    for start, end, text in spans:
        pieces += [whole[done : offset(*start)], text.replace("\n", newline)]
        done = offset(*end)
    return "".join([*pieces, whole[done:]]).encode()


def append_text(data: bytes, text: str) -> bytes:
    """Add whole lines at the end of a file."""
    newline = newline_of(data)
    gap = b"" if not data or data.endswith(b"\n") else newline
    return data + gap + (text.removesuffix("\n") + "\n").encode().replace(b"\n", newline)


def set_field(path: str, data: bytes, name: str, value: object) -> bytes:
    """Set one top-level field, or the plain label that stands for it."""
    try:
        note = Note(path, decode(data))
    except UnicodeDecodeError:
        raise FedmemError(f"{path} is not UTF-8, so it was left as it is", "Save it as UTF-8.") from None
    if not note.sound:
        raise FedmemError(f"{path} was left as it is: {note.problems[0].message}", f"Run `fedmem lint {path}`.")
    written = HANDLER.export({name: value})
    shown = written.partition(":")[2]
    first = note.yaml_line
    for key in note.keys:
        if field_key(key.name) == field_key(name):
            row = note.text.split("\n")[first + key.line - 1]
            inline = key.start[0] == key.line and key.start != key.end
            start = (first + key.line, key.start[1] + 1 if inline else row.index(":") + 2)
            end = (first + key.end[0], key.end[1] + 1)
            tail = "\n" if key.end[1] == 0 else ""  # a block scalar takes its line end with it
            return replace_span(data, start, max(start, end), (shown.lstrip(" ") if inline else shown) + tail)
    if note.labelled and (old := note.fields.get(field_key(name))):
        line, column = note.place(field_key(name))
        return replace_span(data, (line, column), (line, column + len(old)), shown.strip(" []"))
    if first:
        return replace_span(data, (note.body_line - 1, 1), (note.body_line - 1, 1), written + "\n")
    return replace_span(data, (1, 1), (1, 1), f"---\n{written}\n---\n")
