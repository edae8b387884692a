"""One memory for all your AI coding agents."""
