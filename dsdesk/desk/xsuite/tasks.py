"""The values of a lookup transfer, from an xSuite task."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from dsdesk.desk.xsuite.connections import Connections
from dsdesk.desk.xsuite.section import Section
from dsdesk.model.composite import parts_of
from dsdesk.model.errors import InvalidInput
from dsdesk.model.field_mapping import MACRO, PARTS
from dsdesk.model.lookup_records import TAG_PARTS
from dsdesk.model.wording import some_of
from dsdesk.processes.lookup import definition as defined
from dsdesk.processes.lookup import plan
from dsdesk.processes.sql.definitions import NO, YES

_QUOTED_OR_LINE_END = re.compile(r"""("[^"]*"|'[^']*')|\s*[\r\n]\s*""")


def values_of(task: Section, name: str, connections: Connections, unmapped: list[str]) -> dict[str, Any]:
    database, service, localize = map(task.section, ("Database", "Lookup", "Localize"))
    target = service.section("DataSource")
    texts = {
        defined.SOURCE.name: connections.source(database, name),
        defined.SELECT.name: database.text("Select"),
        defined.CONNECTION.name: connections.service(service, name),
        defined.DATA_SOURCE.name: target.text("Name"),
        defined.FIELDS.name: _lines(task, "Field", PARTS, {MACRO}),
        defined.KEY_FIELD.name: target.text("KeyField"),
        defined.CLEAR.name: YES if target.truth("Clear", default=True) else NO,
        defined.BATCH_SIZE.name: target.text("MaxBatchSize"),
        defined.SIGNAL.name: _signal(target.text("SignalUpdate"), name, unmapped),
        defined.GROUP_BY.name: "\n".join(localize.texts("GroupByField")),
        defined.LANGUAGE.name: localize.text("KeyField"),
        defined.TEXT.name: localize.text("ValueField"),
        defined.PROPERTY.name: localize.text("PropertyName"),
        defined.KEY_MAPPING.name: _lines(localize, "KeyMapping", TAG_PARTS),
    }
    try:
        texts[defined.CONTENT_LOG.name] = defined.CONTENT_LOG.clean(task.text("ContentLogFolder"))
    except InvalidInput:
        unmapped.append(f"{name}: ContentLogFolder is not a full path on this computer, so it is left out.")
    inputs = (each for each in defined.LOOKUP_TRANSFER.inputs if texts.get(each.name))
    try:
        values = {each.name: each.clean(texts[each.name]) for each in inputs}
    except InvalidInput as error:
        raise error.about(task.path) from None
    try:
        plan.check(values)
    except InvalidInput as error:
        unmapped.append(f"{name} cannot run until its template is mended. {error}")
    if unread := list(task.unread()):
        unmapped.append(f"{name}: dsdesk does not know {some_of(unread, 10)}.")
    return values


def _signal(typed: str, name: str, unmapped: list[str]) -> str:
    if (mode := typed.lower()) in (defined.NO_SIGNAL, defined.ALL_SOURCES):
        return mode
    said = f"SignalUpdate {typed[:40]!r} is" if typed else "SignalUpdate is not set, which is"
    unmapped.append(f"{name}: {said} taken to mean a signal for this data source alone.")
    return defined.THIS_SOURCE


def _lines(holder: Section, name: str, parts: Sequence[str], macros: Collection[str] = ()) -> str:
    """Each entry is a composite value, or an object with its parts."""
    lines = []
    for place, entry in holder.items(name):
        if not isinstance(entry, str):
            inner = holder.within(place, entry)
            # The vendor does not publish what a key mapping's parts are called, so they may go by order.
            is_named = macros or all(inner.get(part) for part in parts)
            given = [inner.text(part) for part in (parts if is_named else entry)]
            entry = ", ".join(given).rstrip(", ")
            if not _splits_into(entry, given, parts, macros):
                raise InvalidInput(f"{inner.path} cannot be written as {', '.join(parts)}: check its commas.")
        line = _QUOTED_OR_LINE_END.sub(lambda found: found[1] or " ", entry.strip())
        if len(line.splitlines()) > 1:
            raise InvalidInput(f"{holder.path_of(place)} has a line break within quotes.")
        lines.append(line)
    return "\n".join(lines)


def _splits_into(line: str, given: list[str], parts: Sequence[str], macros: Collection[str]) -> bool:
    try:
        return list(parts_of(line, parts, macros).values()) == given
    except ValueError:
        return False
