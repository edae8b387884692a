"""The `policy` rules, about who may change protected files.

`policy.staged` reports `policy/protected`, and `policy.audit` reports `policy/unvouched`.
"""

from collections.abc import Iterator

from fedmem.lint.model import Finding, Rule
from fedmem.lint.rules.settings import setting_position
from fedmem.lint.view import View
from fedmem.vault import layout
from fedmem.vault.config import is_signer

PROTECTED = Rule(
    "policy/protected",
    "error",
    "An agent is committing something other than plain files in the inbox.",
    "Whatever is committed outside the inbox is served to every agent as memory, so a person must decide on it.",
)
UNVOUCHED = Rule(
    "policy/unvouched",
    "error",
    "A commit changes protected files, and nothing shows that a person made it.",
    "Git hooks can be skipped, and agents commit under their user's name. So such a commit needs the trailer that the "
    "hooks add, a listed device as its committer, or a later `fedmem ratify`. In adversarial mode it needs a listed "
    "signer's signature.",
)
SIGNERS = Rule(
    "policy/signers",
    "error",
    "Adversarial mode has no signer, or an entry in `policy.signers` is not valid.",
    "Without a key that can sign, nobody can change a protected file.",
    bad={layout.CONFIG: 'format = 1\n[policy]\nmode = "adversarial"\n'},
    good={layout.CONFIG: 'format = 1\n[policy]\nmode = "cooperative"\n'},
)
RULES = [PROTECTED, UNVOUCHED, SIGNERS]


def check_vault(view: View) -> Iterator[Finding]:
    policy = view.config.policy
    if not all(map(is_signer, policy.signers)):
        message = "a signer is not in the form `EMAIL KEY-TYPE KEY`"
    elif policy.mode == "adversarial" and not policy.signers:
        message = "adversarial mode has no signer"
    else:
        return
    remedy = 'Give your email address and then your public key: `signers = ["you@example.org ssh-ed25519 AAAA..."]`.'
    yield SIGNERS.at(layout.CONFIG, setting_position(view, "policy", "signers"), message, remedy)
