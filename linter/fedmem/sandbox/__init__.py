"""Running a command with the vault read-only, at the operating system."""
