"""What jobs have in common that are started once in SAP, followed there, and perhaps stopped."""

import contextlib
from collections.abc import Awaitable, Callable, Iterator

from msgspec import Struct, field

from dsdesk.connectors.client import BeforeSend
from dsdesk.engine import once
from dsdesk.engine.context import Context
from dsdesk.engine.process import Failed, Killed, Outcome
from dsdesk.model.errors import Conflict, Failure
from dsdesk.model.message import STOP_WATCHING, Command
from dsdesk.model.wording import one_line


class RemoteState(Struct):
    start: once.Start = field(default_factory=once.Start)
    # The key of the choice by which an operator asked SAP to end the job.
    ending: str = ""


async def act_here(
    context: Context,
    state: RemoteState,
    command: Command,
    remote: Callable[[], Awaitable[once.Startable]],
    attach_to: str | None = None,
) -> Outcome | None:
    """Withdraw the job, stop watching it, or settle its start. None if the command is for the job in SAP."""
    run = context.run
    outcome: Outcome
    if run.log_id is None and state.start.phase is once.Phase.UNSENT:
        outcome = Killed(Failure(f"{command.actor} withdrew it before it was started in SAP."))
    elif command.choice.key == STOP_WATCHING:
        cause = f"{command.actor} stopped watching. {run.name} was left as it is in SAP."
        outcome = Killed(Failure(cause, attach_to=attach_to))
        context.update(left=True)
    elif run.log_id is not None:
        return None
    elif command.message_id:
        outcome = await once.answer(context, state.start, await remote(), command)
    else:
        raise Conflict(f"It is not yet known which run in SAP is {run.name}.", "Try again, or stop watching.")
    if isinstance(outcome, Failed | Killed):
        context.update(offers=(), notice="")
    return outcome


@contextlib.contextmanager
def ending(context: Context, state: RemoteState, command: Command) -> Iterator[BeforeSend]:
    """Guard a request that ends the job in SAP, so that its end is known to be ours even after a crash."""
    before = state.ending

    def mark(key: str) -> None:
        state.ending = key

    with context.sending(lambda: mark(command.choice.key), lambda: mark(before)) as before_send:
        yield before_send


def add_notice(context: Context, text: str) -> None:
    context.update(notice=f"{context.run.notice} {text}".strip())


def note_unknown_status(context: Context, status: str) -> None:
    add_notice(context, f"SAP reports the status {one_line(status, 60)}, which dsdesk does not know.")
