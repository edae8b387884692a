"""The whole of `fedmem connect`: the vault, the project, the connection and the first suggestions."""
