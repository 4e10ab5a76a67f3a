"""Something in a graph that the operator must have seen before it runs."""

import hashlib
import json

from msgspec import Struct


class Request(Struct, frozen=True, kw_only=True):
    node: str
    label: str
    title: str
    # The script, or the settings.
    text: str
    digest: str
    # Otherwise it runs unallowed too, with fewer rights.
    is_required: bool = True


def digest_of(*content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
