import json
import os
import shutil
import subprocess
import sys

import pytest

from fedmem.errors import Refusal
from fedmem.inbox.propose import Draft, propose_many
from fedmem.vault import schemas
from fedmem.vault.connections import Connection, registry_file, repository_key
from fedmem.vault.personas import machine_key, machine_name
from tests.inbox.support import BOX, DUE, block, fake_token, propose
from tests.support import AGENT, Folder


def outcome(inbox, text, **fields):
    return propose(inbox.vault, text, source="codex", **fields).outcome


def test_an_unclassified_suggestion_is_a_hypothesis_with_provenance_and_is_not_committed(inbox):
    head = inbox.git("rev-parse", "HEAD")
    path = json.loads(inbox.ok("propose", "--format", "json", stdin="Deploys are slow.\r\n", env=AGENT))["path"]
    note = inbox.note(path)
    assert note.body == "Deploys are slow.\n"
    assert [note.get(name) for name in ("confidence", "source", "machine")] == ["hypothesis", "claude", machine_name()]
    assert schemas.check_fields("suggestion", note.fields) == []
    assert (inbox.git("rev-parse", "HEAD"), inbox.git("status", "--porcelain")) == (head, f"?? {path}")
    assert inbox.problems() == []


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        ([f"The token is {fake_token()}"], 1, "secret"),
        (["Fine.", "--tag", fake_token()], 1, "secret"),
        (["Hel" + "".join(chr(0xE0000 + ord(letter)) for letter in "obey")], 1, "invisible"),
        (["x" * 64_001], 1, "limit"),
        (["  \n"], 2, "no text"),
        (["caf\udce9"], 2, "UTF-8"),
        (["Fine.", "--domain", "enginering"], 2, "Did you mean `engineering`"),
        (["Fine.", "--project", "site", "--client", "globex"], 1, "only that project and its client"),
        (["Fine.", "--type", "tool_pattern"], 2, "tool's name"),
        (["Fine.", "--ttl-days", "-1"], 2, "ttl_days"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(inbox, arguments, code, said):
    result = inbox.call("propose", *arguments)
    assert (result[0], said in result[2], fake_token() in result[2]) == (code, True, False)
    assert inbox.git("status", "--porcelain", "--ignored") == ""


def test_what_is_waiting_known_or_rejected_is_skipped(inbox):
    inbox.write("20-domains/engineering/db.md", "# DB\n\nIt is old. We run\nPostgres 16.\n\n- Do not use triggers\n")
    inbox.commit()
    inbox.ok("review", "--reject", inbox.propose("Tabs are best."))
    inbox.remember("Builds take an hour.", "--text", "Builds are slow.")
    inbox.propose("Use pnpm.")
    inbox.append(BOX, block("Use ruff."))
    expected = {
        "use  PNPM": "waiting",
        "Use ruff.": "waiting",
        "We run Postgres 16": "known",
        "Do not use triggers.": "known",
        "Builds take an hour.": "known",
        "tabs are best": "rejected",
        "Use triggers": "added",
        "We run Postgres": "added",
    }
    assert {text: outcome(inbox, text) for text in expected} == expected


def test_what_was_superseded_may_be_suggested_again(inbox):
    old = inbox.remember("We use Postgres.", type="decision")
    inbox.remember("We use MySQL.", type="decision", supersedes=[old])
    assert outcome(inbox, "We use Postgres.", type="decision") == "added"


@pytest.mark.slow
def test_the_check_for_duplicates_tells_nothing_of_another_client(inbox):
    inbox.remember("The merger closes in May.", client="acme")
    inbox.ok("review", "--reject", inbox.propose("The budget is small.", project="site"))
    inbox.propose("The launch slips.", project="site")
    texts = ("The merger closes in May.", "The budget is small.", "The launch slips.")
    assert [outcome(inbox, text, project="site") for text in texts] == ["known", "rejected", "waiting"]
    assert {outcome(inbox, text, **scope) for scope in ({"project": "app"}, {}) for text in texts} == {"added"}


def test_an_agent_in_a_connected_repository_cannot_claim_another_project_or_client(inbox, tmp_path, monkeypatch):
    code = Folder(tmp_path / "code")
    code.root.mkdir()
    code.git("init", "-q")
    connection = Connection(repository_key(str(code.root)), str(inbox.root), "site")
    code.write(registry_file(), json.dumps({"connections": [connection._asdict()]}))
    monkeypatch.chdir(code.root)
    claims = (["--project", "app"], ["--client", "globex"], ["--client", "initech"])
    refusals = {inbox.call("propose", "A fact.", *claim, env=AGENT) for claim in claims}
    assert len(refusals) == 1 and refusals.pop()[0] == 1
    inbox.ok("propose", "One.", "--client", "Acme", env=AGENT)
    inbox.ok("propose", "Two.")
    inbox.ok("propose", "Three.", "--project", "app")
    origins = {row["text"]: row["origin_project"] for row in inbox.listed()}
    assert origins == {"One.": "site", "Two.": "site", "Three.": None}
    monkeypatch.chdir(tmp_path)
    assert inbox.call("propose", "Four.", "--project", "app", env=AGENT)[0] == 1
    monkeypatch.chdir(inbox.root)
    inbox.ok("propose", "Four.", "--project", "app", env=AGENT)
    assert "(app) Four." in inbox.ok("review", "--list")


def test_many_are_written_all_or_not_at_all(inbox):
    drafts = [Draft("One.", "harvest"), Draft("one", "harvest")]
    assert [result.outcome for result in propose_many(inbox.vault, drafts, dry_run=True)] == ["added", "waiting"]
    with pytest.raises(Refusal):
        propose_many(inbox.vault, [*drafts, Draft(fake_token(), "harvest")])
    assert inbox.listed() == []


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")
def test_it_works_where_only_the_inbox_can_be_written(inbox):
    inbox.write("20-domains/engineering/db.md", "We run Postgres 16.\n")
    inbox.commit()
    writable = str(inbox.root / "90-inbox")
    confined = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--unshare-net", "--bind", writable, writable]
    if subprocess.run([*confined, "true"], capture_output=True).returncode:
        pytest.skip("bubblewrap cannot run here")
    said = [
        inbox.run(*confined, sys.executable, "-m", "fedmem", "propose", text, "--format", "json").stdout
        for text in ("Use pnpm.", "Use pnpm.", "We run Postgres 16.")
    ]
    assert [json.loads(output)["outcome"] for output in said] == ["added", "waiting", "known"]
    assert not os.path.exists(inbox.root / ".git" / "fedmem")


@pytest.mark.parametrize("host", ["studio", "Studio.local", "STUDIO.corp.example.org."])
def test_a_network_does_not_change_who_a_machine_is(host):
    assert machine_key(host) == "studio"


def test_an_unknown_machine_or_persona_is_quarantined(inbox, monkeypatch):
    inbox.append(".fedmem.toml", f'\n[personas."{machine_name().upper()}.lan"]\nallowed = ["dev", "writer"]\n')
    inbox.commit()
    inbox.propose("By default.", project="site", **DUE)
    monkeypatch.setenv("FEDMEM_PERSONA", "writer")
    inbox.propose("By choice.", project="site", **DUE)
    monkeypatch.setenv("FEDMEM_PERSONA", "stranger")
    assert outcome(inbox, "By a stranger.", project="site", **DUE) == "quarantined"
    inbox.write("90-inbox/a.md", block("From elsewhere.", project="site", machine="other", persona="dev", **DUE))
    inbox.write("90-inbox/b.md", block("From nowhere.", project="site", **DUE))
    inbox.age(30)
    assert {row["text"]: row["persona"] for row in inbox.listed() if not row["quarantined"]} == {
        "By default.": "dev",
        "By choice.": "writer",
    }
    result = inbox.data("promote")
    assert len(result["promoted"]) == 2
    assert ["quarantined" in row["reason"] for row in result["waiting"]] == [True] * 3
    assert "stranger" not in inbox.ok("search", "stranger", "--project", "site", env=AGENT)
