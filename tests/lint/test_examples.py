"""Each rule's bad and good examples, which its page shows, do what the page says."""

import pytest

from fedmem.api.checks import lint_rules
from fedmem.lint import rule_pages
from fedmem.lint.catalog import RULES
from fedmem.lint.engine import lint_tree, plan_fixes
from fedmem.vault.vault import Vault
from tests.support import ROOT

FAMILIES = "layout frontmatter decision pack skill inbox adapter link scope secret hidden size policy checklist"


def rules_with(part):
    return pytest.mark.parametrize("rule", [rule for rule in RULES.values() if getattr(rule, part)], ids=lambda r: r.id)


def test_a_new_vault_has_no_findings(found):
    assert found() == []


@rules_with("bad")
def test_the_bad_example_is_reported_with_a_remedy(rule, lint):
    findings = [finding for finding in lint(rule.bad) if finding.rule == rule.id]
    assert findings
    assert all(finding.remedy and not finding.message.endswith(".") for finding in findings)


@rules_with("good")
def test_the_good_example_is_quiet(rule, lint):
    assert lint(rule.good) == []


@rules_with("fixable")
def test_the_fix_corrects_the_bad_example_and_settles(rule, vault, lint):
    lint(rule.bad)
    opened = Vault(vault.root)
    plan, count = plan_fixes(opened, lambda snapshot: lint_tree(opened, snapshot))
    plan.apply()
    assert count
    assert lint() == []
    assert plan_fixes(opened, lambda snapshot: lint_tree(opened, snapshot))[1] == 0


def test_every_family_has_rules_and_no_rule_has_another():
    assert {rule.partition("/")[0] for rule in RULES} == set(FAMILIES.split())


def test_the_rule_reference_is_current():
    assert (ROOT / "docs/rules.md").read_text("utf-8") == rule_pages.reference(lint_rules()), (
        "run: fedmem explain --all > docs/rules.md"
    )
