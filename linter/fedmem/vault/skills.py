"""Skills, and the part of INDEX.md that lists the published ones."""

import re
from collections.abc import Iterable
from urllib.parse import quote

from fedmem.markdown.edits import append_text, replace_span
from fedmem.markdown.text import Lines, decode
from fedmem.vault import layout
from fedmem.vault.note import Header, Note
from fedmem.vault.plan import Plan
from fedmem.vault.scope import names_in_fields
from fedmem.vault.snapshot import Snapshot
from fedmem.vault.trust import SERVED, trust

# The generated part of INDEX.md lies between these markers.
START = "<!-- fedmem: index -->"
END = "<!-- fedmem: end -->"
PUBLISHED = f"{layout.SKILLS}/published"


def skill_name(path: str) -> str:
    """Return the name of a SKILL.md's folder, or of any other skill's file."""
    folder, _, file_name = path.rpartition("/")
    if file_name.lower() == "skill.md":
        return folder.rpartition("/")[2]
    return layout.stem(path)


def stage_of(path: str) -> str | None:
    """Return `published`, `proposed` or `deprecated`, or None for a skill that is in none of those folders."""
    stage = layout.member_of(path, layout.SKILLS)
    return stage if stage in layout.SKILL_STAGES else None


def published(paths: Iterable[str]) -> list[str]:
    return sorted(path for path in paths if stage_of(path) == "published" and layout.kind_of(path) == "skill")


def render_index(skills: Iterable[Header]) -> str:
    """Return the text between the markers. Everyone reads it, so a client's or project's skill is left out."""
    by_domain: dict[str, list[str]] = {}
    by_agent: dict[str, list[str]] = {}
    for skill in skills:
        if trust(skill) not in SERVED or names_in_fields(skill, "client") or names_in_fields(skill, "project"):
            continue
        link = _link_to(skill)
        for domain in skill.items("domain") or ["any"]:
            by_domain.setdefault(_without_markup(domain), []).append(link + _version_and_tags(skill))
        agent = skill.get("author_agent") or "unknown"
        by_agent.setdefault(_without_markup(agent), []).append(link)

    if not by_agent:
        return "No skill is published yet.\n"
    return _render_groups("By domain", by_domain) + "\n" + _render_groups("By agent", by_agent)


def index_span(text: str) -> tuple[int, int] | None:
    """Return the offsets of the generated part, or None if the file lacks its markers."""
    start_line = START + "\n"
    start = text.find(start_line)
    if start == -1:
        return None
    end = text.find(END, start)
    if end == -1:
        return None
    return start + len(start_line), end


def refresh_index(plan: Plan, snapshot: Snapshot) -> None:
    """Plan INDEX.md as it should be once `plan` is applied. Text outside the markers stays."""
    listing = render_index(_published_after(plan, snapshot))
    data = plan.read(layout.SKILL_INDEX) or b"# Skills\n"
    text = decode(data)

    span = index_span(text)
    if span is None:
        plan.write(layout.SKILL_INDEX, append_text(data, f"\n{START}\n{listing}{END}\n"))
        return
    start, end = span
    if text[start:end].strip() != listing.strip():
        lines = Lines(text)
        plan.write(layout.SKILL_INDEX, replace_span(data, lines.position(start), lines.position(end), listing))


def _published_after(plan: Plan, snapshot: Snapshot) -> list[Note]:
    """Return the published skills as they will be once `plan` is applied."""
    planned = set(plan.paths)
    skills = []
    for path in published(planned.union(snapshot.under(PUBLISHED))):
        if path not in planned:
            skills.append(snapshot.note(path))
            continue
        data = plan.read(path)
        if data is not None:
            skills.append(Note(path, decode(data)))
    return skills


def _link_to(skill: Header) -> str:
    name = _without_markup(skill_name(skill.path))
    url = quote(skill.path.removeprefix(f"{layout.SKILLS}/"))
    return f"[{name}]({url})"


def _version_and_tags(skill: Header) -> str:
    text = ""
    version = skill.get("version")
    if version:
        text += f" v{_without_markup(version)}"
    tags = ", ".join(skill.items("tags"))
    if tags:
        text += f" ({_without_markup(tags)})"
    return text


def _render_groups(title: str, groups: dict[str, list[str]]) -> str:
    lines = [f"## {title}", ""]
    for name, entries in sorted(groups.items()):
        lines.append(f"- {name}")
        lines += [f"  - {entry}" for entry in entries]
    return "\n".join(lines) + "\n"


def _without_markup(text: str) -> str:
    """Return a field's text on one line, without the characters that could open a link, a comment or code."""
    return " ".join(re.sub(r"[\[\]<>`%]", " ", text).split())
