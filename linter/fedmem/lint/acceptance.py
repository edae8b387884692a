"""Writing the baseline."""

from fedmem.guards.actor import require_person
from fedmem.lint import baseline
from fedmem.lint.engine import lint_tree
from fedmem.lint.verdict import is_binding
from fedmem.vault import layout
from fedmem.vault.plan import Plan
from fedmem.vault.vault import Vault


def write_baseline(vault: Vault) -> int:
    """Accept the working tree's findings, and return how many. Binding ones are never accepted."""
    require_person("write the baseline")
    tree = vault.working_tree()
    findings = [finding for finding in lint_tree(vault, tree, baseline=False) if not is_binding(finding)]
    plan = Plan(vault.root)
    plan.write(layout.BASELINE, baseline.render(tree, findings))
    plan.apply()
    return len(findings)
