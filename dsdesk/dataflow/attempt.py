"""One try at a graph: a thread for each instance, watched until all have ended."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping

from dsdesk.connectors.control import Interrupted
from dsdesk.dataflow import standstill
from dsdesk.dataflow.channels import Board, Seat
from dsdesk.dataflow.instance import Behaviour, CutOff, Instance, Shared, Surroundings
from dsdesk.dataflow.plan import Plan
from dsdesk.dataflow.restarts import Crash, Restarts
from dsdesk.dataflow.staging import Stage
from dsdesk.diagram.graph.operators_sap import PYTHON
from dsdesk.model.errors import DeskError
from dsdesk.model.run import State
from dsdesk.model.wording import counted

_log = logging.getLogger(__name__)

# How long after a Graph Terminator a source or a cycle may go on, in case it is about to end by itself.
GRACE_SECONDS = 3.0
_LOOK_SECONDS = 0.1
_STOP_SECONDS = 2.0


class Attempt:
    def __init__(
        self, plan: Plan, surroundings: Surroundings, behaviours: Mapping[str, Behaviour], restarts: Restarts
    ) -> None:
        self._plan, self._behaviours, self._restarts = plan, behaviours, restarts
        seats = [Seat(step, index) for step in plan.steps.values() for index in range(step.instances)]
        self.board, self.stage = Board(seats, plan.links), Stage(surroundings.profile)
        self.shared = Shared(plan, surroundings, self.board, self.stage, restarts.control, restarts.warn)
        self.instances = {seat: Instance(self.shared, seat) for seat in seats}
        self.states = dict.fromkeys(seats, State.RUNNING)
        self.failure: DeskError | None = None
        self.has_drained = False
        self._is_abandoned = threading.Event()
        self._news = threading.Event()
        # Scripts that are stopped because another of their group has crashed.
        self._recalled: set[Seat] = set()

    def run(self, report: Callable[[], None]) -> None:
        """Raises a Crash, a Deadlock, or what `report` raises."""
        threads = [
            threading.Thread(target=self._sit, args=(seat,), name="operator", daemon=True)
            for seat in self.states
        ]
        for thread in threads:
            thread.start()
        try:
            self._watch(report)
        except standstill.Deadlock as deadlock:
            self.states |= {seat: State.FAILED for seat in self.states if seat.step.node.id in deadlock.nodes}
            raise
        finally:
            self._stop(threads)
        self._account_for_unread()
        self.has_drained = True

    def _watch(self, report: Callable[[], None]) -> None:
        cut_at = None
        while True:
            self._news.clear()
            has_ended = all(state.is_final for state in self.states.values())
            if self.failure:
                raise self.failure
            report()
            if has_ended:
                return
            if self.shared.ending.is_set():
                cut_at = cut_at or time.monotonic() + GRACE_SECONDS
                if time.monotonic() >= cut_at and not self.shared.cutting.is_set():
                    self._cut()
            standstill.resolve(self._plan, self.board)
            self._news.wait(_LOOK_SECONDS)

    def _cut(self) -> None:
        self.shared.cutting.set()
        returning = self._plan.returning
        self.board.sever(
            [each for each in self.board.channels if (each.link.source, each.link.target) in returning]
        )

    def _stop(self, threads: list[threading.Thread]) -> None:
        self._is_abandoned.set()
        until = time.monotonic() + _STOP_SECONDS
        # One that cannot be interrupted is left behind, and can change nothing.
        while (alive := [each for each in threads if each.is_alive()]) and time.monotonic() < until:
            for seat, instance in self.instances.items():
                if seat.threads:
                    instance.stop()
            alive[0].join(_LOOK_SECONDS)

    def _sit(self, seat: Seat) -> None:
        state = self._serve(seat)
        # After a failure, its receivers must not take the silence for the end of their input.
        if state is State.COMPLETED:
            inputs, outputs = (
                [c for cs in side.values() for c in cs] for side in (seat.inputs, seat.outputs)
            )
            self.board.leave(seat, inputs, outputs)
            self.board.count_thread(seat, -1)
        if self.states[seat] is not State.FAILED:
            self.states[seat] = state
        self._news.set()

    def _serve(self, seat: Seat) -> State:
        while not self._is_abandoned.is_set():
            instance = self.instances[seat]
            try:
                self._behaviours[seat.step.node.kind](instance)
                return State.COMPLETED
            except CutOff:
                return State.COMPLETED
            except Interrupted:
                if self._is_abandoned.is_set() or seat not in self._recalled:
                    break
                self._recalled.discard(seat)
                self._restarts.report_lost(instance)
            except Exception as error:
                if self._is_abandoned.is_set():
                    break
                if not self._recovers(Crash(instance, _explained(error))):
                    return State.FAILED
            self.states[seat] = State.WAITING
            self._is_abandoned.wait(self._restarts.pause(seat.step))
            self.instances[seat], self.states[seat] = Instance(self.shared, seat), State.RUNNING
            self._restarts.note_running(seat.label)
        return State.CANCELLED

    def _recovers(self, crash: Crash) -> bool:
        """A group's scripts restart alone only where no writer could then miss rows or get them twice."""
        seat = crash.instance.seat
        mates = [
            each for each in self.states if each.step.group is seat.step.group and each.index == seat.index
        ]
        if (
            seat.step.operator is not PYTHON
            or any(each.step.feeds_writer for each in mates)
            or not self._restarts.grant(crash)
        ):
            self.failure = self.failure or crash
            return False
        self._restarts.report_lost(crash.instance)
        for mate in mates:
            if mate is not seat and mate.step.operator is PYTHON and self.states[mate] is State.RUNNING:
                self._recalled.add(mate)
                self.instances[mate].stop()
        return True

    def _account_for_unread(self) -> None:
        unread: Counter[tuple[str, str, bool]] = Counter()
        for channel in self.board.channels:
            if channel.unread and not channel.is_ignored:
                is_cut = channel.is_severed and self.shared.cutting.is_set()
                unread[channel.link.target, channel.link.target_port, is_cut] += channel.unread
        for (node, port, is_cut), count in unread.items():
            step = self._plan.steps[node]
            said = f"{step.label} never read {counted(count, 'message')} sent to its port {port}"
            if step.feeds_writer and not is_cut:
                raise DeskError(
                    f"{said}, so a writer would lack data.",
                    "Give the port a callback. One for several ports needs as many messages at each.",
                )
            self.shared.warn(f"{said}{', since the Graph Terminator broke the cycle' if is_cut else ''}.")


def _explained(error: Exception) -> DeskError:
    if isinstance(error, DeskError):
        return error
    if isinstance(error, OSError):
        return DeskError(f"{error.strerror or error}.", "Check that the profile's disk has room.")
    _log.error("Unexpected error in an operator", exc_info=error)
    return DeskError(
        f"dsdesk met an error of its own ({type(error).__name__}).",
        "Please report it, with dsdesk.log from the profile folder.",
    )
