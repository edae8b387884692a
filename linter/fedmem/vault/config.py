"""The settings in `.fedmem.toml`. Their schema is the only list of keys, meanings and defaults."""

import re
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from fedmem.errors import FedmemError
from fedmem.markdown.text import decode, line_at
from fedmem.vault import layout

if TYPE_CHECKING:
    from fedmem.vault.cache import Cache
    from fedmem.vault.schemas import KeyPath

FORMAT = 1  # The version of the vault's format that this code reads.


class LintSettings(NamedTuple):
    exclude: list[str]
    severity: dict[str, Literal["error", "warning", "off"]]
    schemas: dict[str, str]


class PolicySettings(NamedTuple):
    mode: Literal["cooperative", "adversarial"]
    devices: list[str]
    signers: list[str]
    personal: list[str]


class InboxSettings(NamedTuple):
    auto_promote: bool
    ttl_days: int
    stale_days: int


class PackSettings(NamedTuple):
    max_age_days: int


class ScopeSettings(NamedTuple):
    places: dict[str, str]


class BriefSettings(NamedTuple):
    where_work_stopped: bool


class CaptureSettings(NamedTuple):
    enabled: bool
    languages: list[str]
    cues: dict[Literal["decision", "preference", "bug"], list[str]]


class McpSettings(NamedTuple):
    tools: list[str]
    domains: dict[str, list[str]]
    clients: dict[str, list[str]]


class MachinePersonas(NamedTuple):
    allowed: list[str]
    default: str | None = None


class ChecklistSettings(NamedTuple):
    skip: dict[str, str]
    temporal_graph: Literal["when-needed", "now"]


class Config:
    """A vault's settings. `values` has every key of the schema, and is the form that caches store."""

    def __init__(self, values: dict[str, Any]) -> None:
        self.values = values
        self.owner: str = values["owner"]
        self.lint = LintSettings(**values["lint"])
        self.policy = PolicySettings(**values["policy"])
        self.inbox = InboxSettings(**values["inbox"])
        self.packs = PackSettings(**values["packs"])
        self.scope = ScopeSettings(**values["scope"])
        self.brief = BriefSettings(**values["brief"])
        self.capture = CaptureSettings(**values["capture"])
        self.mcp = McpSettings(**values["mcp"])
        self.personas = {machine: MachinePersonas(**table) for machine, table in values["personas"].items()}
        self.checklist = ChecklistSettings(**values["checklist"])


class ConfigProblem(NamedTuple):
    line: int
    message: str
    remedy: str


class ConfigError(FedmemError):
    """The settings are not valid. The message describes the first problem."""

    def __init__(self, problems: list[ConfigProblem]) -> None:
        first = problems[0]
        super().__init__(f"{layout.CONFIG}:{first.line}: {first.message}", first.remedy)
        self.args = (problems,)  # Unpickling calls the constructor with these.
        self.problems = problems


def load_config(data: bytes | None, cache: "Cache") -> Config:
    """Parse the content of a `.fedmem.toml`, or return the defaults if there is none. Raises ConfigError."""
    from fedmem.git.trees import blob_id  # The end of an agent's turn needs only the types above.

    if data is None:
        return default_config()
    return Config(cache.memo("config", blob_id(data), lambda: _parse(data)))


def default_config() -> Config:
    """Return the settings of a vault that has no settings file."""
    return Config(_parse(None))


def line_of(text: str, path: "KeyPath") -> int:
    """Return the line that sets a key, or else the line of its nearest table. tomllib does not record lines."""
    offset = 0
    for name in path:
        if not isinstance(name, str):
            continue
        # The name, which may be quoted, outside a comment and followed by `=`, `.` or `]`.
        key = re.compile(rf"""(?m)^[^#\n]*?(?<![\w-])(["']?){re.escape(name)}\1\s*[=.\]]""")
        match = key.search(text, offset)
        if match:
            offset = match.start()
    return line_at(text, offset)


def is_signer(line: str) -> bool:
    """Return whether a line has the form `PRINCIPAL [OPTIONS] KEY-TYPE KEY`. A bare public key lacks the principal."""
    after_principal = line.split()[1:]
    for key_type, key in pairwise(after_principal):
        if key_type.startswith(("ssh-", "ecdsa-", "sk-")) and key.startswith("AAAA"):
            return True
    return False


def _parse(data: bytes | None) -> dict[str, Any]:
    """Return the checked settings, with a default for every key that is left out."""
    from fedmem.vault import schemas  # It wraps jsonschema, and most runs find the settings in the cache.

    rules = schemas.schema("config")
    if data is None:
        defaults = {"format": FORMAT}
        _add_defaults(defaults, rules)
        return defaults

    try:
        text = decode(data)
    except UnicodeDecodeError:
        raise ConfigError([ConfigProblem(1, "the file is not UTF-8", "Save it as UTF-8.")]) from None
    written = _parse_toml(text)

    version = written.get("format")
    if isinstance(version, int) and version > FORMAT:
        message = f"the vault has format {version}, and this fedmem reads format {FORMAT}"
        raise ConfigError([ConfigProblem(line_of(text, ("format",)), message, "Upgrade fedmem.")])

    settings: dict[str, Any] = _lower_case_choices(written, rules)
    errors = schemas.check(schemas.validator(rules), settings)
    if errors:
        raise ConfigError([ConfigProblem(line_of(text, error.path), error.message, error.remedy) for error in errors])
    _add_defaults(settings, rules)
    return settings


def _parse_toml(text: str) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        match = re.search(r"line (\d+)", str(error))
        line = int(match[1]) if match else 1
        raise ConfigError([ConfigProblem(line, f"not valid TOML: {error}", "Fix the syntax.")]) from None


def _lower_case_choices(value: Any, rules: dict[str, Any]) -> Any:
    """Return `value` with every choice from an `enum` in lower case, so that people may write it in any case."""
    if isinstance(value, dict) and rules:
        properties = rules.get("properties", {})
        other_keys = rules.get("additionalProperties") or {}
        return {name: _lower_case_choices(item, properties.get(name, other_keys)) for name, item in value.items()}
    if isinstance(value, list) and "items" in rules:
        return [_lower_case_choices(item, rules["items"]) for item in value]
    if isinstance(value, str) and "enum" in rules:
        return value.lower()
    return value


def _add_defaults(settings: dict[str, Any], rules: dict[str, Any]) -> None:
    for name, key_rules in rules["properties"].items():
        if "properties" in key_rules:
            _add_defaults(settings.setdefault(name, {}), key_rules)
        else:
            settings.setdefault(name, key_rules.get("default"))
