"""The rules' documentation, as `fedmem explain` prints it and docs/rules.md holds it."""

from collections.abc import Mapping, Sequence

from fedmem.lint.model import Rule

_MAX_EXAMPLE_WIDTH = 100

_INTRODUCTION = """\
# Rules

`fedmem explain --all` generates this page from the rules. The examples also run as tests: each is written into a new
vault that has the clients `acme` and `globex`. [The linter](linter.md) explains how to select rules, change their
severity and silence them.
"""


def reference(rules: Sequence[Rule]) -> str:
    """Return a table of the rules, followed by each rule's page."""
    table = "| Rule | Default | Reports |\n|---|---|---|\n"
    for rule in rules:
        anchor = rule.id.replace("/", "")
        table += f"| [{rule.id}](#{anchor}) | {rule.severity} | {rule.summary} |\n"
    return "\n".join([_INTRODUCTION, table, *map(page, rules)])


def page(rule: Rule) -> str:
    """Return one rule's description and examples, as Markdown."""
    status = f"{rule.severity.title()}."
    if rule.fixable:
        status += " Fixable with `--fix`."
    paragraphs = [f"## {rule.id}", f"{rule.summary} {rule.why}", status]

    if rule.bad:
        paragraphs += ["Reported:", _example(rule.bad)]
    # A file that is the same in both examples is shown only once.
    good = {path: text for path, text in rule.good.items() if rule.bad.get(path, "") != text}
    if good:
        paragraphs += ["Not reported:", _example(good)]
    return "\n\n".join(paragraphs) + "\n"


def _example(files: Mapping[str, str | None]) -> str:
    lines = ["````text"]
    for path, text in files.items():
        if text is None:
            lines.append(f"==> {path} (deleted)")
        else:
            lines.append(f"==> {path}")
            lines += map(_example_line, text.splitlines())
    lines.append("````")
    return "\n".join(lines)


def _example_line(line: str) -> str:
    """Escape invisible characters and cut a long line. Indent it, so that an example's merge markers are inert."""
    line = "".join(map(_escape, line))
    if len(line) > _MAX_EXAMPLE_WIDTH:
        line = line[:_MAX_EXAMPLE_WIDTH] + "..."
    return f"    {line}".rstrip()


def _escape(character: str) -> str:
    return character if character.isprintable() else ascii(character).strip("'")
