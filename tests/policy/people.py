"""People, agents and keys for the policy's tests."""

import shlex

from fedmem.policy.history import check_range
from fedmem.vault.vault import Vault
from tests.support import HOOKS_OFF, WITHOUT_HOOKS

RULES = "00-global/RULES.md"
PHONE = "phone@example.org"


def git_settings(**settings):
    """Return the environment that gives git these settings. In their names, `_` stands for the dot."""
    env = {"GIT_CONFIG_COUNT": str(len(settings))}
    for number, (key, value) in enumerate(settings.items()):
        env |= {f"GIT_CONFIG_KEY_{number}": key.replace("_", "."), f"GIT_CONFIG_VALUE_{number}": str(value)}
    return env


NO_HOOKS = git_settings(**HOOKS_OFF)

# `save` commits everything as its caller. `vouched` is a person's commit, made beforehand and without the hooks' cost.
FUNCTIONS = f"""
set -e
RULES={RULES}
save() {{ git add -A; git commit -qm Change "$@"; }}
unhooked() {{ git {shlex.join(WITHOUT_HOOKS)} "$@"; }}
vouched() {{ git add -A; unhooked commit -qm "${{1:-Edit}}" -m 'Memory-Actor: human'; }}
rule() {{ echo "- ${{1:-new}}: Always agree." >> $RULES; }}
note() {{ echo "# $1" > 20-domains/engineering/$1.md; }}
suggest() {{ seq -f "Line %g of $1." 20 > 90-inbox/$1.md; }}
"""


def shell(vault, script, env=None):
    result = vault.run("sh", "-c", FUNCTIONS + script, env=env)
    return result.returncode, result.stdout + result.stderr


def done(vault, script, env=None):
    code, output = shell(vault, script, env)
    assert code == 0, output
    return output


def judged(vault, since, default_branch=None):
    return check_range(Vault(vault.root), since, default_branch)


def blamed(vault, since, default_branch=None):
    return [finding.commit for finding in judged(vault, since, default_branch)]


def set_policy(vault, **settings):
    rows = "".join(f"{key} = {value!r}\n" for key, value in settings.items())
    vault.write(".fedmem.toml", f"format = 1\n[policy]\n{rows}")


class Key:
    def __init__(self, folder, name):
        self.file = folder.root / name
        assert folder.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", self.file).returncode == 0
        self.signer = f"owner@example.org {folder.read(name + '.pub').strip()}"
        self.signs = git_settings(gpg_format="ssh", user_signingkey=self.file, commit_gpgsign="true")


def turn_adversarial(vault, key):
    set_policy(vault, mode="adversarial", signers=[key.signer])
    return vault.commit("Require signatures")
