"""Secrets with no shape of their own, known by what is written before them: a name, a sentence, a flag, an address."""

import re
from collections.abc import Iterator

from fedmem.guards.scanner import Detector, Hit
from fedmem.guards.secret_values import UUID, is_password, is_token

PASSWORD = "password"
LABELLED_KEY = "key or token"

_PASSWORD_WORDS = (
    r"(?i:pass(?:word|wd|phrase|code|wort)|(?:\b|_)(?:pass|pwd?|psk)|senha|palavra-passe|contraseña|mot de passe|\bmdp"
    r"|kennwort|wachtwoord|lösenord|passord|adgangskode|salasana|hasło|\bheslo|jelszó|şifre|\bparola|kata sandi"
    r"|mật khẩu|пароль)|密码|密碼|口令|パスワード|비밀번호|암호|كلمة المرور|סיסמה|पासवर्ड|รหัสผ่าน"
)
_KEY_WORDS = (
    r"(?i:token|secret|credentials?|(?:api|access|secret|private|auth|app|master|signing|encryption|account|license"
    r"|subscription|client|service)[ _.-]?key|secret_key_base|\b_?auth|chave|clave|clé|schlüssel|ключ|токен)"
    r"|_KEY|_PAT|密钥|密鑰|秘钥|令牌|トークン|APIキー|토큰"
)
_MARKUP = r"""[*_`"'\]\\]*"""
_ASSIGN = rf"{_MARKUP}(?: ?\([\w -]+\))?[ \t]*(?:=>|:=|::?|=|：|\||>|->|→)[*_]*[ \t]*"
_VERB = (
    r"(?: (?:is|was|to|é|era|es|est|ist|lautet|è|är|er|to jest|adalah|là|это|[-–—])"
    r"(?: now| still| set to)?:? +| ?(?:是|为|為|は|는|은)[:：]? ?)"
)
# "for the staging database", "do banco"
_OF_WHAT = r"(?: (?:for|of|on|to|d[aeou]s?|del|para|pour|für|от|для)(?: [\w.@'’À-ÿА-я-]+)+?)?"
_NEXT_LINE = rf"{_MARKUP}(?::|：)\**\s*\n(?: *```[a-z]*\n)? *"
_BESIDE = '" value='  # in XML settings
_LEADS_TO = rf"{_OF_WHAT}(?:{_ASSIGN}|{_MARKUP}{_VERB}|{_NEXT_LINE}|{_BESIDE})"
_OPENING = r"""(?:\\?["'`]|\*\*|[“‘«「])?"""

_PASSWORD_CHARACTER = r"[!#-&(-;=-_a-~À-ɏА-я]"  # any but a space, a quote or the start of a tag
_TOKEN = r"[A-Za-z0-9_+/~.-]"
# What an ordinary word lacks. Requiring it in the cue keeps prose about passwords from reaching Python at all.
_UNLIKE_A_WORD = r"(?:[0-9]|[!@#$%^&*+=?~][A-Za-z]|[a-z][A-Z]|[A-Z][A-Z][a-z]|[a-z]-[a-z]+-[a-z]+-[a-z])"

_NOT_SECRET = (
    r"(?i)(?:page|next|continuation|cursor|sync|csrf|xsrf|xsec|cancel\w*|idempotency|public|publishable|pub|site|cache"
    r"|primary|foreign|partition|sort|object|gpg|host|anon|design|color|contract)[ _.-]?(?:api[ _.-]?)?(?:token|key)"
)
_PUBLIC_VALUE = r"pk[_.-]|phc_|sb_publishable_|ssh-|sha\d+-|AAAA[BC]3Nza|eyJ[\w-]*\.eyJzdWIiOiIxMjM0NTY3ODkw"
_SECRET_IN_ADDRESS = (
    r"(?i)[?&;](?:password|passwd|api[_-]?key|(?:access|private|auth|api)_token|(?:client_|app)?secret)="
)
_PASSPHRASE = r"[a-z]{3,}(?:[- ][a-z]{3,}){3,}"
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
    return hit.cut_to(re.sub(r"(?:[;&,][A-Za-z_ ]{2,24}=.*|;[A-Z][a-z]+$)", "", hit.value).rstrip(".,;:)]}*|\\"))


def _starts_another_line(hit: Hit) -> bool:
    """Below its label, a value counts only if it has the line to itself."""
    return "\n" in hit.label and bool(hit.after.strip("`\"' \r") or not _is_mixed(hit.value))


def _password(hit: Hit) -> Hit | None:
    hit = _without_punctuation(hit)
    if _in_shared_link(hit) or _starts_another_line(hit):
        return None
    # "pass" is also a verb and a test result, and `pwd` a command.
    if re.match(r"(?i)(?:pass|pwd?)\b", hit.label) and not (re.search("[:=]", hit.label) and _is_mixed(hit.value)):
        return None
    if re.fullmatch(_BARE_LABEL + _OPENING, hit.label) and not (_is_mixed(hit.value) and re.search(r"\d", hit.value)):
        return None
    return hit if is_password(hit.value, plain_words=_is_passphrase(hit.value)) else None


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
    # With nothing to say whose token it is, a UUID is an identifier.
    if re.fullmatch(UUID, hit.value) and re.match(r"(?i)\W?(?:token|auth|chave|clave|clé|ключ)\b", _name(hit)):
        return None
    return hit if is_token(hit.value) else None


def _credential(hit: Hit) -> Hit | None:
    """The password of a `user:password` pair, where even a plain word is one, unless it repeats a name beside it."""
    stock = hit.value.lower() in re.split(r"[\W_]+", (hit.before[-20:] + hit.label).lower())
    local = (
        hit.value.isalpha() and hit.value.islower() and re.match(r"@(?:localhost|127\.|\w+[:/]|.*example)", hit.after)
    )
    unescaped = re.sub("%[0-9A-F]{2}", "/", hit.value)
    return hit if not stock and not local and is_password(unescaped, plain_words=True) else None


def _labelled(kind: str, label: str, character: str, rest: str = "") -> Detector:
    cue = f"{label}{_OPENING}{character}*{_UNLIKE_A_WORD}"
    return Detector(kind, cue, f"{label}{_OPENING}({character}{rest})", _password if kind == PASSWORD else _key)


def _column(hit: Hit) -> Iterator[Hit]:
    """The cells under a table's heading. The hit's label is the table's first line, from that heading on."""
    number = hit.before.lstrip().count("|")
    cell = re.compile(rb"^[ \t]*(?:\|[^|\n]*){%d}\| *`?([^\s|`]+)`? *\|" % number, re.MULTILINE)
    for match in cell.finditer(hit.data, hit.start, hit.end):
        yield Hit(hit.data, match.start(1), *match.span(1))


_PASSWORD_HEADING = rf"\|[ *]*(?:{_PASSWORD_WORDS})[ *]*\|.*\n[ |:]+-"
_PASSWORD_COMMANDS = (
    r"(?:--pass(?:word|phrase)? +|\bsshpass -p ?|\b(?:mysql\w*|mariadb)[ -~]*? -p|\bredis-cli [ -~]*?-a "
    r"|\b(?:docker|podman|az) login [ -~]*?-p |\blogin \S+\s+password |(?:IDENTIFIED BY|(?:WITH|ENCRYPTED) PASSWORD) )"
)
_BARE_LABEL = r"(?i:password|senha|passwort) "  # "log in with password …"
_QUOTED_PHRASE = rf"""(?i:pass(?:word|phrase)){_ASSIGN}["']"""

DETECTORS = [
    _labelled(LABELLED_KEY, f"(?:{_KEY_WORDS}){_LEADS_TO}", _TOKEN, "{16,}=*"),
    _labelled(
        LABELLED_KEY,
        r"""(?:\b[Bb]earer|(?i:authorization)["']?: *["']?(?:Basic|[Tt]oken|Bot)|--(?:token|api-key)) +""",
        _TOKEN,
        "{16,}=*",
    ),
    _labelled(
        PASSWORD,
        f"(?:(?:{_PASSWORD_WORDS}|SECRET|_secret){_LEADS_TO}|{_PASSWORD_COMMANDS}|{_BARE_LABEL})",
        _PASSWORD_CHARACTER,
        "{6,}",
    ),
    Detector(PASSWORD, _PASSWORD_HEADING, rf"{_PASSWORD_HEADING}.*\n((?: *\|.*\n?)+)", _cell, parts=_column),
    Detector(PASSWORD, _QUOTED_PHRASE, rf"""{_QUOTED_PHRASE}({_PASSPHRASE})["']""", _passphrase),
    Detector(PASSWORD, r"://[\w.%+@-]*:[!-.0-?A-~]+@", r"://[\w.%+@-]*:([!#-&(-.0-~]+)@[\w\[]", _credential),
    Detector(
        PASSWORD,
        r" (?:-u|--user) ",
        rf"""\bcurl\b[ -~]*? (?:-u|--user) ["']?[\w.@-]+:({_PASSWORD_CHARACTER}+)""",
        _credential,
    ),
]
