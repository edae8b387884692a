"""The `layout` rules about the vault as a whole: its required files, its settings, and its allow comments."""

import re
from collections.abc import Collection, Iterator

from fedmem.lint.facts import Allow, File
from fedmem.lint.model import TOP, Finding, Position, Rule, family_of
from fedmem.lint.rules.examples import NOTE
from fedmem.lint.view import View
from fedmem.scan.secrets import redact
from fedmem.vault import layout
from fedmem.vault.config import line_of
from fedmem.vault.schemas import did_you_mean

_REQUIRED_FILES = (layout.CONFIG, layout.CONTRACT, layout.RULES, layout.DROP_BOX)
_GUIDE_PLACEHOLDER = r"\[(?:SEU NOME|SEU NICHO|DATA|nome|YOUR NAME)\](?![(\]])"

MISSING = Rule(
    "layout/missing",
    "error",
    "One of the eleven standard folders, the contract, RULES.md, the drop box or the settings file is missing.",
    "Agents and packs find things by these names. Git does not track empty folders, so each folder needs a file.",
    bad={layout.RULES: None},
)
CONFIG = Rule(
    "layout/config",
    "error",
    "`.fedmem.toml` is not valid.",
    "A misspelt setting would otherwise be ignored silently. The linter uses the defaults until the file is fixed.",
    bad={layout.CONFIG: 'format = 1\n[lint]\nexlude = ["Clippings"]\n'},
    good={layout.CONFIG: 'format = 1\n[lint]\nexclude = ["Clippings"]\n'},
)
PLACEHOLDER = Rule(
    "layout/placeholder",
    "warning",
    "A file in 00-global/ still has one of the guide's placeholders.",
    "Every agent reads these files in every session.",
    bad={layout.USER: "- Name: [SEU NOME]\n"},
    good={layout.USER: "- Writes in British English.\n"},
)
ALLOW = Rule(
    "layout/allow",
    "warning",
    "A `fedmem: allow` comment is unused, names no known rule, or gives no reason.",
    "A comment that is no longer needed would hide the next real finding on its line.",
    bad={NOTE: "Retry twice. <!-- fedmem: allow link/missing -- not written yet -->\n"},
    good={NOTE: "See [[retries]]. <!-- fedmem: allow link/missing -- not written yet -->\n"},
)
RULES = [MISSING, CONFIG, PLACEHOLDER, ALLOW]


def check_file(file: File) -> Iterator[Finding]:
    if file.note is None or not file.path.startswith(layout.GLOBAL):
        return
    for match in re.finditer(_GUIDE_PLACEHOLDER, file.text):
        placeholder = match[0]
        position = file.lines.position(match.start())
        message = f"`{placeholder}` was never filled in"
        yield PLACEHOLDER.at(file.path, position, message, "Fill it in, or delete the line.", length=len(placeholder))


def check_vault(view: View) -> Iterator[Finding]:
    for path in missing_parts(view):
        kind = "file" if path in _REQUIRED_FILES else "folder"
        remedy = "Restore it from git, or run `fedmem init .` in the vault to add what is missing."
        yield MISSING.at(path, TOP, f"the {kind} `{path}` is missing", remedy)
    for problem in view.config_problems:
        yield CONFIG.at(layout.CONFIG, (problem.line, 1), redact(problem.message), problem.remedy)


def missing_parts(view: View) -> list[str]:
    """Return the required folders and files that are missing. The files of a missing folder are not listed."""
    missing = [folder for folder in layout.FOLDERS if folder not in view.snapshot.folders]
    for path in _REQUIRED_FILES:
        top_folder = path.partition("/")[0]
        if not view.snapshot.is_file(path) and top_folder not in missing:
            missing.append(path)
    return missing


def setting_position(view: View, *keys: str) -> Position:
    """Return the position of a setting in .fedmem.toml."""
    return line_of(view.text(layout.CONFIG), keys), 1


# The functions below are given the ids of all rules, since the catalog that lists them imports this module.


def unknown_rule(name: str, rule_ids: Collection[str]) -> str | None:
    """Return a remedy if `name` is neither a rule's id nor a family, and None if it is one."""
    known = {*rule_ids, *map(family_of, rule_ids)}
    if name in known:
        return None
    return f"{did_you_mean(name, sorted(known))}`fedmem explain` lists the rules."


def check_severities(view: View, rule_ids: Collection[str]) -> Iterator[Finding]:
    """Check the rule names in the `lint.severity` setting."""
    for name in view.config.lint.severity:
        remedy = unknown_rule(name, rule_ids)
        if remedy:
            position = setting_position(view, "lint", "severity", name)
            yield CONFIG.at(layout.CONFIG, position, f"there is no rule `{name}`", remedy, subject=name)


def check_allow(path: str, allow: Allow, *, is_used: bool, rule_ids: Collection[str]) -> list[Finding]:
    """Check one allow comment. `is_used` tells whether it silenced a finding."""
    position = (allow.line, allow.column)
    if not allow.rules:
        remedy = "Write `fedmem: allow RULE -- reason`. `fedmem explain` lists the rules."
        return [ALLOW.at(path, position, "the allow comment names no rule", remedy)]

    unknown = []
    for name in allow.rules:
        hint = unknown_rule(name, rule_ids)
        if hint:
            unknown.append(ALLOW.at(path, position, f"there is no rule `{name}`", hint, subject=name))
    if unknown:
        return unknown

    if not is_used:
        message = f"`allow {', '.join(allow.rules)}` silences no finding"
        return [ALLOW.at(path, position, message, "Delete the comment.", subject="unused")]
    if not allow.has_reason:
        return [ALLOW.at(path, position, "the allow comment gives no reason", "Write `fedmem: allow RULE -- reason`.")]
    return []
