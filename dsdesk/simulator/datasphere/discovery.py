"""The OpenAPI document from which SAP's CLI builds its commands."""

import re
from collections.abc import Iterable

from dsdesk.simulator.datasphere.gatekeeper import Route
from dsdesk.simulator.datasphere.task_routes import LOG_SHAPES

# Early, because a CLI older than the document calls itself outdated on every command.
_VERSION = "2026.1.0"
_HEADER_CHOICES = {
    "tasks logs get": ("infoLevel", ["status", "details"]),
    "tasks logs get-extended": ("accept", list(LOG_SHAPES)),
}
_RUN_BODY = {
    "description": "Values for the chain's input parameters",
    "required": False,
    "content": {"application/json": {"schema": {"$ref": "#/components/schemas/ChainRun"}}},
}
_RUN_SCHEMA = {
    "type": "object",
    "properties": {"inputParameters": {"type": "string", "description": "Names and values, as JSON"}},
}


def _parameter(name: str, place: str, **schema: object) -> dict[str, object]:
    return {
        "name": name,
        "in": place,
        "description": f"The {name} of the request",
        "required": True,
        "schema": {"type": "string", **schema},
    }


def _operation(path: str, command: str) -> dict[str, object]:
    parameters = [_parameter(name, "path") for name in re.findall(r"{(\w+)}", path)]
    if command in _HEADER_CHOICES:
        header, choices = _HEADER_CHOICES[command]
        parameters.append(_parameter(header, "header", enum=choices, default=choices[0]))
    operation: dict[str, object] = {
        "operationId": command,
        "parameters": parameters,
        "responses": {"200": {"description": "Done"}},
    }
    return operation | {"requestBody": _RUN_BODY} if command == "tasks chains run" else operation


def discovery_document(routes: Iterable[Route], origin: str) -> dict[str, object]:
    paths = {}
    groups: set[str] = set()
    for route in routes:
        if route.command:
            paths[route.path] = {route.method.lower(): _operation(route.path, route.command)}
            # The CLI knows a command only if it and every group above it have a described tag.
            words = route.command.split()
            groups.update(" ".join(words[: depth + 1]) for depth in range(len(words)))
    publisher = {"name": "dsdesk simulator", "url": origin}
    return {
        "openapi": "3.0.3",
        "info": {
            "title": "Simulated Datasphere tenant",
            "description": "The routes of the dsdesk simulator. This is not SAP's document.",
            "contact": publisher,
            "license": publisher,
            "version": _VERSION,
            "x-document-version": _VERSION,
        },
        "tags": [{"name": group, "description": f"Simulated {group}"} for group in sorted(groups)],
        "externalDocs": {"description": "The simulator", "url": origin},
        "paths": paths,
        "components": {"schemas": {"ChainRun": _RUN_SCHEMA}},
    }
