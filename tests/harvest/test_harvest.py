import os
import shutil

import pytest

from fedmem import Memory
from fedmem.access import Access
from fedmem.actor import PERSON
from fedmem.agents.transcripts import AGENTS_WITH_TRANSCRIPTS
from fedmem.api.capture import capture_turn
from fedmem.capture.harvest import Options, harvest
from fedmem.errors import FedmemError
from fedmem.vault.vault import Vault
from tests.harvest.machine import SECRET, age, claude_record, decision_in, suggestions
from tests.support import AGENT, HERMES, Folder

DECISION = "We decided to use Postgres for orders."
OTHER = "We chose Redis for sessions."


def run(machine, **options):
    return harvest(Vault(machine.vault.root), Access(PERSON), Options(**options), print)


def files(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.slow
def test_six_agents_are_harvested_once_and_only_read(machine, vault):
    for agent in AGENTS_WITH_TRANSCRIPTS:
        machine.install(agent)
    before = files(machine.home.root)
    assert "Proposed 6 suggestions" in vault.fedmem("harvest").stdout
    found = suggestions(vault)
    assert set(found) == {decision_in(agent) for agent in AGENTS_WITH_TRANSCRIPTS}
    for agent in AGENTS_WITH_TRANSCRIPTS:
        fields = found[decision_in(agent)]
        assert (fields["source"], fields["runtime"], fields["project"]) == (agent, agent, "site")
        assert fields["captured"] and fields["model"] and fields["source_hash"] and fields["session"]
    second = vault.json("harvest")
    assert (second["suggestions"], second["counts"]["unchanged"], second["counts"]["read"]) == ([], 6, 0)
    assert files(machine.home.root) == before
    assert len(vault.git("status", "--porcelain").splitlines()) == 6
    assert vault.findings() == []


def test_skipped_records_are_counted(machine, vault):
    file = machine.talk(machine.site, DECISION)
    machine.home.append(file, '{"type": "new"}\n{"type": "assistant", "mess')
    age(file)
    output = vault.fedmem("harvest").stdout
    assert "cut off: 1" in output and "unknown: 1" in output
    assert list(suggestions(vault)) == [DECISION]


def test_a_dry_run_writes_nothing_and_foretells_the_real_one(machine, vault):
    machine.talk(machine.site, DECISION, "Fine.", DECISION)
    foretold = [draft.text for draft, _ in run(machine, dry_run=True).added]
    assert vault.git("status", "--porcelain") == "" and not list(vault.root.rglob("harvest.*"))
    assert foretold == [draft.text for draft, _ in run(machine).added] == [DECISION]
    assert run(machine, dry_run=True).stats["unchanged"] == 1


def test_a_transcript_that_is_being_written_waits(machine, vault):
    file = machine.talk(machine.site, DECISION)
    os.utime(file)
    assert run(machine).stats["waiting"] == 1 and suggestions(vault) == {}
    age(file)
    assert len(run(machine).added) == 1


def test_what_was_taken_is_not_taken_again_even_once_deleted(machine, vault):
    machine.talk(machine.site, DECISION, "Fine.")
    ((_, proposed),) = run(machine).added
    (vault.root / proposed.path).unlink()
    file = machine.talk(machine.site, OTHER)
    age(shutil.copy(file, file.with_name("resumed.jsonl")))
    run(machine)
    assert list(suggestions(vault)) == [OTHER]


def test_what_a_hook_captured_is_not_proposed_again(machine, vault):
    machine.install("claude")
    capture_turn(Memory(vault.root), decision_in("claude"), source="claude", project="site")
    assert run(machine).stats["repeated"] == 1 and list(suggestions(vault)) == [decision_in("claude")]


def test_each_conversation_stays_with_its_own_project(machine, vault, tmp_path):
    elsewhere = Folder(machine.home.root / "code" / "elsewhere")
    shutil.copytree(machine.other.root, elsewhere.root)
    machine.connect(elsewhere, "site", vault=tmp_path / "another-vault")
    machine.talk(elsewhere, "We chose Oracle in another vault.")
    machine.talk(machine.other, "We chose Oracle in no vault.")
    machine.talk(machine.app, OTHER)
    wandering = machine.talk(machine.site, DECISION)
    machine.home.append(wandering, claude_record("user", "We chose Oracle after a cd.", machine.app.root))
    machine.home.append(wandering, claude_record("user", "We chose Oracle nowhere.", "/\0"))
    age(wandering)
    run(machine)
    assert {text: fields["project"] for text, fields in suggestions(vault).items()} == {DECISION: "site", OTHER: "app"}


def test_worktrees_and_subfolders_belong_to_their_repository(machine, vault):
    machine.site.commit()
    machine.site.git("worktree", "add", "-q", "../linked")
    machine.talk(Folder(machine.home.root / "code" / "linked"), DECISION)
    machine.talk(Folder(machine.site.root / "since" / "deleted"), OTHER)
    assert [draft.project for draft, _ in run(machine).added] == ["site", "site"]


def test_another_clone_at_a_connected_path_is_not_connected(machine, vault):
    assert machine.other.fedmem("connect", "--project", "app", "--vault", vault.root, "--yes", "claude").returncode == 0
    machine.talk(machine.other, DECISION)
    assert len(run(machine, dry_run=True).added) == 1
    (machine.other.root / ".git").rename(machine.home.root / "old.git")
    machine.other.git("init", "-q")
    assert run(machine).added == []


def test_an_agent_harvests_only_its_own_project(machine, vault):
    machine.talk(machine.site, DECISION)
    machine.talk(machine.app, OTHER)
    machine.home.write(f"{HERMES}/memories/MEMORY.md", "About any client.")
    assert [row["text"] for row in machine.site.json("harvest", "--native", env=AGENT)["suggestions"]] == [DECISION]
    assert vault.fedmem("harvest", "--dry-run", env=AGENT).returncode == 1


def test_an_agent_does_not_harvest_another_project_that_has_moved(machine, vault):
    assert machine.other.fedmem("connect", "--project", "app", "--vault", vault.root, "--yes", "claude").returncode == 0
    machine.talk(machine.other, OTHER)
    machine.other.root.rename(machine.other.root.with_name("moved"))
    assert machine.site.json("harvest", env=AGENT)["suggestions"] == []
    assert [draft.text for draft, _ in run(machine).added] == [OTHER]


def test_a_secret_is_neither_stored_nor_printed(machine, vault):
    machine.talk(machine.site, f"We decided to use the token {SECRET} for deploys. We chose \x1b[31mRedis for queues.")
    result = vault.fedmem("harvest")
    assert "secret, hidden text or length: " in result.stdout
    assert SECRET not in result.stdout + result.stderr and "\x1b" not in result.stdout
    assert not any(SECRET.encode() in data for data in files(vault.root).values())


def test_a_project_that_is_gone_holds_up_no_other_and_is_tried_again(machine, vault):
    machine.connect(machine.app, "renamed")
    machine.talk(machine.app, OTHER)
    machine.talk(machine.site, DECISION)
    result = vault.fedmem("harvest")
    assert result.returncode == 2 and "no project `renamed`" in result.stderr
    assert list(suggestions(vault)) == [DECISION]
    vault.write("10-projects/renamed/PROJECT.md", "# renamed\n")
    assert [draft.text for draft, _ in run(machine).added] == [OTHER]


def test_new_cues_are_tried_on_old_conversations(machine, vault):
    machine.talk(machine.site, "Entschieden: Redis.")
    assert run(machine).added == []
    vault.write(".fedmem.toml", 'format = 1\n[capture.cues]\ndecision = ["entschieden"]\n')
    machine.vault.commit()
    assert len(run(machine).added) == 1


def test_a_suggestion_tells_when_it_was_said(machine, vault):
    machine.talk(machine.site, DECISION)
    run(machine)
    assert suggestions(vault)[DECISION]["said"] == "2024-05-04"


def test_one_agent_can_be_named(machine):
    machine.install("claude")
    machine.install("codex")
    assert {draft.source for draft, _ in run(machine, agents=["codex"]).added} == {"codex"}


def test_a_damaged_or_lost_record_is_rebuilt_and_repeats_nothing(machine, vault):
    machine.talk(machine.site, DECISION)
    run(machine)
    (record,) = vault.root.rglob("harvest.sqlite")
    record.write_text("damaged " * 100)
    report = run(machine)
    assert (report.added, report.counts["read"]) == ([], 1)
    assert run(machine).counts["unchanged"] == 1
    record.unlink()
    assert run(machine).added == []


def test_a_record_that_cannot_be_opened_is_an_error(machine, vault):
    (Vault(vault.root).state_dir / "harvest.sqlite").mkdir(parents=True)
    with pytest.raises(FedmemError, match="can be written"):
        run(machine)


def test_with_nothing_connected_it_says_what_to_do(vault):
    result = vault.fedmem("harvest")
    assert result.returncode == 2 and "fedmem connect" in result.stderr
