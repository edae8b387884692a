"""Example files that several rules share. Each function returns a map from a path to its text."""

NOTE = "20-domains/engineering/queues.md"
ACME_NOTE = {"30-clients/acme/rates.md": "# Rates\n"}


def decision(name: str, status: str = "approved", more: str = "") -> dict[str, str]:
    """Return a valid decision. `more` holds further lines of frontmatter."""
    fields = f"id: {name}\ndate: 2026-03-15\nstatus: {status}\ndomain: engineering\nowner: me\n{more}"
    return {f"70-decisions/{name}.md": f"---\n{fields}---\n"}


def pack(use: str, avoid: str = "Drafts", validity: str = "Reviewed monthly.") -> dict[str, str]:
    """Return a context pack with one Use bullet and one Avoid bullet."""
    text = f"Goal: Release.\n\nUse:\n- {use}\n\nAvoid:\n- {avoid}\n\nConfidence / validity: {validity}\n"
    return {"60-context-packs/release.md": text}
