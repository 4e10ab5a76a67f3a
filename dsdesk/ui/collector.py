"""Collects garbage on the window's thread only.

Python collects on whichever thread happens to allocate, and a Qt object that is destroyed on the store's
thread leaves its timers behind, which crashes the process.
"""

import contextlib
import gc
from collections.abc import Iterator

from PySide6.QtCore import QTimer

_MILLISECONDS = 500


@contextlib.contextmanager
def collecting_on_this_thread() -> Iterator[None]:
    timer = QTimer(interval=_MILLISECONDS)
    timer.timeout.connect(_collect_what_is_due)
    gc.disable()
    timer.start()
    try:
        yield
    finally:
        timer.stop()
        gc.collect(1)
        gc.enable()


def _collect_what_is_due() -> None:
    due = [count > limit for count, limit in zip(gc.get_count(), gc.get_threshold(), strict=True)]
    if due[0]:
        gc.collect(max(generation for generation, is_due in enumerate(due) if is_due))
