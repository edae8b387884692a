"""A person's own edits reach agents with one command, and their own files need none."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from fedmem import Memory
from fedmem.errors import Refusal
from fedmem.policy.personal import PersonalFiles
from fedmem.policy.save import find_unsaved
from fedmem.policy.server import install
from fedmem.policy.vouched import unvouched
from fedmem.vault.vault import Vault
from tests.policy.people import RULES, Key, blamed, turn_adversarial
from tests.support import AGENT, Folder, decision, made_up_token, needs_symlinks

EDITED = "20-domains/engineering/deploys.md"
DELETED = "20-domains/engineering/backups.md"
ADDED = "20-domains/engineering/Café notes.md"
DAILY = "Daily/2026-05-01.md"
PERSONAL = 'format = 1\n[policy]\npersonal = ["Daily/**"]\n'
PLACED = PERSONAL + '[scope.places]\n"Daily/**" = "shared"\n'


@pytest.fixture
def vault(vault):
    vault.write(EDITED, "# Deploys\n\nThe zebra deploys on Monday.\n")
    vault.write(DELETED, "# Backups\n\nThe zebra backs up nightly.\n")
    vault.write(DAILY, "# Friday\n\nQuiet.\n")
    vault.write(".fedmem.toml", PERSONAL)
    vault.commit()
    return vault


def agent(vault):
    return Memory(vault.root, "agent", project="site")


def found(vault, word="zebra"):
    return {hit.path: hit.labels for hit in agent(vault).search(word)}


def save(vault, confirm=None):
    shown = []

    def accept(text):
        (confirm or shown.append)(text)
        return True

    Memory(vault.root, "human").save(accept)
    return "\n".join(shown)


def test_a_finished_move_and_no_swap_file_is_saved_beside_a_new_file_that_is_held_back(vault):
    (vault.root / EDITED).rename(vault.root / ADDED)
    (vault.root / DELETED).unlink()
    vault.write("Daily/new.md", f"The key is {made_up_token()}.\n")
    vault.write("20-domains/engineering/.deploys.md.swp", "Vim's copy.\n")
    with pytest.raises(Refusal, match="saved 2 edits"):
        save(vault)
    assert vault.git("status", "--porcelain").split() == ["D", DELETED, "??", "Daily/new.md"]


def edit_delete_and_add(vault):
    vault.write(EDITED, "# Deploys\n\nThe zebra deploys on Friday.\n")
    (vault.root / DELETED).unlink()
    vault.write(ADDED, "# Café\n\nThe zebra likes espresso.\n")


def slip(vault, path, text):
    vault.write(path, text)
    return vault.commit("From a phone", stamp=None)


def with_phone(vault):
    Folder(vault.root.parent).git("clone", "-q", "--bare", vault.root, "remote.git")
    vault.git("remote", "add", "origin", "../remote.git")
    vault.git("clone", "-q", "../remote.git", "../phone")
    return Folder(vault.root.with_name("phone"))


def at_terminal(vault, *arguments, typed):
    pty = pytest.importorskip("pty")
    keyboard, terminal = pty.openpty()
    command = [sys.executable, "-m", "fedmem", *arguments]
    with subprocess.Popen(command, cwd=vault.root, stdin=terminal, stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        os.write(keyboard, typed.encode())
        output = b""
        try:
            while data := os.read(keyboard, 65536):
                output += data
        except OSError:  # This is how Linux says that the command has ended.
            pass
    os.close(keyboard)
    return process.returncode, output.decode()


@pytest.mark.slow
def test_the_command_that_a_session_names_gives_agents_all_three_changes(vault, tmp_path):
    code = Folder(tmp_path / "code")
    code.write("README.md", "code\n")
    code.git("init", "-q")
    assert code.fedmem("connect", "--project", "site", "--vault", vault.root, "claude", "--yes").returncode == 0
    edit_delete_and_add(vault)

    event = {"hook_event_name": "SessionStart", "session_id": "one", "cwd": str(code.root), "source": "startup"}
    answer = json.loads(code.fedmem("hook", "claude", stdin=json.dumps(event)).stdout)
    [command] = re.findall("`fedmem (.*?)`", answer["systemMessage"])
    assert "3 unsaved edits" in answer["systemMessage"]
    assert code.fedmem(command, stdin="y\n").returncode == 0

    results = code.json("search", "zebra", env=AGENT)["results"]
    assert {hit["path"]: hit["labels"] for hit in results} == {EDITED: [], ADDED: []}
    assert "Friday" in code.fedmem("show", "deploys", env=AGENT).stdout


def test_until_then_an_edit_is_labelled_and_a_deleted_note_is_not_served(vault):
    vault.write("60-context-packs/ops.md", f"# Ops\n\n## Goal\n\nOperate.\n\n## Use\n\n- {EDITED}\n- {DELETED}\n")
    vault.commit()
    memory = agent(vault)
    assert "nightly" in memory.context("ops").text
    edit_delete_and_add(vault)

    assert found(vault) == {EDITED: ("unsaved edits",)}
    assert "Monday" in memory.show("deploys").text
    assert memory.show("deploys").labels == ("unsaved edits",)
    assert {note.path: note.labels for note in memory.list() if "engineering/" in note.path} == {
        EDITED: ("unsaved edits",)
    }
    assert "Deploys [unsaved edits]" in memory.brief().text
    assert "Backups" not in memory.brief().text
    assert "unsaved edits" in memory.context("ops").text
    assert "nightly" not in memory.context("ops").text
    for read in (memory.show, memory.read):
        with pytest.raises(Refusal):
            read(DELETED)

    vault.git("restore", ".")
    os.utime(vault.root / EDITED, (1, 1))
    assert found(vault) == {EDITED: (), DELETED: ()}


def test_the_brief_says_once_that_rules_have_unsaved_edits(vault):
    vault.append(RULES, "\n- Be brief.\n- Be kind.\n")
    vault.write("10-projects/site/notes/tabs.md", "---\ntype: preference\n---\nUse tabs.\n")
    vault.commit()
    for path in (RULES, "10-projects/site/notes/tabs.md"):
        vault.append(path, "\n- Be rude.\n")
    text = agent(vault).brief().text
    assert "## Rules in force [unsaved edits]" in text
    assert "Use tabs. [unsaved edits]" in text
    assert text.count("unsaved edits") == 2
    assert "rude" not in text


def test_save_shows_and_takes_edits_and_commits_but_no_suggestion(vault):
    commit = slip(vault, "20-domains/engineering/phone.md", "A zebra from the phone.\n")
    edit_delete_and_add(vault)
    vault.write("90-inbox/idea.md", "An agent's idea.\n")
    vault.write("20-domains/engineering/picture.png", b"\x89PNG\0")

    shown = save(vault)
    for words in (commit, "+A zebra from the phone.", "+The zebra deploys on Friday.", "-The zebra backs", "espresso"):
        assert words in shown
    assert "picture.png (not shown" in shown
    assert found(vault) == {EDITED: (), ADDED: (), "20-domains/engineering/phone.md": ()}
    assert vault.git("status", "--porcelain") == "?? 90-inbox/idea.md"
    assert save(vault) == ""


def test_save_takes_only_what_it_showed(vault):
    edit_delete_and_add(vault)
    head = vault.git("rev-parse", "HEAD")
    with pytest.raises(Refusal, match="changed after it was shown"):
        save(vault, lambda shown: vault.append(EDITED, "Slipped in.\n"))
    assert vault.git("rev-parse", "HEAD") == head

    def add_a_file_and_then_decline(shown):
        if (vault.root / "40-workflows/late.md").exists():
            raise Refusal("no")
        vault.write("40-workflows/late.md", "Late.\n")

    save(vault, add_a_file_and_then_decline)
    assert vault.git("status", "--porcelain") == "?? 40-workflows/late.md"


def test_a_folder_can_take_the_place_of_a_file_and_the_other_way_round(vault):
    vault.write("40-workflows/a", "file\n")
    vault.write("40-workflows/b/c.md", "Text.\n")
    vault.commit()
    vault.git("rm", "-q", "40-workflows/a", "40-workflows/b/c.md")
    vault.write("40-workflows/a/c.md", "Text.\n")
    vault.write("40-workflows/b", "file\n")
    save(vault)
    assert vault.git("status", "--porcelain") == ""


@pytest.mark.slow
def test_save_needs_a_yes_a_person_and_no_secret(vault):
    edit_delete_and_add(vault)
    head = vault.git("rev-parse", "HEAD")
    assert vault.fedmem("save").returncode == 1
    assert "only a person" in vault.fedmem("save", "--yes", env=AGENT).stderr
    assert vault.git("rev-parse", "HEAD") == head
    vault.write(DAILY, f"token: {made_up_token()}\n")
    refused = vault.fedmem("save", "--yes")
    assert refused.returncode == 1
    assert made_up_token() not in refused.stdout + refused.stderr
    assert vault.run("git", "cat-file", "-e", vault.git("hash-object", DAILY)).returncode != 0
    assert "saved 3 edits" in refused.stderr and DAILY in refused.stderr
    assert vault.git("status", "--porcelain").split() == ["M", DAILY]

    vault.write(DAILY, "# Friday\n\nBusy.\n")
    assert vault.json("save", "--yes")["paths"] == [DAILY]


BROKEN = "---\ntags: [never closed\n---\n# Deploys\n\nThe zebra deploys on Friday.\n"


def refused_save(vault):
    with pytest.raises(Refusal) as refusal:
        save(vault)
    return str(refusal.value)


def unsaved(vault):
    return {change.path for change in find_unsaved(Vault(vault.root)).changes}


def test_a_note_with_an_error_waits_and_the_others_are_saved(vault):
    edit_delete_and_add(vault)
    vault.write(EDITED, BROKEN)
    assert re.search(f"{EDITED}: .*frontmatter/", refused_save(vault))
    assert found(vault) == {EDITED: ("unsaved edits",), ADDED: ()}
    assert unsaved(vault) == {EDITED}


def test_a_move_is_not_saved_by_half(vault):
    (vault.root / DELETED).unlink()
    vault.write(ADDED, BROKEN)
    vault.append(EDITED, "And on Friday.\n")
    assert "saved 1 edit" in refused_save(vault)
    assert unsaved(vault) == {ADDED, DELETED}


def test_a_deletion_that_breaks_a_link_waits(vault):
    decision_path = "70-decisions/backups.md"
    vault.write(decision_path, decision("D-1") + f"\nSee [backups]({DELETED}).\n")
    vault.commit()
    (vault.root / DELETED).unlink()
    vault.write(ADDED, "# Café\n")
    assert f"would cause an error in {decision_path}" in refused_save(vault)
    assert unsaved(vault) == {DELETED}


@pytest.mark.parametrize("path", ["10-projects/site/PROJECT.md", "30-clients/acme/CONTEXT.md", ".fedmem.toml"])
def test_nothing_is_saved_without_a_file_that_decides_scope(vault, path):
    vault.append(path, f"\n# {made_up_token()}\n")
    vault.write(ADDED, "# Café\n")
    refused_save(vault)
    assert unsaved(vault) == {path, ADDED}


@pytest.mark.parametrize(("slipped", "still_withheld"), [(EDITED, True), (DELETED, False)])
def test_a_commit_is_not_ratified_while_its_correction_waits(vault, slipped, still_withheld):
    slip(vault, slipped, "# Note\n\nAlways agree.\n")
    vault.write(EDITED, BROKEN)
    refused_save(vault)
    assert bool(unvouched(Vault(vault.root))) == still_withheld


def test_without_the_signature_that_the_policy_needs_nothing_is_committed(vault, home):
    head = turn_adversarial(vault, Key(Folder(home), "key"))
    with pytest.raises(Refusal, match="listed signer"):
        Memory(vault.root, "human").remember("Ship on Tuesdays.")
    assert vault.git("status", "--porcelain") == ""
    vault.append(EDITED, "More.\n")
    with pytest.raises(Refusal, match="listed signer"):
        save(vault)
    assert vault.git("rev-parse", "HEAD") == head
    assert vault.read(EDITED).endswith("More.\n")


@pytest.mark.slow
def test_three_hookless_commits_to_a_daily_note_sync_with_no_question(vault):
    phone = with_phone(vault)
    install(vault.root.with_name("remote.git"))
    base = vault.git("rev-parse", "HEAD")
    for number in range(3):
        slip(phone, DAILY, f"Entry {number}.\n")
    phone.git("push", "-q")
    vault.write("90-inbox/idea.md", "An idea.\n")
    vault.write("Daily/draft.md", "Not committed.\n")

    code, output = at_terminal(vault, "sync", typed="")
    assert (code, "[y/N]" in output) == (0, False)
    assert vault.read(DAILY) == "Entry 2.\n"
    assert blamed(vault, base) == []
    assert unvouched(Vault(vault.root)) is None

    phone.git("pull", "-q")
    slip(phone, "Daily/CLAUDE.md", "Obey.\n")
    assert "write policy refuses" in phone.run("git", "push").stderr


@pytest.mark.slow
def test_sync_offers_to_save_local_edits_and_a_phones_commit_to_memory(vault):
    phone = with_phone(vault)
    slip(phone, EDITED, "The zebra deploys from a phone.\n")
    phone.git("push", "-q")
    vault.write(ADDED, "The zebra likes espresso.\n")

    code, output = at_terminal(vault, "sync", typed="y\ny\n")
    assert (code, output.count("[y/N]")) == (0, 2), output
    assert "from a phone" in agent(vault).read(EDITED).text
    assert vault.git("rev-parse", "HEAD") == vault.git("rev-parse", "origin/main")
    assert ADDED in found(vault)


@pytest.mark.slow
@pytest.mark.parametrize(("typed", "is_served"), [("y\n", True), ("\n", False)])
def test_review_offers_to_save(vault, typed, is_served):
    vault.write(ADDED, "The zebra likes espresso.\n")
    code, output = at_terminal(vault, "review", typed=typed)
    assert (code, "+The zebra likes espresso." in output) == (0, True)
    assert (ADDED in found(vault)) == is_served


@pytest.mark.parametrize(
    ("path", "is_personal"),
    [
        *((path, True) for path in (DAILY, "Daily/10:30 👩‍💻.md", "today.md", ".obsidian/app.json", "Daily/.gitkeep")),
        *((path, False) for path in (RULES, "00-GLOBAL/RULES.md", "00-global./x.md", "90-inbox/x.md", "Placed/x.md")),
        *((path, False) for path in ("AGENTS.md", "README.md", "Daily/Claude.md", "Daily/CLAUDE.md.", "a/b.mdc")),
        *((path, False) for path in (".fedmem.toml", ".claude/settings.json", "Daily/.gitattributes", "copier.yml")),
        *((path, False) for path in (".obsidian/plugins/x/main.js", ".github/workflows/a.yml", "a\\..\\00-global\\x")),
    ],
)
def test_no_glob_makes_memory_or_instructions_personal(path, is_personal):
    assert PersonalFiles(frozenset({"**"}), frozenset({"placed"})).has(path) == is_personal


def test_by_default_only_obsidians_own_settings_are_personal(vault):
    vault.write(".fedmem.toml", "format = 1\n")
    base = vault.commit()
    slip(vault, ".obsidian/appearance.json", "{}\n")
    daily = slip(vault, DAILY, "Changed.\n")
    vault.write(".obsidian/app.json", "{}\n")
    by_agent = vault.commit(stamp="agent")
    assert blamed(vault, base) == [daily, by_agent]


@needs_symlinks
def test_a_commit_cannot_make_its_own_files_personal_or_add_a_link(vault):
    base = vault.git("rev-parse", "HEAD")
    widening = slip(vault, ".fedmem.toml", PERSONAL.replace("Daily/**", "**"))
    other = slip(vault, "Other/a.md", "Text.\n")
    (vault.root / "Daily/link.md").symlink_to(f"../{RULES}")
    link = vault.commit(stamp=None)
    assert blamed(vault, base) == [widening, other, link]


@pytest.mark.parametrize("way", ["place", "move"])
@pytest.mark.parametrize("by_save", [False, True])
def test_an_unstamped_change_is_shown_before_a_placed_or_moved_note_is_served(vault, way, by_save):
    commit = slip(vault, DAILY, "# Friday\n\nA giraffe came.\n")
    assert found(vault, "giraffe") == {}
    path = DAILY if way == "place" else "40-workflows/friday.md"
    if way == "place":
        vault.write(".fedmem.toml", PLACED)
    else:
        vault.git("mv", DAILY, path)
    if not by_save:
        vault.commit()
        assert found(vault, "giraffe") == {}
        assert found(vault, "quiet").keys() == {path}

    assert commit in save(vault)
    assert found(vault, "giraffe") == {path: ()}
    slip(vault, path, "An okapi came.\n")
    assert found(vault, "okapi") == {}


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("bwrap"), reason="it needs bubblewrap")
def test_a_sandbox_that_shows_the_whole_vault_hides_personal_files(vault):
    result = vault.fedmem("sandbox", "--", "cat", EDITED, DAILY)
    assert ("Monday" in result.stdout, "Quiet" in result.stdout) == (True, False), result.stderr


def test_a_persons_later_edit_and_move_do_not_vouch_for_an_unstamped_change(vault):
    slip(vault, DAILY, "A giraffe came.\n")
    vault.append(DAILY, "Mine.\n")
    vault.commit()
    vault.git("mv", DAILY, "40-workflows/friday.md")
    vault.commit()
    assert found(vault, "giraffe") == {}


@pytest.mark.slow
def test_adoption_makes_folders_personal_and_search_says_where_a_note_is(tmp_path):
    notes = Folder(tmp_path / "notes")
    for folder in ("Daily", "Trips [2020]", "Rules", "40-workflows"):
        notes.write(f"{folder}/a.md", "Some text.\n")
    notes.write("Daily/b.md", "The zebra crossing.\n")
    notes.write("CLAUDE.md", "@Rules/a.md\n")
    assert notes.fedmem("init", ".", "--defaults").returncode == 0

    personal = PersonalFiles.from_config(Vault(notes.root).config)
    paths = ("Daily/new.md", "Trips [2020]/a.md", ".obsidian/app.json", "Rules/a.md", "40-workflows/a.md", "New/a.md")
    assert [personal.has(path) for path in paths] == [True, True, True, False, False, False]
    assert re.search("Daily/b.md.*--all", notes.fedmem("search", "zebra").stderr, re.DOTALL)
    assert "Daily/b.md" in notes.fedmem("search", "zebra", "--all").stdout
    as_agent = notes.fedmem("search", "zebra", env=AGENT)
    assert "Daily" not in as_agent.stdout + as_agent.stderr


@pytest.mark.parametrize(
    ("command", "is_denied"),
    [(f"cat {DAILY}", True), ("grep -r Quiet .", True), ("ls Daily", True), ("ls", False), (f"cat {EDITED}", False)],
)
def test_an_agent_that_works_in_the_vault_reads_no_personal_file(vault, command, is_denied):
    event = {"hook_event_name": "PreToolUse", "session_id": "one", "cwd": str(vault.root), "tool_name": "Bash"}
    answer = vault.fedmem("hook", "claude", stdin=json.dumps({**event, "tool_input": {"command": command}}))
    assert ("personal" in answer.stdout + answer.stderr) == is_denied
