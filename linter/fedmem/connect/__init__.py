"""Connecting a code repository to a project, and setting up the user's agents."""
