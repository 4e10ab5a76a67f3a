"""What travels along a link, besides plain values. A script's process imports this too."""

from typing import Any

MAX_MESSAGE_BYTES = 10 * 2**20
BATCH_INDEX, LAST_BATCH = "message.batchIndex", "message.lastBatch"


class Message:
    def __init__(self, body: Any = None, attributes: dict[str, Any] | None = None) -> None:
        if not isinstance(attributes, dict | None):
            raise TypeError("A message's attributes must be a dictionary.")
        self.body = body
        self.attributes = {} if attributes is None else attributes

    def __repr__(self) -> str:
        return f"Message({self.body!r}, {self.attributes!r})"


class Foreign:
    """An object that only a script can use. It passes through dsdesk as bytes that are never unpickled."""

    def __init__(self, type_name: str, pickled: bytes) -> None:
        self.type_name, self.pickled = type_name, pickled

    def __reduce__(self) -> tuple[Any, ...]:
        return Foreign, (self.type_name, self.pickled)

    def __repr__(self) -> str:
        return f"<{self.type_name}>"
