import pytest

from tests.inbox.support import Inbox


@pytest.fixture
def inbox(vault):
    return Inbox(vault.root)


@pytest.fixture
def clientless(inbox):
    """A vault with no clients, whose project `site` is the owner's own."""
    inbox.git("rm", "-rq", "30-clients/acme", "30-clients/globex", "10-projects/app")
    inbox.write("10-projects/site/PROJECT.md", "---\ndomains: [engineering]\n---\n# site\n")
    inbox.commit()
    return inbox
