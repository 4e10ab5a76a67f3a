"""Where the Modeler's operators go on our canvas, whose nodes are larger."""

from collections.abc import Mapping
from itertools import groupby
from typing import NamedTuple

from msgspec import structs

from dsdesk.diagram import layout
from dsdesk.diagram.document import Diagram

# Our units for one of the Modeler's.
SCALE = (1.25, 1.25)
_GAP_DOWN = 16


class Box(NamedTuple):
    x: float
    y: float
    width: float


def spread(diagram: Diagram, boxes: Mapping[str, Box], size_of: layout.SizeOf) -> Diagram:
    """Left stays left and columns stay columns, and nothing overlaps. A node without a box goes below."""
    if not boxes:
        return layout.arranged(diagram, size_of)
    sizes = {node.id: size_of(node) for node in diagram.nodes}
    linked = {(link.source, link.target) for link in diagram.links}
    tops = {key: round(box.y * SCALE[1]) for key, box in boxes.items()}
    lefts: dict[str, float] = {}

    def is_before(one: str, other: str) -> bool:
        is_abreast = tops[one] < tops[other] + sizes[other][1] and tops[other] < tops[one] + sizes[one][1]
        return boxes[one].x + boxes[one].width <= boxes[other].x and (is_abreast or (one, other) in linked)

    shift = 0.0
    for x, alike in groupby(sorted(boxes, key=lambda key: boxes[key].x), lambda key: boxes[key].x):
        column = list(alike)
        ends = [lefts[one] + sizes[one][0] for one in lefts if any(is_before(one, key) for key in column)]
        shift = max([shift, *(end + layout.COLUMN_GAP - x * SCALE[0] for end in ends)])
        lefts |= dict.fromkeys(column, round(x * SCALE[0] + shift))
    corner = min(lefts.values()), max(tops.values())
    placed: dict[str, tuple[float, float]] = {}
    for key in sorted(sizes, key=lambda key: (key not in boxes, tops.get(key, 0))):
        left, top = lefts.get(key, corner[0]), float(tops.get(key, corner[1]))
        for other, (x, y) in sorted(placed.items(), key=lambda each: each[1][1]):
            if (
                x < left + sizes[key][0]
                and left < x + sizes[other][0]
                and y < top + sizes[key][1] + _GAP_DOWN
            ):
                top = max(top, y + sizes[other][1] + _GAP_DOWN)
        placed[key] = left, top
    nodes = (structs.replace(node, x=placed[node.id][0], y=placed[node.id][1]) for node in diagram.nodes)
    return structs.replace(diagram, nodes=tuple(nodes))
