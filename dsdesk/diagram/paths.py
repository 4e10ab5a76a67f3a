"""Questions about where links lead."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

from dsdesk.diagram.document import Diagram

Key = TypeVar("Key", bound=Hashable)


def successors(diagram: Diagram) -> dict[str, list[str]]:
    found = defaultdict(list)
    for link in diagram.links:
        found[link.source].append(link.target)
    return found


def predecessors(diagram: Diagram) -> dict[str, list[str]]:
    found = defaultdict(list)
    for link in diagram.links:
        found[link.target].append(link.source)
    return found


def reached(starts: Iterable[Key], onward: Mapping[Key, Iterable[Key]]) -> Iterator[Key]:
    """The starts and all that they lead to, nearest first."""
    queue = list(dict.fromkeys(starts))
    seen = set(queue)
    for node in queue:
        yield node
        fresh = [each for each in dict.fromkeys(onward.get(node, ())) if each not in seen]
        seen.update(fresh)
        queue += fresh


def cycle_in(before: Mapping[str, Iterable[str]]) -> list[str]:
    """One cycle, in the links' direction and with its first node repeated at the end, or nothing."""
    try:
        TopologicalSorter(before).prepare()
    except CycleError as error:
        return list(error.args[1])
    return []
