"""Tells a deadlock from a cycle that has run dry, and both from a graph that is only slow or idle."""

from collections import defaultdict
from collections.abc import Iterator

from dsdesk.dataflow.channels import Board, Channel, Seat
from dsdesk.dataflow.plan import Plan
from dsdesk.diagram.paths import reached
from dsdesk.model.errors import DeskError
from dsdesk.model.wording import some_of

_MOST_NAMED = 12


class Deadlock(DeskError):
    def __init__(self, waits: list[str], nodes: set[str]) -> None:
        more = " And others." if waits[_MOST_NAMED:] else ""
        super().__init__(
            f"The graph is deadlocked. {' '.join(waits[:_MOST_NAMED])}{more}",
            "Check that every connected input is read, and that a cycle is started and can drain.",
        )
        self.nodes = nodes


def resolve(plan: Plan, board: Board) -> None:
    """Ends the cycles that have nothing left to do, or raises a Deadlock."""
    with board.lock:
        if not (stuck := _stuck(board)):
            return
        nodes = {seat.step.node.id for seat in stuck}
        ends = [
            channel
            for channel in board.channels
            if (channel.link.source, channel.link.target) in plan.returning
            and not channel.is_severed
            and channel.senders
            and channel.senders | channel.receivers <= set(stuck)
        ]
        if not ends or any(_is_blocked(plan, board, seat) for seat in stuck):
            raise Deadlock(list(dict.fromkeys(_waits(plan, stuck))), nodes)
    board.sever(ends)


def _stuck(board: Board) -> list[Seat]:
    """Those that wait, directly or not, only for others that wait."""
    moving, frees = [], defaultdict(list)
    for seat in board.seats:
        if seat.threads > len(seat.waits) or any(wait.is_over() for wait in seat.waits):
            moving.append(seat)
        for wait in seat.waits:
            for channel in wait.awaited:
                for other in channel.receivers if wait.is_sending else channel.senders:
                    frees[other].append(seat)
    hopeful = set(reached(moving, frees))
    return [seat for seat in board.seats if seat.waits and seat not in hopeful]


def _is_blocked(plan: Plan, board: Board, seat: Seat) -> bool:
    """It has something that it cannot deliver or use, or is on a cycle that nothing ever started."""
    step = seat.step
    if any(wait.is_sending for wait in seat.waits):
        return True
    if step.node.id not in step.onward:
        return False
    cycle = {key for key in step.onward if step.node.id in plan.steps[key].onward}
    entering = (channel for channel in board.channels if channel.link.target in cycle)
    has_begun = any(each.messages or each.link.source not in cycle for each in entering)
    return not has_begun or any(each.queue for channels in seat.inputs.values() for each in channels)


def _waits(plan: Plan, stuck: list[Seat]) -> Iterator[str]:
    def far_end(channel: Channel, is_sending: bool) -> str:
        link = channel.link
        node, port = (link.target, link.target_port) if is_sending else (link.source, link.source_port)
        return f"port {port} of {plan.steps[node].label}"

    for seat in stuck:
        for wait in seat.waits:
            others = some_of([far_end(each, wait.is_sending) for each in wait.awaited])
            yield f"{seat.step.label} waits {'to send to' if wait.is_sending else 'for'} {others}."
