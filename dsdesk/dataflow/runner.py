"""Runs a graph to its end: tries it, restarts it where its groups say so, and commits what it has written."""

import contextlib
import time
from collections.abc import Callable, Mapping

from dsdesk.connectors.control import Control
from dsdesk.dataflow.attempt import Attempt
from dsdesk.dataflow.instance import Behaviour, Surroundings
from dsdesk.dataflow.plan import Plan
from dsdesk.dataflow.restarts import MAX_RESTARTS, Crash, Restarts, in_flight
from dsdesk.dataflow.staging import Output
from dsdesk.model.errors import DeskError
from dsdesk.model.wording import counted

_LOOK_SECONDS = 0.05


class Runner:
    def __init__(self, plan: Plan, surroundings: Surroundings, behaviours: Mapping[str, Behaviour]) -> None:
        self.plan, self._surroundings, self._behaviours = plan, surroundings, behaviours
        self.restarts = Restarts(Control())
        self.attempt: Attempt | None = None
        self.is_pending = False
        # A sentence on each change that has been made to last.
        self.done: list[str] = []

    @property
    def outputs(self) -> list[Output]:
        return self.attempt.stage.outputs if self.attempt else []

    @property
    def messages(self) -> int:
        return sum(each.messages for each in self.attempt.board.channels) if self.attempt else 0

    @property
    def summary(self) -> str:
        return "; ".join(filter(None, (each.summary for each in self.outputs))) or (
            f"Passed {counted(self.messages, 'message')}"
        )

    def run(self, control: Control, before_commit: Callable[[], None]) -> None:
        """Until `before_commit` has returned, no writer has changed anything."""
        self.restarts.control = control
        while True:
            self.attempt = attempt = Attempt(self.plan, self._surroundings, self._behaviours, self.restarts)
            self.is_pending = False
            with contextlib.closing(attempt.stage):
                try:
                    attempt.run(lambda: self._report(control))
                except Crash as crash:
                    self._await_restart(control, crash)
                else:
                    return self._commit(control, before_commit)

    def _report(self, control: Control) -> None:
        assert self.attempt
        word = "Stopping" if self.attempt.shared.ending.is_set() else "Running"
        rows = max((each.rows for each in self.attempt.board.channels), default=0)
        control.progress(f"{word}: {counted(rows, 'row') if rows else counted(self.messages, 'message')}")

    def _await_restart(self, control: Control, crash: Crash) -> None:
        """Starting everything over is the one way in which a writer gets each row exactly once."""
        step, failure = crash.instance.step, crash.failure
        if not self.restarts.grant(crash):
            control.log("Status dead.", "ERROR")
            if not self.restarts.is_used_up(step):
                raise crash
            cause = f"{failure.cause} Its group had been restarted {MAX_RESTARTS} times."
            raise DeskError(cause, failure.remedy, failure.details)
        held = in_flight(crash.instance)
        self.restarts.warn(
            f"{crash.instance.seat.label} crashed{f' with {held} in flight' if held else ''}, "
            "so the graph started over, without what it had written."
        )
        self.is_pending, until = True, time.monotonic() + self.restarts.pause(step)
        while time.monotonic() < until:
            control.progress(f"Pending: restart {self.restarts.count(step)} of at most {MAX_RESTARTS}")
            time.sleep(_LOOK_SECONDS)
        self.restarts.note_running("the graph")

    def _commit(self, control: Control, before_commit: Callable[[], None]) -> None:
        with contextlib.ExitStack() as held:
            for output in self.outputs:
                output.prepare(held, control)
            if any(each.summary for each in self.outputs):
                before_commit()
                for output in self.outputs:
                    output.commit(self.done)
        for sentence in self.done:
            control.log(sentence)
