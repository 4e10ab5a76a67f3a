"""Generators, multiplexers, converters and displays."""

import itertools
import json

from dsdesk.dataflow.instance import Instance
from dsdesk.dataflow.message import Message
from dsdesk.dataflow.period import period_in
from dsdesk.dataflow.values import attributes_of, blob_of, body_of, text_of
from dsdesk.diagram.graph.operators_base import TRUE
from dsdesk.diagram.graph.operators_sap import PULSE, TRIGGER
from dsdesk.model.errors import DeskError

# Further entries are only in the display, which keeps the latest.
_LOGGED_ENTRIES = 200


def generate(instance: Instance) -> None:
    content, mode, counter = (instance.settings[name] for name in ("content", "mode", "counter"))
    arrivals, awaited = instance.arrivals(), int(counter)
    if mode == TRIGGER:
        for _each in itertools.islice(arrivals, max(0, awaited - 1), None):
            instance.send("out", content)
        return
    if sum(1 for _each in itertools.islice(arrivals, awaited)) < awaited:
        return
    instance.ignore("in")
    try:
        seconds = period_in(instance.settings["duration"]) if mode == PULSE else None
    except ValueError as error:
        raise DeskError(f"The duration {error}") from None
    instance.send("out", content)
    while seconds is not None and instance.rest(seconds):
        instance.send("out", content)


def multiplex(instance: Instance) -> None:
    for _port, parcel in instance.parcels():
        for port in instance.seat.outputs:
            instance.forward(port, parcel)


def to_string(instance: Instance) -> None:
    for value in instance.arrivals():
        instance.send("outstring", text_of(value))


def to_blob(instance: Instance) -> None:
    for value in instance.arrivals():
        instance.send("outbytearray", blob_of(value))


def to_message(instance: Instance) -> None:
    for port, parcel in instance.parcels():
        value = parcel.value
        message = _parsed(value) if port == "instring" else Message(body_of(value), attributes_of(value))
        instance.send("out", message, parcel.size)


def _parsed(text: str) -> Message:
    try:
        attributes, end = json.JSONDecoder().raw_decode(text)
    except (ValueError, RecursionError):
        return Message(text)
    return Message(text[end:], attributes) if isinstance(attributes, dict) else Message(text)


def display(instance: Instance) -> None:
    settings, shown = instance.settings, instance.shared.displays[instance.step.node.id]
    scrubbed = instance.shared.surroundings.scrubbed
    instance.close("out1")
    for count, (_port, parcel) in enumerate(instance.parcels()):
        if settings["disable"] != TRUE:
            entry = shown.show(parcel.value, settings["layout"], int(settings["maxSize"]), scrubbed)
            if count <= _LOGGED_ENTRIES:
                instance.log(entry if count < _LOGGED_ENTRIES else "Further entries are not logged.")
        instance.forward("out", parcel)


def terminate(instance: Instance) -> None:
    for _each in instance.parcels():
        if not instance.shared.ending.is_set():
            instance.log("Status stopping. What has been sent is still delivered.")
            instance.shared.ending.set()
