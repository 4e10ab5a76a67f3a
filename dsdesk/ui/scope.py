"""Coroutines that widgets start, and what becomes of their errors."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from dsdesk.model.errors import DeskError, Failure

_log = logging.getLogger(__name__)

Work = Coroutine[Any, Any, object]


def failure_of(error: BaseException) -> Failure:
    if isinstance(error, DeskError):
        return error.failure
    _log.error("Unexpected error in the window", exc_info=error)
    return Failure(
        f"dsdesk met an error of its own ({type(error).__name__}).",
        "Jobs in SAP are not affected. Please report it, with dsdesk.log from the profile folder.",
    )


class Scope:
    """Tasks that end with their owner."""

    def __init__(self, on_error: Callable[[BaseException], None]) -> None:
        self._on_error = on_error
        self._tasks: set[asyncio.Task[object]] = set()
        self._closed = False

    def start(self, work: Work) -> asyncio.Task[object]:
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._conclude)
        if self._closed:
            task.cancel()
        return task

    def refresher(self, refresh: Callable[[], Awaitable[None]], pause: float = 0) -> Callable[..., None]:
        """A slot for a burst of changes: it refreshes once now, and once more after the last of them."""
        wanted = running = False

        async def keep_up() -> None:
            nonlocal wanted, running
            try:
                while wanted:
                    wanted = False
                    await refresh()
                    await asyncio.sleep(pause)
            finally:
                running = False

        def request(*_: object) -> None:
            nonlocal wanted, running
            wanted = True
            if not running:
                running = True
                self.start(keep_up())

        return request

    async def close(self) -> None:
        self._closed = True
        if others := self._tasks - {asyncio.current_task()}:
            for task in others:
                task.cancel()
            await asyncio.wait(others)

    def _conclude(self, task: asyncio.Task[object]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()) and not self._closed:
            self._on_error(error)
