"""`fedmem connect` and `disconnect`."""

import json
import os
import shutil
import sys

import pytest

from fedmem.agents.model import AGENT_NAMES
from fedmem.connect.connection import plan_connect
from fedmem.vault import plan
from fedmem.vault.connections import connection_for, connections, registry_file
from fedmem.vault.places import place_at
from fedmem.vault.vault import Vault
from tests.agents import payloads
from tests.support import AGENT, HERMES, Folder, needs_symlinks, remove_folder

SETTINGS = {
    ".claude/settings.json": '\ufeff{\r\n\t"hooks": {"Stop": [{"hooks": []}]},\r\n\t"permissions": {"deny": []}\r\n}',
    ".claude.json": '{"numStartups":3,"projects":{}}',
    ".codex/config.toml": '# Mine\r\nmodel = "x"  # why\r\n\r\n[sandbox_workspace_write]\r\nwritable_roots = ["/a"]',
    ".gemini/settings.json": '{\n  // Mine\n  "theme": "dark", /* é */\n}\n',
    ".copilot/mcp-config.json": "",
    ".config/opencode/opencode.jsonc": "{ /* Mine */ }",
    f"{HERMES}/config.yaml": "# Mine\nmodel:\n    default: x  # why\nhooks: {}\n\n# The end",
    ".cursor/hooks.json": '{"version": 1, "hooks": {}}\n',
    ".codeium/windsurf/hooks.json": "{}",
}
SKILL = "---\nname: {0}\ndescription: When to {0}.\nallowed-tools: Bash\n{1}---\n# Steps\nDo {0}.\n"


def tree(folder):
    """Every file's bytes and every folder, less fedmem's own state."""
    paths = (path for path in folder.root.rglob("*") if ".local" not in path.parts)
    return {path.relative_to(folder.root).as_posix(): path.is_file() and path.read_bytes() for path in paths}


def skills(folder, place=".claude/skills"):
    return sorted(path.name for path in (folder.root / place).glob("*"))


@pytest.fixture
def code(machine):
    return machine.repository("code")


@pytest.fixture
def settings(machine):
    for path, text in SETTINGS.items():
        machine.home.write(path, text)
    return tree(machine.home)


@pytest.fixture
def published(vault):
    for name, fields in {"all": "", "acmes": "client: acme\n", "globexs": "client: globex\n"}.items():
        vault.write(f"50-skills/published/{name}/SKILL.md", SKILL.format(name, fields))
    vault.write("50-skills/published/all/scripts/run.sh", "#!/bin/sh\n").chmod(0o755)
    vault.write("50-skills/published/all/theirs.md", "---\nclient: globex\n---\nPrivate.\n")
    vault.write("50-skills/published/all/inner/SKILL.md", SKILL.format("inner", "client: initech\n"))
    vault.write("50-skills/published/all/inner/rates.csv", "80\n")
    vault.write("50-skills/published/globexs/rates.csv", "90\n")
    vault.write("50-skills/published/doubtful.md", SKILL.format("doubtful", "status: unverified\n"))
    vault.write("50-skills/proposed/early/SKILL.md", SKILL.format("early", ""))
    vault.commit()
    vault.write("50-skills/published/uncommitted/SKILL.md", SKILL.format("uncommitted", ""))


def test_disconnect_restores_every_file_byte_for_byte(machine, vault, code, settings, published):
    before, status = tree(code), vault.git("status", "--porcelain", "--ignored")
    said = machine.connect(code, "site", "--mcp", "--diff")

    connected = tree(machine.home)
    assert [name for name, _ in connection_for(str(code.root)).agents] == list(AGENT_NAMES)
    assert [path for path in SETTINGS if connected[path] == settings[path]] == [".config/opencode/opencode.jsonc"]
    assert all(b"Mine" in connected[path] for path, text in SETTINGS.items() if "Mine" in text)
    assert all(connected[path].count(b"\n") == connected[path].count(b"\r\n") for path in list(SETTINGS)[0:3:2])
    assert "+++ " in said and "Approve fedmem's hooks with /hooks" in said and "is untested" in said
    assert code.git("status", "--porcelain") == ""
    assert vault.git("status", "--porcelain", "--ignored") == status

    assert "+++ " not in machine.connect(code, "site", "--diff")
    assert tree(machine.home) == connected

    machine.disconnect(code)
    assert tree(machine.home) == settings
    assert tree(code).keys() == before.keys()
    assert "not connected" in machine.disconnect(code)


def test_files_and_folders_that_connect_made_are_removed(machine, code):
    machine.home.write(".config/other", "")
    before = tree(machine.home)
    machine.connect(code, "site", "--mcp", *AGENT_NAMES)
    assert json.loads(machine.home.read(".cursor/hooks.json"))["version"] == 1
    machine.disconnect(code)
    assert tree(machine.home) == before


def test_changes_made_in_between_are_kept(machine, code, settings):
    edits = {
        ".claude/settings.json": ('"hooks"', '"model": "x", "hooks"'),
        ".codex/config.toml": ('"x"', '"y"'),
        ".gemini/settings.json": ("dark", "light"),
        f"{HERMES}/config.yaml": ("# The end", "# The end\nmore: 1\n"),
    }
    machine.connect(code, "site", "--mcp")
    for path, (old, new) in edits.items():
        machine.home.write(path, machine.home.read(path).replace(old, new, 1))
    machine.home.append(".config/opencode/plugins/fedmem.js", "// Mine now\n")

    said = machine.disconnect(code)

    for path, (old, new) in edits.items():
        assert machine.home.read(path) == SETTINGS[path].replace(old, new, 1)
    assert machine.home.read(".config/opencode/plugins/fedmem.js").endswith("// Mine now\n")
    assert [line.rpartition(os.sep)[2] for line in said.splitlines() if "still calls it" in line] == ["fedmem.js"]


@pytest.mark.parametrize("arguments", [[], ["--all"]])
@pytest.mark.parametrize("command", [None, "nice fedmem hook claude"])
def test_an_edited_hook_is_named_until_it_is_deleted(machine, code, arguments, command):
    machine.connect(code, "site", "claude")
    settings = json.loads(machine.home.read(".claude/settings.json"))
    handler = settings["hooks"]["Stop"][0]["hooks"][0]
    handler.update(timeout=99, command=command or handler["command"])
    file = machine.home.write(".claude/settings.json", json.dumps(settings))
    for _ in range(2):
        status, said = machine.fedmem(code, "disconnect", "--yes", *arguments)
        assert status == 0 and said.count(f"still calls it: {file}") == 1
    machine.home.write(".claude/settings.json", "{}")
    assert "still calls it" not in machine.fedmem(code, "disconnect", "--yes", *arguments)[1]


def test_hooks_that_another_machine_wrote_are_named_unless_a_repository_needs_them(machine, code):
    machine.connect(code, "site", "claude")
    shared = machine.home.read(".claude/settings.json")
    machine.disconnect(code)
    file = machine.home.write(".claude/settings.json", shared)
    machine.connect(code, "site", "claude")
    other = machine.connected("app")
    assert "still calls it" not in machine.disconnect(other) + machine.disconnect(other)
    assert f"still calls it: {file}" in machine.disconnect(code)


def test_a_copied_skill_that_was_edited_is_named_until_it_is_deleted(machine, code, published):
    machine.connect(code, "site", "claude")
    code.append(".claude/skills/all/SKILL.md", "Mine.\n")
    folder = code.root / ".claude/skills/all"
    assert [machine.disconnect(code).count(str(folder)) for _ in range(2)] == [1, 1]
    remove_folder(folder)
    assert str(folder) not in machine.disconnect(code)


def test_settings_are_restored_after_the_list_of_connections_was_deleted(machine, code):
    machine.connect(code, "site", "claude")
    os.remove(registry_file())
    assert machine.fedmem(code, "disconnect", "--all", "--yes")[0] == 0
    assert not (machine.home.root / ".claude/settings.json").exists()


def test_a_cursor_file_that_the_user_has_put_to_use_keeps_its_version(machine, code):
    machine.connect(code, "site", "cursor")
    mine = machine.home.read(".cursor/hooks.json").replace('"hooks": {', '"hooks": {"stop": [{"command": "x"}],')
    machine.home.write(".cursor/hooks.json", mine)
    machine.disconnect(code)
    assert json.loads(machine.home.read(".cursor/hooks.json")) == {"version": 1, "hooks": {"stop": [{"command": "x"}]}}


def test_a_second_settings_folder_does_not_displace_the_first(machine, monkeypatch):
    machine.connected("site")
    first = machine.home.read(".claude/settings.json")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(machine.home.root / "work"))
    machine.connected("app", "claude", "--mcp")
    assert machine.home.read(".claude/settings.json") == machine.home.read("work/settings.json") == first
    assert "--connected" in machine.home.read("work/.claude.json")


def test_another_clone_at_the_same_path_is_not_connected(machine):
    remove_folder(machine.connected("site").root)
    other = machine.repository("site-code")
    assert connection_for(str(other.root)) is None and machine.told("claude", "start", other) == ""
    machine.connect(other, "app")
    assert "project `app`" in machine.told("claude", "start", other)


def test_settings_stay_until_the_last_repository_is_disconnected(machine, vault, settings):
    apart = Folder(shutil.copytree(vault.root, machine.folder / "apart"))
    apart.append("00-global/MEMORY.md", "\n- Kept apart.\n")
    apart.commit()
    site, app = machine.connected("site", "claude", "codex"), machine.connected("app", "claude", vault=apart)
    assert "Kept apart" in machine.told("claude", "start", app)
    assert "Kept apart" not in machine.told("claude", "start", site)
    assert machine.home.read(".claude/settings.json").count('"command":') == 7

    machine.disconnect(site)
    text = machine.home.read(".claude/settings.json")
    assert text.count('"command":') == 7 and "/apart/" in text and "/vault/" not in text
    assert not (machine.home.root / ".codex/hooks.json").exists()

    remove_folder(app.root)
    assert machine.fedmem(site, "disconnect", "--yes", app.root)[0] == 0
    assert tree(machine.home) == settings


@pytest.mark.slow
def test_it_shows_the_changes_and_makes_none_without_a_yes(machine, vault, code, settings):
    arguments = ("connect", "--project", "site", "--vault", vault.root)
    asked, shown = code.fedmem(*arguments), code.fedmem(*arguments, "--dry-run")
    assert (asked.returncode, shown.returncode) == (1, 0)
    assert "hook claude" not in asked.stdout and "hook claude" in code.fedmem(*arguments, stdin="d\n").stdout
    assert "--yes" in asked.stderr and shown.stdout.endswith(asked.stdout) and "hook claude" in shown.stdout
    assert tree(machine.home) == settings


@pytest.mark.slow
def test_with_no_terminal_a_piped_answer_counts_and_no_answer_means_no(machine, vault, code, settings):
    assert code.fedmem("connect", "--project", "site", "--vault", vault.root, stdin="y\n").returncode == 0
    assert code.fedmem("disconnect", stdin="n\n").returncode == 1 and connections()
    assert code.fedmem("disconnect").returncode == 1 and connections()
    assert code.fedmem("disconnect", stdin="y\n").returncode == 0
    assert tree(machine.home) == settings


@pytest.mark.parametrize(("answer", "connected"), [("y", True), ("", False)])
def test_it_asks_at_a_terminal(vault, code, answer, connected):
    pexpect = pytest.importorskip("pexpect")
    arguments = ["-m", "fedmem", "connect", "claude", "--project", "site", "--vault", str(vault.root)]
    with pexpect.spawn(sys.executable, arguments, cwd=code.root, timeout=120) as terminal:
        terminal.expect_exact("Make these changes?")
        terminal.sendline(answer)
        if connected:
            terminal.expect_exact("Download a 23 MB model")
            terminal.sendline("")
        terminal.expect(pexpect.EOF)
    assert bool(connections()) == connected


def test_what_cannot_be_connected_says_why_and_changes_nothing(machine, vault, code, settings):
    for folder, project, env, cause in [
        (code, "sitte", None, "there is no project `sitte`"),
        (machine.home, "site", None, "your whole home folder"),
        (vault, "site", None, "the vault itself"),
        (code, "site", AGENT, "only a person"),
    ]:
        run = folder.fedmem("connect", "--yes", "--project", project, "--vault", vault.root, env=env)
        assert run.returncode and cause in run.stderr
    assert tree(machine.home) == settings


def test_a_settings_file_that_cannot_be_read_stops_everything(machine, vault, code, settings):
    for path, content, cause in [
        (".gemini/settings.json", '{\n"a": }', "line 2"),
        (f"{HERMES}/config.yaml", "a: 1\n b: 2\n", "line 2"),
        (".codex/config.toml", "a = 1".encode("utf-16"), "not UTF-8"),
        (".claude/settings.json", '{"hooks": []}', "`hooks` is not a table"),
    ]:
        machine.home.write(path, content)
        status, said = machine.fedmem(code, "connect", "--yes", "--project", "site", "--vault", vault.root)
        assert status == 2 and cause in said and path.rpartition("/")[2] in said
        machine.home.write(path, SETTINGS[path])
        assert tree(machine.home) == settings


def test_a_write_that_fails_takes_the_others_back(machine, vault, code, settings, monkeypatch):
    def write(file, data, really=plan.write_atomically):
        if file.name == "config.yaml":
            raise PermissionError(13, "Permission denied", str(file))
        really(file, data)

    monkeypatch.setattr(plan, "write_atomically", write)
    with pytest.raises(PermissionError):
        plan_connect(place_at(str(code.root)), Vault(vault.root), "site", (), mcp=None).apply()
    assert {path: data for path, data in tree(machine.home).items() if data is not False} == {
        path: data for path, data in settings.items() if data is not False
    }


@needs_symlinks
def test_linked_and_private_settings_stay_so(machine, code, monkeypatch):
    real = machine.home.write("dotfiles/claude.json", "{}\n")
    real.chmod(0o600)
    (machine.home.root / "elsewhere").mkdir()
    (link := machine.home.root / "elsewhere/settings.json").symlink_to(real)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(link.parent))
    machine.connect(code, "site", "claude")
    assert link.is_symlink() and "hook claude" in real.read_text()
    assert os.name == "nt" or real.stat().st_mode & 0o777 == 0o600
    monkeypatch.delenv("CLAUDE_CONFIG_DIR")
    machine.disconnect(code)
    assert real.read_text() == "{}\n"


@pytest.mark.skipif(os.name != "posix", reason="runs the command in sh")
def test_the_hook_command_survives_odd_paths_a_bare_path_and_the_repositorys_own_modules(machine, code, monkeypatch):
    odd = machine.folder / 'it\'s a $(touch made) "venv"'
    odd.symlink_to(sys.prefix)
    monkeypatch.setattr(sys, "executable", str(odd / "bin/python"))
    machine.connect(code, "site", "claude", "copilot")
    code.write("fedmem.py", "raise SystemExit(2)")
    line = json.loads(machine.home.read(".claude/settings.json"))["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    stdin = json.dumps(payloads.payload("claude", "start", code.root))
    assert "fedmem-memory" in code.run("sh", "-c", line, stdin=stdin, env={"PATH": os.defpath}).stdout
    assert not (code.root / "made").exists()

    odd.unlink()  # Copilot refuses every tool call whose hook fails
    [handler] = json.loads(machine.home.read(".copilot/hooks/fedmem.json"))["hooks"]["preToolUse"]
    assert code.run("sh", "-c", handler["bash"]).returncode == 0


def test_only_approved_skills_in_scope_are_copied(machine, published):
    site, app = machine.connected("site", "claude", "codex"), machine.connected("app")
    assert skills(site) == skills(site, ".agents/skills") == ["acmes", "all"]
    assert skills(app) == ["all", "globexs"]
    assert skills(site, ".claude/skills/all") == [".gitignore", "SKILL.md", "scripts"]
    assert os.access(site.root / ".claude/skills/all/scripts/run.sh", os.X_OK)
    assert (
        site.read(".claude/skills/all/SKILL.md") == "---\nname: all\ndescription: When to all.\n---\n# Steps\nDo all.\n"
    )
    assert not (machine.home.root / ".claude/skills").exists()


def test_skills_follow_the_vault_the_project_and_the_worktrees(machine, vault, published):
    code, branch = machine.connected("site"), Folder(machine.folder / "branch")
    code.git("worktree", "add", "-q", branch.root)
    machine.told("claude", "start", branch)
    assert skills(branch) == ["acmes", "all"] and branch.git("status", "--porcelain") == ""

    shutil.rmtree(vault.root / "50-skills/published/all")
    vault.append("50-skills/published/acmes/SKILL.md", "Then check.\n")
    vault.commit()
    machine.told("copilot", "prompt", code, text="Hello.")  # it looks in Claude Code's folder too
    assert skills(code) == ["acmes", "uncommitted"] and "Then check." in code.read(".claude/skills/acmes/SKILL.md")

    code.git("clean", "-qxfd")
    machine.told("claude", "prompt", code, text="Hello.")
    assert skills(code) == ["acmes", "uncommitted"]

    machine.connect(code, "app")
    assert skills(code) == ["globexs", "uncommitted"] and skills(branch) == []


def test_the_users_own_skills_and_edits_are_left_alone(machine, code, published):
    code.write(".claude/skills/all/SKILL.md", "Mine.\n")
    code.commit()
    assert "Left as it is" in machine.connect(code, "site", "claude")
    code.append(".claude/skills/acmes/SKILL.md", "My step.\n")
    assert "acmes" in machine.disconnect(code)
    assert skills(code, ".claude/skills/all") == ["SKILL.md"] and code.read(".claude/skills/all/SKILL.md") == "Mine.\n"
    assert code.read(".claude/skills/acmes/SKILL.md").endswith("My step.\n")


@needs_symlinks
def test_no_skill_goes_into_a_folder_that_other_repositories_share(machine, code, published):
    shared = machine.home.write("skills/mine/SKILL.md", "").parent.parent
    (code.root / ".claude").mkdir()
    (code.root / ".claude/skills").symlink_to(shared)
    machine.connect(code, "site", "claude")
    machine.home.git("init", "-q")
    machine.connect(machine.home, "site", "claude")
    assert skills(machine.home, "skills") == ["mine"] and skills(machine.home) == []


def test_a_skill_keeps_the_keys_that_restrict_it_and_loses_those_that_grant(machine, vault):
    kept = "disable-model-invocation: true\nuser-invocable: false\ndisallowed-tools: [Write, Edit]\n"
    kept += 'paths: ["src/**"]\ncontext: fork\nagent: Explore\n'
    vault.write("50-skills/published/deploy/SKILL.md", SKILL.format("deploy", kept + "hooks: {Stop: []}\nmodel: x\n"))
    vault.commit()
    code = machine.connected("site", "claude", "codex")
    expected = f"---\nname: deploy\ndescription: When to deploy.\n{kept}---\n# Steps\nDo deploy.\n"
    assert code.read(".claude/skills/deploy/SKILL.md") == expected
    assert "allow_implicit_invocation: false" in code.read(".agents/skills/deploy/agents/openai.yaml")


def test_a_skills_templates_are_copied_as_they_are_unless_they_are_another_clients(machine, vault):
    templates = {
        "templates/page.md": "---\ntitle: {{TITLE}}\n---\n# {{TITLE}}\n",
        "templates/decision.md": "---\nstatus: proposed\nproject: <project name>\ntags:\n  - {{ tag }}\n---\nWhy?\n",
        "templates/daily.md": "---\ntitle: {{date}} - {{title}}\nby: <% tp.user: x %>\nclient: '{{CLIENT}}'\n---\n",
        "report.md": "---\n{% if draft %}\ndraft: true\n{% endif %}\ntitle: Report: {{ name }}\n---\nText.\n",
    }
    vault.write("50-skills/published/pages/SKILL.md", SKILL.format("pages", ""))
    vault.write("50-skills/published/pages/templates/theirs.md", "---\ntitle: {{TITLE}}\nclient: globex\n---\n")
    for path, text in templates.items():
        vault.write(f"50-skills/published/pages/{path}", text)
    vault.commit()
    code = machine.connected("site")
    assert {path: code.read(f".claude/skills/pages/{path}") for path in templates} == templates
    assert "theirs.md" not in skills(code, ".claude/skills/pages/templates")
