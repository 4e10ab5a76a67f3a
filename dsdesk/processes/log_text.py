"""Writes SAP's log messages as the lines of a process file."""

from dsdesk.connectors.datasphere.logs import Log, moment
from dsdesk.model.run import iso_time
from dsdesk.model.wording import one_line, plain

_INDENT = "\n    "


def heading(title: str, log_id: object, status: str | None) -> str:
    return f"== {one_line(title, 1000)} (log {log_id}): {one_line(status or '')}\n"


def section(title: str, log: Log, log_id: object) -> str:
    lines = [heading(title, log_id, log.status)]
    for message in log.messages or ():
        text = (message.text or "") + (f"\n{message.details}" if message.details else "")
        severity = one_line(message.severity or "INFO", 12).upper()
        lines.append(entry(iso_time(moment(message.timestamp)), severity, text))
    return "".join(lines) + "\n"


def entry(stamp: str | None, severity: str, text: str) -> str:
    # Indenting further lines keeps a message from passing for a heading or another message.
    return f"{stamp or '-' * 24} {severity:<7} {plain(text).rstrip().replace(chr(10), _INDENT)}\n"
