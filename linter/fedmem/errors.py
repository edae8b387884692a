"""Failures that reach the user as a short message, not a traceback."""


class FedmemError(Exception):
    """A usage or tool error: the cause, and what to do next."""

    exit_code = 2

    def __init__(self, message: str, remedy: str = "") -> None:
        super().__init__(message, remedy)
        self.message = message
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.message}\n{self.remedy}" if self.remedy else self.message


class Refusal(FedmemError):
    """The request was understood, and a guard or a rule says no."""

    exit_code = 1


class TooLarge(FedmemError):
    """A file is past the size that fedmem reads."""

    def __init__(self, size: int, limit: int, name: str = "the file") -> None:
        super().__init__(f"{name} is {size:,} bytes, past the limit of {limit:,}", "Keep it outside the vault.")
        self.args = (size, limit, name)
        self.size = size
