"""Finding suggestions in conversations and in agents' own memory files."""
