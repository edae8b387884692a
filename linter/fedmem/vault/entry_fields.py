"""A suggestion's fields as agents and people write them: loose YAML, other names, and Portuguese words."""

import re
from collections.abc import Iterable
from contextlib import suppress

from fedmem.vault.dates import parse_date
from fedmem.vault.labels import label_key
from fedmem.vault.note import field_key
from fedmem.vault.suggestions import LISTS, UNCLASSIFIED, Fields, choices, escape_controls

KEY = re.compile(r"([^\W\d][\w -]{0,39}?) *:(?:[ \t]+(.*)|)$")

_PROSE = ("symptom", "fix", "root_cause", "title")  # `error #42` is no comment here
_NAMES = {"author_agent": "source", "clients": "client", "projects": "project", "domains": "domain", "name": "title"}
_WORDS = {
    "type": {
        **dict.fromkeys(("playbook", "template", "pattern"), "skill"),
        "fato": "fact",
        "bug": "fact",
        "decisao": "decision",
        "preferencia": "preference",
        "risco": "risk",
    },
    "confidence": {
        **dict.fromkeys(("high", "alta", "verificado"), "verified"),
        **dict.fromkeys(("medium", "low", "media", "baixa", "hipotese"), "hypothesis"),
    },
    "risk": {"baixo": "low", "medio": "medium", "alto": "high"},
}
_LEFT_OPEN = {"domain": ("uncategorized",), "destination": ("[revisar]", "revisar")}
_NOTHING = ("", "null", "~", "[]", "none", "n/a")


def read_block(rows: Iterable[str]) -> list[tuple[str, object]]:
    """The pairs of a YAML block. Each is read on its own, so one unquoted colon spoils no other."""
    chunks: list[list[str]] = []
    for row in rows:
        if KEY.match(row):
            chunks.append([row])
        elif chunks and not row.startswith("#"):
            chunks[-1].append(row)
    return list(map(_pair, chunks))


def normalise(pairs: Iterable[tuple[str, object]]) -> tuple[Fields, list[str]]:
    """The fields under fedmem's names and in its words, and what is wrong with them."""
    fields: Fields = {}
    faults = []
    for written, raw in pairs:
        name = _NAMES.get(written, written)
        value = _value(name, raw)
        if not value or (name != written and name in ("source", "title") and name in fields):
            continue
        if fields.setdefault(name, value) != value:
            faults.append(f"`{name}` is set twice, the second time to {value}")
    for name in UNCLASSIFIED:
        if name in fields and fields[name] not in choices(name):
            faults.append(f"`{name}` is `{fields[name][:40]}`, not one of {', '.join(choices(name))}")
    if "date" in fields:
        try:
            fields["date"] = parse_date(fields["date"]).isoformat()
        except ValueError as error:
            faults.append(f"`date` {error}")
    if not re.fullmatch(r"[0-9]{1,6}", fields.get("ttl_days", "0")):
        faults.append("`ttl_days` is not a whole number of days")
    return fields, faults


def _pair(chunk: list[str]) -> tuple[str, object]:
    from fedmem.vault.frontmatter import HANDLER, YamlFault

    name, _, rest = "\n".join(chunk).partition(":")
    key, written = field_key(name), rest.strip()
    if key not in _PROSE or written.startswith(("'", '"', "|", ">")):
        with suppress(YamlFault):
            value = HANDLER.load(f"value:{rest}").data["value"]
            if not isinstance(value, dict) and not (written.startswith("[") and key == "destination"):
                return key, value
    return key, " ".join((written if key in _PROSE else written.partition(" # ")[0]).split())


def _value(name: str, raw: object) -> str | list[str] | None:
    items = [text for item in _flat(raw) if (text := item.strip()).lower() not in _NOTHING]
    if name in LISTS:
        return items if isinstance(raw, list) else [part.strip() for item in items for part in item.split(",") if part]
    text = ", ".join(items)
    if name in _WORDS:
        word = label_key(text).strip("*`. ").replace(" ", "_")
        return _WORDS[name].get(word, word if word in choices(name) else text)
    return None if text.lower() in _LEFT_OPEN.get(name, ()) else text


def _flat(raw: object) -> list[str]:
    if isinstance(raw, list):
        return [text for item in raw for text in _flat(item)]
    return [] if raw is None else [str(raw).lower() if isinstance(raw, bool) else escape_controls(str(raw))]
