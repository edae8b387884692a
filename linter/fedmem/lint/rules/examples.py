"""Files that several rules' examples share."""

ACME_NOTE = {"30-clients/acme/rates.md": "# Rates\n"}
NOTE = "20-domains/engineering/queues.md"


def decision(name: str, status: str = "approved", more: str = "") -> dict[str, str]:
    fields = f"id: {name}\ndate: 2026-03-15\nstatus: {status}\ndomain: engineering\nowner: me\n{more}"
    return {f"70-decisions/{name}.md": f"---\n{fields}---\n"}


def pack(use: str, avoid: str = "Drafts", validity: str = "Reviewed monthly.") -> dict[str, str]:
    text = f"Goal: Release.\n\nUse:\n- {use}\n\nAvoid:\n- {avoid}\n\nConfidence / validity: {validity}\n"
    return {"60-context-packs/release.md": text}
