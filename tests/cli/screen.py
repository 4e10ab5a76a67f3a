"""Runs the real command on a pseudo-terminal."""

import os
import select
import struct

import pytest

from tests.support import PATIENCE


class Screen:
    def __init__(self, terminal, *arguments, columns=100):
        fcntl, termios = pytest.importorskip("fcntl"), pytest.importorskip("termios")
        self._ours, theirs = os.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 30, columns, 0, 0))
        size = {"TERM": "xterm", "COLUMNS": str(columns), "LINES": "30"}
        self.process = terminal.start(*arguments, stdin=theirs, stdout=theirs, stderr=theirs, env=size)
        os.close(theirs)
        self._written = b""

    @property
    def text(self):
        return self._written.decode(errors="replace")

    def shows(self, text):
        while text not in self.text:
            assert self._read(), f"It ended without {text!r}:\n{self.text}"

    def answer(self, prompt, text):
        self.shows(prompt)
        os.write(self._ours, f"{text}\n".encode())

    def end(self, code=0):
        while self._read():
            pass
        os.close(self._ours)
        assert self.process.wait(PATIENCE) == code, self.text
        return self.text

    def _read(self):
        assert select.select([self._ours], [], [], PATIENCE)[0], f"Nothing more came after:\n{self.text}"
        try:
            more = os.read(self._ours, 65536)
        except OSError:  # How Linux says that the other end has closed.
            return False
        self._written += more
        return bool(more)
