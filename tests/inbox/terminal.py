"""Driving `fedmem review` on a pseudo-terminal, with an emulator that shows what a person would see."""

import os
import sys
import time

import pyte
import pytest

pexpect = pytest.importorskip("pexpect")

EDITOR = (
    "import pathlib, sys; file = pathlib.Path(sys.argv[-1]); file.write_text(file.read_text().replace(*sys.argv[1:3]))"
)
LEAVE_FULL_SCREEN = "\x1b[?1049l"


class Terminal:
    def __init__(self, inbox, replace=("a", "a"), size=(24, 80), colour=False):
        script = inbox.write(".git/editor.py", EDITOR)
        env = {**os.environ, "TERM": "xterm", "NO_COLOR": "" if colour else "1"}
        env["EDITOR"] = f"'{sys.executable}' '{script}' {' '.join(replace)} --wait"
        self.keys = 0
        self.screen = pyte.Screen(size[1], size[0])
        self._stream = pyte.Stream(self.screen)
        self.child = pexpect.spawn(
            sys.executable,
            ["-m", "fedmem", "review"],
            cwd=inbox.root,
            env=env,
            encoding="utf-8",
            timeout=120,
            dimensions=size,
        )
        self._wait_for_page()

    @property
    def page(self):
        return "\n".join(line.rstrip() for line in self.screen.display)

    def press(self, key, line=None, until=""):
        """`until` is a text to wait for, if the old page may stay up for a while, as it does when an editor starts."""
        self.keys += 1
        self.child.send(key)
        if line:
            self.child.expect_exact("keeps it): ")
            self.screen.reset()
            self.child.sendline(line)
        self._wait_for_page(until)
        return self.page

    def leave(self, key="q"):
        self.keys += 1
        self.child.send(key)
        said = self.child.read()
        assert self.child.wait() == 0, said
        return said.rpartition(LEAVE_FULL_SCREEN)[2]

    def _wait_for_page(self, until=""):
        """Read until the keys are on the screen and nothing more comes."""
        deadline = time.monotonic() + 120
        has_output = False
        while time.monotonic() < deadline:
            try:
                text = self.child.read_nonblocking(65536, timeout=0.1)
            except pexpect.TIMEOUT:
                if has_output and until in self.page and ("q quit" in self.page or "v back" in self.page):
                    return
            except pexpect.EOF:
                break
            else:
                has_output = True
                if LEAVE_FULL_SCREEN in text:
                    self.screen.reset()
                self._stream.feed(text.rpartition(LEAVE_FULL_SCREEN)[2])
        pytest.fail(f"no page came:\n{self.page}")
