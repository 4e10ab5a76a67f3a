"""Converts what is on a link to what a port takes."""

import struct
from typing import Any

from dsdesk.dataflow.message import BATCH_INDEX, LAST_BATCH, Foreign, Message
from dsdesk.dataflow.table import Table
from dsdesk.model.errors import DeskError
from dsdesk.model.records import encoded

_OVERHEAD_BYTES = 64


def body_of(value: Any) -> Any:
    return value.body if isinstance(value, Message) else value


def attributes_of(value: Any) -> dict[str, Any]:
    return value.attributes if isinstance(value, Message) else {}


def rows_in(value: Any) -> int:
    body = body_of(value)
    if isinstance(body, Table):
        return body.rows
    return len(body) if isinstance(body, list) and "table" in attributes_of(value) else 0


def size_of(value: Any) -> int:
    body = body_of(value)
    if isinstance(body, Table):
        return body.size
    return len(body) if isinstance(body, str | bytes) else _OVERHEAD_BYTES


def bytes_of(value: Any) -> bytes:
    body = body_of(value)
    if isinstance(body, bytes | bytearray):
        return bytes(body)
    if isinstance(body, Foreign):
        raise DeskError(f"Only a script can use a {body.type_name}.", "Send text, bytes or rows.")
    try:
        if body is None or isinstance(body, str):
            return (body or "").encode()
        return encoded(body.as_message().body if isinstance(body, Table) else body)
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise DeskError(f"A message cannot be written as text: {error}.") from None


def text_of(value: Any) -> str:
    if isinstance(body := body_of(value), str):
        return body
    try:
        return bytes_of(body).decode()
    except UnicodeDecodeError as error:
        raise DeskError(f"Byte {error.start + 1:,} of a message is not UTF-8 text.") from None


def blob_of(value: Any) -> bytes:
    body = body_of(value)
    if type(body) is float or (type(body) is int and -(2**63) <= body < 2**63):
        return struct.pack(">d" if type(body) is float else ">q", body)
    return bytes_of(body)


def converted(value: Any, base: str) -> Any:
    """For an input with this base type."""
    if base == "message":
        return value if isinstance(value, Message) else Message(value)
    if base == "string":
        return text_of(value)
    return bytes_of(value) if base == "blob" else value


def batch_attributes(index: int, *, is_last: bool) -> dict[str, Any]:
    return {BATCH_INDEX: index, LAST_BATCH: is_last}


class Series:
    """Follows the batches of one file after another, so that a gap cannot pass unnoticed."""

    def __init__(self) -> None:
        self._next = 0

    @property
    def is_open(self) -> bool:
        return self._next > 0

    def follow(self, value: Any) -> None:
        attributes = attributes_of(value)
        index = attributes.get(BATCH_INDEX, 0)
        if index != self._next:
            raise DeskError(
                f"Batch {str(index)[:20]} of a file arrived instead of batch {self._next}.",
                "A multiplexer, or a group with several instances, can mix batches up.",
            )
        self._next = 0 if BATCH_INDEX not in attributes or attributes.get(LAST_BATCH) else self._next + 1

    def finish(self) -> None:
        if self.is_open:
            raise DeskError("The last batch of a file never arrived.")
