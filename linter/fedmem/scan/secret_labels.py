"""Secrets with no shape of their own, known by what is written before them: a name, a sentence, a flag, an address."""

import re
from collections.abc import Callable, Iterator

from fedmem.scan.scanner import Detector, Hit
from fedmem.scan.secret_values import UUID, is_password, is_scrambled, is_token

PASSWORD = "password"
LABELLED_KEY = "key or token"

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
_MARKUP = r"""[*_`"'\]\\]*"""
_ASSIGN = rf"{_MARKUP}(?: ?\([\w -]+\))?[ \t]*(?:=>|:=|::?|=|：|\||>|->|→)[*_]*[ \t]*"
_VERB = (
    r"(?: (?:is|was|to|é|era|es|est|ist|lautet|è|är|er|to jest|adalah|là|это|[-–—])"
    r"(?: now| still| set to)?:? +| ?(?:是|为|為|は|는|은)[:：]? ?)"
)
_OF = " (?:for|of|on|to|d[aeou]s?|del|para|pour|für|от|для)"
_OF_WHAT = rf"(?:{_OF}(?: [\w.@'’À-ÿА-я-]+)+?)?"  # "for the staging database", "do banco"
_NEXT_LINE = rf"{_MARKUP}(?::|：)\**\s*\n(?: *```[a-z]*\n)? *"
_BESIDE = '" value='  # in XML settings
_SUFFIX = r"(?i:[_-](?:prod|production|staging|dev|live|[0-9]))?(?:: (?:str|[Ss]tring))?"  # a stage, or a type
_LEADS_TO = rf"(?:{_ASSIGN}|{_MARKUP}{_VERB}|{_NEXT_LINE}|{_BESIDE})"
_OPENING = r"""(?:[b\\]?["']|`|\*\*|[“‘«「])?"""

_PASSWORD_CHARACTER = r"[!#-&(-_a-~À-ɏА-я]"  # any but a space or a quote
_TOKEN = r"[A-Za-z0-9_+/~.-]"
# What an ordinary word lacks. Requiring it in the cue keeps prose about passwords from reaching Python at all.
_UNLIKE_A_WORD = r"(?:[0-9]|[!@#$%^&*+=?~][A-Za-z]|[a-z][A-Z]|[A-Z][A-Z][a-z]|[a-z]-[a-z]+-[a-z]+-[a-z])"
_PASSWORD_START = f"{_PASSWORD_CHARACTER}*{_UNLIKE_A_WORD}"
_REST = {PASSWORD: f"{_PASSWORD_CHARACTER}*", LABELLED_KEY: f"{_TOKEN}*=*"}

_NOT_SECRET = (
    r"(?i)(?<![a-z])(?:(?:next)?page|next|continuation|cursor|sync|csrf|xsrf|xsec|cancel\w*|idempotency|public|publishable|pub|site|cache"
    r"|primary|foreign|partition|sort|object|gpg|pgp|ssh|host|anon|design|color|contract)"
    r"[ _.-]?(?:api[ _.-]?)?(?:token|key)"
)
_PROVIDER = r"\b(?!(?:The|This|Its|Row|Hash|Lookup|Redis|Issue)$)[A-Z][A-Za-z]+$"  # as in "my Cohere key"
_PUBLIC_VALUE = r"pk[_.-]|phc_|sb_publishable_|ssh-|sha\d+-|AAAA[BC]3Nza|eyJ[\w-]*\.eyJzdWIiOiIxMjM0NTY3ODkw"
_SECRET_IN_ADDRESS = (
    r"(?i)[?&;](?:password|passwd|api[_-]?key|(?:access|private|auth|api)_token|(?:client_|app)?secret)="
)
_PASSPHRASE = r"[a-z]{3,}(?:[- ][a-z]{3,}){3,}|[a-z]{16,}"
_SENTENCE_WORDS = r"\b(?:the|and|for|not|with|from|must|see|ask|use|set|same|stored|enter|manager|vault|password)\b"


def _name(hit: Hit) -> str:
    """The label with the rest of its word, and the character before that."""
    before = hit.before
    return before[len(re.sub(r"[\w-]{1,40}$", "", before[-40:])) - len(before[-40:]) - 1 :] + hit.label


def _in_shared_link(hit: Hit) -> bool:
    """Meeting links and image addresses carry a `pwd` or a `token` that is meant to be passed around."""
    name = _name(hit)
    in_query = name.startswith(("?", "&")) or "&amp;" in hit.before[-12:]
    return in_query and not re.match(_SECRET_IN_ADDRESS, name)


def _without_punctuation(hit: Hit) -> Hit:
    """A quoted value is whole; an unquoted one ends where its sentence, emphasis or setting does."""
    if hit.label.endswith(("'", '"', "`")) and hit.after[:1] == hit.label[-1]:
        return hit
    return hit.cut_to(
        re.sub(r"(?:[;&,][A-Za-z_ ]{2,24}=.*|;[A-Z][a-z]+$|</[A-Za-z]+>.*|<br.*|<!--.*)", "", hit.value).rstrip(
            ".,;:)]}*|\\"
        )
    )


def _starts_another_line(hit: Hit) -> bool:
    """Below its label, a value counts only if it has the line to itself."""
    return "\n" in hit.label and bool(hit.after.strip("`\"' \r") or not _is_mixed(hit.value))


def _password(hit: Hit) -> Hit | None:
    hit = _without_punctuation(hit)
    if _in_shared_link(hit) or _starts_another_line(hit) or hit.before.endswith(("[[", "/etc/")):
        return None
    # "pass" is also a verb and a test result, and `pwd` a command.
    if re.match(r"(?i)(?:pass|pwd?)\b", hit.label) and not (re.search("[:=]", hit.label) and _is_mixed(hit.value)):
        return None
    return hit if is_password(hit.value, plain_words=_is_passphrase(hit.value)) else None


def _bare_password(hit: Hit) -> Hit | None:
    return _password(hit) if _is_mixed(hit.value) and re.search(r"\d", hit.value) else None


def _is_mixed(value: str) -> bool:
    return len(value) >= 8 and bool(re.search(r"[a-z]", value) and re.search(r"[A-Z]|\d[a-z]+\d", value))


def _is_passphrase(value: str) -> bool:
    return bool(re.fullmatch(_PASSPHRASE, value) and not re.search(_SENTENCE_WORDS, value))


def _cell(hit: Hit) -> Hit | None:
    return hit if _is_mixed(hit.value) and is_password(hit.value) else None


def _passphrase(hit: Hit) -> Hit | None:
    return hit if _is_passphrase(hit.value) and is_password(hit.value, plain_words=True) else None


def _key(hit: Hit) -> Hit | None:
    hit = hit.cut_to(hit.value.rstrip("."))
    if hit.after.startswith(("(", "...", "…")) or _in_shared_link(hit) or re.match(_PUBLIC_VALUE, hit.value):
        return None
    if re.search(_NOT_SECRET, hit.before[-20:] + hit.label) or _starts_another_line(hit):
        return None
    if hit.label.startswith(" key") and not re.search(_PROVIDER, hit.before):
        return None
    # With nothing to say whose token it is, a UUID is an identifier.
    if re.fullmatch(UUID, hit.value) and re.match(r"(?i)\W?(?:token|auth|.* key)\b", _name(hit)):
        return None
    return hit if is_token(hit.value) else None


def _quoted_key(hit: Hit) -> Hit | None:
    """Quotes show where a key ends, so it may be short or hold symbols."""
    if re.search(_NOT_SECRET, hit.before[-20:] + hit.label) or re.match(_PUBLIC_VALUE, hit.value):
        return None
    symbols = len(re.findall(r"[!@#$%^&*][a-z0-9]", hit.value))
    return hit if (is_scrambled(hit.value) or symbols >= 3) and is_password(hit.value) else None


def _user(hit: Hit) -> Hit | None:
    """Git hosts take a token in a user's place. An error tracker's address has a public key there."""
    return hit if is_token(hit.value) and "sentry" not in hit.after else None


def _credential(hit: Hit) -> Hit | None:
    """The password of a `user:password` pair, where even a plain word is one, unless it repeats a name beside it."""
    stock = hit.value.lower() in re.split(r"[\W_]+", (hit.before[-20:] + hit.label).lower())
    local = (
        hit.value.isalpha() and hit.value.islower() and re.match(r"@(?:localhost|127\.|\w+[:/]|.*example)", hit.after)
    )
    unescaped = re.sub("%[0-9A-F]{2}", "/", hit.value)
    return hit if not stock and not local and is_password(unescaped, plain_words=True) else None


def _column(hit: Hit) -> Iterator[Hit]:
    """The cells under a table's heading. The hit's label is the table's first line, from that heading on."""
    number = hit.before.lstrip().count("|")
    cell = re.compile(rb"^[ \t]*(?:\|[^|\n]*){%d}\| *`?([^\s|`]+)`? *\|" % number, re.MULTILINE)
    for match in cell.finditer(hit.data, hit.start, hit.end):
        yield Hit(hit.data, match.start(1), *match.span(1))


def _named(kind: str, words: str, value: str, judge: Callable[[Hit], Hit | None]) -> Detector:
    """The cue stops at "password for": following a whole sentence would multiply the states of the first pass."""
    cue = f"(?:{words}){_SUFFIX}(?:{_OF} |{_LEADS_TO}{_OPENING}{value})"
    return Detector(kind, cue, f"(?:{words}){_SUFFIX}{_OF_WHAT}{_LEADS_TO}{_OPENING}({value}{_REST[kind]})", judge)


_BARE_LABEL = r"(?i:password|senha|passwort) |(?i:login|credentials)[*:]+ [\w.@-]+ / "  # little says that one follows
_BARE_PASSWORD = f"(?:{_BARE_LABEL}){_OPENING}"
_SCHEME = (
    r"""(?:\b[Bb]earer|(?i:authorization)["']?: *["']?(?:Basic|[Tt]oken|Bot)|--token|(?i:api[ _-](?:key|token)))"""
)
_COMMAND = r"--pass|sshpass|mysql|mariadb|redis-cli|login |IDENTIFIED BY|(?:WITH|ENCRYPTED) PASSWORD"
_FLAG = (
    r"(?:--pass(?:word|phrase)? +|\bsshpass -p ?|\b(?:mysql\w*|mariadb)[ -~]*? -p|\bredis-cli [ -~]*?-a "
    r"|\b(?:docker|podman|az) login [ -~]*?-p |(?:IDENTIFIED BY|(?:WITH|ENCRYPTED) PASSWORD) )"
)
_HEADING = rf"\|[ *]*(?:{_PASSWORD_WORDS})[ *]*\|"
_QUOTED_PHRASE = rf"""(?i:pass(?:word|phrase)){_ASSIGN}["']"""
_QUOTED_KEY = r"""(?i:api[_-]?key|secret(?:[_-]?key)?)["']? *[:=] *["']"""
_CURL_USER = " (?:-u|--user) "
_PASSWORD = _PASSWORD_START + _REST[PASSWORD]

LABEL_DETECTORS = [
    Detector(LABELLED_KEY, _QUOTED_KEY, rf"""{_QUOTED_KEY}({_PASSWORD_CHARACTER}{{8,}})["']""", _quoted_key),
    Detector(LABELLED_KEY, "https://[A-Za-z0-9]+@", "https://([A-Za-z0-9]{20,})@", _user),
    _named(LABELLED_KEY, _KEY_WORDS, f"{_TOKEN}{{16}}", _key),
    Detector(LABELLED_KEY, f"{_SCHEME} +{_OPENING}{_TOKEN}{{16}}", f"{_SCHEME} +{_OPENING}({_TOKEN}{{16,}}=*)", _key),
    _named(PASSWORD, f"{_PASSWORD_WORDS}|SECRET|_secret", _PASSWORD_START, _password),
    Detector(PASSWORD, _BARE_PASSWORD + _PASSWORD_START, f"{_BARE_PASSWORD}({_PASSWORD})", _bare_password),
    Detector(PASSWORD, _COMMAND, f"{_FLAG}{_OPENING}({_PASSWORD})", _password),
    Detector(PASSWORD, _HEADING, rf"{_HEADING}.*\n[ |:]+-.*\n((?: *\|.*\n?)+)", _cell, parts=_column),
    Detector(PASSWORD, _QUOTED_PHRASE, rf"""{_QUOTED_PHRASE}({_PASSPHRASE})["']""", _passphrase),
    Detector(PASSWORD, r"://[\w.%+@-]*:[!-.0-?A-~]+@", r"://[\w.%+@-]*:([!#-&(-.0-~]+)@[\w\[]", _credential),
    Detector(
        PASSWORD, _CURL_USER, rf"""\bcurl\b[ -~]*?{_CURL_USER}["']?[\w.@-]+:({_PASSWORD_CHARACTER}+)""", _credential
    ),
]
