"""Job kinds."""

from typing import Any

from dsdesk.engine.process import Process

LOOKUP_KINDS: tuple[Process[Any], ...] = ()
