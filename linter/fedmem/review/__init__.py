"""Turning suggestions into memory, as a person decides."""
