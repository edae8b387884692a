"""The terminal under the review screen: it draws lines and reports keys, through prompt_toolkit."""

import asyncio
import os
from collections.abc import Callable

from prompt_toolkit import Application
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.layout import FormattedTextControl, Layout, Window
from prompt_toolkit.output import ColorDepth

from fedmem.cli.review_drawing import Line

_KEY_NAMES = {" ": "space", "c-m": "enter", "c-j": "enter"}


class Terminal:
    """A full screen. `draw` takes its width and height, and `on_key` takes a name such as "a", "up" or "c-c".

    `on_idle` is called once a new page is on the screen.
    """

    def __init__(
        self, draw: Callable[[int, int], list[Line]], on_key: Callable[[str], None], on_idle: Callable[[], None]
    ) -> None:
        self._draw = draw
        self._on_key = on_key
        self._on_idle = on_idle
        self._is_unseen = True

        keys = KeyBindings()
        # prompt_toolkit's own bindings for the named keys would win over one for any key.
        for key in (Keys.Any, "up", "down", "pageup", "pagedown", "enter", "c-j", "escape", "c-c", "c-d", Keys.SIGINT):
            keys.add(key, eager=True)(self._key_pressed)
        self._application: Application[None] = Application(
            layout=Layout(Window(FormattedTextControl(self._text), always_hide_cursor=True)),
            key_bindings=keys,
            full_screen=True,
            color_depth=ColorDepth.MONOCHROME if os.environ.get("NO_COLOR") else None,
            max_render_postpone_time=None,
            before_render=self._drop_early_keys,
            after_render=self._page_shown,
        )

    def run(self) -> None:
        """Show the screen until `leave` is called. Raises EOFError if the terminal closes."""
        self.turn_page()
        self._application.run(pre_run=self._pass_errors_on, set_exception_handler=False)

    def leave(self) -> None:
        self._is_unseen = True
        self._application.exit()

    def turn_page(self) -> None:
        """Ignore keys until the screen is drawn again, since they cannot answer a page that was not yet seen."""
        self._is_unseen = True

    def _pass_errors_on(self) -> None:
        """Have `run` raise what a callback raises. prompt_toolkit would print a traceback and carry on."""

        def end(_: object, context: dict[str, object]) -> None:
            error = context.get("exception")
            if isinstance(error, BaseException) and not self._application.is_done:
                self._application.exit(exception=error)

        asyncio.get_running_loop().set_exception_handler(end)

    def _text(self) -> StyleAndTextTuples:
        size = self._application.output.get_size()
        fragments: StyleAndTextTuples = []
        for line in self._draw(size.columns, size.rows):
            fragments += [*line, ("", "\n")]
        return fragments[:-1]

    def _key_pressed(self, event: KeyPressEvent) -> None:
        if self._is_unseen:
            return
        key = event.key_sequence[0].key
        name = key.value if isinstance(key, Keys) else key.lower()
        self._on_key(_KEY_NAMES.get(name, name))

    def _drop_early_keys(self, application: Application[None]) -> None:
        if self._is_unseen:
            application.input.read_keys()

    def _page_shown(self, application: Application[None]) -> None:
        if self._is_unseen and not application.is_done:
            self._is_unseen = False
            asyncio.get_running_loop().call_soon(self._on_idle)
