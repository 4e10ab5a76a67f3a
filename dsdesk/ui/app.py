"""Starts the window, and ends it without abandoning a request in flight."""

import asyncio
import contextlib
import gc
import signal
import socket
import sys
from collections.abc import Callable, Iterator

import qasync
from PySide6.QtCore import QSocketNotifier
from PySide6.QtWidgets import QApplication

from dsdesk.desk.desk import Desk, log_to, open_desk
from dsdesk.store.profile import Profile
from dsdesk.ui import theme
from dsdesk.ui.collector import collecting_on_this_thread
from dsdesk.ui.dialogs.prompts import tell
from dsdesk.ui.scope import failure_of
from dsdesk.ui.window import MainWindow, open_window

POLL_SECONDS = 0.25


def run(*, demo: bool) -> int:
    # What the imports made lives for ever, and walking it would make each full collection a visible pause.
    gc.freeze()
    application = QApplication(sys.argv[:1])
    application.setApplicationName("dsdesk")
    application.setQuitOnLastWindowClosed(False)
    with collecting_on_this_thread(), qasync.QEventLoop(application) as loop:
        asyncio.set_event_loop(loop)
        main: asyncio.Task[int] = loop.create_task(_main(application, demo=demo))
        main.add_done_callback(lambda _task: loop.stop())
        with _on_signals(loop, main.cancel):
            loop.run_forever()
            # The desktop may end Qt's loop by itself, as at log-off, with the desk still open.
            if not main.done():
                main.cancel()
                loop.run_forever()
    return 0 if main.cancelled() else main.result()


async def _main(application: QApplication, *, demo: bool) -> int:
    try:
        await (_show_demo(alone=True) if demo else _show_profile())
    except Exception as error:
        failure = failure_of(error)
        print(failure, file=sys.stderr)
        theme.apply(application, "system")
        await tell(None, failure, "dsdesk cannot start")
        return 1
    return 0


async def _show_profile() -> None:
    profile = Profile()
    log_to(profile)
    lock = profile.lock("window")
    async with open_desk(profile, poll_seconds=POLL_SECONDS) as desk:
        if not profile.take(lock):
            await desk.raise_window()
            return
        async with desk.driving(), contextlib.AsyncExitStack() as stack:
            # Before the driving ends, which may wait for a procedure, so that a window can open meanwhile.
            stack.callback(lock.release)
            window = await stack.enter_async_context(open_window(desk))
            _report_stray_errors(window)
            window.shell.demo_wanted.connect(window.shell.scope.refresher(lambda: _show_demo_beside(window)))
            await window.has_quit.wait()


async def _show_demo_beside(window: MainWindow) -> None:
    await _show_demo(alone=False)
    window.apply_theme()


async def _show_demo(*, alone: bool) -> None:
    from dsdesk.desk.demo import open_demo

    desk: Desk
    async with (
        open_demo(POLL_SECONDS) as desk,
        desk.driving(),
        open_window(desk, "dsdesk demo", is_throwaway=True) as window,
    ):
        if alone:
            log_to(desk.profile)
            _report_stray_errors(window)
        window.shell.noticed.emit(
            "A simulated tenant and a throwaway profile: nothing here reaches SAP or is kept."
        )
        await window.has_quit.wait()


def _report_stray_errors(window: MainWindow) -> None:
    """An error in a slot or a paint goes to the log, with a notice; a dialog could raise it again."""

    def report(_kind: object, error: BaseException, _trace: object) -> None:
        failure = failure_of(error)
        if not window.has_quit.is_set():
            window.shell.noticed.emit(str(failure))

    sys.excepthook = report


@contextlib.contextmanager
def _on_signals(loop: asyncio.AbstractEventLoop, stop: Callable[[], object]) -> Iterator[None]:
    """Python sees a signal only when it runs, so the signal must also wake Qt's loop."""
    reader, writer = socket.socketpair()
    with reader, writer:
        writer.setblocking(False)
        signal.set_wakeup_fd(writer.fileno())
        notifier = QSocketNotifier(reader.fileno(), QSocketNotifier.Type.Read)
        notifier.activated.connect(lambda: reader.recv(64))
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop))
        try:
            yield
        finally:
            notifier.setEnabled(False)
            signal.set_wakeup_fd(-1)
