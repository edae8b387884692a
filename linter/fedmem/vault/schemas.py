"""Checking data against a JSON Schema, and describing each problem in words taken from the schema's descriptions."""

import json
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple

from fedmem import resources
from fedmem.markdown.dates import parse_date
from fedmem.vault.note import field_key

KeyPath = tuple[str | int, ...]  # The keys and list indexes that lead to a value.

_MAX_SHOWN_CHARACTERS = 60
_TYPE_NAMES = {
    "string": "text",
    "array": "a list",
    "object": "a set of `key: value` pairs",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "null": "empty",
}


class SchemaProblem(NamedTuple):
    """One way in which data does not match a schema."""

    path: KeyPath  # It leads to the wrong value, or to where a missing field should be.
    missing: bool
    message: str
    remedy: str


class _Field(NamedTuple):
    """One top-level property of one of fedmem's schemas."""

    name: str  # As the schema spells it.
    rules: dict[str, Any]
    takes_any_text: bool


@cache
def schema(name: str) -> dict[str, Any]:
    """Load one of fedmem's own schemas."""
    file = resources.data_root() / "schemas" / f"{name}.schema.json"
    loaded: dict[str, Any] = json.loads(file.read_bytes())
    return loaded


def did_you_mean(word: str, choices: Iterable[object]) -> str:
    """Return a sentence that names the closest choice, followed by a space. It is empty if no choice is close."""
    from difflib import get_close_matches

    by_lower_case = {str(choice).lower(): choice for choice in choices}
    closest = get_close_matches(word.lower()[:200], by_lower_case, n=1, cutoff=0.7)
    if not closest:
        return ""
    return f"Did you mean `{by_lower_case[closest[0]]}`? "


def validator(rules: Any) -> Any:
    """Return a validator for a schema. It reads dates as fedmem does, and never fetches a remote `$ref`."""
    import jsonschema
    import referencing

    formats = jsonschema.FormatChecker()
    for name in ("date", "date-time"):
        formats.checks(name, raises=ValueError)(_check_date)
    validator_class = jsonschema.validators.validator_for(rules, default=jsonschema.Draft202012Validator)
    return validator_class(rules, format_checker=formats, registry=referencing.Registry())


def _check_date(value: object) -> bool:
    if not isinstance(value, list):
        parse_date(str(value))
    return True


def check(checker: Any, data: object) -> list[SchemaProblem]:
    """Check a whole document with a `validator`, and return each problem once."""
    return list(dict.fromkeys(_problems(checker, data, ())))


def check_fields(name: str, fields: Mapping[str, Any]) -> list[SchemaProblem]:
    """Check a note's `fields` against one of fedmem's schemas. Those constrain each field on its own."""
    known = _fields_of(name)
    problems = []
    for field_name in schema(name).get("required", ()):
        key = field_key(field_name)
        if fields.get(key) in (None, ""):
            problems.append(_missing((field_name,), known[key].rules))
    for key, value in fields.items():
        if key not in known or value in (None, ""):
            continue
        # An ordinary note has only free text in its fields. Accepting that here saves the slow import of jsonschema.
        if not _is_free_text(value, known[key]):
            problems += _check_field(name, key, json.dumps(value))
    return problems


@cache
def _fields_of(name: str) -> dict[str, _Field]:
    """Return a schema's properties by their `field_key`."""
    fields = {}
    for field_name, rules in schema(name)["properties"].items():
        has_only_a_type = rules.keys() <= {"description", "type", "items"}
        fields[field_key(field_name)] = _Field(
            name=field_name,
            rules=rules,
            takes_any_text=has_only_a_type and "string" in rules["type"],
        )
    return fields


def _is_free_text(value: object, field: _Field) -> bool:
    if not field.takes_any_text:
        return False
    if isinstance(value, list) and "items" in field.rules:
        return all(isinstance(item, str) for item in value)
    return isinstance(value, str)


@lru_cache(maxsize=8192)
def _check_field(name: str, key: str, value_as_json: str) -> tuple[SchemaProblem, ...]:
    """Check one value. Most values recur across a vault, so the result is cached."""
    field = _fields_of(name)[key]
    value = json.loads(value_as_json)
    if "enum" in field.rules and isinstance(value, str):
        value = value.strip().lower()
    return tuple(_problems(_field_validator(name, key), value, (field.name,)))


@cache
def _field_validator(name: str, key: str) -> Any:
    return validator(_fields_of(name)[key].rules)


def _problems(checker: Any, data: object, base: KeyPath) -> Iterator[SchemaProblem]:
    for error in checker.iter_errors(data):
        path = (*base, *error.absolute_path)
        rules = error.schema if isinstance(error.schema, dict) else {}
        properties = rules.get("properties", {})
        if error.validator == "required":
            for name in error.validator_value:
                if name not in error.instance:
                    yield _missing((*path, name), properties.get(name))
        elif error.validator == "additionalProperties" and not rules.get("patternProperties"):
            for name in sorted(error.instance.keys() - properties.keys()):
                yield _unknown_key(path, name, properties)
        else:
            yield _wrong_value(path, error, rules)


def _missing(path: KeyPath, rules: Any) -> SchemaProblem:
    description = rules.get("description", "") if isinstance(rules, dict) else ""
    remedy = f"Add `{path[-1]}`. {description}"
    return SchemaProblem(path, missing=True, message=f"`{_dotted(path)}` is missing", remedy=remedy.strip())


def _unknown_key(parent: KeyPath, name: str, properties: Mapping[str, Any]) -> SchemaProblem:
    path = (*parent, name)
    remedy = did_you_mean(name, properties) or f"The keys here are {', '.join(properties)}."
    return SchemaProblem(path, missing=False, message=f"`{_dotted(path)}` is not a known key", remedy=remedy.strip())


def _wrong_value(path: KeyPath, error: Any, rules: Mapping[str, Any]) -> SchemaProblem:
    hint = ""
    if error.validator == "enum":
        hint = did_you_mean(str(error.instance), error.validator_value)
    remedy = hint + rules.get("description", "")
    if not remedy:
        remedy = "Change the value to fit the schema."
    subject = _dotted(path) or "the frontmatter"
    return SchemaProblem(path, missing=False, message=f"`{subject}` {_describe(error)}", remedy=remedy.strip())


def _describe(error: Any) -> str:
    """Return what is wrong with a value, in words that follow the value's name."""
    shown = json.dumps(error.instance, ensure_ascii=False, default=str)
    if len(shown) > _MAX_SHOWN_CHARACTERS:
        shown = shown[: _MAX_SHOWN_CHARACTERS - 3] + "..."
    if error.validator == "enum":
        return f"is {shown}, which is not an accepted value"
    if error.validator == "const":
        return f"is {shown}, but must be {json.dumps(error.validator_value)}"
    if error.validator == "type":
        return f"is {shown}, but must be {_describe_types(error.validator_value)}"
    if error.validator == "format" and error.cause:
        return f"is {shown}, which {error.cause}"
    if error.validator == "pattern":
        return f"is {shown}, which does not have the required form"
    if error.validator == "maxLength":
        return f"has {len(error.instance):,} characters; the limit is {error.validator_value:,}"
    return f"is not valid: {error.message[:200]}"


def _describe_types(allowed: str | list[str]) -> str:
    types = [allowed] if isinstance(allowed, str) else allowed
    not_worth_naming = {"null"}
    if "string" in types:
        not_worth_naming |= {"integer", "number"}  # To a person, these are text too.
    worth_naming = [name for name in types if name not in not_worth_naming]
    return " or ".join(_TYPE_NAMES[name] for name in worth_naming or types)


def _dotted(path: KeyPath) -> str:
    return ".".join(part for part in path if isinstance(part, str))
