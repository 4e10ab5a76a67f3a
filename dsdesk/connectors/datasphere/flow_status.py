"""The one place that reads a replication flow's status, whose shape SAP has not published.

Keys and states are compared without case, spaces or underscores. What cannot be read stays UNKNOWN.
"""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from dsdesk.connectors.datasphere.logs import moment
from dsdesk.model.run import Item, State
from dsdesk.model.wording import one_line, plain

_LIST_KEYS = (
    "datasets",
    "objects",
    "replicationobjects",
    "replicationtasks",
    "replications",
    "tasks",
    "items",
)
_TARGET_KEYS = ("target", "targetobject", "targetname")
_NAME_KEYS = (
    *("technicalname", "name", "datasetname", "dataset", "objectname", "object"),
    *("source", "sourceobject", "sourcename", *_TARGET_KEYS),
)
_STATE_KEYS = ("status", "state")
_ERROR_KEYS = (
    "error",
    "errormessage",
    "errortext",
    "lasterror",
    "errors",
    "statusmessage",
    "message",
    "reason",
)
_SINCE_KEYS = ("failedat", "failedsince", "errorat", "since", "statuschangedat")
_TRANSFER_KEYS = ("lasttransferat", "lasttransfer", "lasttransfertime", "lasttransferredat")
_INNER_KEYS = ("name", "technicalname", "message", "text", "status", "state", "value", "code")

_OBJECT_STATES = {
    "created": State.WAITING,
    "waiting": State.WAITING,
    # Retrying also means waiting for new delta data, so it is no failure.
    "retrying": State.RUNNING,
    "running": State.RUNNING,
    "active": State.RUNNING,
    "initialrunning": State.RUNNING,
    "deltarunning": State.RUNNING,
    "restarting": State.RUNNING,
    "deleting": State.RUNNING,
    "pausing": State.PAUSED,
    "paused": State.PAUSED,
    "completed": State.COMPLETED,
    "failed": State.FAILED,
    "error": State.FAILED,
    "stopped": State.CANCELLED,
}
# A flow's state may be followed by words about its objects: "Active (Failed Objects)".
_FLOW_STATES = {
    "running": State.RUNNING,
    "active": State.RUNNING,
    "paused": State.PAUSED,
    "completed": State.COMPLETED,
    "failed": State.FAILED,
    "stopped": State.CANCELLED,
}


class FlowStatus(Struct, frozen=True):
    state: State = State.UNKNOWN
    status: str = ""
    objects: tuple[Item, ...] = ()
    # The flow's own status says that objects have failed, whether or not we can tell which.
    reports_failures: bool = False
    # The target's name, for each object that goes by another.
    targets: dict[str, str] = {}

    @property
    def is_readable(self) -> bool:
        return bool(self.objects) and all(item.state is not State.UNKNOWN for item in self.objects)

    def having(self, *states: State) -> list[Item]:
        return [item for item in self.objects if item.state in states]


def is_known_word(text: str) -> bool:
    return _fold(text) in _OBJECT_STATES


def read_flow_status(answer: Any) -> FlowStatus:
    status, entries = "", None
    for level in _levels(answer):
        status = status or next(iter(_statuses_in(level)), "")
        entries = entries or next(
            (level[key] for key in _LIST_KEYS if isinstance(level.get(key), list | dict)), None
        )
    folded = _fold(status)
    state, suffix = next(
        (
            (state, folded.removeprefix(word))
            for word, state in _FLOW_STATES.items()
            if folded.startswith(word)
        ),
        (State.UNKNOWN, ""),
    )
    entries = answer if isinstance(answer, list) else entries or []
    named = entries.items() if isinstance(entries, dict) else (("", entry) for entry in entries)
    objects, targets = [], {}
    for number, (name, entry) in enumerate(named, 1):
        fields = _folded_keys(entry) if isinstance(entry, dict) else {"status": entry if name else None}
        item, target = _read_object(fields, name, number), one_line(_text_in(fields, _TARGET_KEYS))
        objects.append(item)
        if target not in ("", item.name):
            targets[item.name] = target
    return FlowStatus(state, status, tuple(objects), "failed" in suffix or "error" in suffix, targets)


def _levels(answer: Any, depth: int = 0) -> Iterator[dict[str, Any]]:
    """The answer, then whatever it wraps."""
    if isinstance(answer, dict) and depth < 3:
        level = _folded_keys(answer)
        yield level
        for key, value in level.items():
            if key not in _LIST_KEYS:
                yield from _levels(value, depth + 1)


def _read_object(fields: dict[str, Any], name: str, number: int) -> Item:
    name, statuses = one_line(name or _text_in(fields, _NAME_KEYS)), _statuses_in(fields)
    # With a status for each phase, a finished initial load must not hide a failed delta.
    failures = [each for each in statuses if _OBJECT_STATES.get(_fold(each)) is State.FAILED]
    status = next(iter(failures + statuses), "")
    # Without a name nothing can be done about an object, so it counts as unread.
    state = _OBJECT_STATES.get(_fold(status), State.UNKNOWN) if name else State.UNKNOWN
    return Item(
        name=name or f"(object {number})",
        state=state,
        status=status,
        cause=plain(_text_in(fields, _ERROR_KEYS)),
        since=moment(_text_in(fields, _SINCE_KEYS)),
        last_transfer=moment(_text_in(fields, _TRANSFER_KEYS)),
    )


def _statuses_in(fields: dict[str, Any]) -> list[str]:
    """The plain status, or without one, every field that is named like a status."""
    if status := _text_in(fields, _STATE_KEYS):
        return [one_line(status, 80)]
    texts = (_text_in(fields, (key,)) for key in fields if key.endswith(_STATE_KEYS))
    return [one_line(text, 80) for text in texts if text]


def _text_in(fields: dict[str, Any], keys: tuple[str, ...], depth: int = 0) -> str:
    for key in keys:
        value = fields.get(key)
        if isinstance(value, list) and value:
            value = value[0]
        if isinstance(value, dict) and depth < 2:
            value = _text_in(_folded_keys(value), _INNER_KEYS, depth + 1)
        if isinstance(value, str) and value.strip():
            return value.strip()
    return ""


def _folded_keys(fields: dict[str, Any]) -> dict[str, Any]:
    return {_fold(key): value for key, value in fields.items()}


def _fold(text: str) -> str:
    return re.sub("[^a-z0-9]", "", text.lower())
