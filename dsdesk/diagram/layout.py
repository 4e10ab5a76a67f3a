"""Places nodes in columns, so that links run from left to right and seldom cross."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from graphlib import TopologicalSorter
from statistics import fmean

from msgspec import structs

from dsdesk.diagram import paths
from dsdesk.diagram.document import Diagram, Node

SizeOf = Callable[[Node], tuple[float, float]]
Neighbours = Mapping[int, list[int]]

USUAL_SIZE = (184.0, 56.0)
JUNCTION_SIZE = (72.0, 56.0)
PORT_ROW = 20
COLUMN_GAP = 64
ROW_GAP = 24
_SWEEPS = 4
# Lanes for long links could number nodes times links, so the longest go without past this many for each node.
_LANES_PER_NODE = 3


def usual_size(_node: Node) -> tuple[float, float]:
    return USUAL_SIZE


def size_with(port_rows: int) -> tuple[float, float]:
    """Of a node whose ports are listed below its head."""
    return USUAL_SIZE[0], USUAL_SIZE[1] + (port_rows * PORT_ROW + 8 if port_rows else 0)


def arranged(diagram: Diagram, size_of: SizeOf = usual_size) -> Diagram:
    """Unconnected parts lie below each other. Nodes keep their order where that costs no crossing."""
    nodes = sorted(diagram.nodes, key=lambda node: node.y)
    number = {node.id: index for index, node in enumerate(nodes)}
    onward: dict[int, list[int]] = defaultdict(list)
    for link in diagram.links:
        if link.source in number and link.target in number and link.source != link.target:
            onward[number[link.source]].append(number[link.target])
    sizes = [size_of(node) for node in nodes]
    places: dict[int, tuple[int, int]] = {}
    top = 0
    for part in _parts([number[node.id] for node in diagram.nodes], onward):
        corners = _Part(part, onward, sizes).corners()
        places |= {each: (x, top + y) for each, (x, y) in corners.items()}
        top = round(max(places[each][1] + sizes[each][1] for each in part)) + ROW_GAP
    moved = ((node, places[number[node.id]]) for node in diagram.nodes)
    return structs.replace(diagram, nodes=tuple(structs.replace(node, x=x, y=y) for node, (x, y) in moved))


def _parts(nodes: list[int], onward: Neighbours) -> Iterator[list[int]]:
    touching = defaultdict(list)
    for source, targets in onward.items():
        for target in targets:
            touching[source].append(target)
            touching[target].append(source)
    seen: set[int] = set()
    for node in nodes:
        if node not in seen:
            part = sorted(paths.reached([node], touching))
            seen.update(part)
            yield part


def _without_cycles(nodes: list[int], onward: Neighbours) -> list[tuple[int, int]]:
    """The links, with those that close a cycle turned round."""
    led_to = {target for node in nodes for target in onward.get(node, ())}
    is_open: dict[int, bool] = {}
    links = []
    for root in sorted(nodes, key=led_to.__contains__):
        trail = [] if root in is_open else [(root, iter(onward.get(root, ())))]
        while trail:
            node, ahead = trail[-1]
            is_open[node] = True
            if (target := next(ahead, None)) is None:
                is_open[trail.pop()[0]] = False
                continue
            links.append((target, node) if is_open.get(target) else (node, target))
            if target not in is_open:
                trail.append((target, iter(onward.get(target, ()))))
    return list(dict.fromkeys(links))


def _columns_of(nodes: list[int], links: list[tuple[int, int]]) -> dict[int, int]:
    before: dict[int, list[int]] = {node: [] for node in nodes}
    after = defaultdict(list)
    for source, target in links:
        before[target].append(source)
        after[source].append(target)
    column: dict[int, int] = {}
    for node in TopologicalSorter(before).static_order():
        column[node] = max((column[each] + 1 for each in before[node]), default=0)
    for node in nodes:
        if not before[node]:
            column[node] = min((column[each] - 1 for each in after[node]), default=0)
    return column


class _Part:
    """Connected nodes. A link that passes a column gets a lane there: a node with a negative number."""

    def __init__(self, nodes: list[int], onward: Neighbours, sizes: list[tuple[float, float]]) -> None:
        links = _without_cycles(nodes, onward)
        column = _columns_of(nodes, links)
        self._size = {node: sizes[node] for node in nodes}
        self._before: dict[int, list[int]] = defaultdict(list)
        self._after: dict[int, list[int]] = defaultdict(list)
        lanes = 0
        for source, target in sorted(links, key=lambda link: column[link[1]] - column[link[0]]):
            way, passed = [source], range(column[source] + 1, column[target])
            for each in passed if lanes + len(passed) <= _LANES_PER_NODE * len(nodes) else ():
                lanes += 1
                column[-lanes], self._size[-lanes] = each, (0, USUAL_SIZE[1])
                way.append(-lanes)
            for left, right in zip(way, [*way[1:], target], strict=True):
                self._after[left].append(right)
                self._before[right].append(left)
        self._columns: list[list[int]] = [[] for _ in range(max(column.values()) + 1)]
        for node in self._size:
            self._columns[column[node]].append(node)
        self._middle: dict[int, float] = {}

    def corners(self) -> dict[int, tuple[int, int]]:
        for column in self._columns:
            self._stack(column, dict.fromkeys(column, 0.0))
        for _ in range(_SWEEPS):
            self._sweep(self._columns, self._before)
            self._sweep(self._columns[::-1], self._after)
        self._sweep(self._columns, self._before)
        top = min(self._middle[node] - height / 2 for node, (_, height) in self._size.items() if node >= 0)
        corners, left = {}, 0.0
        for column in self._columns:
            for node in column:
                if node >= 0:
                    corners[node] = round(left), round(self._middle[node] - self._size[node][1] / 2 - top)
            left += max(self._size[node][0] for node in column) + COLUMN_GAP
        return corners

    def _sweep(self, columns: list[list[int]], neighbours: Neighbours) -> None:
        for column in columns:
            wanted = {
                node: fmean([self._middle[each] for each in neighbours.get(node) or [node]])
                for node in column
            }
            column.sort(key=lambda node: round(wanted[node], 3))
            self._stack(column, wanted)

    def _stack(self, column: list[int], wanted: Mapping[int, float]) -> None:
        """As near to the wanted heights as the order allows: nodes that would overlap move as one block."""
        offsets, reach = [], 0.0
        blocks: list[tuple[float, int]] = []
        for node in column:
            height = self._size[node][1]
            offsets.append(reach + height / 2)
            reach += height + ROW_GAP
            total, count = wanted[node] - offsets[-1], 1
            while blocks and blocks[-1][0] / blocks[-1][1] > total / count:
                above = blocks.pop()
                total, count = total + above[0], count + above[1]
            blocks.append((total, count))
        shifts = (total / count for total, count in blocks for _ in range(count))
        for node, offset, shift in zip(column, offsets, shifts, strict=True):
            self._middle[node] = offset + shift
