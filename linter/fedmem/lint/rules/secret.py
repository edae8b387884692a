"""Secrets in any text file. The engine has found and masked them before any rule runs."""

from collections.abc import Iterator

from fedmem.lint.model import TOP, Finding, Rule
from fedmem.lint.view import File, View
from fedmem.scan.secret_labels import PASSWORD
from fedmem.scan.secrets import find_secrets

_NOTE = "20-domains/engineering/staging.md"
_WHY = "Every agent reads the vault and every clone keeps its history, so a secret in it is a secret given away."
_REMEDY = "Remove it and say where it is kept instead. If it was ever committed or shared, replace it at its source."

TOKEN = Rule(
    "secret/token",
    "error",
    "A file holds an API key, an access token or a private key.",
    _WHY,
    bad={_NOTE: "# Staging\n\napi_key: made-up-q7x2k9z4w8v3\n"},
    good={_NOTE: "# Staging\n\napi_key: ${STAGING_API_KEY}\n"},
)
PASSWORD_RULE = Rule(
    "secret/password",
    "error",
    "A file holds a password, in a setting, a sentence, a command or an address.",
    _WHY,
    bad={_NOTE: "# Staging\n\nThe database password is plum-Otter-58.\n"},
    good={_NOTE: "# Staging\n\nThe database password is in the team's password manager.\n"},
)
RULES = [TOKEN, PASSWORD_RULE]


def check_file(file: File) -> Iterator[Finding]:
    for start, end, kind in file.secrets:
        rule = PASSWORD_RULE if kind == PASSWORD else TOKEN
        length = len(file.text[start:end].partition("\n")[0])
        yield rule.at(file.path, file.lines.place(start), f"this looks like a secret: {kind}", _REMEDY, length=length)


def check_notes(view: View) -> Iterator[Finding]:
    """A file's name can hold one too."""
    names = "\n".join(view.focused)
    for start, _, kind in find_secrets(names):
        if kind != PASSWORD:
            path = names[names.rfind("\n", 0, start) + 1 :].partition("\n")[0]
            yield TOKEN.at(path, TOP, f"the file's name looks like a secret: {kind}", _REMEDY)
