"""Template upgrades, by `copier update` alone and by `fedmem update`."""

import random
import re

import copier
import pytest

from fedmem.scaffold.update import plan_update
from fedmem.vault import layout
from fedmem.vault.vault import Vault
from tests.scaffold.making import committed_copy, contents, in_template, pin_of
from tests.support import AGENT, Folder

pytestmark = pytest.mark.slow

CONTRACT = f"template/{layout.CONTRACT}.jinja"
FOLLOWING = {layout.CONTRACT, ".copier-answers.yml", ".pre-commit-config.yaml", ".github/workflows/fedmem.yml"}
ADAPTERS = ["claude", "codex", "cursor", "gemini"]


@pytest.fixture
def made(upstream, tmp_path):
    return committed_copy(upstream, tmp_path / "vault", adapters=ADAPTERS, projects="site")


def by_copier(vault, **answers):
    vault.commit()
    copier.run_update(vault.root, answers, defaults=True, overwrite=True, quiet=True)


def by_fedmem(vault, **answers):
    update = plan_update(Vault(vault.root), answers, None, None)
    update.plan.apply()
    assert update.conflicts == []


def users_files(vault):
    return {path: content for path, content in contents(vault).items() if path not in FOLLOWING}


def retitle_contract(upstream, title="# The new contract"):
    upstream.write(CONTRACT, f"{title}\n" + upstream.read(CONTRACT).partition("\n")[2])
    return upstream.commit()


def start_managing(upstream, path, text):
    upstream.write(f"template/{path}", text)
    settings = upstream.read("copier.yml").replace("  - &gitlab", f'  - &more "!/{path}"\n  - &gitlab')
    upstream.write("copier.yml", settings.replace("  - *gitlab", "  - *more\n  - *gitlab"))


@pytest.mark.parametrize("update", [by_copier, by_fedmem])
def test_an_update_brings_the_contract_and_the_pin_and_nothing_else(upstream, made, update):
    for path in ("CLAUDE.md", "80-agent-adapters/claude/README.md", "20-domains/writing/README.md", layout.RULES):
        made.append(path, "Mine.\n")
    made.append(layout.CONTRACT, "\nAnswer in Portuguese.\n")
    made.write("20-domains/writing/voz é.md", "Mine.\n")
    for path in ("GEMINI.md", "60-context-packs/code-work.md", "80-agent-adapters/codex/README.md"):
        (made.root / path).unlink()
    before = users_files(made)
    upstream.append("template/00-global/RULES.md", "Theirs.\n")
    upstream.append(in_template(upstream, "60-*/code-work*"), "Theirs.\n")
    upstream.git("rm", "-q", "template/00-global/USER.md")
    commit = retitle_contract(upstream)

    update(made, domains="engineering", adapters=["gemini"], projects="", ci="none")

    contract = made.read(layout.CONTRACT)
    assert contract.startswith("# The new contract\n") and contract.endswith("Answer in Portuguese.\n")
    assert pin_of(made) == (upstream.root.as_posix(), commit)
    assert commit in made.read(".github/workflows/fedmem.yml")
    assert users_files(made) == before


@pytest.mark.parametrize("update", [by_copier, by_fedmem])
def test_a_new_answer_gets_its_files_once(made, update):
    before = users_files(made)
    update(made, domains="engineering, Ciência", adapters=["opencode"], ci="gitlab")
    added = {"20-domains/Ciência/README.md", "opencode.json", "80-agent-adapters/opencode/README.md", ".gitlab-ci.yml"}
    assert users_files(made).keys() - before.keys() == added

    for path in added:
        (made.root / path).unlink()
    update(made)
    assert users_files(made) == before


def test_waiting_suggestions_and_drafts_do_not_block_it(upstream, made):
    made.write("90-inbox/idea.md", "Waiting.\n")
    made.append(layout.RULES, "Uncommitted.\n")
    before = contents(made)
    commit = retitle_contract(upstream)
    upstream.append(CONTRACT, "A draft that is not committed.\n")

    preview = made.fedmem("update", "--dry-run", env=AGENT)
    assert ("+# The new contract" in preview.stdout, contents(made)) == (True, before)
    assert made.fedmem("update", env=AGENT).returncode == 1
    result = made.fedmem("update")

    assert (result.returncode, f"updated  {layout.CONTRACT}" in result.stdout) == (0, True)
    assert {path for path, content in contents(made).items() if content != before[path]} == FOLLOWING
    assert (pin_of(made)[1], "A draft" in made.read(layout.CONTRACT)) == (commit, False)


def test_a_conflict_is_listed_and_keeps_both_sides(upstream, made):
    made.write(layout.CONTRACT, made.read(layout.CONTRACT).replace("# The contract", "# My contract"))
    retitle_contract(upstream)

    result = made.fedmem("update")

    assert (result.returncode, f"CONFLICT {layout.CONTRACT}" in result.stdout) == (1, True)
    assert all(words in made.read(layout.CONTRACT) for words in ("<<<<<<<", "# My contract", "# The new contract"))
    again = made.fedmem("update")
    assert (again.returncode, "still has conflict markers" in again.stderr) == (1, True)


def test_an_ignored_file_is_not_overwritten_nor_an_edited_one_deleted(upstream, made):
    made.append(".gitignore", "/tool.json\n")
    made.write("tool.json", "mine\n")
    made.append("80-agent-adapters/claude/README.md", "Mine.\n")
    before = users_files(made)
    start_managing(upstream, "tool.json", "theirs\n")
    for name in ("claude", "codex"):
        (upstream.root / in_template(upstream, f"80-*/*{name}*/*")).unlink()
    upstream.commit()

    said = made.fedmem("update").stdout

    assert all(f"kept     {path}" in said for path in ("tool.json", "80-agent-adapters/claude/README.md"))
    assert "removed  80-agent-adapters/codex/README.md" in said
    del before["80-agent-adapters/codex/README.md"]
    assert users_files(made) == before
    upstream.write("template/tool.json", "theirs again\n")
    upstream.commit()
    by_fedmem(made)
    assert users_files(made) == before


def test_line_ends_and_byte_order_marks_survive(upstream, made):
    for path in FOLLOWING:
        made.write(path, "\ufeff" + made.read(path).replace("\n", "\r\n"))
    old, new = pin_of(made)[1], retitle_contract(upstream)
    expected = {
        path: made.read(path).replace(old, new).replace("The contract", "The new contract") for path in FOLLOWING
    }
    made.write("README.md", "Saved in Latin-1: é".encode("latin-1"))
    by_fedmem(made)
    assert {path: made.read(path) for path in FOLLOWING} == expected


@pytest.mark.parametrize("update", [by_copier, by_fedmem])
def test_an_adopted_contract_stays_the_users(upstream, init, tmp_path, update):
    vault = Folder(tmp_path / "by-hand")
    vault.write(layout.CONTRACT, "# Mine\n")
    init(vault.root, "--defaults", checkout=upstream)
    commit = retitle_contract(upstream)
    update(vault)
    assert (vault.read(layout.CONTRACT), pin_of(vault)[1]) == ("# Mine\n", commit)


def test_a_source_that_is_gone_or_is_another_project_is_explained(upstream, made, tmp_path):
    before = contents(made)
    upstream.root.rename(tmp_path / "moved")
    for arguments, reason in (([], "cannot be read"), (["--from", "."], "could not be fetched")):
        result = made.fedmem("update", *arguments)
        assert (result.returncode, reason in result.stderr, "--from" in result.stderr) == (2, True, True), result.stderr
    assert contents(made) == before
    assert made.fedmem("update", "--from", "../moved").returncode == 0
    assert pin_of(made)[0] == str(tmp_path / "moved")


def disturb_template(chance, upstream, turn):
    seeds = [path for path in contents(upstream) if path.startswith("template/") and path.endswith(".md")]
    edited, renamed, removed = chance.sample(seeds, 3)
    upstream.append(edited, f"Theirs {turn}.\n")
    (upstream.root / renamed).rename(upstream.root / f"{renamed}-{turn}.md")
    (upstream.root / removed).unlink()
    upstream.write(f"template/{chance.choice(layout.FOLDERS)}/both-{turn}.md", "Theirs.\n")
    return retitle_contract(upstream, f"# Contract {turn}")


def disturb_vault(chance, vault, turn):
    edited, removed = chance.sample(sorted(users_files(vault)), 2)
    vault.write(edited, (vault.root / edited).read_bytes() + f"# Mine {turn}\r\n".encode())
    (vault.root / removed).unlink()
    for folder in layout.FOLDERS:
        vault.write(f"{folder}/both-{turn}.md", "Mine.\n")
    vault.write(f"20-domains/writing/assets/ção {turn}.png", chance.randbytes(64))
    vault.write(".obsidian/workspace.json", f"{turn}")
    if chance.random() < 0.5:
        vault.commit()


def test_twenty_random_updates_leave_the_users_files_as_they_were(upstream, made):
    chance = random.Random(20)
    for turn in range(20):
        commit = disturb_template(chance, upstream, turn)
        disturb_vault(chance, made, turn)
        before = users_files(made)
        domains = chance.sample(["engineering", "writing", "research"], chance.randint(0, 3))
        update = by_copier if turn % 4 == 3 else by_fedmem

        update(made, domains=", ".join(domains), adapters=chance.sample(ADAPTERS, chance.randint(0, 4)))

        assert users_files(made) == before, turn
        assert (made.read(layout.CONTRACT).partition("\n")[0], pin_of(made)[1]) == (f"# Contract {turn}", commit)


def test_the_ci_file_at_the_repositorys_root_follows_a_vault_in_a_subfolder(upstream, init, tmp_path):
    outer = Folder(tmp_path / "outer")
    outer.write(".gitlab-ci.yml", "mine: {}\n")
    outer.git("init", "-q")
    outer.commit()
    init("outer/docs/memory", "--defaults", "--subfolder", checkout=upstream)
    commit = retitle_contract(upstream)

    result = outer.fedmem("update", "--vault", "docs/memory", "--data", "ci=gitlab")

    assert commit in outer.read(".github/workflows/fedmem.yml")
    assert "../../.github/workflows/fedmem.yml" in result.stderr
    assert (outer.read(".gitlab-ci.yml"), ".gitlab-ci.yml is your own" in result.stderr) == ("mine: {}\n", True)


def test_a_retired_file_stays_with_its_edits(upstream, made):
    made.append(".github/workflows/fedmem.yml", "# Mine\n")
    (upstream.root / in_template(upstream, "*/*workflows*/fedmem.yml.jinja")).unlink()
    settings = [line for line in upstream.read("copier.yml").splitlines() if not re.search("[&*]github", line)]
    upstream.write("copier.yml", "\n".join(settings))
    upstream.commit()
    by_copier(made)
    assert made.read(".github/workflows/fedmem.yml").endswith("# Mine\n")
