"""Skills, and the part of INDEX.md that lists the published ones."""

import re
from collections.abc import Iterable
from urllib.parse import quote

from fedmem.markdown.text import Lines, decode
from fedmem.vault import layout
from fedmem.vault.note import Header, Note
from fedmem.vault.plan import Plan
from fedmem.vault.scope import named
from fedmem.vault.snapshot import Snapshot
from fedmem.vault.trust import SERVED, trust

START, END = "<!-- fedmem: index -->", "<!-- fedmem: end -->"
PUBLISHED = f"{layout.SKILLS}/published"


def skill_name(path: str) -> str:
    folder, _, name = path.rpartition("/")
    return folder.rpartition("/")[2] if name.lower() == "skill.md" else layout.stem(path)


def stage_of(path: str) -> str | None:
    """published, proposed or deprecated; None for a skill in the folder's root."""
    stage = layout.member_of(path, layout.SKILLS)
    return stage if stage in layout.SKILL_STAGES else None


def published(paths: Iterable[str]) -> list[str]:
    return sorted(path for path in paths if stage_of(path) == "published" and layout.kind_of(path) == "skill")


def render_index(skills: Iterable[Header]) -> str:
    """What stands between the markers. Everyone reads it, so a skill confined to a client or project is left out."""
    groups: dict[str, dict[str, list[str]]] = {"domain": {}, "agent": {}}
    for skill in skills:
        if trust(skill) in SERVED and not (named(skill, "client") or named(skill, "project")):
            link = f"[{_plain(skill_name(skill.path))}]({quote(skill.path.removeprefix(layout.SKILLS + '/'))})"
            version = f" v{_plain(number)}" if (number := skill.get("version")) else ""
            tags = f" ({_plain(', '.join(skill.items('tags')))})" if skill.items("tags") else ""
            for domain in skill.items("domain") or ["any"]:
                groups["domain"].setdefault(_plain(domain), []).append(f"  - {link}{version}{tags}")
            groups["agent"].setdefault(_plain(skill.get("author_agent") or "unknown"), []).append(f"  - {link}")
    if not groups["agent"]:
        return "No skill is published yet.\n"
    return "\n".join(
        f"## By {title}\n\n" + "".join(f"- {name}\n" + "\n".join(rows) + "\n" for name, rows in sorted(group.items()))
        for title, group in groups.items()
    )


def index_span(text: str) -> tuple[int, int] | None:
    """The offsets of the generated part, if the file has its markers."""
    start = text.find(START + "\n")
    end = text.find(END, start)
    return (start + len(START) + 1, end) if 0 <= start < end else None


def refresh_index(plan: Plan, snapshot: Snapshot) -> None:
    """Plan INDEX.md as it should be once `plan` is applied. Text outside the markers stays."""
    from fedmem.markdown.edits import append_text, replace_span

    def after(path: str) -> Note | None:
        if path not in planned:
            return snapshot.note(path)
        return None if (data := plan.read(path)) is None else Note(path, decode(data))

    planned = set(plan.paths)
    listing = render_index(filter(None, map(after, published({*snapshot.under(PUBLISHED), *planned}))))
    data = plan.read(layout.SKILL_INDEX) or b"# Skills\n"
    text = decode(data)
    if (span := index_span(text)) is None:
        plan.write(layout.SKILL_INDEX, append_text(data, f"\n{START}\n{listing}{END}\n"))
    elif text[span[0] : span[1]].strip() != listing.strip():
        start, end = map(Lines(text).place, span)
        plan.write(layout.SKILL_INDEX, replace_span(data, start, end, listing))


def _plain(text: str) -> str:
    return " ".join(re.sub(r"[\[\]<>`%]", " ", text).split())
