"""Secrets with no shape of their own, recognised by the label before them: a name, a sentence, a flag or a URL."""

import re
from collections.abc import Iterator

from fedmem.scan.scanner import Detector, Hit, Judge
from fedmem.scan.secret_values import UUID, is_password, is_scrambled, is_token

PASSWORD = "password"
LABELLED_KEY = "key or token"

# The words for a password and for a key, in many languages.
_PASSWORD_WORDS = (
    r"(?i:pass(?:word|wd|phrase|code|wort)|(?:\b|_)(?:pass|pwd?|psk)|senha|palavra-passe|contraseña|mot de passe|\bmdp"
    r"|kennwort|wachtwoord|lösenord|passord|adgangskode|salasana|hasło|\bheslo|jelszó|şifre|kata sandi"
    r"|mật khẩu|пароль)|密码|密碼|口令|パスワード|비밀번호|암호|كلمة المرور|סיסמה|पासवर्ड|รหัสผ่าน"
)
_KEY_WORDS = (
    r"(?i:token|secret|credentials?|(?:api|access|secret|private|auth|app|master|signing|encryption|account|license"
    r"|subscription|client|service)[ _.-]?key|secret_key_base|\b_?auth|токен"
    r"|(?:chave|clave|clé) (?:d[ae] |d')?api|api[ -](?:schlüssel|ключ))| key"
    r"|_KEY|_PAT|密钥|密鑰|秘钥|令牌|トークン|APIキー|토큰"
)

# What may come between a label and its value.
_MARKUP = r"""[*_`"'\]\\]*"""
_ASSIGN = rf"{_MARKUP}(?: ?\([\w -]+\))?[ \t]*(?:=>|:=|::?|=|：|\||>|->|→)[*_]*[ \t]*"
_VERB = (
    r"(?: (?:is|was|to|é|era|es|est|ist|lautet|è|är|er|to jest|adalah|là|это|[-–—])"
    r"(?: now| still| set to)?:? +| ?(?:是|为|為|は|는|은)[:：]? ?)"
)
_OF = " (?:for|of|on|to|d[aeou]s?|del|para|pour|für|от|для)"
_OF_WHAT = rf"(?:{_OF}(?: [\w.@'’À-ÿА-я-]+)+?)?"  # As in "for the staging database".
_NEXT_LINE = rf"{_MARKUP}(?::|：)\**\s*\n(?: *```[a-z]*\n)? *"
_XML_VALUE = '" value='  # As in XML settings.
_SUFFIX = r"(?i:[_-](?:prod|production|staging|dev|live|[0-9]))?(?:: (?:str|[Ss]tring))?"  # A stage or a type.
_SEPARATOR = rf"(?:{_ASSIGN}|{_MARKUP}{_VERB}|{_NEXT_LINE}|{_XML_VALUE})"
_OPEN_QUOTE = r"""(?:[b\\]?["']|`|\*\*|[“‘«「])?"""

# The values.
_PASSWORD_CHARACTER = r"[!#-&(-_a-~À-ɏА-я]"  # Anything but a space or a quote.
_TOKEN_CHARACTER = r"[A-Za-z0-9_+/~.-]"
# What an ordinary word lacks. Requiring it in the cue keeps prose about passwords from reaching Python at all.
_UNLIKE_A_WORD = r"(?:[0-9]|[!@#$%^&*+=?~][A-Za-z]|[a-z][A-Z]|[A-Z][A-Z][a-z]|[a-z]-[a-z]+-[a-z]+-[a-z])"
_PASSWORD_START = f"{_PASSWORD_CHARACTER}*{_UNLIKE_A_WORD}"
_PASSWORD = f"{_PASSWORD_START}{_PASSWORD_CHARACTER}*"

# A label with only a space or a slash before the value, which is weak evidence that a password follows.
_BARE_LABEL = r"(?i:password|senha|passwort) |(?i:login|credentials)[*:]+ [\w.@-]+ / "
_BARE_PASSWORD = f"(?:{_BARE_LABEL}){_OPEN_QUOTE}"
# What comes before a token in an HTTP header or on a command line.
_AUTH_SCHEME = (
    r"""(?:\b[Bb]earer|(?i:authorization)["']?: *["']?(?:Basic|[Tt]oken|Bot)|--token|(?i:api[ _-](?:key|token)))"""
)
# Commands and SQL statements that take a password: the cue, and then everything up to the password.
_COMMAND_CUE = r"--pass|sshpass|mysql|mariadb|redis-cli|login |IDENTIFIED BY|(?:WITH|ENCRYPTED) PASSWORD"
_COMMAND = (
    r"(?:--pass(?:word|phrase)? +|\bsshpass -p ?|\b(?:mysql\w*|mariadb)[ -~]*? -p|\bredis-cli [ -~]*?-a "
    r"|\b(?:docker|podman|az) login [ -~]*?-p |(?:IDENTIFIED BY|(?:WITH|ENCRYPTED) PASSWORD) )"
)
_TABLE_HEADING = rf"\|[ *]*(?:{_PASSWORD_WORDS})[ *]*\|"
_QUOTED_PHRASE = rf"""(?i:pass(?:word|phrase)){_ASSIGN}["']"""
_QUOTED_KEY = r"""(?i:api[_-]?key|secret(?:[_-]?key)?)["']? *[:=] *["']"""
_CURL_USER = " (?:-u|--user) "

# Names that end in "token" or "key" but hold nothing secret.
_NOT_SECRET = (
    r"(?i)(?<![a-z])(?:(?:next)?page|next|continuation|cursor|sync|csrf|xsrf|xsec|cancel\w*|idempotency|public|publishable|pub|site|cache"
    r"|primary|foreign|partition|sort|object|gpg|pgp|ssh|host|anon|design|color|contract)"
    r"[ _.-]?(?:api[ _.-]?)?(?:token|key)"
)
_PROVIDER = r"\b(?!(?:The|This|Its|Row|Hash|Lookup|Redis|Issue)$)[A-Z][A-Za-z]+$"  # As in "my Cohere key".
_PUBLIC_VALUE = r"pk[_.-]|phc_|sb_publishable_|ssh-|sha\d+-|AAAA[BC]3Nza|eyJ[\w-]*\.eyJzdWIiOiIxMjM0NTY3ODkw"
_SECRET_IN_URL = r"(?i)[?&;](?:password|passwd|api[_-]?key|(?:access|private|auth|api)_token|(?:client_|app)?secret)="
_PASSPHRASE = r"[a-z]{3,}(?:[- ][a-z]{3,}){3,}|[a-z]{16,}"
# Words which show that several words in a row are a sentence, and not a passphrase.
_SENTENCE_WORDS = r"\b(?:the|and|for|not|with|from|must|see|ask|use|set|same|stored|enter|manager|vault|password)\b"
# What may follow an unquoted password with no space between: another setting, HTML, or the rest of a link.
_TRAILING_SYNTAX = r"(?:[;&,][A-Za-z_ ]{2,24}=.*|;[A-Z][a-z]+$|</[A-Za-z]+>.*|<br.*|<!--.*|\](?:\(|\[|\]).*)"
_TRAILING_PUNCTUATION = ".,;:)]}*|\\"
_IN_URL_PATH = r"""://[^\s/]+/[^\s?;&#)"'>,|]*$"""
_IN_LINK_TEXT = r"\[[^\[\]]*$"
_END_OF_LINK_TEXT = r"[^\[\]]*\][(\[\]]"
_AMBIGUOUS_PASSWORD_LABEL = r"(?i)(?:pass|pwd?)\b"  # "pass" is also a verb and a test result, and `pwd` a command.
_VAGUE_KEY_LABEL = r"(?i)\W?(?:token|auth|.* key)\b"
_LOCAL_OR_EXAMPLE_HOST = r"@(?:localhost|127\.|\w+[:/]|.*example)"


def _judge_password(hit: Hit) -> Hit | None:
    hit = _without_punctuation(hit)
    if _is_in_url_path(hit):
        return None
    if _is_in_shared_link(hit) or _is_unrelated_next_line(hit) or hit.before.endswith(("[[", "/etc/")):
        return None
    if re.match(_AMBIGUOUS_PASSWORD_LABEL, hit.label):
        is_assigned = ":" in hit.label or "=" in hit.label
        if not is_assigned or not _is_mixed(hit.value):
            return None
    if not is_password(hit.value, plain_words=_is_passphrase(hit.value)):
        return None
    return _past_inner_quote(hit)


def _judge_bare_password(hit: Hit) -> Hit | None:
    if not _is_mixed(hit.value) or not re.search(r"\d", hit.value):
        return None
    password = _judge_password(hit)
    if password and _is_in_link_text(password) and not is_scrambled(password.value):
        return None  # It is the title of a page, as in "Reset your password Windows10".
    return password


def _judge_table_cell(hit: Hit) -> Hit | None:
    return hit if _is_mixed(hit.value) and is_password(hit.value) else None


def _judge_passphrase(hit: Hit) -> Hit | None:
    return hit if _is_passphrase(hit.value) and is_password(hit.value, plain_words=True) else None


def _judge_quoted_words(hit: Hit) -> Hit | None:
    """Judge a quoted password with spaces in it, which counts if one of its words could be a password alone."""
    if re.search(_SENTENCE_WORDS, hit.value.lower()) or re.search(r"[{<(]", hit.value):
        return None
    return hit if any(_is_mixed(word) and is_password(word) for word in hit.value.split()) else None


def _judge_user_password(hit: Hit) -> Hit | None:
    """Judge the password of a `user:password` pair. Even a plain word counts, unless it is a default or an example."""
    names_nearby = re.split(r"[\W_]+", _label_in_context(hit).lower())
    if hit.value.lower() in names_nearby:
        return None
    is_plain_word = hit.value.isalpha() and hit.value.islower()
    if is_plain_word and re.match(_LOCAL_OR_EXAMPLE_HOST, hit.after):
        return None
    without_escapes = re.sub("%[0-9A-F]{2}", "/", hit.value)
    return hit if is_password(without_escapes, plain_words=True) else None


def _judge_key(hit: Hit) -> Hit | None:
    hit = hit.cut_to(hit.value.rstrip("."))
    is_call_or_cut_short = hit.after.startswith(("(", "...", "…"))
    if is_call_or_cut_short or _is_in_shared_link(hit) or _is_public(hit) or _is_unrelated_next_line(hit):
        return None
    if hit.label.startswith(" key") and not re.search(_PROVIDER, hit.before):
        return None
    # A UUID is only an identifier, unless the label says whose token it is.
    if re.fullmatch(UUID, hit.value) and re.match(_VAGUE_KEY_LABEL, _whole_label(hit)):
        return None
    return hit if is_token(hit.value) else None


def _judge_quoted_key(hit: Hit) -> Hit | None:
    """Judge a key in quotes. They show where it ends, so it may be short or hold symbols."""
    if _is_public(hit):
        return None
    symbols = re.findall(r"[!@#$%^&*][a-z0-9]", hit.value)
    looks_generated = is_scrambled(hit.value) or len(symbols) >= 3
    return hit if looks_generated and is_password(hit.value) else None


def _judge_url_user(hit: Hit) -> Hit | None:
    """Judge the user name in a URL. Git hosts take a token there, while Sentry puts a public key there."""
    return hit if is_token(hit.value) and "sentry" not in hit.after else None


def _whole_label(hit: Hit) -> str:
    """Return the label, extended back to the start of its word and one character more."""
    before = hit.before
    word = re.search(r"[\w-]{1,40}$", before[-40:])
    word_length = len(word[0]) if word else 0
    return before[-word_length - 1 :] + hit.label


def _label_in_context(hit: Hit) -> str:
    return hit.before[-20:] + hit.label


def _is_public(hit: Hit) -> bool:
    return bool(re.search(_NOT_SECRET, _label_in_context(hit)) or re.match(_PUBLIC_VALUE, hit.value))


def _is_in_shared_link(hit: Hit) -> bool:
    """Return whether this is the `pwd` or `token` of a meeting link or image URL, which is meant to be shared."""
    label = _whole_label(hit)
    is_in_query = label.startswith(("?", "&")) or "&amp;" in hit.before[-12:]
    return is_in_query and not re.match(_SECRET_IN_URL, label)


def _is_in_url_path(hit: Hit) -> bool:
    """Return whether a label and its value are only the name of a page, as in `/wiki/Password:Storage`."""
    return not re.search(r"[\s=]", hit.label) and bool(re.search(_IN_URL_PATH, hit.before))


def _is_in_link_text(hit: Hit) -> bool:
    return bool(re.search(_IN_LINK_TEXT, hit.before) and re.match(_END_OF_LINK_TEXT, hit.after))


def _past_inner_quote(hit: Hit) -> Hit:
    """Extend a password over a quote that is one of its characters, and so does not end it."""
    rest = re.match(r"""(?:['"][A-Za-z0-9]+)+""", hit.after)
    return hit._replace(end=hit.end + rest.end()) if rest else hit


def _is_unrelated_next_line(hit: Hit) -> bool:
    """Return whether a value on the line below its label is probably something else.

    There, it counts only if it has the line to itself and is not an ordinary word.
    """
    if "\n" not in hit.label:
        return False
    rest_of_line = hit.after.strip("`\"' \r")
    return bool(rest_of_line) or not _is_mixed(hit.value)


def _without_punctuation(hit: Hit) -> Hit:
    """Cut an unquoted value off where its sentence, emphasis or setting ends. A quoted value is left whole."""
    quote = hit.label[-1:]
    if quote in ("'", '"', "`") and hit.after.startswith(quote):
        return hit
    value = re.sub(_TRAILING_SYNTAX, "", hit.value)
    return hit.cut_to(value.rstrip(_TRAILING_PUNCTUATION))


def _is_mixed(value: str) -> bool:
    """Return whether a value is long enough for a password, and mixes small letters with capitals or digits."""
    if len(value) < 8 or not re.search(r"[a-z]", value):
        return False
    return bool(re.search(r"[A-Z]|\d[a-z]+\d", value))


def _is_passphrase(value: str) -> bool:
    return bool(re.fullmatch(_PASSPHRASE, value)) and not re.search(_SENTENCE_WORDS, value)


def _cells_in_column(hit: Hit) -> Iterator[Hit]:
    """Yield the cells under a table's heading. The hit starts at that heading, and its value is the table's rows."""
    columns_before = hit.before.count("|")
    cell = re.compile(rb"^[ \t]*(?:\|[^|\n]*){%d}\| *`?([^\s|`]+)`? *\|" % columns_before, re.MULTILINE)
    for match in cell.finditer(hit.data, hit.start, hit.end):
        yield Hit(hit.data, match_start=match.start(1), start=match.start(1), end=match.end(1))


def _labelled_detector(kind: str, words: str, value_start: str, value_rest: str, judge: Judge) -> Detector:
    """Return a detector for a value that follows one of these words."""
    label = f"(?:{words}){_SUFFIX}"
    # The cue stops at "password for". Following a whole sentence would multiply the states of the first pass.
    cue = f"{label}(?:{_OF} |{_SEPARATOR}{_OPEN_QUOTE}{value_start})"
    pattern = f"{label}{_OF_WHAT}{_SEPARATOR}{_OPEN_QUOTE}({value_start}{value_rest})"
    return Detector(kind, cue, pattern, judge)


LABEL_DETECTORS = [
    # api_key="VALUE"
    Detector(LABELLED_KEY, _QUOTED_KEY, rf"""{_QUOTED_KEY}({_PASSWORD_CHARACTER}{{8,}})["']""", _judge_quoted_key),
    # https://VALUE@host
    Detector(LABELLED_KEY, "https://[A-Za-z0-9]+@", "https://([A-Za-z0-9]{20,})@", _judge_url_user),
    # The API token is VALUE
    _labelled_detector(LABELLED_KEY, _KEY_WORDS, f"{_TOKEN_CHARACTER}{{16}}", f"{_TOKEN_CHARACTER}*=*", _judge_key),
    # Authorization: Bearer VALUE
    Detector(
        LABELLED_KEY,
        f"{_AUTH_SCHEME} +{_OPEN_QUOTE}{_TOKEN_CHARACTER}{{16}}",
        f"{_AUTH_SCHEME} +{_OPEN_QUOTE}({_TOKEN_CHARACTER}{{16,}}=*)",
        _judge_key,
    ),
    # password: VALUE
    _labelled_detector(
        PASSWORD, f"{_PASSWORD_WORDS}|SECRET|_secret", _PASSWORD_START, f"{_PASSWORD_CHARACTER}*", _judge_password
    ),
    # Log in with password VALUE
    Detector(PASSWORD, _BARE_PASSWORD + _PASSWORD_START, f"{_BARE_PASSWORD}({_PASSWORD})", _judge_bare_password),
    # mysql -pVALUE
    Detector(PASSWORD, _COMMAND_CUE, f"{_COMMAND}{_OPEN_QUOTE}({_PASSWORD})", _judge_password),
    # A table with a column of passwords
    Detector(
        PASSWORD,
        _TABLE_HEADING,
        rf"{_TABLE_HEADING}.*\n[ |:]+-.*\n((?: *\|.*\n?)+)",
        _judge_table_cell,
        parts=_cells_in_column,
    ),
    # passphrase: "SEVERAL WORDS"
    Detector(PASSWORD, _QUOTED_PHRASE, rf"""{_QUOTED_PHRASE}({_PASSPHRASE})["']""", _judge_passphrase),
    # password: "WORDS WITH A VALUE"
    Detector(
        PASSWORD,
        _QUOTED_PHRASE,
        rf"""{_QUOTED_PHRASE}({_PASSWORD_CHARACTER}+(?: {_PASSWORD_CHARACTER}+){{1,7}})["']""",
        _judge_quoted_words,
    ),
    # A URL with user:VALUE before its host
    Detector(PASSWORD, r"://[\w.%+@-]*:[!-.0-?A-~]+@", r"://[\w.%+@-]*:([!#-&(-.0-~]+)@[\w\[]", _judge_user_password),
    # curl --user with user:VALUE
    Detector(
        PASSWORD,
        _CURL_USER,
        rf"""\bcurl\b[ -~]*?{_CURL_USER}["']?[\w.@-]+:({_PASSWORD_CHARACTER}+)""",
        _judge_user_password,
    ),
]
