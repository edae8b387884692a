"""The settings in `.fedmem.toml`. Their schema is the one list of keys, meanings and defaults."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from fedmem.errors import FedmemError
from fedmem.git.trees import blob_id
from fedmem.markdown.text import decode
from fedmem.vault import layout
from fedmem.vault.cache import Cache

FORMAT = 1


class LintSettings(NamedTuple):
    exclude: list[str]
    severity: dict[str, Literal["error", "warning", "off"]]
    schemas: dict[str, str]


class PolicySettings(NamedTuple):
    mode: Literal["cooperative", "adversarial"]
    devices: list[str]
    signers: list[str]


class InboxSettings(NamedTuple):
    auto_promote: bool
    ttl_days: int
    stale_days: int


class PackSettings(NamedTuple):
    max_age_days: int


class ScopeSettings(NamedTuple):
    places: dict[str, str]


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
        self.capture = CaptureSettings(**values["capture"])
        self.mcp = McpSettings(**values["mcp"])
        self.personas = {machine: MachinePersonas(**table) for machine, table in values["personas"].items()}
        self.checklist = ChecklistSettings(**values["checklist"])


class ConfigProblem(NamedTuple):
    line: int
    message: str
    remedy: str


class ConfigError(FedmemError):
    def __init__(self, faults: list[ConfigProblem]) -> None:
        super().__init__(f"{layout.CONFIG}:{faults[0].line}: {faults[0].message}", faults[0].remedy)
        self.args = (faults,)
        self.faults = faults


def load_config(data: bytes | None, cache: Cache) -> Config:
    """The settings in a `.fedmem.toml`, or the defaults if there is none. Raises ConfigError."""
    if data is None:
        return Config(_with_defaults({"format": FORMAT}))
    return Config(cache.memo("config", blob_id(data), lambda: _parse(data)))


def line_of(text: str, path: tuple[str | int, ...]) -> int:
    """The line that sets a key, or its nearest table. tomllib keeps no positions."""
    offset = 0
    for name in path:
        pattern = rf"""(?m)^[^#\n]*?(?<![\w-])(["']?){re.escape(str(name))}\1\s*[=.\]]"""
        if isinstance(name, str) and (match := re.compile(pattern).search(text, offset)):
            offset = match.start()
    return text.count("\n", 0, offset) + 1


def _parse(data: bytes) -> dict[str, Any]:
    import tomllib

    from fedmem.vault import schemas

    try:
        text = decode(data)
        settings = tomllib.loads(text)
    except UnicodeDecodeError:
        raise ConfigError([ConfigProblem(1, "the file is not UTF-8", "Save it as UTF-8.")]) from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        place = re.search(r"line (\d+)", str(error))
        fault = ConfigProblem(int(place[1]) if place else 1, f"not valid TOML: {error}", "Mend the syntax.")
        raise ConfigError([fault]) from None
    if type(settings.get("format")) is int and settings["format"] > FORMAT:
        message = f"the vault has format {settings['format']}, and this fedmem reads format {FORMAT}"
        raise ConfigError([ConfigProblem(line_of(text, ("format",)), message, "Upgrade fedmem.")])
    settings = _choices_in_lower_case(settings, schemas.schema("config"))
    if faults := schemas.check(schemas.validator(schemas.schema("config")), settings):
        raise ConfigError([ConfigProblem(line_of(text, fault.path), fault.message, fault.remedy) for fault in faults])
    return _with_defaults(settings)


def _choices_in_lower_case(value: Any, rules: dict[str, Any]) -> Any:
    if isinstance(value, dict) and rules:
        others = rules.get("additionalProperties") or {}
        return {
            name: _choices_in_lower_case(each, rules.get("properties", {}).get(name, others))
            for name, each in value.items()
        }
    if isinstance(value, list) and "items" in rules:
        return [_choices_in_lower_case(each, rules["items"]) for each in value]
    return value.lower() if isinstance(value, str) and "enum" in rules else value


def _with_defaults(settings: dict[str, Any], rules: dict[str, Any] | None = None) -> dict[str, Any]:
    from fedmem.vault.schemas import schema

    for name, inner in (rules or schema("config"))["properties"].items():
        if "properties" in inner:
            _with_defaults(settings.setdefault(name, {}), inner)
        else:
            settings.setdefault(name, inner.get("default"))
    return settings


def is_signer(line: str) -> bool:
    """Whether it reads `PRINCIPAL [OPTIONS] KEY-TYPE KEY`. A bare public key has no principal, and never matches."""
    words = line.split()
    return any(
        kind.startswith(("ssh-", "ecdsa-", "sk-")) and key.startswith("AAAA") for kind, key in pairwise(words[1:])
    )
