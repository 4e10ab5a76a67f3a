"""Task logs as they appear on the wire."""

import json
import uuid

from dsdesk.simulator.datasphere.logs import Log
from dsdesk.simulator.datasphere.timeline import iso_time

Json = dict[str, object]


def _identity(name: str, kind: tuple[str, str]) -> Json:
    return {"objectId": name, "applicationId": kind[0], "activity": kind[1]}


def _summary(log: Log) -> Json:
    measured_to = log.timeline.now if log.running or log.end is None else log.end
    summary: Json = {"logId": log.id, "status": log.shown_status, "startTime": iso_time(log.start)}
    if log.end is not None:
        summary["endTime"] = iso_time(log.end)
    summary["runTime"] = measured_to - log.start
    return summary | _identity(log.name, log.kind)


def _header(log: Log) -> Json:
    return _summary(log) | {"spaceId": log.space, "user": log.user}


def _messages(log: Log, extended: bool) -> list[Json]:
    entries = []
    for number, message in enumerate(log.messages, 1):
        entry: Json = {
            "messageNumber": number,
            "severity": message.severity,
            "text": message.text,
            "timestamp": iso_time(message.time),
        }
        if extended and message.details:
            correlation = str(uuid.uuid5(uuid.NAMESPACE_OID, f"{log.id}.{number}"))
            entry["details"] = json.dumps({"correlationId": correlation} | message.details)
        entries.append(entry)
    return entries


def history_row(log: Log) -> Json:
    return _header(log) | ({"parent": {"objectId": log.parent}} if log.parent else {})


def details(log: Log, extended: bool, list_waiting_tasks: bool) -> Json:
    children = [{"nodeId": node_id, **_summary(child)} for node_id, child in log.children]
    if list_waiting_tasks or not log.running:
        children += [
            {"nodeId": node_id, "status": "NOT_TRIGGERED", **_identity(task.name, task.kind)}
            for node_id, task in log.untriggered.items()
        ]
    return _header(log) | {"children": children, "messages": _messages(log, extended)}
