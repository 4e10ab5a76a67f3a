"""How blocking work in a thread reports, and how it is stopped from outside."""

import contextlib
import threading
from collections import deque
from collections.abc import Callable, Iterator
from datetime import UTC, datetime

from dsdesk.model.run import Progress, iso_time
from dsdesk.model.wording import plain

MAX_LOG_LINES = 10_000
_LONGEST_LINE = 10_000


class Interrupted(Exception):
    """The work was told to stop."""


class Control:
    def __init__(self) -> None:
        self.shown = Progress()
        self.lines: deque[str] = deque()
        self._logged = 0
        self._stopped = threading.Event()
        self._interrupts: list[Callable[[], object]] = []
        self._interrupting = threading.Lock()

    @property
    def is_stopped(self) -> bool:
        return self._stopped.is_set()

    def check(self) -> None:
        if self.is_stopped:
            raise Interrupted

    def progress(self, text: str, done: int = 0, total: int = 0) -> None:
        self.check()
        self.shown = Progress(text, done, total)

    def log(self, text: str, severity: str = "INFO") -> None:
        self._logged += 1
        if self._logged == MAX_LOG_LINES:
            self.lines.append(log_line("Further lines are left out.", "WARNING"))
        elif self._logged < MAX_LOG_LINES:
            self.lines.append(log_line(text, severity))

    @contextlib.contextmanager
    def interrupted_by(self, interrupt: Callable[[], object]) -> Iterator[None]:
        """`interrupt` breaks a blocking call. It is called from another thread, and maybe repeatedly."""
        self._interrupts.append(interrupt)
        try:
            yield
        finally:
            # Otherwise a late call could use a connection while it is being closed.
            with self._interrupting:
                self._interrupts.remove(interrupt)

    def stop(self) -> None:
        """Returns at once. Repeat it until the work ends, since a statement may be about to begin."""
        self._stopped.set()
        threading.Thread(target=self._interrupt, name="interrupt", daemon=True).start()

    def _interrupt(self) -> None:
        if self._interrupting.acquire(blocking=False):
            for interrupt in list(self._interrupts):
                with contextlib.suppress(Exception):
                    interrupt()
            self._interrupting.release()


def log_line(text: str, severity: str = "INFO") -> str:
    # Indenting further lines keeps them from passing for messages of their own.
    body = plain(text[:_LONGEST_LINE]).rstrip().replace("\n", "\n    ")
    return f"{iso_time(datetime.now(UTC))} {severity:<7} {body}\n"
