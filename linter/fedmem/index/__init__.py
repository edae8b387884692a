"""The search index, and the reader that limits it to one actor's scope."""
