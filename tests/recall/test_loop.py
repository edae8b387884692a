"""What an agent proposes in one call, and a person approves, is in the next brief."""

import json

import pytest

from tests.support import Folder

AGENT = {"FEDMEM_ACTOR": "agent"}
PREFERENCE = "Never run the seeds, because I load my own fixtures, and they take a long time to build again by hand."
DECISION = "Price reductions are stored in basis points, in integer columns that end in _bp, and never in floats."
FACT = "Staging is rebuilt every night."


def succeed(folder, *arguments, **options):
    result = folder.fedmem(*arguments, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.slow
@pytest.mark.parametrize(("project", "where"), [("site", "code"), ("own", "code"), ("site", "elsewhere")])
def test_what_is_proposed_and_approved_is_in_the_next_brief(vault, tmp_path, project, where):
    vault.write("10-projects/own/PROJECT.md", "# own\n")
    vault.commit()
    folders = {name: Folder(tmp_path / name) for name in ("code", "elsewhere")}
    for folder in folders.values():
        folder.root.mkdir()
    code = folders["code"]
    code.git("init", "-q")
    succeed(code, "connect", "claude", "--project", project, "--vault", vault.root, "--yes")

    ids = []
    for arguments in ([PREFERENCE, "--type", "preference"], [DECISION, "--type", "decision"], [FACT]):
        answer = succeed(folders[where], "propose", *arguments, env=AGENT)
        assert answer.count("\n") == 1 and len(answer) < 60
        ids.append(answer.split()[2].rstrip("."))
    assert "seeds" not in succeed(code, "brief", env=AGENT)
    for suggestion in ids:
        succeed(vault, "review", "--approve", suggestion)

    start = {"hook_event_name": "SessionStart", "session_id": "one", "cwd": str(code.root), "source": "startup"}
    answer = succeed(code, "hook", "claude", stdin=json.dumps(start))
    told = json.loads(answer)["hookSpecificOutput"]["additionalContext"]
    [decided] = code.json("list", "--type", "decision", env=AGENT)["notes"]
    assert f"\n- {PREFERENCE}\n" in told and f"\n- {decided['date']} {DECISION}\n" in told and FACT in told


@pytest.mark.slow
def test_a_suggestion_approved_into_a_rules_file_is_a_rule(vault):
    for text in ("Squash before merging.", "Tag every release."):
        suggestion = vault.json("propose", text, "--project", "site", "--type", "preference")["id"]
        succeed(vault, "review", "--approve", suggestion, "--to", "10-projects/site/RULES.md")
    told = succeed(vault, "brief", "--project", "site")
    assert told.endswith("## Rules in force\n- Squash before merging.\n- Tag every release.\n</fedmem-memory>\n")
