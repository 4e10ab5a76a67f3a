"""Reads a transfer's values, and names the one that is wrong."""

import contextlib
from collections.abc import Iterator

from dsdesk.connectors.sql import placeholders
from dsdesk.engine.process import Params
from dsdesk.model.definition import Parameter
from dsdesk.model.errors import InvalidInput
from dsdesk.model.field_mapping import Field, fields_in, position_of
from dsdesk.model.lookup_records import Layout, Localize, tags_in
from dsdesk.model.records import path_of
from dsdesk.model.wording import sentence
from dsdesk.processes.lookup import definition as defined

_LONGEST_NAME = 200


def check(params: Params) -> None:
    placeholders.bound(_text(params, defined.SELECT), params.get(defined.PARAMETERS.name) or {}, "?")
    check_records(params)


def check_records(params: Params) -> None:
    name = _text(params, defined.DATA_SOURCE)
    # As a step of a path, dots would lead to another route.
    if not name.strip(".") or not name.isprintable() or len(name) > _LONGEST_NAME:
        raise InvalidInput(f"Data source cannot be {name[:60]!r}.", field=defined.DATA_SOURCE.name)
    layout_for(params)


def layout_for(params: Params) -> Layout:
    with _about(defined.FIELDS):
        fields = fields_in(_text(params, defined.FIELDS).splitlines())
    with _about(defined.KEY_FIELD):
        key = position_of(name, fields) if (name := _text(params, defined.KEY_FIELD)) else None
    localize = _localize(params, fields)
    if localize and key in (localize.language, localize.text):
        raise InvalidInput(
            "The key field cannot be one that varies by language.", field=defined.KEY_FIELD.name
        )
    with _about(defined.FIELDS):
        return Layout(fields, key, localize)


def _localize(params: Params, fields: list[Field]) -> Localize | None:
    needed = (defined.GROUP_BY, defined.LANGUAGE, defined.TEXT)
    if not any(_text(params, each) for each in (*needed, defined.KEY_MAPPING)):
        return None
    positions: list[list[int]] = []
    for parameter in needed:
        with _about(parameter):
            names = _text(params, parameter).replace(",", "\n").splitlines()
            if not (found := [position_of(name.strip(), fields) for name in names if name.strip()]):
                raise InvalidInput(f"{parameter.label} is required in order to localize.")
            if found[1:] and parameter is not defined.GROUP_BY:
                raise InvalidInput(f"{parameter.label} takes one field.")
            if any(place in earlier for earlier in positions for place in found):
                raise InvalidInput("The group, the language and the value need different fields.")
            positions.append(found)
    with _about(defined.PROPERTY):
        path = path_of(_text(params, defined.PROPERTY))
    with _about(defined.KEY_MAPPING):
        tags = tags_in(_text(params, defined.KEY_MAPPING).splitlines())
    group_by, (language,), (text,) = positions
    return Localize(tuple(group_by), language, text, path, tags)


def _text(params: Params, parameter: Parameter) -> str:
    return str(parameter.clean(params.get(parameter.name)))


@contextlib.contextmanager
def _about(parameter: Parameter) -> Iterator[None]:
    try:
        yield
    except InvalidInput as error:
        error.field = parameter.name
        raise
    except ValueError as error:
        raise InvalidInput(sentence(str(error)), field=parameter.name) from None
