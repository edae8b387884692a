"""Reading the key that answers a page."""

import os
import sys
from collections.abc import Callable

import click


def key_after(show: Callable[[], None]) -> str:
    """Call `show`, and wait for a key. What was typed before is dropped: it cannot answer a page not yet seen.

    `click.getchar` drops input only once the page is on the screen, and so loses a quick answer to it.
    """
    if sys.platform == "win32":
        show()
        return click.getchar()
    import termios

    terminal = sys.stdin.fileno()
    try:
        usual, keywise = termios.tcgetattr(terminal), termios.tcgetattr(terminal)
        keywise[3] &= ~(termios.ICANON | termios.ECHO | termios.ISIG)  # Ctrl-C as a signal would also end git
        keywise[6][termios.VMIN], keywise[6][termios.VTIME] = 1, 0
        termios.tcsetattr(terminal, termios.TCSAFLUSH, keywise)
        try:
            show()
            return os.read(terminal, 32).decode(errors="replace")  # all of an arrow key, which ends in a letter
        finally:
            termios.tcsetattr(terminal, termios.TCSADRAIN, usual)
    except (termios.error, OSError):  # the terminal has gone
        return ""
