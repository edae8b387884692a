"""One memory for all your AI coding agents."""

from fedmem.api import Memory
from fedmem.errors import FedmemError, Refusal

__all__ = ["FedmemError", "Memory", "Refusal"]
