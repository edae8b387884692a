"""An agent's session: where it runs, what it is told, and what is recorded about it."""
