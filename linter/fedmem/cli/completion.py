"""`fedmem completion`."""

import click


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> int:
    """Print the shell's completion script.

    For bash, add to ~/.bashrc: eval "$(fedmem completion bash)"
    """
    from click.shell_completion import shell_complete

    return shell_complete(context.find_root().command, {}, "fedmem", "_FEDMEM_COMPLETE", f"{shell}_source")
