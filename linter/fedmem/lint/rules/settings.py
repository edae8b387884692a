"""The vault's folders, its settings, and exceptions to the rules."""

import re
from collections.abc import Collection, Iterator

from fedmem.lint.allows import Allow
from fedmem.lint.model import TOP, Finding, Rule
from fedmem.lint.rules.examples import NOTE
from fedmem.lint.view import File, View
from fedmem.scan.secrets import redact
from fedmem.vault import layout
from fedmem.vault.config import line_of
from fedmem.vault.schemas import did_you_mean

MISSING = Rule(
    "layout/missing",
    "error",
    "One of the eleven folders, the contract, the rules, the drop box or the settings is missing.",
    "Agents and packs find things by these names. Git keeps no empty folder, so each needs a file.",
    bad={layout.RULES: None},
)
CONFIG = Rule(
    "layout/config",
    "error",
    "`.fedmem.toml` is not valid.",
    "A misspelt setting would otherwise do nothing, silently. Until the file is mended the linter uses the defaults.",
    bad={layout.CONFIG: 'format = 1\n[lint]\nexlude = ["Clippings"]\n'},
    good={layout.CONFIG: 'format = 1\n[lint]\nexclude = ["Clippings"]\n'},
)
PLACEHOLDER = Rule(
    "layout/placeholder",
    "warning",
    "A global file still has one of the guide's placeholders.",
    "Every agent reads these files in every session.",
    bad={layout.USER: "- Name: [SEU NOME]\n"},
    good={layout.USER: "- Writes in British English.\n"},
)
ALLOW = Rule(
    "layout/allow",
    "warning",
    "An inline `fedmem: allow` is unused, names no known rule, or gives no reason.",
    "An exception that outlives its cause hides the next real finding.",
    bad={NOTE: "Retry twice. <!-- fedmem: allow link/missing -- not written yet -->\n"},
    good={NOTE: "See [[retries]]. <!-- fedmem: allow link/missing -- not written yet -->\n"},
)
RULES = [MISSING, CONFIG, PLACEHOLDER, ALLOW]

REQUIRED_FILES = (layout.CONFIG, layout.CONTRACT, layout.RULES, layout.DROP_BOX)
_PLACEHOLDER = r"\[(?:SEU NOME|SEU NICHO|DATA|nome|YOUR NAME)\](?![(\]])"


def check_file(file: File) -> Iterator[Finding]:
    if file.note and file.path.startswith(layout.GLOBAL):
        for match in re.finditer(_PLACEHOLDER, file.text):
            place, remedy = file.lines.place(match.start()), "Fill it in, or delete the line."
            yield PLACEHOLDER.at(file.path, place, f"`{match[0]}` was never filled in", remedy, length=len(match[0]))


def check_vault(view: View) -> Iterator[Finding]:
    from fedmem.lint.catalog import RULES as EVERY_RULE

    for path in missing_parts(view):
        what = "file" if path in REQUIRED_FILES else "folder"
        remedy = "Restore it from git, or run `fedmem init .` in the vault to add what is missing."
        yield MISSING.at(path, TOP, f"the {what} `{path}` is missing", remedy)
    for fault in view.config_faults:
        yield CONFIG.at(layout.CONFIG, (fault.line, 1), redact(fault.message), fault.remedy)
    for name in view.config.lint.severity:
        if hint := unknown_rule(name, EVERY_RULE):
            line = line_of(view.text(layout.CONFIG), ("lint", "severity", name))
            yield CONFIG.at(layout.CONFIG, (line, 1), f"there is no rule `{name}`", hint)


def missing_parts(view: View) -> list[str]:
    """A missing folder stands for the files that it should hold."""
    folders = [folder for folder in layout.FOLDERS if folder not in view.snapshot.folders]
    files = [path for path in REQUIRED_FILES if not view.snapshot.is_file(path)]
    return folders + [path for path in files if path.partition("/")[0] not in folders]


def unknown_rule(name: str, rules: Collection[str]) -> str | None:
    """What to say if `name` is neither a rule's id nor a family."""
    known = {*rules, *(rule.partition("/")[0] for rule in rules)}
    return None if name in known else f"{did_you_mean(name, sorted(known))}`fedmem explain` lists the rules."


def check_allow(path: str, allow: Allow, used: bool, rules: Collection[str]) -> Iterator[Finding]:
    place = (allow.line, allow.column)
    unknown = [(name, remedy) for name in allow.rules or ("",) if (remedy := unknown_rule(name, rules))]
    for name, remedy in unknown:
        yield ALLOW.at(path, place, f"there is no rule `{name}`" if name else "the marker names no rule", remedy)
    if not unknown and not used:
        yield ALLOW.at(path, place, f"nothing here needs `allow {', '.join(allow.rules)}`", "Delete the marker.")
    elif not unknown and not allow.has_reason:
        yield ALLOW.at(path, place, "the exception gives no reason", "Write `fedmem: allow RULE -- why it is fine`.")
