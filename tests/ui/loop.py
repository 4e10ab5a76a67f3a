"""The window's event loop, for tests."""

import asyncio
from typing import ClassVar

import qasync


class QtLoop(qasync.QEventLoop):
    """Qt also delivers events between a fixture and its test, when asyncio thinks that no loop is running."""

    # A closed loop's timers still tick, so it must never be collected, least of all on another thread.
    _all: ClassVar = []

    def __init__(self):
        super().__init__()
        self._all.append(self)

    def call_later(self, delay, callback, *args, context=None):
        return super().call_later(delay, self._as_running, callback, *args, context=context)

    def _as_running(self, callback, *args):
        before = asyncio._get_running_loop()
        asyncio._set_running_loop(self)
        try:
            callback(*args)
        finally:
            asyncio._set_running_loop(before)
