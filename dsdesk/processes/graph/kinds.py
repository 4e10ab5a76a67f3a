"""Job kinds."""

from typing import Any

from dsdesk.engine.process import Process

GRAPH_KINDS: tuple[Process[Any], ...] = ()
