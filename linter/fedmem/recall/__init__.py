"""Serving approved, current, in-scope memory."""
