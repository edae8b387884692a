"""The name under which a person's verdicts are recorded."""

from fedmem.git import commits
from fedmem.git.commits import Author
from fedmem.markdown.text import fold
from fedmem.vault import layout
from fedmem.vault.vault import Vault

_FALLBACK_NAME = "fedmem"  # `init` commits under this name if git does not know the user.


def reviewer_name(vault: Vault, owner: str | None) -> str:
    """Return git's name for whoever works in this clone or, if that is the vault's owner, the `owner` setting.

    The setting may be a short form of the name, so the owner is also recognised as the first to commit in the vault.
    """
    author = commits.current_author(vault.git)
    if author is None:
        return owner or "owner"
    if not owner:
        return author.name
    if fold(author.name) == fold(owner):
        return owner
    for earlier in commits.authors_since_added(vault.git, vault.prefix + layout.CONFIG):
        if earlier.name != _FALLBACK_NAME:
            return owner if _is_same_person(earlier, author) else author.name
    return owner


def _is_same_person(one: Author, other: Author) -> bool:
    """One person may use several addresses, or shorten their name on one machine. Two may share an address."""
    if fold(one.name) == fold(other.name):
        return True
    return fold(one.email) == fold(other.email) and fold(one.name).split()[:1] == fold(other.name).split()[:1]
