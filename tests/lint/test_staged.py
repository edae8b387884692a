"""`--staged` checks what will be committed."""

import gc
import shutil

import pytest

from fedmem.access import Access
from fedmem.actor import PERSON
from fedmem.errors import Refusal
from fedmem.git.trees import Blobs
from fedmem.lint.rules.examples import pack
from fedmem.policy.commit import commit_paths
from fedmem.policy.staged import lint_staged
from fedmem.vault.vault import Vault
from tests.support import Folder, decision

A, B = "20-domains/writing/a.md", "20-domains/writing/b.md"
BROKEN = "---\ntitle: a: b\n---\n"


def staged(vault, before, change):
    """Commit the files in `before`, stage those in `change` (None deletes one), and lint what is staged."""
    for path, text in before.items():
        vault.write(path, text)
    vault.commit()
    for path, text in change.items():
        if text is None:
            vault.git("rm", "-q", path)
        else:
            vault.git("add", vault.write(path, text))
    return [(finding.rule, finding.path) for finding in lint_staged(Vault(vault.root), Access(PERSON))]


@pytest.mark.parametrize(
    ("before", "change", "expected"),
    [
        ({A: BROKEN, **pack("/gone.md")}, {B: "fine\n"}, []),
        ({A: BROKEN}, {A: BROKEN + "more\n"}, [("frontmatter/syntax", A)]),
        ({A: "a\n", **pack(f"/{A}")}, {A: None}, [("pack/missing-path", "60-context-packs/release.md")]),
        ({A: "[[b]] [[gone]]\n", B: "b\n"}, {B: None}, [("link/missing", A)]),
        ({A: "[[b#Top]] [[b#One]]\n", B: "# Top\n# One\n"}, {B: "# Top\n"}, [("link/fragment", A)]),
        ({A: "[[b]]\n", B: "b\n"}, {B: "---\nclient: acme\n---\n"}, [("scope/shared-uses-client", A)]),
        ({A: "[[rates]]\n"}, {"30-clients/acme/rates.md": "x\n"}, [("scope/shared-uses-client", A)]),
        ({A: "[[gone]]\n"}, {"20-domains/writing/gone too.md": "x\n"}, []),
        (
            {"70-decisions/a.md": decision("a")},
            {"70-decisions/b.md": decision("b", supersedes="[a]")},
            [("decision/one-sided", "70-decisions/a.md")],
        ),
        (
            {"10-projects/site/notes/a.md": "[[rates]]\n", "30-clients/acme/rates.md": "x\n"},
            {"10-projects/site/PROJECT.md": "---\nclient: globex\n---\n"},
            [("scope/cross-client", "10-projects/site/notes/a.md")],
        ),
        (
            {"10-projects/site/PROJECT.md": "---\npacks: [release]\n---\n", **pack("/40-workflows/")},
            {"60-context-packs/release.md": None},
            [("scope/unknown", "10-projects/site/PROJECT.md")],
        ),
        (
            {A: "[x](old/)\n", "20-domains/writing/old/b.md": "x\n"},
            {"20-domains/writing/old/b.md": None},
            [("link/missing", A)],
        ),
        ({A: "x\n"}, {"20-domains/writing/A.md": "y\n"}, [("layout/name-collision", A)]),
    ],
)
def test_the_changed_files_and_what_they_break(before, change, expected, vault):
    assert staged(vault, before, change) == expected


def test_the_index_is_judged_and_not_the_working_tree(vault):
    vault.git("add", vault.write(A, "[[b]]\n"))
    vault.write(B, BROKEN)
    vault.write(A, BROKEN)
    assert [(finding["rule"], finding["path"]) for finding in vault.findings("--staged")] == [("link/missing", A)]


def test_a_vault_in_a_subfolder_is_found_from_the_repositorys_root(vault, tmp_path):
    outer = Folder(tmp_path / "outer")
    shutil.copytree(vault.root, outer.root / "my memory", ignore=shutil.ignore_patterns(".git"))
    outer.git("init", "-q")
    outer.commit()
    outer.git("add", outer.write(f"my memory/{A}", BROKEN), outer.write("other.md", BROKEN))
    assert [finding["path"] for finding in outer.findings("--staged")] == [A]
    assert f"file=my memory/{A}," in outer.fedmem("lint", "--format", "github").stdout


def test_the_hook_judges_its_own_repository_whatever_fedmem_vault_says(vault, pristine):
    vault.git("add", vault.write(A, BROKEN))
    assert vault.fedmem("lint", "--staged", env={"FEDMEM_VAULT": str(pristine.root)}).returncode == 1


def test_fedmems_own_commit_holds_only_its_files_and_is_checked(vault):
    vault.git("add", vault.write(B, BROKEN))
    vault.write(A, "fine\n")
    commit_paths(Vault(vault.root), PERSON, [A], "Add a")
    assert vault.git("show", "--name-only", "--format=%(trailers)").split() == ["Memory-Actor:", "human", A]
    assert vault.git("status", "--short") == f"A  {B}"
    with pytest.raises(Refusal, match="frontmatter/syntax"):
        commit_paths(Vault(vault.root), PERSON, [B], "Add b")
    assert commit_paths(Vault(vault.root), PERSON, [A], "Again") is None


def test_a_run_leaves_no_git_process_for_the_collector(vault):
    def readers():
        return sum(isinstance(item, Blobs) for item in gc.get_objects())

    gc.collect()
    before = readers()
    gc.disable()
    try:
        assert staged(vault, pack("/gone.md"), {"70-decisions/a.md": decision("a", body="[[gone]]")})
        assert readers() == before
    finally:
        gc.enable()
