"""A kind of connection."""

from dsdesk.model.connection_kind import ConnectionKind

KINDS: tuple[ConnectionKind, ...] = ()
