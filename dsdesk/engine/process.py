"""What a job kind implements: a state machine whose state is stored after every step."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Generic, TypeVar

from msgspec import Struct

from dsdesk.connectors.client import Session
from dsdesk.engine.binding import Binder, Frozen
from dsdesk.engine.context import Context
from dsdesk.model.connection import Listed
from dsdesk.model.definition import Parameter, ProcessDefinition
from dsdesk.model.errors import Failure
from dsdesk.model.message import Command
from dsdesk.model.run import RemoteRun, RunDetail
from dsdesk.model.submission import BoundJob

Params = dict[str, Any]
S = TypeVar("S", bound=Struct)

UNEXPECTED = Failure(
    "dsdesk met an error of its own while working on this run.",
    "Please report it, with dsdesk.log from the profile folder.",
)


class Wait(Struct, frozen=True):
    """No verdict yet. Without `seconds`, the engine chooses when to step again."""

    seconds: float | None = None


class Done(Struct, frozen=True):
    pass


class Failed(Struct, frozen=True):
    failure: Failure
    # The job is known not to be running, and no person chose this end, so restart on error may act.
    restartable: bool = False
    # One of its tasks has alerted of this failure, and the outermost workflow will.
    is_told: bool = False


class Killed(Struct, frozen=True):
    failure: Failure


Outcome = Wait | Done | Failed | Killed


class Preview(Struct, frozen=True):
    caption: str
    json: str


class Process(ABC, Generic[S]):
    """Both methods change `state` in place and report through `context`; the two are committed together.

    They may be interrupted at any `await` outside `context.sending`, and what they had reported by then is
    kept. A RemoteError from `step` never ends the run: it is shown, and the step is tried again.
    """

    definition: ProcessDefinition
    state_type: type[S]
    # The actions that apply before the first step.
    first_offers: tuple[str, ...]
    # How old the progress of a run that is not on screen may get before a poll reads it again.
    progress_seconds: float = 60
    # The inputs that `preview` needs. A kind that names none has no preview.
    previewed_from: tuple[Parameter, ...] = ()

    @abstractmethod
    async def step(self, context: Context, params: Params, state: S) -> Outcome:
        """Move the run forward, reading at least what `context.look` asks for."""

    @abstractmethod
    async def act(self, context: Context, params: Params, state: S, command: Command) -> Outcome:
        """Carry out an action or a reply, or raise a DeskError that says why not.

        After a crash or a lost answer it is called again with the same command.
        """

    def freeze(self, binder: Binder, job: BoundJob) -> Frozen:
        """At submission, copy what the run will work from, or raise an InvalidInput that refuses the job."""
        return Frozen()

    async def preview(self, params: Params, sessions: Mapping[str, Session], scratch: Path) -> Preview:
        """The beginning of what a run would produce, changing nothing. `sessions` go by input name."""
        raise NotImplementedError

    async def listed(self, session: Session, listing: str, within: str) -> list[Listed]:
        """The values that a picker offers for a parameter's `listed_in`."""
        return []


class Watchable(Process[S]):
    """A job whose runs the remote system lists, so that they can be watched and attached to."""

    @abstractmethod
    async def identify(self, session: Session, space: str, log_id: str) -> Params | None:
        """The parameters that name the job behind a remote log, or None if it is of another kind."""

    @abstractmethod
    async def history(self, session: Session, space: str, name: str) -> list[RemoteRun]:
        """A job's runs in the remote system, newest first."""

    def state_after(self, earlier: RunDetail) -> S:
        """The first state of a run that takes over from one which an operator ended here."""
        return self.state_type()
