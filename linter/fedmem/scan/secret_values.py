"""Telling a secret from what stands in for one: a placeholder, a name in code, an ordinary word.

The patterns are compiled on first use, by `re`'s own cache: most runs never judge a value.
"""

import re

_STAND_IN_WORDS = ("example", "your", "placeholder", "redacted", "changeme", "dummy", "sample", "replace", "insert")
# In the three ways that people write a word. Any mix of cases would turn up in random tokens.
_STAND_INS = "|".join(form for word in _STAND_IN_WORDS for form in (word, word.upper(), word.title()))
_PLACEHOLDER = rf"{_STAND_INS}|x{{5}}|X{{5}}|0{{16}}|\*{{3}}|\.{{3}}|…|(?i:[_-](?:here|fake)\b|\bfake[_-])"
_COUNTING = r"(?i)0?1234(?:56?7?8?9?0?)?|abcd(?:ef?g?h?i?j?k?l?m?n?o?p?q?r?s?t?u?v?w?x?y?z?)?|abc|def|xyz|123|456|789"
# Words that say what belongs in a place, and the names of what guards it.
_FILLER_WORDS = (
    r"(?i)pass(?:word|wort|wd|phrase)?|secret|senha|token|api|key|pwd|test(?:ing)?|demo|my|the|new|old|some|user|name"
    r"|change|me|it|strong|secure|value|string|admin|root|db|foo|bar|baz|x{3,}|not|todo|none|null"
)
_TECHNICAL = (
    r"(?i)(?:(?:base|sha|md|aes|rsa|utf|argon|pbkdf|oauth|ed|u?int|(?:var)?char|hmac-sha|k|v)-?\d+(?:id|i|d|s|url)?"
    r"|1password|[2m]fa|\d+(?:[-+–]\d*)?-?(?:char|digit|bit|byte|day|word|letter|month|hour|min)[a-z]*)(?:[-_/+.(].*)?"
    r"|\d{4}-\d\d-\d\d.*|v?\d+(?:\.\d+)+|0x[0-9a-f]{40}"
)
# A generated password can take one of these forms by chance, so they hold only for a value that is not scrambled.
_CODE = (
    r"[$%@:&*]\{?(?:[A-Z_][A-Z_0-9]*|[a-z_]+\d?|[a-z]+(?:[A-Z][a-z]+)+)[}%]?(?:[./:].*)?"  # a variable
    r"|(?:[$#%]?[{(]|[<\[]|!\[|\\).*"  # a template, a link or a group
    r"|[A-Za-z_][\w.:>-]*(?:[(\[](?:['\"]|\d?)|(?:\([\w.,$=]*\)?|\[[\w.]*\]|<\w+>?)(?:[.(\[].*)?)[;,!?]*"  # a call
    r"|[a-z_$][A-Za-z_]*\d?(?:(?:\??\.|->|::)[A-Za-z_]+\d?)+!?"  # an attribute
    r"|/?[\w.-]+(?:/[\w.-]+){2,}"  # a path
)
_REFERENCE = (
    r"[a-z][a-z0-9+]*://.*|(?:~|\.\.?|[A-Z]:)[/\\].*|(?:/[a-z_.][a-z0-9_.-]*){2,}/?"
    r"|(?:arn|env|vault|file|sha\d+):.*"
    r"|[\w.+-]+@[a-z0-9-]+(?:\.[a-z]{2,})+|[\w/-]+\.(?:md|txt|json|ya?ml|pem|key|env|png|jpg|html|py|js|ts)"
    r"|[A-Z]{2,}\d{0,2}(?:_[A-Z]+\d{0,2}|_\d{1,2})+|ENC[\[(].*|\$(?:2[aby]|argon2\w*|[156y]|apr1)\$.*"  # names, hashes
)
_SLUG = r"[a-z]{2,14}(?:[-_./](?:[a-z]{1,14}\d{0,2}|\d{1,8})){2,}"
_SYLLABLES = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"
_ALGORITHM = r"(?i)(?:ed|x)(?:25519|448)|(?:sha|aes|rsa)-?\d{3,4}|base64|oauth2|pbkdf2|hmac|https?|2fa|keepassxc"
_UNSPEAKABLE = r"(?i)^[^aeiouy]{4,}$|[^aeiouy]{5}|q[^ul]|[jvxz][^aeiouycpmts]|[^aeiouybdn]j"
UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"

_LONGEST_JUDGED = 200  # characters; the start of a longer value tells enough


def is_placeholder(value: str) -> bool:
    return bool(re.search(_PLACEHOLDER, value))


def is_token(value: str) -> bool:
    """Whether a value is one that a machine drew at random."""
    value = value[:_LONGEST_JUDGED]
    drawn = len(re.sub(_COUNTING, "", value)) > len(value) / 2 and len(set(value)) > 6 and not value.isdigit()
    return drawn and not re.fullmatch(_SLUG, value) and not _stands_in(value) and not _reads_as_words(value)


def is_password(value: str, *, plain_words: bool = False) -> bool:
    """Whether a value could be somebody's password. With `plain_words`, its place says so even of a word."""
    value = value[:_LONGEST_JUDGED]
    own = re.sub(r"[\W_]", "", re.sub(_COUNTING, "", re.sub(_FILLER_WORDS, "", value)))
    if len(value) < 6 or len(set(own)) < 3 or _stands_in(value):
        return False
    if plain_words or re.search(r"\d|[^\W_][!@#$%^&*+=?~]+[^\W_]", re.sub(_ALGORITHM, "", value)):
        return True
    return value.isascii() and len(value) >= 8 and not _reads_as_words(value)


def _stands_in(value: str) -> bool:
    if is_placeholder(value) or re.fullmatch(_TECHNICAL, value) or re.fullmatch(_REFERENCE, value):
        return True
    return bool(re.fullmatch(_CODE, value)) and not is_scrambled(value)


def is_scrambled(value: str) -> bool:
    """Whether it changes between capitals, small letters and digits as often as only a generator does."""
    parts = re.findall(_SYLLABLES, value[:_LONGEST_JUDGED])
    changes = len(re.findall(r"[a-z](?=[A-Z\d])|\d(?=[A-Za-z])|[A-Z](?=\d|[A-Z][a-z])", value[:_LONGEST_JUDGED]))
    return changes >= 3 and value != value.lower() and sum(map(len, parts)) < 2.6 * len(parts)


def _reads_as_words(value: str) -> bool:
    """Names are made of words that can be spoken; random text breaks into scraps of a letter or two."""
    parts = re.findall(_SYLLABLES, re.sub(_ALGORITHM, "Name", value))
    spoken = [part for part in parts if len(part) > 2 and part.isalpha() and not re.search(_UNSPEAKABLE, part)]
    if re.fullmatch(r"[0-9a-fA-F-]+", value):
        return False
    return sum(map(len, spoken)) >= 0.75 * sum(map(len, parts)) and len(value) >= 3.5 * len(parts)
