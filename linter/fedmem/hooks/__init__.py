"""Front ends for git and for agents. They run often, so they import little."""
