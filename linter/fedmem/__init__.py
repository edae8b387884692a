"""One memory for all your AI coding agents."""

from fedmem.api.memory import Memory
from fedmem.errors import FedmemError, Refusal

__all__ = ["FedmemError", "Memory", "Refusal"]
