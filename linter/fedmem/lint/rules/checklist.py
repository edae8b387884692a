"""The guide's conformance checklist. Each item passes, fails, is skipped with a reason, or is not shown yet."""

import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from fedmem.lint.model import Finding, Rule
from fedmem.lint.rules import adapter, pack, settings
from fedmem.lint.view import View
from fedmem.vault import layout

State = Literal["pass", "fail", "skipped", "not-yet-shown"]

_HOOK_CONFIG = ".pre-commit-config.yaml"
_OPT_OUT = "An item that does not apply can be skipped, with a reason, under `checklist.skip`."

REPOSITORY = Rule(
    "checklist/repository",
    "error",
    "The vault is not in a git repository (item 1).",
    "Git is the vault's history, its sync, and the place where the write policy is checked.",
)
CONTRACT = Rule(
    "checklist/contract",
    "warning",
    "The contract names a tool, or leaves out a core rule (item 2).",
    "Every agent reads it, so it must be neutral, and must state the inbox rule, the conflict rule and that "
    "RULES.md is loaded.",
    bad={layout.CONTRACT: "Claude may write anywhere.\n"},
)
DOMAINS = Rule(
    "checklist/domains",
    "warning",
    "A note lies loose in 20-domains/ (item 3).",
    "It belongs to no domain, so every project is served it. Three to six domains is advice, and never a finding.",
    bad={"20-domains/queues.md": "# Queues\n"},
    good={"20-domains/engineering/queues.md": "# Queues\n"},
)
PACKS = Rule(
    "checklist/packs",
    "error",
    "There are fewer than three context packs (item 4).",
    f"Without a pack an agent digs through the whole vault. {_OPT_OUT}",
    bad={"60-context-packs/code-work.md": None},
)
ADAPTER = Rule(
    "checklist/adapter",
    "error",
    "No file that an agent loads at start leads to the contract (item 5).",
    f"No agent would learn the rules. {_OPT_OUT}",
)
APPROVAL = Rule(
    "checklist/approval",
    "error",
    "The git hooks or the CI gate are not configured (item 8).",
    f"Nothing would stop an agent's change to protected memory. {_OPT_OUT}",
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
GRAPH = Rule(
    "checklist/temporal-graph",
    "warning",
    "A temporal graph is planned before it is needed (item 11).",
    "`fedmem history` and `--as-of` answer questions about time from git.",
    bad={layout.CONFIG: 'format = 1\n[checklist]\ntemporal_graph = "now"\n'},
)
RULES = [REPOSITORY, CONTRACT, DOMAINS, PACKS, ADAPTER, APPROVAL, MCP, GRAPH]

_TOOLS = r"\b(?:Claude|Codex|Cursor|Windsurf|Gemini|Copilot|OpenCode|Hermes|ChatGPT|CLAUDE|GEMINI)\b"
_CORE_RULES = {
    "the inbox rule": layout.INBOX,
    "the conflict rule": r"(?i)supersed|substitu",
    "that RULES.md is loaded": r"RULES\.md",
}
_MCP_FILES = (".mcp.json", ".cursor/mcp.json", ".vscode/mcp.json", ".gemini/settings.json", "opencode.json")
_MCP_SETTINGS = (*_MCP_FILES, ".claude/settings.json", ".codex/config.toml", ".devin/mcp_config.json")
_WRITING_SERVER = r"(?i)[\w@/.-]*(?:obsidian|filesystem|desktop-commander)[\w/.-]*"


class Outcome(NamedTuple):
    state: State
    detail: str
    remedy: str = ""
    path: str = ""  # where a failure is reported; empty if it needs no finding of its own
    line: int = 1


class Result(NamedTuple):
    number: int
    title: str
    status: State
    detail: str
    remedy: str


class Item(NamedTuple):
    title: str
    check: Callable[[View], Outcome]
    rule: Rule | None = None  # None if the linter has nothing to add


def _folders(view: View) -> Outcome:
    if view.vault.repository is None:
        return Outcome("fail", "the vault is not in a git repository", "Run `fedmem init .` in it.", layout.CONFIG)
    if missing := [name for name in settings.missing_parts(view) if name in layout.FOLDERS]:
        return Outcome("fail", f"{', '.join(missing)} missing", "Run `fedmem init .` in the vault.")
    return Outcome("pass", "")


def _contract(view: View) -> Outcome:
    if not view.snapshot.is_file(layout.CONTRACT):
        return Outcome("fail", f"{layout.CONTRACT} is missing", "Run `fedmem init .` in the vault.")
    text = view.text(layout.CONTRACT)
    if tool := re.search(_TOOLS, text):
        line = text.count("\n", 0, tool.start()) + 1
        return Outcome("fail", f"the contract names {tool[0]}", "Move that to its adapter.", layout.CONTRACT, line)
    if unstated := [name for name, pattern in _CORE_RULES.items() if not re.search(pattern, text)]:
        remedy = "Say that agents write only under 90-inbox/, ignore what is superseded, and load RULES.md."
        # The guide's own contract leaves RULES.md out. That does no harm while an entry point loads it.
        harmless = unstated == ["that RULES.md is loaded"] and "RULES.md" in view.text("AGENTS.md")
        detail = f"the contract does not state {' or '.join(unstated)}"
        return Outcome("fail", detail, remedy, "" if harmless else layout.CONTRACT)
    return Outcome("pass", "")


def _domains(view: View) -> Outcome:
    loose = [path for path in view.snapshot.under(layout.DOMAINS) if path.count("/") == 1 and layout.is_note(path)]
    if loose := [path for path in loose if layout.stem(path).lower() not in ("readme", "index", layout.DOMAINS)]:
        return Outcome("fail", f"{loose[0]} is in no domain", "Move it into a domain's folder.", loose[0])
    count = len(view.snapshot.members(layout.DOMAINS))
    advice = "" if 3 <= count <= 6 else "; over 8 is overhead" if count > 8 else "; 3 to 6 usually works best"
    return Outcome("pass", f"{count} in all{advice}")


def _packs(view: View) -> Outcome:
    count = len(view.of_kind("pack"))
    if count < 3:
        path = layout.PACKS if layout.PACKS in view.snapshot.folders else ""
        return Outcome("fail", f"there are {count} packs, not 3", f"Run `fedmem new pack NAME`. {_OPT_OUT}", path)
    if partial := [each.path for each in view.packs if pack.missing_parts(each)]:
        return Outcome("fail", f"{partial[0]} lacks a part", f"Run `fedmem lint {partial[0]}`.")
    return Outcome("pass", f"{count} in all")


def _adapter(view: View) -> Outcome:
    if found := adapter.entry_points(view):
        return Outcome("pass", ", ".join(found[:4]))
    remedy = f"Add an AGENTS.md at the vault's root that names `{layout.CONTRACT}`."
    return Outcome("fail", "no file that an agent loads at start leads to the contract", remedy, "AGENTS.md")


def _suggestions(view: View) -> list[str]:
    paths = view.of_kind("suggestion") + view.snapshot.under(layout.ARCHIVED_INBOX)
    return [path for path in paths if layout.is_note(path)]


def _capture(view: View) -> Outcome:
    if not view.config.capture.enabled:
        return Outcome("skipped", "`capture.enabled` is false")
    if any(view.snapshot.note(path).get("captured") for path in _suggestions(view)):
        return Outcome("pass", "a captured suggestion has reached the inbox")
    return Outcome("not-yet-shown", "nothing has been captured", "Run `fedmem connect` in a code repository.")


def _drop_box(view: View) -> Outcome:
    if view.snapshot.is_file(layout.DROP_BOX):
        return Outcome("pass", "")
    return Outcome("fail", f"{layout.DROP_BOX} is missing", "Run `fedmem init .` in the vault.")


def _approval(view: View) -> Outcome:
    hooks = _repository_text(view, _HOOK_CONFIG)
    if absent := [name for name in ("fedmem-lint", "fedmem-policy") if not re.search(rf"(?m)^[^#\n]*{name}", hooks)]:
        remedy = f"Add the hook, or restore the file from git. {_OPT_OUT}"
        return Outcome("fail", f"{_HOOK_CONFIG} does not run {' or '.join(absent)}", remedy, _HOOK_CONFIG)
    gates = {".gitlab-ci.yml", ".github/workflows/fedmem.yml", *view.snapshot.under(".github/workflows")}
    if any("fedmem" in _repository_text(view, path) for path in sorted(gates)):
        return Outcome("pass", "hooks and a CI gate")
    if re.search(r"(?m)^ci: *['\"]?none", view.text(".copier-answers.yml")):
        return Outcome("skipped", "the hooks are configured, and you chose no CI gate")
    remedy = f"Restore the workflow from git, or choose one with `fedmem update --data ci=github`. {_OPT_OUT}"
    return Outcome("fail", "no CI workflow runs fedmem", remedy, _HOOK_CONFIG)


def _repository_text(view: View, path: str) -> str:
    """A file of the vault, and for a vault in a subfolder, the one at the repository's root too."""
    outer = view.vault.git.top / path if view.vault.prefix else None
    return view.text(path) + (outer.read_text("utf-8", "replace") if outer and outer.is_file() else "")


def _mcp(view: View) -> Outcome:
    texts = {path: text for path in _MCP_SETTINGS if "mcp" in (text := view.text(path)).lower()}
    for path, text in texts.items():
        if (server := re.search(_WRITING_SERVER, text)) and not re.search(rf"""{layout.INBOX}/?["']\s*\]""", text):
            message = f"the MCP server `{server[0]}` is not confined to the inbox"
            line = text.count("\n", 0, server.start()) + 1
            return Outcome("fail", message, f"Use `fedmem mcp` in its place. {_OPT_OUT}", path, line)
    if any(
        re.search(r"""fedmem[^{}]*["']mcp["']""", text) or re.search(_WRITING_SERVER, text) for text in texts.values()
    ):
        return Outcome("pass", "")
    return Outcome("skipped", "no MCP server is configured in the vault")


def _two_agents(view: View) -> Outcome:
    from fedmem.vault import logs

    names = {view.snapshot.note(path).get("source") for path in _suggestions(view)}
    names |= {
        event.fields.get("agent") for kind in logs.REPORTED for event in logs.reported_events(view.snapshot, kind)
    }
    known = {name.lower().partition("-")[0] for name in names if name} - {"human", "unknown", "agent"}
    agents = sorted(known - {view.config.owner.lower().partition("-")[0]})
    if len(agents) >= 2:
        return Outcome("pass", ", ".join(agents[:6]))
    return Outcome("not-yet-shown", f"only {agents[0]} so far" if agents else "none so far")


def _graph(view: View) -> Outcome:
    if view.config.checklist.temporal_graph == "now":
        remedy = "Wait until `fedmem history` and `--as-of` fall short."
        return Outcome("fail", "a temporal graph is planned before it is needed", remedy, layout.CONFIG)
    return Outcome("pass", "`checklist.temporal_graph` is when-needed")


ITEMS = (
    Item("The eleven folders exist, in a git repository", _folders, REPOSITORY),
    Item("The contract is neutral and states the core rules", _contract, CONTRACT),
    Item("Domains are few, and kept apart", _domains, DOMAINS),
    Item("There are three whole context packs", _packs, PACKS),
    Item("An agent finds the contract at start", _adapter, ADAPTER),
    Item("Capture is wired, and writes only to the inbox", _capture),
    Item("The drop box exists", _drop_box),
    Item("Protected folders need a person's approval", _approval, APPROVAL),
    Item("MCP servers write only to the inbox", _mcp, MCP),
    Item("Two different agents have used the vault", _two_agents),
    Item("A temporal graph waits until it is needed", _graph, GRAPH),
)


def outcome_of(view: View, number: int) -> Outcome:
    reason = view.config.checklist.skip.get(str(number))
    return Outcome("skipped", reason) if reason else ITEMS[number - 1].check(view)


def results(view: View) -> list[Result]:
    return [Result(number, item.title, *outcome_of(view, number)[:3]) for number, item in enumerate(ITEMS, 1)]


def check_vault(view: View) -> Iterator[Finding]:
    for number, item in enumerate(ITEMS, 1):
        if item.rule and (outcome := outcome_of(view, number)).state == "fail" and outcome.path:
            yield item.rule.at(outcome.path, (outcome.line, 1), outcome.detail, outcome.remedy)
