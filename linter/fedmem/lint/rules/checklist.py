"""The `checklist` rules, and the eleven items of the guide's checklist that `fedmem checklist` shows."""

import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from fedmem.agents.model import all_profiles
from fedmem.lint.model import Finding, Rule
from fedmem.lint.rules import adapter, pack, settings
from fedmem.lint.view import View
from fedmem.markdown.text import line_at
from fedmem.output import plural
from fedmem.vault import layout, logs

Status = Literal["pass", "fail", "skipped", "not-yet-shown"]

_HOOK_CONFIG = ".pre-commit-config.yaml"
_HOW_TO_SKIP = "If the item does not apply to your vault, give a reason under `checklist.skip` to skip it."
_RUN_INIT = "Run `fedmem init .` in the vault."
_MIN_PACKS = 3
_MAX_NAMES_SHOWN = 6
_MAX_ENTRY_POINTS_SHOWN = 4

_OTHER_PRODUCT_NAMES = ("ChatGPT",)  # The contract must not name these either, though fedmem cannot connect them.
_LOADS_RULES = "that RULES.md is loaded"
# What the contract must state, each with a pattern that shows that it does.
_CORE_RULES = {
    "the inbox rule": layout.INBOX,
    "the conflict rule": r"(?i)supersed|substitu",
    _LOADS_RULES: r"RULES\.md",
}
# MCP servers that can write to any file they are given.
_WRITING_SERVER = r"(?i)[\w@/.-]*(?:obsidian|filesystem|desktop-commander)[\w/.-]*"
_INBOX_AS_LAST_ARGUMENT = rf"""{layout.INBOX}/?["']\s*\]"""
_FEDMEM_SERVER = r"""fedmem[^{}]*["']mcp["']"""

REPOSITORY = Rule(
    "checklist/repository",
    "error",
    "The vault is not in a git repository (item 1).",
    "fedmem uses git to keep the vault's history, to sync it, and to enforce the write policy.",
)
CONTRACT = Rule(
    "checklist/contract",
    "warning",
    "The contract names a particular agent, or leaves out a core rule (item 2).",
    "Every agent reads the contract, so it must not be written for one of them. It must say that agents write only to "
    "the inbox, that they ignore superseded decisions, and that they load RULES.md.",
    bad={layout.CONTRACT: "Claude may write anywhere.\n"},
)
DOMAINS = Rule(
    "checklist/domains",
    "warning",
    "A note is directly in 20-domains/ instead of in a domain's folder (item 3).",
    "It belongs to no domain, so it is served to every project. The number of domains is never a finding, though "
    "three to six usually work best.",
    bad={"20-domains/queues.md": "# Queues\n"},
    good={"20-domains/engineering/queues.md": "# Queues\n"},
)
PACKS = Rule(
    "checklist/packs",
    "error",
    "There are fewer than three context packs (item 4).",
    f"Without a pack for its task, an agent has to search the whole vault. {_HOW_TO_SKIP}",
    bad={"60-context-packs/code-work.md": None},
)
ADAPTER = Rule(
    "checklist/adapter",
    "error",
    "No file that an agent loads at start refers to the contract (item 5).",
    f"No agent would learn the vault's rules. {_HOW_TO_SKIP}",
)
APPROVAL = Rule(
    "checklist/approval",
    "error",
    "The git hooks or the CI check are not configured (item 8).",
    f"Nothing would stop an agent from committing a change to protected memory. {_HOW_TO_SKIP}",
    bad={_HOOK_CONFIG: "repos: []\n"},
)
MCP = Rule(
    "checklist/mcp",
    "error",
    "An MCP server can write outside the inbox (item 9).",
    "A file-system or Obsidian server lets an agent change any note. `fedmem mcp` writes only suggestions.",
    bad={".mcp.json": '{"mcpServers": {"vault": {"command": "npx", "args": ["mcp-obsidian", "."]}}}\n'},
    good={".mcp.json": '{"mcpServers": {"vault": {"command": "fedmem", "args": ["mcp"]}}}\n'},
)
TEMPORAL_GRAPH = Rule(
    "checklist/temporal-graph",
    "warning",
    "A temporal graph is planned before it is needed (item 11).",
    "`fedmem history` and `--as-of` already answer questions about the past, using git.",
    bad={layout.CONFIG: 'format = 1\n[checklist]\ntemporal_graph = "now"\n'},
)
RULES = [REPOSITORY, CONTRACT, DOMAINS, PACKS, ADAPTER, APPROVAL, MCP, TEMPORAL_GRAPH]


class Outcome(NamedTuple):
    """What checking one item found."""

    status: Status
    detail: str = ""
    remedy: str = ""
    path: str = ""  # where the linter reports a failure; empty if it reports none, as when another rule does
    line: int = 1
    subject: str = ""  # see `Finding.subject`


class Item(NamedTuple):
    title: str
    check: Callable[[View], Outcome]
    rule: Rule | None = None  # None if the linter does not report this item


class Result(NamedTuple):
    """One row of `fedmem checklist`. The field names are its JSON keys."""

    number: int
    title: str
    status: Status
    detail: str
    remedy: str


def results(view: View) -> list[Result]:
    """Check every item."""
    rows = []
    for number, item in ITEMS.items():
        outcome = _outcome_of(view, number)
        rows.append(Result(number, item.title, status=outcome.status, detail=outcome.detail, remedy=outcome.remedy))
    return rows


def check_vault(view: View) -> Iterator[Finding]:
    for number, item in ITEMS.items():
        if item.rule is None:
            continue
        outcome = _outcome_of(view, number)
        if outcome.status == "fail" and outcome.path:
            yield item.rule.at(outcome.path, (outcome.line, 1), outcome.detail, outcome.remedy, subject=outcome.subject)


def _outcome_of(view: View, number: int) -> Outcome:
    reason_to_skip = view.config.checklist.skip.get(str(number))
    if reason_to_skip:
        return Outcome("skipped", reason_to_skip)
    return ITEMS[number].check(view)


def _check_folders(view: View) -> Outcome:
    if view.vault.repository is None:
        return Outcome("fail", "the vault is not in a git repository", _RUN_INIT, path=layout.CONFIG)
    missing = [name for name in settings.missing_parts(view) if name in layout.FOLDERS]
    if missing:
        return Outcome("fail", f"missing: {', '.join(missing)}", _RUN_INIT)
    return Outcome("pass")


def _check_contract(view: View) -> Outcome:
    if not view.snapshot.is_file(layout.CONTRACT):
        return Outcome("fail", f"{layout.CONTRACT} is missing", _RUN_INIT)
    text = view.text(layout.CONTRACT)

    match = re.search(_product_name_pattern(), text)
    if match:
        product = match[0]
        detail = f"the contract names {product}"
        remedy = "Move that text to the agent's adapter."
        return Outcome("fail", detail, remedy, path=layout.CONTRACT, line=line_at(text, match.start()), subject=product)

    unstated = [name for name, pattern in _CORE_RULES.items() if not re.search(pattern, text)]
    if not unstated:
        return Outcome("pass")
    detail = f"the contract does not state {' or '.join(unstated)}"
    remedy = "Say that agents write only under 90-inbox/, ignore what is superseded, and load RULES.md."
    if unstated == [_LOADS_RULES] and "RULES.md" in view.text("AGENTS.md"):
        # The guide's own contract leaves RULES.md out. That does no harm while an entry point loads it.
        return Outcome("fail", detail, remedy)
    subject = " ".join(_CORE_RULES[name] for name in unstated)
    return Outcome("fail", detail, remedy, path=layout.CONTRACT, subject=subject)


def _product_name_pattern() -> str:
    names = list(_OTHER_PRODUCT_NAMES)
    for profile in all_profiles().values():
        names += profile.product_names
    return rf"\b(?:{'|'.join(map(re.escape, names))})\b"


def _check_domains(view: View) -> Outcome:
    for path in view.snapshot.under(layout.DOMAINS):
        is_loose_note = path.count("/") == 1 and layout.is_note(path)
        if is_loose_note and layout.stem(path).lower() not in ("readme", "index", layout.DOMAINS):
            return Outcome("fail", f"{path} is in no domain", "Move it into a domain's folder.", path=path)

    count = len(view.snapshot.members(layout.DOMAINS))
    detail = plural(count, "domain")
    if count > 8:
        detail += "; more than 8 are hard to maintain"
    elif not 3 <= count <= 6:
        detail += "; 3 to 6 usually work best"
    return Outcome("pass", detail)


def _check_packs(view: View) -> Outcome:
    count = len(view.of_kind("pack"))
    if count < _MIN_PACKS:
        detail = f"the vault has {plural(count, 'pack')}, but needs at least {_MIN_PACKS}"
        path = layout.PACKS if layout.PACKS in view.snapshot.folders else ""  # `layout/missing` reports the folder.
        return Outcome("fail", detail, f"Run `fedmem new pack NAME`. {_HOW_TO_SKIP}", path=path)
    for parsed in view.packs:
        if pack.missing_parts(parsed):
            return Outcome("fail", f"{parsed.path} lacks a required section", f"Run `fedmem lint {parsed.path}`.")
    return Outcome("pass", plural(count, "pack"))


def _check_entry_points(view: View) -> Outcome:
    paths = adapter.entry_points(view)
    if paths:
        return Outcome("pass", ", ".join(paths[:_MAX_ENTRY_POINTS_SHOWN]))
    remedy = f"Add an AGENTS.md at the vault's root, and refer to `{layout.CONTRACT}` in it."
    return Outcome("fail", "no file that an agent loads at start refers to the contract", remedy, path="AGENTS.md")


def _all_suggestions(view: View) -> list[str]:
    """Return the paths of the pending and the archived suggestions."""
    paths = view.of_kind("suggestion") + view.snapshot.under(layout.ARCHIVED_INBOX)
    return [path for path in paths if layout.is_note(path)]


def _check_capture(view: View) -> Outcome:
    if not view.config.capture.enabled:
        return Outcome("skipped", "`capture.enabled` is false")
    if any(view.snapshot.note(path).get("captured") for path in _all_suggestions(view)):
        return Outcome("pass", "a captured suggestion has reached the inbox")
    return Outcome("not-yet-shown", "nothing has been captured", "Run `fedmem connect` in a code repository.")


def _check_drop_box(view: View) -> Outcome:
    if view.snapshot.is_file(layout.DROP_BOX):
        return Outcome("pass")
    return Outcome("fail", f"{layout.DROP_BOX} is missing", _RUN_INIT)


def _check_hooks_and_ci(view: View) -> Outcome:
    hook_config = _repository_text(view, _HOOK_CONFIG)
    missing = []
    for hook in ("fedmem-lint", "fedmem-policy"):
        if not re.search(rf"(?m)^[^#\n]*{hook}", hook_config):
            missing.append(hook)
    if missing:
        detail = f"{_HOOK_CONFIG} does not run {' or '.join(missing)}"
        remedy = f"Add the hook, or restore the file from git. {_HOW_TO_SKIP}"
        return Outcome("fail", detail, remedy, path=_HOOK_CONFIG, subject=" ".join(missing))

    ci_files = {".gitlab-ci.yml", ".github/workflows/fedmem.yml", *view.snapshot.under(".github/workflows")}
    if any("fedmem" in _repository_text(view, path) for path in sorted(ci_files)):
        return Outcome("pass", "git hooks and CI")
    if re.search(r"(?m)^ci: *['\"]?none", view.text(".copier-answers.yml")):
        return Outcome("skipped", "the hooks are configured, and you chose to have no CI check")
    remedy = f"Restore the workflow from git, or add one with `fedmem update --data ci=github`. {_HOW_TO_SKIP}"
    return Outcome("fail", "no CI workflow runs fedmem", remedy, path=_HOOK_CONFIG)


def _repository_text(view: View, path: str) -> str:
    """Return a file's text. For a vault in a subfolder, append that of the same file at the repository's root."""
    text = view.text(path)
    if view.vault.prefix:
        outer_file = view.vault.git.top / path
        if outer_file.is_file():
            text += outer_file.read_text("utf-8", "replace")
    return text


def _check_mcp(view: View) -> Outcome:
    has_safe_server = False
    for path, text in _mcp_settings(view).items():
        match = re.search(_WRITING_SERVER, text)
        if match and not re.search(_INBOX_AS_LAST_ARGUMENT, text):
            server = match[0]
            detail = f"the MCP server `{server}` can write outside the inbox"
            remedy = f"Use `fedmem mcp` instead. {_HOW_TO_SKIP}"
            return Outcome("fail", detail, remedy, path=path, line=line_at(text, match.start()), subject=server)
        if match or re.search(_FEDMEM_SERVER, text):
            has_safe_server = True
    if has_safe_server:
        return Outcome("pass")
    return Outcome("skipped", "no MCP server is configured in the vault")


def _mcp_settings(view: View) -> dict[str, str]:
    """Return the text of each agent's settings file in the vault that mentions MCP."""
    texts = {}
    for profile in all_profiles().values():
        for path in profile.mcp_files:
            text = view.text(path)
            if "mcp" in text.lower():
                texts[path] = text
    return texts


def _check_two_agents(view: View) -> Outcome:
    sources = [view.snapshot.note(path).get("source") for path in _all_suggestions(view)]
    for kind in logs.REPORTED:
        for event in logs.reported_events(view.snapshot, kind):
            sources.append(event.fields.get("agent"))

    not_agents = {"human", "unknown", "agent", _short_name(view.config.owner)}
    agents = sorted({_short_name(source) for source in sources if source} - not_agents)
    if len(agents) >= 2:
        return Outcome("pass", ", ".join(agents[:_MAX_NAMES_SHOWN]))
    if agents:
        return Outcome("not-yet-shown", f"only {agents[0]} so far")
    return Outcome("not-yet-shown", "none so far")


def _short_name(source: str) -> str:
    """Return `claude` for `Claude-Code`."""
    return source.lower().partition("-")[0]


def _check_temporal_graph(view: View) -> Outcome:
    if view.config.checklist.temporal_graph == "now":
        remedy = "Wait until `fedmem history` and `--as-of` are no longer enough."
        return Outcome("fail", "a temporal graph is planned before it is needed", remedy, path=layout.CONFIG)
    return Outcome("pass", "`checklist.temporal_graph` is when-needed")


# The numbers are the guide's, and `checklist.skip` uses them.
ITEMS = {
    1: Item("The eleven folders exist, in a git repository", _check_folders, REPOSITORY),
    2: Item("The contract is neutral and states the core rules", _check_contract, CONTRACT),
    3: Item("Domains are few, and each has its own folder", _check_domains, DOMAINS),
    4: Item("There are three complete context packs", _check_packs, PACKS),
    5: Item("An agent finds the contract at start", _check_entry_points, ADAPTER),
    6: Item("Capture is set up, and writes only to the inbox", _check_capture),
    7: Item("The drop box exists", _check_drop_box),
    8: Item("Protected folders need a person's approval", _check_hooks_and_ci, APPROVAL),
    9: Item("MCP servers write only to the inbox", _check_mcp, MCP),
    10: Item("Two different agents have used the vault", _check_two_agents),
    11: Item("A temporal graph waits until it is needed", _check_temporal_graph, TEMPORAL_GRAPH),
}
