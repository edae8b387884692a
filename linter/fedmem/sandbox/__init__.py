"""Running a command in a sandbox, where the operating system keeps the vault read-only."""
