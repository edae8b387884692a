"""Skills: the guide's metadata, the SKILL.md specification, and the index."""

from collections.abc import Iterator

from fedmem.lint.model import TOP, Finding, Fix, Rule
from fedmem.lint.view import File, View
from fedmem.markdown.text import Lines, fold
from fedmem.vault import layout, skills, trust
from fedmem.vault.note import Note, field_key
from fedmem.vault.schemas import schema

_FIELDS = "author_agent: me\ndomain: engineering\nconfidence: verified\nrisk: low\n"
_FLAT = "50-skills/proposed/release.md"
_FOLDER = "50-skills/proposed/release/SKILL.md"
_METADATA = "metadata:\n" + "".join(f"  {row}\n" for row in _FIELDS.splitlines())
_SPEC = f"---\nname: release\ndescription: Cut a release.\n{_METADATA}---\n"

METADATA = Rule(
    "skill/metadata",
    "warning",
    "A skill does not say who wrote it, for which domain, how sure they are, or what it risks.",
    "The index and promotion go by these fields. A SKILL.md keeps them under `metadata`, and one with no `metadata` "
    "at all is left alone.",
    bad={_FLAT: "# Release\n"},
    good={_FLAT: f"---\n{_FIELDS}---\n# Release\n"},
)
SPEC = Rule(
    "skill/spec",
    "warning",
    "A SKILL.md departs from the Agent Skills specification.",
    "Some agents skip a skill whose name is not its folder's, or that has top-level keys of its own.",
    bad={_FOLDER: _SPEC.replace("name: release", "name: ship")},
    good={_FOLDER: _SPEC},
)
STAGE = Rule(
    "skill/status",
    "error",
    "A skill's status contradicts its folder, or a private skill is published.",
    "Agents take whatever is in `published/` as approved.",
    bad={_FLAT: f"---\n{_FIELDS}status: published\n---\n"},
    good={_FLAT: f"---\n{_FIELDS}status: proposed\n---\n"},
)
INDEX = Rule(
    "skill/index",
    "warning",
    "INDEX.md does not list the published skills.",
    "Agents look there before they write a skill again. Only the part between fedmem's markers is regenerated.",
    bad={"50-skills/published/release.md": f"---\n{_FIELDS}---\n"},
    fixable=True,
)
RULES = [METADATA, SPEC, STAGE, INDEX]

_EXPECTED = ("author_agent", "domain", "confidence", "risk")
_FITS = {
    "published": ("approved", "unverified", "wrong", "quarantined"),
    "proposed": ("pending", "wrong", "quarantined"),
    "deprecated": ("superseded", "archived", "wrong", "quarantined"),
}


def check_file(file: File) -> Iterator[Finding]:
    note = file.note
    if note is None or note.kind != "skill" or not note.parsed_ok:
        return
    stage, said = skills.stage_of(note.path), trust.stated(note)
    follows_spec = note.path.lower().endswith("/skill.md")
    missing = [name for name in _EXPECTED if not note.items(name)]
    if missing and stage != "deprecated" and (not follows_spec or len(missing) < len(_EXPECTED)):
        remedy = f"Add them {'under `metadata`' if follows_spec else 'to its frontmatter'}."
        yield METADATA.at(note.path, TOP, f"the skill has no {', '.join(f'`{name}`' for name in missing)}", remedy)
    if stage and said and said not in _FITS[stage]:
        message = f"the skill is in {stage}/, but its status is `{note.get('status')}`"
        yield STAGE.at(note.path, note.place("status"), message, f"Set the status to `{stage}`, or move the skill.")
    if stage == "published" and (note.get("sensitivity") or "").lower() == "private":
        remedy = "Move it to proposed/, or make it `internal` and confine it with `client:` or `project:`."
        yield STAGE.at(note.path, note.place("sensitivity"), "a private skill is published to every agent", remedy)
    if follows_spec:
        yield from _specification(note)


def _specification(note: Note) -> Iterator[Finding]:
    name, folder = note.get("name"), skills.skill_name(note.path)
    if name and fold(name) != fold(folder):
        message = f"the name `{name}` is not its folder's, `{folder}`"
        yield SPEC.at(note.path, note.place("name"), message, "Rename one to match the other.", length=len(name))
    if extra := [key for key in note.meta if key not in schema("skill-spec")["properties"]]:
        message = f"the specification has no top-level {', '.join(f'`{key}`' for key in extra[:8])}"
        yield SPEC.at(
            note.path, (note.place(field_key(extra[0]))[0], 1), message, "Move them under `metadata`, as text."
        )


def check_vault(view: View) -> Iterator[Finding]:
    paths = skills.published(view.of_kind("skill"))
    text = view.text(layout.SKILL_INDEX)
    span = skills.index_span(text)
    if span is None:  # an index that a person keeps by hand
        if unlisted := [name for path in paths if (name := skills.skill_name(path)) not in text]:
            remedy = f"List it, or add the lines `{skills.START}` and `{skills.END}` and run `fedmem lint --fix`."
            yield INDEX.at(layout.SKILL_INDEX, TOP, f"the published skill `{unlisted[0]}` is not listed", remedy)
        return
    listing = skills.render_index(map(view.header, paths))
    if text[span[0] : span[1]].strip() != listing.strip():
        start, end = map(Lines(text).place, span)
        message = "the index does not match the published skills"
        yield INDEX.at(layout.SKILL_INDEX, start, message, "Run `fedmem lint --fix`.", fix=Fix(start, end, listing))
