"""Text that an agent reads and a person does not see, and instructions planted for an agent."""

from typing import NamedTuple

from fedmem.guards import hidden_characters, hidden_instructions
from fedmem.guards.scanner import Scanner

SCANNER = Scanner([*hidden_characters.DETECTORS, *hidden_instructions.DETECTORS])


class Hidden(NamedTuple):
    start: int
    end: int
    kind: str  # one of the names in hidden_characters and hidden_instructions


def find_hidden(text: str) -> list[Hidden]:
    """In order, and never overlapping."""
    spans = SCANNER.scan(text)
    return list(map(Hidden._make, hidden_instructions.in_context(text, spans))) if spans else []
