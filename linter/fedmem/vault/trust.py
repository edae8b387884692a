"""What a note's `status` means for recall."""

from typing import Literal

from fedmem.markdown import text
from fedmem.vault import layout
from fedmem.vault.note import Header

Trust = Literal["approved", "unverified", "pending", "superseded", "wrong", "quarantined", "archived", "unreadable"]
SERVED: frozenset[Trust] = frozenset({"approved", "unverified"})

_WORDS: dict[Trust, str] = {
    "approved": "approved curated active accepted published aprovado aprovada aceito aceita ativo ativa publicado",
    "unverified": "unverified",
    "pending": "pending proposed pendente proposto proposta",
    "superseded": "superseded superceded deprecated substituído substituída substituido substituida obsoleto obsoleta",
    "wrong": "wrong rejected errado rejeitado rejeitada",
    "quarantined": "quarantined",
    "archived": "archived arquivado arquivada",
}
MEANINGS: dict[str, Trust] = {word: meaning for meaning, words in _WORDS.items() for word in words.split()}


def stated(header: Header) -> Trust | None:
    """What the `status` field says, if fedmem knows the word. `Superseded by ADR-7` says superseded."""
    meanings = [MEANINGS.get(_first_word(item)) for item in header.items("status")]
    withheld = [meaning for meaning in meanings if meaning and meaning != "approved"]
    return withheld[0] if withheld else meanings[0] if meanings else None


def trust(header: Header) -> Trust:
    """Only what is SERVED reaches an agent. A decision that a live one supersedes is `decisions.Decisions`' call."""
    path = header.path
    if not header.parsed_ok:
        return "unreadable"
    said = stated(header)
    if layout.in_inbox(path) or path.startswith(f"{layout.SKILLS}/proposed/"):
        return "quarantined" if said == "quarantined" else "pending"
    if path.startswith(f"{layout.ARCHIVE}/"):
        return "archived"
    if path.startswith(f"{layout.SKILLS}/deprecated/"):
        return "superseded"
    return said or ("pending" if layout.kind_of(path) == "decision" else "approved")


def _first_word(status: str) -> str:
    return text.fold(status).split()[0].strip("*_`.,:;\"'[]()")
