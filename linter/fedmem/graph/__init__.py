"""Graphiti as a derived index: one scope's notes as a graph with validity dates. Recall never uses it."""
