"""Runs a command's coroutine on an open desk, and turns what happens into an exit code."""

import asyncio
import contextlib
import functools
import logging
import signal
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractAsyncContextManager
from typing import Any, NoReturn

import click

from dsdesk.cli.output import remark, say_json
from dsdesk.desk.desk import Desk, log_to, open_desk
from dsdesk.model.errors import DeskError, InvalidInput
from dsdesk.model.run import RunStatus
from dsdesk.model.wording import plain

_log = logging.getLogger(__name__)

ERROR, USAGE, KILLED, INTERRUPTED = 1, 2, 3, 130
EXIT_CODES = {RunStatus.ERROR: ERROR, RunStatus.KILLED: KILLED}
ID = click.IntRange(1, 2**62)

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value and nothing else.")
note_option = click.option("--note", default="", help="A note for the run's activity.")
run_argument = click.argument("run_id", metavar="RUN", type=ID)

Body = Callable[..., Awaitable[int | None]]


def on_desk(
    body: Body, opener: Callable[[], AbstractAsyncContextManager[Desk]] = open_desk
) -> Callable[..., None]:
    """Make a click callback of a coroutine function that takes the desk and returns the exit code."""

    async def within_desk(options: dict[str, Any]) -> int | None:
        _stop_gently_on_signals()
        async with opener() as desk:
            log_to(desk.profile)
            return await body(desk, **options)

    @functools.wraps(body)
    def callback(**options: Any) -> None:
        try:
            code = asyncio.run(within_desk(options))
        except DeskError as error:
            _fail(error, as_json=bool(options.get("as_json")))
        except (KeyboardInterrupt, asyncio.CancelledError):
            remark("Stopped.")
            code = INTERRUPTED
        except (click.ClickException, click.Abort, BrokenPipeError):
            raise
        except Exception as error:
            _log.exception("A command failed")
            cause = f"dsdesk met an error of its own ({type(error).__name__})."
            remedy = "Please report it, with dsdesk.log from the profile folder."
            _fail(DeskError(cause, remedy), as_json=bool(options.get("as_json")))
        sys.exit(code or 0)

    return callback


def is_interactive() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def ask_secret(label: str) -> str:
    """From the keyboard without echo, or else the next line of standard input."""
    if sys.stdin is None or not sys.stdin.isatty():
        return sys.stdin.readline().strip() if sys.stdin else ""
    with _plain_interrupts():
        return str(click.prompt(label, hide_input=True, err=True))


def require_consent(question: str, *, given: bool) -> None:
    if given:
        return
    if not is_interactive():
        raise InvalidInput(question, "Add --yes to confirm.")
    with _plain_interrupts():
        click.confirm(plain(f"{question} Go on?"), abort=True, err=True)


def ask(question: str, choices: list[str]) -> str:
    with _plain_interrupts():
        return str(click.prompt(plain(question), type=click.Choice(choices, case_sensitive=False), err=True))


def ask_text(label: str) -> str:
    with _plain_interrupts():
        return str(click.prompt(plain(label), err=True))


@contextlib.contextmanager
def _plain_interrupts() -> Iterator[None]:
    """asyncio only notes a Ctrl+C, which would leave a prompt waiting."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, earlier)


def _stop_gently_on_signals() -> None:
    """Like Ctrl+C: a request in flight is finished first."""
    loop, task = asyncio.get_running_loop(), asyncio.current_task()

    def stop() -> None:
        # A logout sends several signals.
        if task and not task.cancelling():
            task.cancel()

    for name in ("SIGTERM", "SIGHUP", "SIGBREAK"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, lambda *_: loop.is_closed() or loop.call_soon_threadsafe(stop))


def _fail(error: DeskError, *, as_json: bool) -> NoReturn:
    remark(f"Error: {error}\n{error.failure.details}".strip())
    if as_json:
        say_json(
            {"status": RunStatus.ERROR, "error": str(error), "errorDetails": error.failure.details or None}
        )
    sys.exit(USAGE if isinstance(error, InvalidInput) else ERROR)
