"""The `secret` rules. `inspection` finds and masks the secrets before any check runs, and these checks report them."""

from collections.abc import Iterator

from fedmem.lint.facts import File
from fedmem.lint.model import TOP, Finding, Rule
from fedmem.lint.view import View
from fedmem.scan import secret_labels
from fedmem.scan.secrets import Secret, find_secrets
from fedmem.vault import layout

_NOTE = "20-domains/engineering/staging.md"
_WHY = "Every agent reads the vault and every clone keeps its history, so a secret in it must be treated as leaked."
_REMEDY = "Remove it, and say where it is kept instead. If it was ever committed or shared, revoke or change it."

TOKEN = Rule(
    "secret/token",
    "error",
    "A file contains an API key, an access token or a private key.",
    _WHY,
    bad={_NOTE: "# Staging\n\napi_key: made-up-q7x2k9z4w8v3\n"},
    good={_NOTE: "# Staging\n\napi_key: ${STAGING_API_KEY}\n"},
)
PASSWORD = Rule(
    "secret/password",
    "error",
    "A file contains a password, in a setting, a sentence, a command or a URL.",
    _WHY,
    bad={_NOTE: "# Staging\n\nThe database password is plum-Otter-58.\n"},
    good={_NOTE: "# Staging\n\nThe database password is in the team's password manager.\n"},
)
RULES = [TOKEN, PASSWORD]


def check_file(file: File) -> Iterator[Finding]:
    for secret in file.secrets:
        if _is_baseline_fingerprint(file, secret):
            continue
        rule = PASSWORD if secret.kind == secret_labels.PASSWORD else TOKEN
        position = file.lines.position(secret.start)
        first_line = file.text[secret.start : secret.end].partition("\n")[0]
        yield rule.at(file.path, position, f"this looks like a secret: {secret.kind}", _REMEDY, length=len(first_line))


def _is_baseline_fingerprint(file: File, secret: Secret) -> bool:
    """Return whether a secret is only the end of a baseline row such as `PATH secret/password FINGERPRINT`."""
    return file.path == layout.BASELINE and file.text.endswith((f" {TOKEN.id} ", f" {PASSWORD.id} "), 0, secret.start)


def check_file_names(view: View) -> Iterator[Finding]:
    names = "\n".join(view.focused)  # One scan of all the names is much quicker than a scan of each.
    for secret in find_secrets(names):
        if secret.kind == secret_labels.PASSWORD:
            continue
        name_start = names.rfind("\n", 0, secret.start) + 1
        path = names[name_start:].partition("\n")[0]
        yield TOKEN.at(path, TOP, f"the file's name looks like a secret: {secret.kind}", _REMEDY)
