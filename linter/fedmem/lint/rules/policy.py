"""The write policy, for what is about to be committed. `lint.history` applies it to commits already made."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from fedmem.lint.model import Finding, Rule
from fedmem.vault import layout

if TYPE_CHECKING:
    from fedmem.lint.view import View

PROTECTED = Rule(
    "policy/protected",
    "error",
    "An agent is committing more than plain files in the inbox.",
    "Agents suggest and people decide: whatever is committed outside the inbox is served to every agent as memory.",
)
UNVOUCHED = Rule(
    "policy/unvouched",
    "error",
    "A commit changes protected files, and nothing shows that a person made it.",
    "Git hooks can be skipped, and agents commit under their user's name. So a protected change needs the hooks' "
    "stamp, a listed device or a later `fedmem ratify`; in adversarial mode, a listed signer's signature.",
)
SIGNERS = Rule(
    "policy/signers",
    "error",
    "Adversarial mode has no signer, or a signer's line cannot be read.",
    "Without a key that can sign, nobody can change a protected file.",
    bad={layout.CONFIG: 'format = 1\n[policy]\nmode = "adversarial"\n'},
    good={layout.CONFIG: 'format = 1\n[policy]\nmode = "cooperative"\n'},
)
RULES = [PROTECTED, UNVOUCHED, SIGNERS]


def check_vault(view: View) -> Iterator[Finding]:
    section = view.config.policy
    if not section.signers and section.mode != "adversarial":
        return
    from fedmem.vault.config import is_signer, line_of

    if not (section.signers and all(map(is_signer, section.signers))):
        message = "a signer is not `EMAIL KEY-TYPE KEY`" if section.signers else "adversarial mode has no signer"
        remedy = 'List your address, then your .pub file\'s line: `signers = ["you@example.org ssh-ed25519 AAAA..."]`.'
        yield SIGNERS.at(layout.CONFIG, (line_of(view.text(layout.CONFIG), ("policy", "signers")), 1), message, remedy)
