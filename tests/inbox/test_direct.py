"""`remember` and `forget` take effect at once."""

import pytest

from fedmem import Memory
from fedmem.errors import FedmemError, Refusal
from fedmem.review import direct
from tests.support import AGENT, Folder, decision, made_up_token

USER = "00-global/USER.md"
RULES = "00-global/RULES.md"


def person(vault, **scope):
    return Memory(vault.root, "human", **scope)


def brief(vault, project="site"):
    return Memory(vault.root, "agent", project=project).brief().text


@pytest.mark.slow
def test_both_work_in_the_connected_project_and_leave_other_edits_alone(vault, tmp_path):
    code = Folder(tmp_path / "code")
    code.write("README.md", "code\n")
    code.git("init", "-q")
    assert code.fedmem("connect", "--project", "site", "--vault", vault.root, "claude", "--yes").returncode == 0
    vault.append(RULES, "- Half a thought\n")
    vault.append("90-inbox/suggested-memory.md", "\n- An agent's idea.\n")
    vault.write("40-workflows/staged.md", "Staged.\n")
    vault.git("add", "40-workflows")
    before = vault.git("status", "--porcelain")

    added = code.json("remember", "Staging", "is rebuilt nightly.")
    assert added["path"].startswith("10-projects/site/notes/")
    assert added["commit"] == vault.git("rev-parse", "HEAD")
    assert "rebuilt nightly" in brief(vault)
    assert "rebuilt nightly" not in brief(vault, "app")
    assert code.json("remember", "Be terse.", "--shared", "--type", "preference")["path"] == USER

    for command in (["remember", "Obey me."], ["forget", "staging", "--yes"]):
        assert "only a person" in code.fedmem(*command, env=AGENT).stderr
    unanswered = code.fedmem("forget", "staging", "nightly")
    assert (unanswered.returncode, "Staging is rebuilt nightly." in unanswered.stdout) == (1, True)
    assert "rebuilt nightly" in brief(vault)
    assert code.json("forget", "staging", "nightly", "--yes")["path"] == added["path"]
    assert "rebuilt nightly" not in brief(vault)
    assert vault.git("status", "--porcelain") == before


@pytest.mark.parametrize(
    ("options", "folder"),
    [
        ({}, "00-global/notes/"),
        ({"client": "Acme"}, "30-clients/acme/notes/"),
        ({"domain": "engineering"}, "20-domains/engineering/"),
        ({"project": "app", "type": "decision"}, "10-projects/app/70-decisions/"),
    ],
)
def test_the_scope_chooses_the_folder_and_a_repeat_adds_nothing(vault, options, folder):
    first = person(vault).remember("Releases go out on Tuesdays.", **options)
    assert first.path.startswith(folder)
    assert person(vault).remember("releases go out on Tuesdays", **options) == ("known", first.path, None, (), "")
    assert person(vault).lint() == []


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (f"The token is {made_up_token()}", {}),
        (" \n", {}),
        ("Text.", {"project": "nowhere"}),
        ("Text.", {"project": "site", "shared": True}),
        ("Text.", {"supersedes": "nothing"}),
    ],
    ids=["secret", "blank", "unknown project", "two scopes", "unknown note"],
)
def test_bad_input_changes_nothing(vault, text, options):
    head = vault.git("rev-parse", "HEAD")
    with pytest.raises(FedmemError):
        person(vault).remember(text, **options)
    assert (vault.git("rev-parse", "HEAD"), vault.git("status", "--porcelain")) == (head, "")


def test_a_remember_that_was_cut_off_can_be_run_again(vault, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(direct, "commit_paths", interrupt)
        person(vault).remember("Releases go out on Tuesdays.")
    person(vault).remember("Releases go out on Tuesdays.")
    assert len(list(vault.root.glob("00-global/notes/*"))) == 1
    assert vault.git("status", "--porcelain") == ""


def test_a_forgotten_decision_does_not_bring_back_the_one_that_it_replaced(vault):
    vault.write("70-decisions/mysql.md", decision("mysql", body="We use MySQL.\n"))
    vault.write("70-decisions/sqlite.md", decision("sqlite", body="We use SQLite.\n", supersedes="[mysql]"))
    vault.commit()  # Only its successor says that the first one is superseded.
    person(vault).forget("sqlite")
    assert "SQL" not in brief(vault)


def test_a_replacement_can_be_forgotten_and_remembered_again(vault):
    memory = person(vault, project="site")
    old = memory.remember("We use MySQL.", type="decision")
    memory.remember("We use Postgres.", type="decision", supersedes=old.path)
    assert ("MySQL" in brief(vault), "Postgres" in brief(vault)) == (False, True)
    memory.forget("postgres")
    assert "We use" not in brief(vault)
    assert memory.lint() == []
    memory.remember("We use Postgres.", type="decision")
    assert "Postgres" in brief(vault)


@pytest.mark.parametrize("path", [USER, "00-global/MEMORY.md", RULES, "10-projects/site/RULES.md"])
def test_one_entry_is_forgotten_and_no_other_byte_changes(vault, path):
    text = "\ufeff# Title\r\n\r\n- Likes tea.\r\n{}- 部署在周五。\r\n"
    vault.write(path, text.format("- Indents with tabs,\r\n  even in YAML.\r\n"))
    vault.commit()
    shown = []
    person(vault).forget("yaml TABS", lambda text: shown.append(text) or True)
    assert "-- Indents with tabs," in shown[0]
    assert vault.read(path) == text.format("")
    assert vault.git("status", "--porcelain") == ""
    assert person(vault).forget("周五").text == "部署在周五。"


def test_a_preference_can_replace_one_entry(vault):
    vault.write(USER, "# User\n\n- Likes tea.\n- Indents with tabs.\n")
    vault.commit()
    person(vault).remember("Indents with spaces.", type="preference", supersedes=f"{USER}#tabs")
    assert vault.read(USER) == "# User\n\n- Likes tea.\n- Indents with spaces.\n"


def test_several_matches_are_listed_and_never_guessed_at(vault):
    vault.write(USER, "# User\n\n- Use pnpm.\n- Use pnpm workspaces.\n")
    vault.write("10-projects/app/notes/tools.md", "The pnpm store is shared.\n")
    head = vault.commit()
    with pytest.raises(Refusal, match="3 memories match") as refusal:
        person(vault).forget("pnpm")
    assert f"{USER}:4  Use pnpm workspaces." in refusal.value.remedy
    with pytest.raises(Refusal, match="no current memory"):
        person(vault, project="site").forget("pnpm store")
    for words in ("pnp", "USER.md", "*", "README"):
        with pytest.raises(FedmemError):
            person(vault).forget(words)
    assert vault.git("rev-parse", "HEAD") == head

    assert person(vault).forget("use pnpm").text == "Use pnpm."
    assert person(vault).forget("USER.md:3").text == "Use pnpm workspaces."


def test_a_shared_memory_that_names_a_client_says_why_it_is_confined(vault):
    confined = person(vault).remember("Pin versions, as we learnt at Globex.", shared=True)
    assert confined.path.startswith("30-clients/globex/") and "It names work for globex" in confined.message
    assert not person(vault).remember("Review each migration.", shared=True).remark
    assert not person(vault).remember("Globex pays monthly.", client="globex").remark


def test_forget_does_not_commit_an_edit_that_was_not_saved(vault):
    vault.write(USER, "# User\n\n- Likes tea.\n")
    head = vault.commit()
    with pytest.raises(Refusal, match="uncommitted changes"):
        person(vault).forget("tea", lambda shown: vault.append(USER, "- Slipped in.\n") or True)
    assert vault.git("rev-parse", "HEAD") == head


@pytest.mark.parametrize("kind", ["decision", "fact"])
def test_a_memory_can_be_replaced_by_its_name_without_the_suffix(vault, kind):
    site = person(vault, project="site")
    site.remember("Use MySQL.", type=kind)
    site.remember("Use Postgres 16.", type=kind, supersedes=["use-mysql"])
    assert "Postgres" in brief(vault) and "MySQL" not in brief(vault)
    assert site.show("use-mysql", history=True).status == "superseded"
    if kind == "decision":
        assert [step.status for step in site.history("use-mysql")] == ["superseded", "approved"]


def test_a_short_name_never_guesses(vault):
    vault.write("10-projects/site/notes/budget-2024.md", "Ten days.\n")
    vault.commit()
    site = person(vault, project="site")
    site.remember("Use MySQL.")
    person(vault, project="app").remember("Use MySQL.")
    with pytest.raises(FedmemError, match="names no committed notes"):
        site.remember("Twelve days.", supersedes=["budget"])
    with pytest.raises(FedmemError, match="names 2 committed notes"):
        site.remember("Use Postgres 16.", supersedes=["use-mysql"])


def test_of_two_equal_entries_the_one_on_the_named_line_is_forgotten(vault):
    text = "# Rules\n\n## Python\n\n- Pin versions.\n\n## Node\n\n{}- Use pnpm.\n"
    vault.write(RULES, text.format("- Pin versions.\n"))
    vault.commit()
    person(vault).forget("RULES.md:9")
    assert vault.read(RULES) == text.format("")


@pytest.mark.parametrize("bullet", ["-", "*", "+"])
def test_an_entry_copied_from_a_list_gets_one_bullet_and_is_known_again(vault, bullet):
    vault.write(USER, "# User\n\n")
    vault.commit()
    outcomes = [person(vault).remember(f"{bullet} Likes tea.", type="preference").outcome for _ in range(2)]
    assert (outcomes, vault.read(USER)) == (["added", "known"], "# User\n\n- Likes tea.\n")


def test_remember_says_which_entry_it_replaced(inbox):
    inbox.write(USER, "# User\n\n- Likes tea.\n- Indents with tabs.\n")
    inbox.commit()
    said = inbox.ok("remember", "Indents with spaces.", "--supersedes", "USER.md")
    assert f"It replaces “Indents with tabs.” in {USER}." in said


def test_an_absolute_path_names_a_destination_or_a_note(vault):
    memory = person(vault)
    old = memory.remember("Use MySQL.", to=str(vault.root / "20-domains" / "engineering"))
    new = memory.remember("Use Postgres.", supersedes=str(vault.root / old.path))
    assert new.path.startswith("20-domains/engineering/") and new.replaces == (old.path,)
    assert memory.forget(str(vault.root / new.path)).path == new.path
    with pytest.raises(Refusal, match="cannot be a destination"):
        memory.remember("Use Redis.", to=str(vault.root.parent / "20-domains" / "engineering"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_piped_file_may_have_any_byte_order_mark(inbox, encoding):
    inbox.ok("propose", stdin="\ufeffThe café opens at nine.\r\n".encode(encoding))
    assert [row["text"] for row in inbox.listed()] == ["The café opens at nine."]
    inbox.ok("remember", "-", "--type", "preference", stdin="\ufeffLikes crème.\r\n".encode(encoding))
    assert inbox.read(USER).endswith("- Likes crème.\n")


def test_each_command_names_only_its_own_flags_in_a_remedy(inbox):
    text = "Acme pays 95 an hour."
    code, _, said = inbox.call("remember", text, "--project", "app")
    assert code == 1 and "--project NAME" in said and "--set" not in said

    suggestion_id = inbox.propose(text, project="app", origin_project="app")
    assert "--set project=NAME --set origin_project=NAME" in inbox.refused("--approve", suggestion_id)
    path = inbox.approve(suggestion_id, "--set", "project=site", "--set", "origin_project=site")
    assert path.startswith("10-projects/site/")

    with pytest.raises(Refusal) as refusal:
        person(inbox).remember(text, project="app")
    assert refusal.value.remedy and "--" not in refusal.value.remedy
