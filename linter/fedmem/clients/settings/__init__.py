"""Adding to a user's settings files, and taking out exactly what was added."""

from fedmem.clients.settings.additions import Addition

__all__ = ["Addition"]
