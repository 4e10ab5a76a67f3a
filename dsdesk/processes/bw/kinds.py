"""Job kinds."""

from typing import Any

from dsdesk.engine.process import Process

BW_KINDS: tuple[Process[Any], ...] = ()
