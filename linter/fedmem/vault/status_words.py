"""The words that a `status` may use, and the trust level that each one means."""

import re
from typing import Literal

from fedmem.markdown.text import fold
from fedmem.vault.record_references import phrases_in

Trust = Literal["approved", "unverified", "pending", "superseded", "wrong", "quarantined", "archived", "unreadable"]

# Only notes with one of these levels are given to agents.
SERVED: frozenset[Trust] = frozenset({"approved", "unverified"})

# These words, in English and Portuguese, mean the same in every kind of note.
_STATUS_WORDS: dict[Trust, str] = {
    "approved": "approved curated active accepted published aprovado aprovada aceito aceita ativo ativa publicado",
    "unverified": "unverified",
    "pending": "pending proposed pendente proposto proposta",
    "superseded": "superseded superceded superseeded deprecated obsolete obsoleted outdated replaced retired "
    "substituído substituída substituido substituida obsoleto obsoleta",
    "wrong": "wrong rejected withdrawn retracted errado rejeitado rejeitada",
    "quarantined": "quarantined",
    "archived": "archived arquivado arquivada",
}
# These count only in a decision. An ordinary note that is a draft, or a project that is on hold, is still served.
# A hyphen stands for a space.
_DECISION_WORDS: dict[Trust, str] = {
    "approved": "implemented implementing adopted decided agreed ratified done complete completed final current valid "
    "amended updated revised extended confirmed effective enacted shipped in-effect in-force "
    "implementado implementada aceptado aceptada aprobado aprobada accepté acceptée akzeptiert angenommen accettato "
    "принято 已接受 已采纳 承認 承認済み 採用 승인 채택",
    "pending": "draft drafted proposal open new idea wip rfc deferred postponed suspended paused parked undecided "
    "discussion review on-hold in-review under-review in-progress in-discussion under-discussion under-consideration "
    "awaiting not-yet rascunho propuesto propuesta borrador proposé proposée brouillon vorgeschlagen entwurf "
    "предложено 提议 草案 提案 제안",
    "superseded": "revoked reverted reversed rescinded expired inactive no-longer reemplazado reemplazada remplacé "
    "remplacée obsolète ersetzt veraltet abgelöst заменено устарело 已废弃 已取代 廃止 폐기",
    "wrong": "declined abandoned cancelled canceled dropped discarded denied refused not-accepted not-adopted "
    "not-approved rechazado rechazada rejeté rejetée abgelehnt отклонено 已拒绝 却下 거부",
}
_ADVERBS = ("fully", "now", "formally", "provisionally", "conditionally")
_PARTLY = ("partially", "partly", "parcialmente")
# In "accepted, deprecated in May", these show that the second word is the record's status and describes nothing else.
_AFTER_A_STATUS = ("on", "in", "since", "as", "see", "because", "for")
_UNFILLED_CHOICES = 3
_MAX_CHARACTERS = 2000


def _levels_by_word(words_by_level: dict[Trust, str]) -> dict[str, Trust]:
    levels: dict[str, Trust] = {}
    for level, words in words_by_level.items():
        for word in words.split():
            levels[word] = level
    return levels


TRUST_BY_STATUS = _levels_by_word(_STATUS_WORDS)
_TRUST_BY_DECISION_STATUS = TRUST_BY_STATUS | _levels_by_word(_DECISION_WORDS)


def level_of(status: str, *, is_decision: bool) -> Trust | None:
    """Return the level that a status states, or None if fedmem does not know its words.

    The first word counts, unless the rest says that the whole was replaced or withdrawn later.
    """
    levels = _TRUST_BY_DECISION_STATUS if is_decision else TRUST_BY_STATUS
    if fold(status) in levels:
        return levels[fold(status)]
    status = re.sub(r"~~.*?~~|<!--.*?-->|:[a-z_]+:", " ", status[:_MAX_CHARACTERS])
    fields = [field for field, _ in phrases_in(status)]
    if is_decision and _is_unfilled_choice(status):
        return None

    status = re.sub(r"\]\([^()]*\)", " ", status)
    first_clause, *later_clauses = re.split(r"[,;(—–]|\.\s| - |\b(?:but|then)\b", re.split("→|->", status)[-1])
    level = _opening_level(first_clause, levels) or _opening_level(status, levels)
    if level == "superseded" and "amended_by" in fields and "superseded_by" not in fields:
        return "approved" if _words(status)[0].startswith(("super", "replaced", "substitu")) else level
    if level not in ("approved", None):
        return level
    if "superseded_by" in fields:
        return "superseded"
    for clause in later_clauses:
        if _is_withdrawal(clause):
            return _opening_level(clause, levels) or level
    return level


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", fold(text))


def _opening_level(text: str, levels: dict[str, Trust]) -> Trust | None:
    words = [word for word in _words(text) if word not in _ADVERBS]
    if not words:
        return None
    if words[0] in _PARTLY or words[1:3] == ["in", "part"]:
        return "approved" if any(levels.get(word) in ("approved", "superseded") for word in words[:2]) else None
    return levels.get("-".join(words[:2])) or levels.get(words[0])


def _is_withdrawal(clause: str) -> bool:
    words = [word for word in _words(clause) if word not in (*_ADVERBS, "later", "since")]
    if not words or _TRUST_BY_DECISION_STATUS.get(words[0]) not in ("superseded", "wrong"):
        return False
    return len(words) == 1 or (words[1] in _AFTER_A_STATUS and words[2:3] != ["part"])


def _is_unfilled_choice(status: str) -> bool:
    """Return whether a status is still a template's list of choices, such as `proposed | accepted`."""
    for separator, enough in (("[|]", 2), ("[/,]", _UNFILLED_CHOICES)):
        levels = {_opening_level(choice, _TRUST_BY_DECISION_STATUS) for choice in re.split(separator, status)}
        if len(levels - {None}) >= enough:
            return True
    return False
