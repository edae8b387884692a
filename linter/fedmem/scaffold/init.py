"""`fedmem init`: each step does only what is still missing, so it can be run again."""

from pathlib import Path
from typing import NamedTuple

from fedmem.errors import FedmemError, Refusal
from fedmem.git import commits, setup
from fedmem.git.origin import offers
from fedmem.git.repository import Repository
from fedmem.guards.admission import require_safe
from fedmem.lint.engine import lint_tree
from fedmem.lint.model import Finding
from fedmem.scaffold import answers, git_hooks, template
from fedmem.scaffold.adopt import missing_lines, plan_adoption
from fedmem.scaffold.first_commit import FirstCommit, make_first_commit
from fedmem.scaffold.pin import find_pin, for_copier
from fedmem.vault import layout
from fedmem.vault.locate import root_around
from fedmem.vault.vault import Vault

_GATES = (".github/workflows/fedmem.yml", ".gitlab-ci.yml")
_ENTRY_POINTS = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md")
_NO_IDENTITY = """\
git does not know who you are, so the first commit is in fedmem's name. Before your own, run:
  git config --global user.name "Your Name"
  git config --global user.email you@example.org"""


class Made(NamedTuple):
    added: list[str]
    kept: list[str]  # the user's files, where the template has one of the same name
    notices: list[str]


class Outcome(NamedTuple):
    vault: Vault
    made: Made
    commit: FirstCommit | None
    findings: list[Finding]
    notices: list[str]
    hook_failure: str | None


def initialize(folder: Path, data: answers.Answers, *, ask: bool, subfolder: bool) -> Outcome:
    root = folder.expanduser().resolve()
    _require_usable(root)
    outer = Repository.around(root)
    # A memory must not land in the history of whatever repository happens to lie around it.
    joins = outer is not None and (outer.top == root or subfolder or setup.tracks(outer, root))
    if subfolder and not outer:
        raise FedmemError(f"--subfolder was given, but there is no repository around {root}")
    if outer and joins and not setup.stand_in_identity(outer):
        commits.require_ready(outer)

    made = Made([], [], [])
    if not _is_made(root):
        made = _add_template(root, data, ask=ask)
    elif data:
        raise FedmemError(f"{root} is already a vault", "Change its answers with `fedmem update --data NAME=VALUE`.")
    notices = [*made.notices]
    if not joins:
        setup.create(root)
        if outer:
            notices.append(f"The vault has a repository of its own, apart from {outer.top}. Have that one ignore it.")

    vault = Vault(root)
    commit, findings = None, []
    if layout.CONFIG not in vault.commit(within=[layout.CONFIG]):
        findings = lint_tree(vault)
        # In a repository with a history, the user's other uncommitted work is theirs to commit.
        only = {*made.added, *made.kept} if made.added and vault.git.resolve("HEAD") else None
        commit = make_first_commit(vault, findings, only)
        notices += [_NO_IDENTITY] if commit.anonymous else []
    if vault.prefix and (gates := [gate for gate in _GATES if gate in made.added]):
        notices.append(f"CI reads {gates[0]} only at the repository's root. Copy it there after each update.")
    try:
        git_hooks.install_hooks(vault)
    except Refusal as refusal:
        return Outcome(vault, made, commit, findings, notices, str(refusal))
    return Outcome(vault, made, commit, findings, notices, None)


def _require_usable(root: Path) -> None:
    if root.exists() and not root.is_dir():
        raise FedmemError(f"{root} is a file", "Name a folder, or one that does not exist yet.")
    if Path.home().resolve().is_relative_to(root):
        raise FedmemError(f"a vault at {root} would take in your whole home folder", "Name a folder, such as ~/memory.")
    if (around := root_around(root)) and around != root:
        raise FedmemError(f"{root} is inside the vault {around}", "Name that vault, or a folder outside it.")


def _is_made(root: Path) -> bool:
    return (root / layout.CONFIG).is_file() and any(
        (root / name).exists() for name in (answers.RECORD, git_hooks.CONFIG)
    )


def _add_template(root: Path, data: answers.Answers, *, ask: bool) -> Made:
    require_safe("\n".join(str(value) for value in data.values()))
    pin = find_pin()
    source = {"template_source": pin.source and for_copier(pin.source), "template_commit": pin.commit}
    files = template.render_bundled({**data, **source}, _suggested(root), ask=ask)
    adoption = plan_adoption(root, files)
    added = adoption.plan.paths
    adoption.plan.apply()

    repo = answers.parse_record(files[answers.RECORD])["linter_repo"]
    notices = [template.call("source", "pin_warning", repo, pin.commit, pin.dirty)]
    if repo and pin.commit and repo != pin.source and not offers(repo, pin.commit):
        notices.append(
            f"{repo} does not offer commit {pin.commit[:12]}, and the hooks cannot run until it does.\n"
            "Push the commit there, or name another repository with `fedmem update --data linter_repo=URL`."
        )
    notices += (_advice(root, path, files[path]) for path in adoption.kept)
    return Made(added, adoption.kept, list(filter(None, notices)))


def _suggested(root: Path) -> answers.Answers:
    """Better defaults than the template's: the user's name, and the domains that a hand-built vault already has."""
    folders = sorted(each.name for each in (root / layout.DOMAINS).glob("*/") if each.is_dir())
    domains = {layout.name_key(name): name for name in folders if not template.call("checks", "name_fault", name)}
    suggested = {"owner": setup.user_name(), "domains": ", ".join(domains.values())}
    return {name: value for name, value in suggested.items() if value}


def _advice(root: Path, path: str, wanted: bytes) -> str:
    """What a kept file lacks that the vault needs."""
    existing = (root / path).read_bytes() if (root / path).is_file() else b""
    if path in _ENTRY_POINTS and b"AGENT.md" not in existing and b"AGENTS.md" not in existing:
        return f"Your {path} does not lead to the contract. Add to it: Read and follow {layout.CONTRACT}."
    if path == ".gitattributes" and (lines := missing_lines(existing, wanted)):
        return "So that the logs merge cleanly, add to your .gitattributes:\n  " + "\n  ".join(lines)
    if path in (git_hooks.CONFIG, *_GATES) and b"fedmem" not in existing:
        return f"Your {path} does not run fedmem. Add this to it:\n\n" + wanted.decode().partition("\n")[2]
    return "`fedmem update` will not work, since another template keeps its answers here." * (path == answers.RECORD)
