"""Telling a real secret from a placeholder, a name in code or an ordinary word.

Most runs never judge a value, so the patterns are left for `re` to compile and cache on first use.
"""

import re

_PLACEHOLDER_WORDS = ("example", "your", "placeholder", "redacted", "changeme", "dummy", "sample", "replace", "insert")
# Each word in lower, upper and title case. Allowing any mix of cases would match inside random tokens.
_PLACEHOLDER_WORD = "|".join(f"{word}|{word.upper()}|{word.title()}" for word in _PLACEHOLDER_WORDS)
_PLACEHOLDER = rf"{_PLACEHOLDER_WORD}|x{{5}}|X{{5}}|0{{16}}|\*{{3}}|\.{{3}}|…|(?i:[_-](?:here|fake)\b|\bfake[_-])"
# Runs such as 1234 and abcd, which people type when they make up a value.
_COUNTING = r"(?i)0?1234(?:56?7?8?9?0?)?|abcd(?:ef?g?h?i?j?k?l?m?n?o?p?q?r?s?t?u?v?w?x?y?z?)?|abc|def|xyz|123|456|789"
# Words that made-up passwords are built from, as in `mySecretPassword`.
_FILLER_WORDS = (
    r"(?i)pass(?:word|wort|wd|phrase)?|secret|senha|token|api|key|pwd|test(?:ing)?|demo|my|the|new|old|some|user|name"
    r"|change|me|it|strong|secure|value|string|admin|root|db|foo|bar|baz|x{3,}|not|todo|none|null"
)
# An algorithm, a type, a length, a date, a version or a blockchain address.
_TECHNICAL_TERM = (
    r"(?i)(?:(?:base|sha|md|aes|rsa|utf|argon|pbkdf|oauth|ed|u?int|(?:var)?char|hmac-sha|k|v)-?\d+(?:id|i|d|s|url)?"
    r"|1password|[2m]fa|\d+(?:[-+–]\d*)?-?(?:char|digit|bit|byte|day|word|letter|month|hour|min)[a-z]*)(?:[-_/+.(].*)?"
    r"|\d{4}-\d\d-\d\d.*|v?\d+(?:\.\d+)+|0x[0-9a-f]{40}"
)
# Source code. A generated password can take one of these forms by chance, so a scrambled value never counts as code.
_CODE = (
    r"[$%@:&*]\{?(?:[A-Z_][A-Z_0-9]*|[a-z_]+\d?|[a-z]+(?:[A-Z][a-z]+)+)[}%]?(?:[./:].*)?"  # a variable
    r"|(?:[$#%]?[{(]|[<\[]|!\[|\\).*"  # a template, a link or a group
    r"|[A-Za-z_][\w.:>-]*(?:[(\[](?:['\"]|\d?)|(?:\([\w.,$=]*\)?|\[[\w.]*\]|<\w+>?)(?:[.(\[].*)?)[;,!?]*"  # a call
    r"|[a-z_$][A-Za-z_]*\d?(?:(?:\??\.|->|::)[A-Za-z_]+\d?)+!?"  # an attribute
    r"|/?[\w.-]+(?:/[\w.-]+){2,}"  # a path
)
# Where a secret is kept (a URL, a path, an email address or a variable), or its encrypted or hashed form.
_REFERENCE = (
    r"[a-z][a-z0-9+]*://.*|(?:~|\.\.?|[A-Z]:)[/\\].*|(?:/[a-z_.][a-z0-9_.-]*){2,}/?"
    r"|(?:arn|env|vault|file|sha\d+):.*"
    r"|[\w.+-]+@[a-z0-9-]+(?:\.[a-z]{2,})+|[\w/-]+\.(?:md|txt|json|ya?ml|pem|key|env|png|jpg|html|py|js|ts)(?:#.*)?"
    r"|www\..*|(?:[a-z0-9-]+\.)+[a-z]{2,6}/.*"
    r"|[A-Z]{2,}\d{0,2}(?:_[A-Z]+\d{0,2}|_\d{1,2})+|ENC[\[(].*|\$(?:2[aby]|argon2\w*|[156y]|apr1)\$.*"
)
# Words joined by punctuation, as in `my-app-tls-2024`.
_SLUG = r"[a-z]{2,14}(?:[-_./](?:[a-z]{1,14}\d{0,2}|\d{1,8})){2,}"
_WORD_PART = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"
_ALGORITHM = r"(?i)(?:ed|x)(?:25519|448)|(?:sha|aes|rsa)-?\d{3,4}|base64|oauth2|pbkdf2|hmac|https?|2fa|keepassxc"
_UNPRONOUNCEABLE = r"(?i)^[^aeiouy]{4,}$|[^aeiouy]{5}|q[^ul]|[jvxz][^aeiouycpmts]|[^aeiouybdn]j"
UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_DIGIT_OR_INNER_SYMBOL = r"\d|[^\W_][!@#$%^&*+=?~]+[^\W_]"
# A change between small letters, capitals and digits. The capital that starts a word is not one.
_CHARACTER_CLASS_CHANGE = r"[a-z](?=[A-Z\d])|\d(?=[A-Za-z])|[A-Z](?=\d|[A-Z][a-z])"

_MAX_JUDGED_CHARACTERS = 200  # The start of a longer value tells enough.


def is_placeholder(value: str) -> bool:
    return bool(re.search(_PLACEHOLDER, value))


def is_token(value: str) -> bool:
    """Return whether a value looks as if a machine generated it at random."""
    value = value[:_MAX_JUDGED_CHARACTERS]
    is_mostly_counting = len(re.sub(_COUNTING, "", value)) <= len(value) / 2
    if is_mostly_counting or len(set(value)) <= 6 or value.isdigit():
        return False
    if re.fullmatch(_SLUG, value) or _stands_for_a_secret(value):
        return False
    return not _reads_as_words(value)


def is_password(value: str, *, plain_words: bool = False) -> bool:
    """Return whether a value could be a password. Pass `plain_words` if its context shows that even a word is one."""
    value = value[:_MAX_JUDGED_CHARACTERS]
    distinctive = re.sub(_FILLER_WORDS, "", value)
    distinctive = re.sub(_COUNTING, "", distinctive)
    distinctive = re.sub(r"[\W_]", "", distinctive)
    if len(value) < 6 or len(set(distinctive)) < 3 or _stands_for_a_secret(value):
        return False
    if plain_words:
        return True
    if re.search(_DIGIT_OR_INNER_SYMBOL, re.sub(_ALGORITHM, "", value)):
        return True
    return value.isascii() and len(value) >= 8 and not _reads_as_words(value)


def is_scrambled(value: str) -> bool:
    """Return whether a value changes between capitals, small letters and digits as often as only a generator does."""
    start = value[:_MAX_JUDGED_CHARACTERS]
    changes = re.findall(_CHARACTER_CLASS_CHANGE, start)
    if len(changes) < 3 or value == value.lower():
        return False
    parts = re.findall(_WORD_PART, start)
    return _total_length(parts) < 2.6 * len(parts)


def _stands_for_a_secret(value: str) -> bool:
    """Return whether a value is something that people write in place of a secret."""
    if is_placeholder(value) or re.fullmatch(_TECHNICAL_TERM, value) or re.fullmatch(_REFERENCE, value):
        return True
    return bool(re.fullmatch(_CODE, value)) and not is_scrambled(value)


def _reads_as_words(value: str) -> bool:
    """Return whether a value is mostly pronounceable words. Random text breaks into parts of a letter or two."""
    if re.fullmatch(r"[0-9a-fA-F-]+", value):
        return False
    parts = re.findall(_WORD_PART, re.sub(_ALGORITHM, "Name", value))
    words = [part for part in parts if _is_pronounceable(part)]
    is_mostly_words = _total_length(words) >= 0.75 * _total_length(parts)
    has_long_parts = len(value) >= 3.5 * len(parts)
    return is_mostly_words and has_long_parts


def _is_pronounceable(part: str) -> bool:
    return len(part) > 2 and part.isalpha() and not re.search(_UNPRONOUNCEABLE, part)


def _total_length(parts: list[str]) -> int:
    return sum(len(part) for part in parts)
