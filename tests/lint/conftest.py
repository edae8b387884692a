import pytest

from fedmem.lint.engine import lint_tree
from fedmem.vault.vault import Vault


@pytest.fixture
def lint(vault):
    """Return a function that writes files to the vault (None deletes one) and lints it in this process."""

    def run(files=()):
        for path, content in dict(files).items():
            if content is None:
                (vault.root / path).unlink()
            else:
                vault.write(path, content)
        return lint_tree(Vault(vault.root))

    return run


@pytest.fixture
def found(lint):
    """Return a function like `lint` that gives (rule, line) pairs."""
    return lambda files=(): [(finding.rule, finding.line) for finding in lint(files)]
