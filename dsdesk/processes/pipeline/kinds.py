"""Job kinds."""

from typing import Any

from dsdesk.engine.process import Process

PIPELINE_KINDS: tuple[Process[Any], ...] = ()
