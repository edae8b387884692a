"""Making, adopting, extending and updating a vault."""
