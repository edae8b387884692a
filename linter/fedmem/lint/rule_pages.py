"""A rule's page, for `fedmem explain` and the rule reference."""

from collections.abc import Mapping, Sequence

from fedmem.lint.model import Rule

_LONGEST_ROW = 100

_INTRODUCTION = """\
# Rules

`fedmem explain --all` writes this page from the rules, and their examples run as tests: each is laid over a new
vault with the clients `acme` and `globex`. [The linter](linter.md) says how to choose, soften and silence rules.
"""


def page(rule: Rule) -> str:
    facts = rule.severity.title() + (". `--fix` can mend it." if rule.fixable else ".")
    parts = [f"## {rule.id}", f"{rule.summary} {rule.why}", facts]
    same = {path for path in rule.good if rule.bad.get(path, "") == rule.good[path]}
    if rule.bad:
        parts += ["Reported:", _files(rule.bad)]
    if good := {path: text for path, text in rule.good.items() if path not in same}:
        parts += ["Not reported:", _files(good)]
    return "\n\n".join(parts) + "\n"


def reference(rules: Sequence[Rule]) -> str:
    rows = [f"| [{rule.id}](#{rule.id.replace('/', '')}) | {rule.severity} | {rule.summary} |\n" for rule in rules]
    return "\n".join(
        [_INTRODUCTION, "| Rule | Default | Reports |\n|---|---|---|\n" + "".join(rows), *map(page, rules)]
    )


def _files(files: Mapping[str, str | None]) -> str:
    shown = [f"==> {path}{' (deleted)' if text is None else ''}\n{_rows(text or '')}" for path, text in files.items()]
    return f"````text\n{''.join(shown)}````"


def _rows(text: str) -> str:
    """Indented, so that an example's merge markers are not taken for real ones; what is invisible is spelt out."""
    rows = ["".join(each if each.isprintable() else ascii(each)[1:-1] for each in row) for row in text.splitlines()]
    return "".join(f"    {row[:_LONGEST_ROW]}{'...' * (len(row) > _LONGEST_ROW)}".rstrip() + "\n" for row in rows)
