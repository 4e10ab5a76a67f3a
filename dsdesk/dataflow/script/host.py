"""A script's process: runs its generators, timers and callbacks, and ends with dsdesk."""

import contextlib
import itertools
import linecache
import os
import queue
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from dsdesk.dataflow.script import wire
from dsdesk.dataflow.script.wire import SOURCE_LANE, Wire

FILE_NAME = "<script>"
_PR_SET_PDEATHSIG = 1


class Stopped(BaseException):
    """A Graph Terminator ends what is still sending."""


class Host:
    def __init__(self, line: Wire) -> None:
        self.line = line
        # Guards the script's registrations, and tells of a change in them.
        self.changed = threading.Condition()
        self.is_ending = self.is_cut = False
        self.threads: set[threading.Thread] = set()
        self._answers: dict[int, queue.SimpleQueue[Any]] = {SOURCE_LANE: queue.SimpleQueue()}
        self._numbers = itertools.count(SOURCE_LANE + 1)
        self._local = threading.local()
        self._source_turn, self._source_lock = threading.Lock(), threading.Lock()
        self._source_holders = 1

    def listen(self) -> NoReturn:
        while frame := self.line.read():
            if frame[0] == wire.ANSWER:
                self._answers[frame[1]].put(frame[2])
                continue
            with self.changed:
                self.is_ending, self.is_cut = True, frame[0] == wire.CUT
                self.changed.notify_all()
        if sys.platform != "win32":
            os.killpg(0, signal.SIGKILL)
        os._exit(1)

    def ask(self, verb: int, *parts: Any) -> Any:
        if (lane := getattr(self._local, "lane", None)) is not None:
            self.line.write(verb, lane, *parts)
            return self._answers[lane].get()
        with self._source_turn, self._as_source():
            self.line.write(verb, SOURCE_LANE, *parts)
            return self._answers[SOURCE_LANE].get()

    def hold_source(self, change: int) -> None:
        """While it is held, dsdesk takes the script for one that may still send of its own accord."""
        with self._source_lock:
            self._source_holders += change
            if self._source_holders == (1 if change > 0 else 0):
                self.line.write(wire.OPEN if change > 0 else wire.CLOSE, SOURCE_LANE)

    @contextlib.contextmanager
    def _as_source(self) -> Iterator[None]:
        self.hold_source(1)
        try:
            yield
        finally:
            self.hold_source(-1)

    def open_lane(self) -> int:
        lane = next(self._numbers)
        self._answers[lane] = queue.SimpleQueue()
        self.line.write(wire.OPEN, lane)
        return lane

    def use_lane(self, lane: int) -> None:
        self._local.lane = lane

    def start(self, work: Callable[[], object]) -> threading.Thread:
        def guarded() -> None:
            self.guard(work)
            with self.changed:
                self.threads.discard(thread)
                self.changed.notify_all()

        with self.changed:
            self.threads.add(thread := threading.Thread(target=guarded, name="dsdesk", daemon=False))
            thread.start()
        return thread

    def guard(self, work: Callable[[], object]) -> None:
        try:
            work()
        except Stopped:
            pass
        except BaseException as error:
            self.fail(error)

    def fail(self, error: BaseException) -> NoReturn:
        told = traceback.TracebackException.from_exception(error)
        ours = os.path.dirname(os.path.dirname(__file__))  # noqa: PTH120
        told.stack[:] = [frame for frame in told.stack if not frame.filename.startswith(ours)]
        stack = told.stack or traceback.extract_stack()
        lines = [frame.lineno for frame in stack if frame.filename == FILE_NAME]
        said = f"{type(error).__name__}: {error}"
        if isinstance(error, SyntaxError) and error.filename == FILE_NAME:
            lines, said = [error.lineno], f"{type(error).__name__}: {error.msg}"
        self.finish(wire.FAIL, lines[-1] if lines else 0, said[:2000], "".join(told.format())[-8000:])

    def finish(self, *frame: Any) -> NoReturn:
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(Exception):
                stream.flush()
        with contextlib.suppress(OSError):
            self.line.write(*frame)
        os._exit(0)


def main() -> NoReturn:
    # What the script prints or reads must not touch the wire.
    reading, writing = os.dup(0), os.dup(1)
    line = Wire(os.fdopen(reading, "rb"), os.fdopen(writing, "wb"))
    if sys.platform != "win32":
        # A forked process that kept the wire open would hide this one's death.
        os.register_at_fork(after_in_child=lambda: os.dup2(0, writing))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr = open(2, "w", buffering=1, encoding="utf-8", errors="replace", closefd=False)  # noqa: SIM115
    _die_with_parent()
    if not (start := line.read()):
        os._exit(1)
    _verb, script, facts = start
    linecache.cache[FILE_NAME] = len(script), None, script.splitlines(keepends=True), FILE_NAME
    host = Host(line)
    threading.Thread(target=host.listen, name="dsdesk", daemon=True).start()
    threading.excepthook = lambda hook: (
        None if hook.exc_type is Stopped else host.fail(hook.exc_value or Exception())
    )
    from dsdesk.dataflow.script.life import Life

    Life(host, wire.unpacked(facts, by_script=True)).live(script)


def _die_with_parent() -> None:
    """Elsewhere `listen` sees to it, unless the script is in one long call that lets no thread run."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
