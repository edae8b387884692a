"""The table of commands. A command's module is imported only when the command is called."""

from importlib import import_module

import click
from click.shell_completion import shell_complete

# Section of the help page -> command -> module under `fedmem.cli`. Each function is named after its command.
SECTIONS = {
    "Every day": {
        "connect": "connect",
        "review": "review",
        "remember": "everyday",
        "forget": "everyday",
        "search": "recall",
        "status": "status",
    },
    "Read memory": {
        "brief": "recall",
        "show": "recall",
        "list": "recall",
        "context": "recall",
        "rules": "recall",
        "history": "recall",
    },
    "Add to it": {"save": "everyday", "new": "scaffold", "propose": "inbox", "harvest": "inbox", "promote": "review"},
    "Keep the vault": {"init": "scaffold", "sync": "git", "update": "scaffold", "ratify": "git"},
    "Check it": {"lint": "lint", "explain": "lint", "checklist": "status"},
    "Rename and remove": {"rename": "lifecycle", "export": "lifecycle", "erase": "lifecycle", "disconnect": "connect"},
    "Extras": {"embeddings": "embeddings", "graph": "graph", "sandbox": "agents", "completion": "app"},
    "Called by agents and git": {"hook": "agents", "mcp": "agents", "git-hook": "git"},
}
MODULES = {name: module for section in SECTIONS.values() for name, module in section.items()}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _load_command(cmd_name) if cmd_name in MODULES else None

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            ctx.exit(2)  # click would exit 1, which here means findings

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """List the commands before the options, so that the page opens with the everyday ones."""
        self.format_commands(ctx, formatter)
        click.Command.format_options(self, ctx, formatter)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in SECTIONS.items():
            rows = [(name.ljust(10), _load_command(name).get_short_help_str(120)) for name in names]
            with formatter.section(title):
                formatter.write_dl(rows)


def _load_command(name: str) -> click.Command:
    module = import_module(f"fedmem.cli.{MODULES[name]}")
    function = "list_" if name == "list" else name.replace("-", "_")  # `list` would hide the built-in
    command: click.Command = getattr(module, function)
    return command


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.option("--vault", metavar="DIR", help="The vault. Every command also takes this option.")
@click.version_option(package_name="fedmem", message="fedmem %(version)s")
def fedmem(vault: str | None) -> None:
    """One memory for all your AI coding agents: a Markdown vault in Git.

    To start, run `fedmem connect` in a code repository.
    """


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> int:
    """Print the shell's completion script.

    For bash, add to ~/.bashrc: eval "$(fedmem completion bash)"
    """
    return shell_complete(fedmem, {}, "fedmem", "_FEDMEM_COMPLETE", f"{shell}_source")


def main(arguments: list[str]) -> int:
    """Run one command, and return its exit code. A command that returns None has succeeded."""
    try:
        code: int | None = fedmem.main(arguments, "fedmem", standalone_mode=False, windows_expand_args=False)
    except click.ClickException as error:
        error.show()
        return 2
    except click.Abort:
        raise KeyboardInterrupt from None
    return code or 0
