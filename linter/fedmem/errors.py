"""Errors that are shown to the user as a short message, without a traceback."""

from typing import Literal

# What a person has to change. "owner" is a memory's project or client, and "size" is that of a core memory file.
ChangeKind = Literal["destination", "owner", "size", "supersedes", "text", "tool"]


class FedmemError(Exception):
    """A usage or tool error. The message says what happened, and the remedy says what to do next."""

    exit_code = 2

    def __init__(self, message: str, remedy: str = "") -> None:
        super().__init__(message, remedy)
        self.message = message
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.message}\n{self.remedy}" if self.remedy else self.message


class Refusal(FedmemError):
    """The request was understood, but a guard or a rule forbids it."""

    exit_code = 1


class NeedsChange(Refusal):
    """A memory cannot be written as it is. The remedy names no flag or key: cli/remedies.py adds those by `kind`."""

    def __init__(self, kind: ChangeKind, message: str, remedy: str) -> None:
        super().__init__(message, remedy)
        self.kind = kind


class TooLarge(FedmemError):
    """A file is larger than fedmem will read."""

    def __init__(self, size: int, limit: int, name: str = "the file") -> None:
        super().__init__(f"{name} is {size:,} bytes, past the limit of {limit:,}", "Keep it outside the vault.")
        self.args = (size, limit, name)  # Unpickling calls the constructor with these.
        self.size = size
