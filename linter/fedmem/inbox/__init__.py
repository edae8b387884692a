"""The inbox: adding suggestions to it, and reading those that wait for review."""
