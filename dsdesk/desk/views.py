"""The JSON form of each thing, as `--json` and the exports give it. docs/terminal.md lists the keys."""

import re
from datetime import datetime
from typing import Any

import msgspec

from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.model.message import Message
from dsdesk.model.run import Activity, Item, Run, RunDetail, iso_time, task_summary
from dsdesk.model.template import Template

View = dict[str, Any]


def as_json(value: object) -> bytes:
    text = msgspec.json.format(msgspec.json.encode(value))
    # JSON lets the C1 controls stand as they are, and some terminals obey them.
    return re.sub(rb"\xc2([\x80-\x9f])", lambda found: b"\\u%04x" % found[1][0], text) + b"\n"


def run_view(run: Run, now: datetime, detail: RunDetail | None = None) -> View:
    failure, seconds = run.failure, run.seconds(now)
    view: View = {
        "id": run.id,
        "status": run.status.value,
        "kind": run.kind,
        "name": run.name,
        "space": run.space,
        "connection": run.connection,
        "production": run.production,
        "remoteId": run.remote_id,
        "logId": run.log_id,
        "inferred": run.inferred,
        "error": str(failure) if failure else None,
        "errorDetails": (failure and failure.details) or None,
        "attachTo": failure and failure.attach_to,
        "progress": run.progress.text or None,
        "notice": run.notice or None,
        "trouble": str(run.trouble) if run.trouble else None,
        "needsReply": run.needs_reply,
        "overdue": run.overdue,
        "startedElsewhere": run.elsewhere,
        "template": run.template or None,
        "workflowRun": run.parent,
        "restartedAs": run.restarted_as,
        "submittedBy": run.submitted_by,
        "submittedAt": iso_time(run.submitted_at),
        "startedAt": iso_time(run.started_at),
        "endedAt": iso_time(run.ended_at),
        "checkedAt": iso_time(run.checked_at),
        "seconds": None if seconds is None else round(seconds, 3),
        "parameters": run.params,
    }
    if detail is not None:
        view["outputs"] = {"logId": run.log_id} | detail.outputs
        if DEFINITIONS[run.kind].made_of == "tasks":
            view["outputs"]["taskSummary"] = None if run.unread else task_summary(detail.tasks)
        elif DEFINITIONS[run.kind].made_of == "objects":
            view["objects"] = [item_view(item) for item in detail.objects]
            view["rawStatus"] = detail.raw or None
    return view


def item_view(item: Item) -> View:
    return {
        "name": item.name,
        "state": item.state.value,
        "status": item.status,
        "cause": item.cause or None,
        "since": iso_time(item.since),
        "lastTransfer": iso_time(item.last_transfer),
    }


def activity_view(entry: Activity) -> View:
    return {
        "at": iso_time(entry.at),
        "by": entry.actor or None,
        "text": entry.text,
        "note": entry.note or None,
    }


def message_view(message: Message, run: Run) -> View:
    question = message.question
    return {
        "id": message.id,
        "run": message.run_id,
        "status": message.status.value,
        "text": question.text,
        "replies": [choice.key for choice in question.replies],
        "objects": [item_view(item) for item in question.items],
        "connection": run.connection,
        "production": run.production,
        "raisedAt": iso_time(message.raised_at),
        "remindAt": iso_time(message.remind_at),
        "closedAt": iso_time(message.closed_at),
        "reply": message.reply,
        "repliedBy": message.replied_by,
        "note": message.note or None,
        "refusal": message.refusal or None,
    }


def template_view(template: Template) -> View:
    return dict(msgspec.to_builtins(template), open=template.open_inputs(DEFINITIONS[template.kind]))


def camel_cased(record: msgspec.Struct) -> View:
    fields = msgspec.to_builtins(record)
    return {re.sub("_(.)", lambda found: found[1].upper(), name): value for name, value in fields.items()}
