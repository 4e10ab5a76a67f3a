"""Switches for what SAP leaves undocumented, so that a client can be tried against each possibility."""

from dataclasses import dataclass
from typing import Literal

StatusShape = Literal["constants", "labels", "nested", "minimal", "unreadable"]
READABLE_STATUS_SHAPES: tuple[StatusShape, ...] = ("constants", "labels", "nested", "minimal")


# Slots turn a misspelt switch into an error instead of a test that proves nothing.
@dataclass(slots=True)
class Quirks:
    already_running: Literal["conflict", "locked"] = "conflict"
    unknown_chain_status: Literal[400, 404] = 404
    cancelled_status: str = "FAILED"
    cancel_has_own_log: bool = True
    stale_reads_after_retry: int = 0
    end_time_survives_retry: bool = True
    lists_waiting_tasks: bool = False

    flow_start_returns_log_id: bool = False
    status_shape: StatusShape = "constants"
    published_flow_status_missing: bool = False
    stale_reads_after_restart: int = 0
    stopped_flow_status: str = "FAILED"
    objects_addressed_by: Literal["source", "target"] = "source"

    catalog_forbidden: bool = False
    catalog_page_size: int = 500
    object_lists_forbidden: bool = False
    cli_spaces_closed_to_technical_users: bool = True

    csrf_required: bool = False
    rate_limit: int | None = 300
    rate_window_seconds: float = 60
    latency: float = 0

    access_token_lifetime: float = 3600
    refresh_token_rotation: bool = False
    refresh_omits_token: bool = False
    token_length: int = 0
