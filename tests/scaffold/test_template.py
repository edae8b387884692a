"""What `copier copy` gives, with no help from fedmem."""

import json
import re
import shutil
import tomllib

import pytest
import yaml

from fedmem.vault import layout
from fedmem.vault.cache import Cache
from fedmem.vault.config import load_config
from tests.scaffold.making import commit_through_hooks, contents, copy, pin_of
from tests.support import AGENT, Folder, decision

ODD_OWNER = 'Zoë "Z" O\'Neil: #1 \\ {{ 7*7 }} 🦉'
MATRIX = {
    "defaults": {},
    "bare": {"domains": "", "adapters": [], "ci": "none"},
    "accents": {
        "owner": ODD_OWNER,
        "domains": " Engineering , Escrita Técnica,हिन्दी, R&D (new), ",
        "projects": "Site Novo, no, 010",
        "clients": "Açme Corp, O'Neil + Co, 2024",
        "adapters": ["claude", "hermes"],
        "ci": "gitlab",
    },
    "one agent": {"domains": "law", "projects": "case", "adapters": ["windsurf"]},
}


@pytest.mark.slow
@pytest.mark.parametrize("answers", MATRIX.values(), ids=MATRIX)
def test_copy_install_commit_leaves_nothing_to_report(source, tmp_path, answers):
    vault = copy(source.root, tmp_path / "my vault", **answers)
    vault.git("init", "-q")
    assert vault.run("pre-commit", "install").returncode == 0

    code, output = commit_through_hooks(vault)

    assert code == 0, output
    assert "Memory-Actor: human" in vault.git("log", "-1", "--format=%B")
    assert vault.findings() == []
    checklist = vault.json("checklist")["items"]
    assert len(checklist) == 11
    assert [item for item in checklist if item["status"] == "fail"] == []
    tracked = vault.git("ls-files", "-z").split("\0")
    assert set(layout.FOLDERS) <= {path.partition("/")[0] for path in tracked}
    for kind, folder in (("domains", layout.DOMAINS), ("projects", layout.PROJECTS), ("clients", layout.CLIENTS)):
        names = {name.strip() for name in yaml.safe_load(vault.read(".copier-answers.yml"))[kind].split(",")}
        assert {layout.member_of(path, folder) for path in tracked} - {None} == names - {""}
    assert tomllib.loads(vault.read(".fedmem.toml"))["owner"] == answers.get("owner", "Me")


@pytest.mark.slow
def test_the_hooks_refuse_what_they_should_and_pass_the_rest(vault, token):
    vault.run("pre-commit", "install")
    pack = vault.read("60-context-packs/code-work.md").replace("RULES.md", "GONE.md")
    refused = [
        ("70-decisions/db.md", decision("db", "aproved"), None, "`aproved` is not a valid status for a decision"),
        ("60-context-packs/code-work.md", pack, None, "GONE.md"),
        ("20-domains/writing/keys.md", f"The token is {token}\n", None, "secret/"),
        ("00-global/RULES.md", "# Rules\n", AGENT, "90-inbox"),
    ]
    for path, content, env, expected in refused:
        vault.write(path, content)
        code, output = commit_through_hooks(vault, env)
        assert (code, path in output, expected in output, token in output) == (1, True, True, False), output
        vault.git("reset", "-q", "--hard")

    assert vault.fedmem("propose", "Deploys go out on Tuesdays.", env=AGENT).returncode == 0
    assert commit_through_hooks(vault, AGENT)[0] == 0
    assert "Memory-Actor: agent" in vault.git("log", "-1", "--format=%B")


@pytest.mark.parametrize(
    ("answers", "reason"),
    [
        ({"domains": "ok, ../up"}, "cannot name a folder"),
        ({"clients": "[[Acme]]"}, "cannot name a folder"),
        ({"clients": "Acme Corp, acme-corp"}, "is there twice"),
        ({"projects": ".git"}, "must start with a letter"),
        ({"projects": "README.md"}, "must not end"),
        ({"projects": "aux"}, "Windows reserves"),
        ({"domains": "a\u202eb"}, "invisible"),
        ({"domains": "x" * 61}, "longer than 60"),
        ({"owner": "two\nlines"}, "one line"),
        ({"linter_repo": "https://example.org/${{ github.token }}"}, "no $ in it"),
        ({"linter_repo": "--upload-pack=x"}, "a git URL or an absolute path"),
        ({"linter_repo": "https://me:word@example.org/fedmem"}, "password"),
    ],
)
def test_an_unsafe_answer_is_refused_with_the_reason(source, tmp_path, answers, reason):
    with pytest.raises(ValueError, match=re.escape(reason)):
        copy(source.root, tmp_path / "vault", **answers)
    assert not (tmp_path / "vault").exists()


def test_the_contract_is_short_and_names_no_agent(pristine):
    contract = pristine.read(layout.CONTRACT)
    assert len(contract.encode()) < 3000
    assert not re.search("(?i)claude|codex|cursor|windsurf|gemini|copilot|opencode|hermes|obsidian", contract)
    assert all(words in contract for words in ("90-inbox", "RULES.md", "approved", "superseded"))


def test_only_the_chosen_agents_get_files(source, tmp_path):
    vault = copy(source.root, tmp_path / "vault", adapters=["gemini"], ci="none")
    assert {entry.name for entry in vault.root.iterdir() if entry.name not in layout.FOLDERS} == {
        ".fedmem-start",
        *(".copier-answers.yml", ".fedmem.toml", ".gitattributes", ".gitignore", ".pre-commit-config.yaml"),
        *("README.md", "AGENTS.md", "GEMINI.md", ".gemini"),
    }


def test_agents_hooks_are_silent_where_fedmem_is_missing(pristine, without_fedmem):
    settings = [json.loads(content) for path, content in contents(pristine).items() if path.endswith(".json")]
    commands = set(re.findall(r'"(?:command|bash)": "([^"]*fedmem[^"]*)"', json.dumps(settings)))
    assert {re.search(r"fedmem hook (\w+)", command)[1] for command in commands} == {
        "claude",
        "codex",
        "gemini",
        "copilot",
    }
    for command in commands:
        result = pristine.run("sh", "-c", command, env=without_fedmem, stdin="{}")
        assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_the_vaults_own_hook_stops_an_agents_write(vault):
    (entry,) = json.loads(vault.read(".claude/settings.json"))["hooks"]["PreToolUse"]
    payload = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(vault.root), "tool_name": "Write"}
    payload["tool_input"] = {"file_path": str(vault.root / layout.RULES), "content": ""}
    result = vault.run("sh", "-c", entry["hooks"][0]["command"], stdin=json.dumps(payload))
    assert json.loads(result.stdout)["hookSpecificOutput"]["permissionDecision"] == "deny"


def test_private_files_are_ignored(vault):
    private = [".env", "10-projects/app/.env.local", "90-inbox/locks/app/SESSION.lock", "00-global/.a.fedmem-tmp"]
    for path in [*private, ".obsidian/workspace.json", ".obsidian/plugins/x/data.json", ".trash/old.md"]:
        vault.write(path, "x")
    assert vault.git("status", "--porcelain") == ""


def test_a_relative_source_is_pinned_by_its_full_path(source, tmp_path):
    result = source.run("copier", "copy", "--defaults", ".", tmp_path / "vault")
    assert pin_of(Folder(tmp_path / "vault")) == (source.root.as_posix(), source.git("rev-parse", "HEAD"))
    assert all(words in result.stderr for words in ("pre-commit install", "private", "second machine cannot reach"))


@pytest.mark.slow
def test_a_dirty_source_is_pinned_to_its_last_real_commit(upstream, tmp_path):
    upstream.write("stray.txt", "x")
    result = upstream.run("copier", "copy", "--defaults", ".", tmp_path / "vault")
    vault, commit = Folder(tmp_path / "vault"), upstream.git("rev-parse", "HEAD")
    assert pin_of(vault)[1] == yaml.safe_load(vault.read(".copier-answers.yml"))["_commit"] == commit
    assert "had uncommitted changes" in result.stderr


@pytest.mark.slow
def test_copying_over_a_folder_keeps_the_users_files(source, tmp_path):
    folder = Folder(tmp_path / "notes")
    folder.write("AGENTS.md", "Mine\n")
    source.run("copier", "copy", "--defaults", "--overwrite", ".", folder.root)
    assert (folder.read("AGENTS.md"), (folder.root / layout.CONTRACT).is_file()) == ("Mine\n", True)


@pytest.mark.slow
def test_an_entry_in_the_contracts_form_reaches_review(vault):
    form = vault.read(layout.CONTRACT).split("```")[1]
    vault.append(layout.DROP_BOX, form.replace("YYYY-MM-DD", "2026-03-15"))
    (waiting,) = vault.json("review", "--list")["suggestions"]
    assert (waiting["text"].strip(), waiting["risk"]) == ("What to remember, and why.", "medium")


def test_a_download_with_no_history_still_commits(source, tmp_path):
    download = shutil.copytree(source.root, tmp_path / "download", ignore=shutil.ignore_patterns(".git"))
    vault = copy(download, tmp_path / "vault")
    vault.git("init", "-q")
    vault.run("pre-commit", "install")
    code, output = commit_through_hooks(vault)
    assert (code, "Memory-Actor: human" in vault.git("log", "--format=%B")) == (0, True), output
    assert vault.fedmem("update", "--from", source.root).returncode == 0
    assert pin_of(vault) == (source.root.as_posix(), source.git("rev-parse", "HEAD"))


@pytest.mark.slow
def test_the_settings_shown_as_comments_are_the_real_defaults(pristine):
    shown = pristine.read(layout.CONFIG)
    enabled = re.sub(r"(?m)^# (?=\[|\w+ = )", "", shown)
    assert "\n[inbox]" in enabled
    assert load_config(enabled.encode(), Cache(None)).values == load_config(shown.encode(), Cache(None)).values
