"""Reading and editing Markdown. Nothing here knows about vaults."""
