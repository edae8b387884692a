"""The linter: rules observe, the engine decides."""
