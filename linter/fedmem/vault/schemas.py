"""Checking fields against a JSON Schema, with faults in words that the schema's descriptions supply."""

import json
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple

from fedmem import resources

_TYPES = {
    "string": "text",
    "array": "a list",
    "object": "a set of `key: value` pairs",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "null": "empty",
}


class Fault(NamedTuple):
    path: tuple[str | int, ...]  # of the value at fault; of the field itself, if it is missing
    missing: bool
    message: str
    remedy: str


@cache
def schema(name: str) -> dict[str, Any]:
    loaded: dict[str, Any] = json.loads((resources.data_root() / "schemas" / f"{name}.schema.json").read_bytes())
    return loaded


def did_you_mean(word: str, choices: Any) -> str:
    """A sentence that names the nearest choice, with a space after it; or nothing."""
    from difflib import get_close_matches

    by_case = {str(choice).lower(): choice for choice in choices}
    close = get_close_matches(word.lower()[:200], by_case, n=1, cutoff=0.7)
    return f"Did you mean `{by_case[close[0]]}`? " if close else ""


def check_fields(name: str, fields: Mapping[str, Any]) -> list[Fault]:
    """Check a note's `fields` against one of fedmem's schemas, which constrain each field on its own."""
    properties, required = _by_field_key(name)
    faults = [_missing((title,), rules) for key, (title, rules) in required.items() if fields.get(key) in (None, "")]
    for key in fields.keys() & properties.keys():
        if fields[key] not in (None, "") and not (
            key in _free_text(name) and _is_text(fields[key], properties[key][1])
        ):
            faults += _check_field(name, key, json.dumps(fields[key]))
    return faults


@cache
def _by_field_key(name: str) -> tuple[dict[str, tuple[str, Any]], dict[str, tuple[str, Any]]]:
    from fedmem.vault.note import field_key

    whole = schema(name)
    properties = {field_key(title): (title, rules) for title, rules in whole["properties"].items()}
    return properties, {key: row for key, row in properties.items() if row[0] in whole.get("required", ())}


@cache
def _free_text(name: str) -> set[str]:
    """The fields that take any text. An ordinary note has only these, which spares the validator's slow import."""
    properties = _by_field_key(name)[0].items()
    plain = {"description", "type", "items"}
    return {key for key, (_, rules) in properties if rules.keys() <= plain and "string" in rules["type"]}


def _is_text(value: object, rules: dict[str, Any]) -> bool:
    return type(value) is str or (type(value) is list and "items" in rules and all(type(item) is str for item in value))


@lru_cache(maxsize=8192)
def _check_field(name: str, key: str, serialised: str) -> tuple[Fault, ...]:
    """Most values recur across a vault, so each is checked once."""
    title, rules = _by_field_key(name)[0][key]
    value = json.loads(serialised)
    if "enum" in rules and isinstance(value, str):
        value = value.strip().lower()
    return tuple(_faults(_field_validator(name, key), value, (title,)))


@cache
def _field_validator(name: str, key: str) -> Any:
    return validator(_by_field_key(name)[0][key][1])


def validator(rules: Any) -> Any:
    """A validator that checks dates, and never fetches a remote `$ref`."""
    import jsonschema
    import referencing

    from fedmem.markdown.dates import parse_date

    formats = jsonschema.FormatChecker()
    for name in ("date", "date-time"):
        formats.checks(name, raises=ValueError)(lambda value: isinstance(value, list) or bool(parse_date(str(value))))
    kind = jsonschema.validators.validator_for(rules, default=jsonschema.Draft202012Validator)
    return kind(rules, format_checker=formats, registry=referencing.Registry())


def check(checker: Any, data: object) -> list[Fault]:
    """Check a whole document with a `validator`."""
    return list(dict.fromkeys(_faults(checker, data, ())))


def _faults(checker: Any, data: object, base: tuple[str | int, ...]) -> Iterator[Fault]:
    for error in checker.iter_errors(data):
        path = (*base, *error.absolute_path)
        rules = error.schema if isinstance(error.schema, dict) else {}
        known = rules.get("properties", {})
        if error.validator == "required":
            absent = [name for name in error.validator_value if name not in error.instance]
            yield from (_missing((*path, name), known.get(name)) for name in absent)
        elif error.validator == "additionalProperties" and not rules.get("patternProperties"):
            for name in sorted(error.instance.keys() - known.keys()):
                remedy = did_you_mean(name, known) or f"The keys here are {', '.join(known)}."
                yield Fault((*path, name), False, f"`{_dotted((*path, name))}` is not a known key", remedy.strip())
        else:
            hint = did_you_mean(str(error.instance), error.validator_value) if error.validator == "enum" else ""
            remedy = hint + rules.get("description", "" if hint else "Change the value to fit the schema.")
            yield Fault(path, False, f"`{_dotted(path) or 'the frontmatter'}` {_complaint(error)}", remedy.strip())


def _missing(path: tuple[str | int, ...], rules: Any) -> Fault:
    description = rules.get("description", "") if isinstance(rules, dict) else ""
    return Fault(path, True, f"`{_dotted(path)}` is missing", f"Add `{path[-1]}`. {description}".strip())


def _complaint(error: Any) -> str:
    shown = json.dumps(error.instance, ensure_ascii=False, default=str)
    shown = shown if len(shown) <= 60 else shown[:57] + "..."
    if error.validator == "enum":
        return f"is {shown}, which is not an accepted value"
    if error.validator == "const":
        return f"is {shown}, but must be {json.dumps(error.validator_value)}"
    if error.validator == "type":
        types = [error.validator_value] if isinstance(error.validator_value, str) else error.validator_value
        wanted = [
            name for name in types if name != "null" and not ("string" in types and name in ("integer", "number"))
        ]
        return f"is {shown}, but must be {' or '.join(_TYPES[name] for name in wanted or types)}"
    if error.validator == "format" and error.cause:
        return f"is {shown}, which {error.cause}"
    if error.validator == "pattern":
        return f"is {shown}, which does not have the required form"
    if error.validator == "maxLength":
        return f"has {len(error.instance):,} characters; the limit is {error.validator_value:,}"
    return f"is not valid: {error.message[:200]}"


def _dotted(path: tuple[str | int, ...]) -> str:
    return ".".join(str(part) for part in path if isinstance(part, str))
