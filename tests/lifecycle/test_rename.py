"""`fedmem rename`."""

import re

import pytest

from fedmem import Memory
from fedmem.api.review import list_pending
from fedmem.api.vaults import rename_in_vault
from fedmem.errors import FedmemError
from fedmem.lifecycle.renamed_fields import rename_in_yaml
from fedmem.lifecycle.renamed_links import LinkRenamer
from fedmem.lifecycle.renaming import Renaming
from fedmem.vault.note import Note
from tests.support import AGENT

DIGEST = re.compile(rb'digest[:=] ?"?\w+"?')  # A suggestion's digest covers its project's name.


def rename(vault, *arguments):
    done = vault.fedmem("rename", *arguments)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def rules(vault):
    return sorted(finding.rule for finding in Memory(vault.root).lint())


@pytest.mark.parametrize(
    ("before", "new", "after"),
    [
        ("project: site # site", "web", "project: web # site"),
        ("Projeto: 'Site'", "Bob's", "Projeto: 'Bob''s'"),
        ("project: site", "2024", 'project: "2024"'),
        ("projects: [site-two, site, site v2]", "no", 'projects: [site-two, "no", site v2]'),
        ("projects: app, site", "web", "projects: app, web"),
        ("projects:\n  - site\ntags:\n  - site", "web", "projects:\n  - web\ntags:\n  - site"),
        ('project: "[[site]]"\ntitle: site', "web", 'project: "[[web]]"\ntitle: site'),
        ("metadata: {project: site, tool: site}", "web", "metadata: {project: web, tool: site}"),
        ("client: site", "web", "client: site"),
    ],
)
def test_fields(before, new, after):
    lines = before.split("\n")
    rename_in_yaml(lines, range(len(lines)), Renaming("project", "site", new))
    assert "\n".join(lines) == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("[[site/a#Top|site]] ![[Site/a.md]]", "[[New Web/a#Top|site]] ![[New Web/a.md]]"),
        ('[site](../site/a.md#x "site") [f](../site/)', '[site](../New%20Web/a.md#x "site") [f](../New%20Web/)'),
        ("[a](/10-projects/site/a.md)", "[a](/10-projects/New%20Web/a.md)"),
        ("[a][r]\n\n[r]: ../site/a.md", "[a][r]\n\n[r]: ../New%20Web/a.md"),
        ("`10-projects/site/*.md` 10-projects/site.", "`10-projects/New Web/*.md` 10-projects/New Web."),
        ("[[a]] [[site]] [b](site/b.md) 10-projects/site v2/c.md 10-projects/site-x", None),
        ("https://example.org/10-projects/site/a.md", None),
    ],
)
def test_links(before, after):
    paths = ["10-projects/site/a.md", "10-projects/app/site/b.md", "10-projects/app/site.md"]
    renamer = LinkRenamer(paths, ["site", "site v2", "app"], Renaming("project", "site", "New Web"))
    lines = before.split("\n")
    renamer.rename_links(lines, Note("10-projects/app/n.md", before))
    assert renamer.renamed_paths("\n".join(lines)) == (after or before)


@pytest.mark.slow
def test_a_project_keeps_its_suggestions_and_connections(vault, code, files_in):
    before = files_in(vault.root)
    findings = rules(vault)
    assert (
        "10-projects/quillon to 10-projects/harbor" in rename(vault, "project", "quillon", "harbor", "--dry-run").stdout
    )
    assert files_in(vault.root) == before

    rename(vault, "project", "Quillon", "harbor")
    after = files_in(vault.root)
    assert [path for path, data in after.items() if b"quillon" in data] == [
        "10-projects/harbor/PROJECT.md"
    ]  # its title
    for path, data in before.items():
        if path != "10-projects/quillon/PROJECT.md":
            expected = DIGEST.sub(b"", data.replace(b"quillon", b"harbor"))
            assert DIGEST.sub(b"", after[path.replace("quillon", "harbor")]) == expected, path
    assert rules(vault) == findings
    assert all(line.startswith("?? 90-inbox/") for line in vault.git("status", "--porcelain").splitlines())

    assert "10-projects/harbor/notes/plan.md" in code.fedmem("search", "marmalade plan", env=AGENT).stdout
    memory = Memory(vault.root)
    assert not memory.propose("Drop the marmalade cache.", project="harbor").is_new  # It was rejected.
    waiting = [each.suggestion for each in list_pending(memory) if each.suggestion.project == "harbor"]
    assert len(waiting) == 2
    assert vault.fedmem("review", "--approve", waiting[0].id).returncode == 0
    rename(vault, "project", "quillon", "harbor")


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "old", "new"), [("client", "zorvex", "Apex Labs"), ("domain", "engineering", "2024")])
def test_the_same_notes_are_served_afterwards(vault, kind, old, new):
    def served(project):
        return sorted(note.path for note in Memory(vault.root, "agent", project=project).list())

    vault.write("20-domains/engineering/broken.md", "# Broken\n\n[[nowhere]]\n")
    vault.fedmem("lint", "--write-baseline")
    vault.commit()
    before = {project: served(project) for project in ("quillon", "app")}
    assert "20-domains/engineering/lessons.md" not in before["app"]

    rename(vault, kind, old, new)
    for project, paths in before.items():
        assert served(project) == sorted(path.replace(f"/{old}/", f"/{new}/") for path in paths)
    assert rules(vault) == []
    assert old not in vault.read(".fedmem.toml") + vault.read(".copier-answers.yml")
    assert old not in vault.read("90-inbox/suggested-memory.md")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function", "count"),
    [
        ("os.fsync", 3),
        ("os.rename", 2),
        ("fedmem.git.commits.move_head", 1),
        ("fedmem.lifecycle.machine.follow_project", 1),
    ],
)
def test_it_can_be_run_again_after_a_kill(vault, code, killed_at, function, count):
    killed_at(vault, function, count, "rename", "project", "quillon", "harbor")
    rename(vault, "project", "quillon", "harbor")
    assert vault.git("grep", "-l", "quillon", "HEAD") == "HEAD:10-projects/harbor/PROJECT.md"
    assert vault.git("status", "--porcelain", "--untracked-files=no") == ""
    assert vault.git("log", "--format=%s").count("Rename") == 1
    assert "10-projects/harbor/" in code.fedmem("search", "marmalade plan", env=AGENT).stdout


@pytest.mark.slow
def test_refusals_change_nothing(vault, files_in):
    vault.append("10-projects/quillon/notes/plan.md", "An agent wrote this.\n")
    before = files_in(vault.root)

    def refuses(message, old, new):
        with pytest.raises(FedmemError, match=message):
            rename_in_vault(Memory(vault.root), "project", old, new, dry_run=False)

    refuses("already exists", "quillon", "App")
    refuses("there is no project", "nothing", "harbor")
    refuses(r"\.\./x", "quillon", "../x")
    refuses("uncommitted changes", "quillon", "harbor")
    vault.commit(stamp="agent")
    refuses("no person vouched", "quillon", "harbor")
    for command in ("rename project app web", "export --client globex ../out", "erase --client globex --yes"):
        done = vault.fedmem(*command.split(), env=AGENT)
        assert (done.returncode, "only a person" in done.stderr) == (1, True)
    assert files_in(vault.root) == before


@pytest.mark.slow
def test_only_the_letter_case_may_change(vault):
    findings = rules(vault)
    rename(vault, "project", "quillon", "Quillon")
    assert "10-projects/Quillon/PROJECT.md" in vault.git("ls-files")
    assert "[[Quillon/PROJECT]]" in vault.read("10-projects/Quillon/notes/plan.md")
    assert rules(vault) == findings
    assert vault.git("status", "--porcelain", "--untracked-files=no") == ""


@pytest.mark.slow
def test_a_shared_note_with_the_old_project_name_stays_withheld(vault):
    vault.write("20-domains/engineering/outage.md", "# Outage\n\nQuillon lost its backups.\n")
    vault.commit()
    rename(vault, "project", "quillon", "harbor")
    assert Memory(vault.root, "agent", project="app").search("lost backups") == []
    assert Memory(vault.root, "agent", project="harbor").search("lost backups")
