"""What may enter the vault as a suggestion or a memory."""

from fedmem.errors import Refusal
from fedmem.guards.hidden import find_hidden
from fedmem.guards.secrets import find_secrets


def require_safe(text: str) -> None:
    """Refuse a text that holds a secret, hidden text or a planted instruction. The refusal never quotes it."""
    if secrets := find_secrets(text):
        raise Refusal(
            f"the text holds a secret ({secrets[0].kind}, {_place(text, secrets[0].start)})",
            "Leave the value out, and say where it is kept instead.",
        )
    if hidden := find_hidden(text):
        raise Refusal(
            f"the text holds {hidden[0].kind} ({_place(text, hidden[0].start)})",
            "Write it again in plain, visible words. To describe an attack, quote it as code.",
        )


def _place(text: str, offset: int) -> str:
    line = text.count("\n", 0, offset) + 1
    return f"line {line}"
