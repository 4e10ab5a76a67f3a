"""Which tasks of a workflow are due, given how the others have ended."""

from collections import Counter, defaultdict, deque
from collections.abc import Mapping
from graphlib import TopologicalSorter

from dsdesk.diagram.document import Diagram, Link, Node
from dsdesk.diagram.workflow.kinds import ALWAYS, LAST, SUCCESS, TRIGGER, is_task, when_of
from dsdesk.model.run import State


class Walk:
    """Each end costs only the links that leave it, however large the workflow."""

    def __init__(self, diagram: Diagram, states: Mapping[str, State]) -> None:
        """`states` holds the tasks that have been started."""
        self.states = dict(states)
        self.due: deque[str] = deque()
        self._nodes = {node.id: node for node in diagram.nodes}
        self._leaving: dict[str, list[Link]] = defaultdict(list)
        self._entering: dict[str, list[Link]] = defaultdict(list)
        self._arrivals = Counter[str]()
        # Tasks that are released together start from the top of the canvas down.
        for link in sorted(diagram.links, key=lambda link: self._nodes[link.target].y):
            self._leaving[link.source].append(link)
            self._entering[link.target].append(link)
        for node in diagram.nodes:
            if node.kind == TRIGGER or (node.id in states and states[node.id].is_final):
                self.end(node.id, states.get(node.id, State.COMPLETED))

    def start_next(self) -> str:
        node_id = self.due.popleft()
        self.states[node_id] = State.RUNNING
        return node_id

    def end(self, node_id: str, state: State) -> None:
        self.states[node_id] = state
        ended = [node_id]
        for source in ended:
            for link in self._leaving[source]:
                if not fires(link, self.states[source]):
                    continue
                target = self._nodes[link.target]
                self._arrivals[target.id] += 1
                if self._arrivals[target.id] != self._needed(target) or target.id in self.states:
                    continue
                if is_task(target):
                    self.due.append(target.id)
                else:
                    self.states[target.id] = State.COMPLETED
                    ended.append(target.id)

    def is_released(self, node_id: str) -> bool:
        """False again for an error link's task, once what had failed has been retried."""
        return self._arrivals[node_id] >= self._needed(self._nodes[node_id])

    def outlook(self) -> dict[str, State]:
        """Every node, earlier ones first. One that can no longer be reached is skipped."""
        found: dict[str, State] = {}
        before = {key: [link.source for link in self._entering[key]] for key in self._nodes}
        for node_id in TopologicalSorter(before).static_order():
            possible = sum(
                not found[link.source].is_final or fires(link, found[link.source])
                for link in self._entering[node_id]
            )
            ahead = State.WAITING if possible >= self._needed(self._nodes[node_id]) else State.SKIPPED
            found[node_id] = self.states.get(node_id, ahead)
        return found

    def _needed(self, node: Node) -> int:
        return len(self._entering[node.id]) if node.kind == LAST else 1


def fires(link: Link, source: State) -> bool:
    if source is State.SKIPPED:
        return False
    return when_of(link) == ALWAYS or (when_of(link) == SUCCESS) == (source is State.COMPLETED)
