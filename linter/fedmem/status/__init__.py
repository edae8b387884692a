"""The vault's health at a glance."""
