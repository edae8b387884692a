"""The templates that a skill carries. Their frontmatter is a pattern for another file, and is often not valid YAML."""

import re

from fedmem.vault import layout

_TEMPLATE_FOLDERS = frozenset({"templates", "template", "assets", "examples"})
_PLACEHOLDER = re.compile(r"\{\{.*?\}\}|\{%.*?%\}|<%.*?%>|\$\{.*?\}|<[^<>]*>|\{[\w -]+\}")
_KEY = re.compile(r"\s*(?:- +)?(?:([\w -]+):(?:\s+|$))?")


def is_supporting_note(path: str) -> bool:
    """Return whether a note is in a skill's folder, and is not the skill itself."""
    if not path.startswith(layout.SKILLS):
        return False
    return layout.member_of(path, layout.SKILLS) in layout.SKILL_STAGES and layout.kind_of(path) == "note"


def without_placeholders(path: str, frontmatter: str) -> str:
    """Return a supporting note's frontmatter without the values that are yet to be filled in.

    Every other value still counts, so a template that names a client stays with that client.
    """
    is_template = not _TEMPLATE_FOLDERS.isdisjoint(path.lower().split("/")[3:])
    lines = []
    for line in frontmatter.split("\n"):
        start = _KEY.match(line)
        assert start
        key, value = start[1] or "", line[start.end() :]
        if is_template and key.lower() == "status":  # it is the status of the file that will be made
            line = start[0]
        elif _PLACEHOLDER.search(value):
            rest = _PLACEHOLDER.sub("", value).strip("\"'[] ,")
            line = start[0] + (_quoted(rest) if rest else "")
        lines.append(line)
    return "\n".join(lines)


def _quoted(text: str) -> str:
    escaped = text.replace("'", "''")
    return f"'{escaped}'"
