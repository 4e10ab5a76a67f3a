"""A running graph as the canvas shows it."""

from collections import defaultdict
from typing import Any

from dsdesk.dataflow.attempt import Attempt
from dsdesk.dataflow.channels import Channel, Seat
from dsdesk.dataflow.restarts import Crash
from dsdesk.dataflow.runner import Runner
from dsdesk.dataflow.taps import MOST_CHARACTERS
from dsdesk.diagram.document import LinkKey
from dsdesk.model.run import Flow, State
from dsdesk.model.wording import counted, one_line

# Of its instances' states, a node shows the first of these.
_TELLING = (State.FAILED, State.WAITING, State.RUNNING, State.CANCELLED, State.COMPLETED)
_WORDS = {State.FAILED: "dead", State.WAITING: "pending", State.CANCELLED: "stopped"}


def picture(runner: Runner, end: State | None) -> dict[str, Any]:
    """Fields of RunDetail. It only reads, so any thread may call it."""
    if (attempt := runner.attempt) is None:
        return {}
    seats: dict[str, list[Seat]] = defaultdict(list)
    for seat in attempt.board.seats:
        seats[seat.step.node.id].append(seat)
    states = {key: _state(runner, attempt, each, end) for key, each in seats.items()}
    notes = {key: _note(runner, attempt, each, states[key]) for key, each in seats.items()}
    displays = dict(attempt.shared.displays)
    return {
        "node_states": states,
        "node_notes": {key: note for key, note in notes.items() if note},
        "flows": _flows(attempt),
        "taps": {key: each.latest(MOST_CHARACTERS // len(displays)) for key, each in displays.items()},
    }


def _state(runner: Runner, attempt: Attempt, seats: list[Seat], end: State | None) -> State:
    state = min((attempt.states[seat] for seat in seats), key=_TELLING.index)
    if runner.is_pending and end is None:
        return State.WAITING
    # A writer's work counts only once it is committed.
    if state is State.COMPLETED and seats[0].step.operator.writes:
        return (end if attempt.has_drained else end and State.CANCELLED) or State.RUNNING
    return State.CANCELLED if end and not state.is_final else state


def _note(runner: Runner, attempt: Attempt, seats: list[Seat], state: State) -> str:
    crash, restarts = attempt.failure, runner.restarts.count(seats[0].step)
    is_culprit = isinstance(crash, Crash) and crash.instance.seat in seats
    parts = (
        _WORDS.get(state),
        len(seats) > 1 and counted(len(seats), "instance"),
        restarts and f"restarted {counted(restarts, 'time')}",
        isinstance(crash, Crash) and is_culprit and one_line(crash.said),
        state is State.RUNNING and attempt.instances[seats[0]].shown.text,
    )
    return ", ".join(str(part) for part in parts if part)


def _flows(attempt: Attempt) -> tuple[Flow, ...]:
    by_link: dict[LinkKey, list[Channel]] = defaultdict(list)
    for channel in attempt.board.channels:
        by_link[channel.link.key].append(channel)
    return tuple(
        Flow(
            key,
            sum(each.messages for each in channels),
            sum(each.rows for each in channels),
            sum(len(each.queue) for each in channels),
        )
        for key, channels in by_link.items()
    )
