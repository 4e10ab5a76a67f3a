"""Routes that run, retry and cancel task chains and read task logs."""

import json

from aiohttp import web

from dsdesk.simulator.datasphere import log_json
from dsdesk.simulator.datasphere.gatekeeper import CLI, PUBLISHED, Call, Route, twin_routes, whole_number
from dsdesk.simulator.datasphere.refusal import bad_request
from dsdesk.simulator.datasphere.tenant import Action, Start

_LOG_MEDIA_TYPE = "application/vnd.sap.datasphere.task.log.{}+json"
LOG_SHAPES = {
    _LOG_MEDIA_TYPE.format(shape): shape
    for shape in ("status", "status.object", "details", "details.extended")
}


def _input_parameters(call: Call) -> dict[str, str]:
    try:
        parameters = json.loads(call.body or b"{}").get("inputParameters", {})
        if isinstance(parameters, str) and not call.published:
            # SAP's CLI passes its option on unparsed.
            parameters = json.loads(parameters)
        return {name: str(value) for name, value in parameters.items()}
    except (ValueError, AttributeError):
        raise bad_request("The body must be a JSON object, and so must its inputParameters.") from None


def _run(call: Call) -> object:
    parameters = _input_parameters(call)
    log, began = call.tenant.chains.start(call["space"], call["object"], call.user, parameters)
    if began:
        call.tenant.starts.append(Start(log.space, log.name, log.id, parameters))
    return {"logId": log.id}


def _retry(call: Call) -> object:
    log = call.tenant.chains.retry(call["space"], call["object"])
    call.tenant.actions.append(Action("retry", log.space, log.name))
    return {"logId": log.id}


def _cancel(call: Call) -> object:
    log = call.tenant.chains.cancel(call["space"], whole_number(call["logId"], "log ID"), call.user)
    call.tenant.actions.append(Action("cancel", log.space, log.name))
    return {"logId": log.id}


def _log_in_shape(call: Call, shape: str) -> object:
    log = call.tenant.estate.logs.find(whole_number(call["logId"], "log ID"), call["space"]).read()
    if shape == "status":
        return log.shown_status
    if shape == "status.object":
        return {"status": log.shown_status}
    return log_json.details(log, shape == "details.extended", call.tenant.quirks.lists_waiting_tasks)


def _log_by_accept(call: Call) -> object:
    for accepted in call.request.headers.get("Accept", "").split(","):
        media_type = accepted.partition(";")[0].strip()
        if media_type in LOG_SHAPES:
            return web.json_response(_log_in_shape(call, LOG_SHAPES[media_type]), content_type=media_type)
    return _log_in_shape(call, "status.object" if call.published else "status")


def _log_by_info_level(call: Call) -> object:
    brief = call.request.headers.get("infoLevel") == "status"
    return _log_in_shape(call, "status.object" if brief else "details")


def _history(call: Call) -> object:
    logs = call.tenant.estate.logs.history(call["space"], call["objectname"])
    return [log_json.history_row(log) for log in logs]


ROUTES = [
    *twin_routes("POST", "/tasks/chains/{space}/run/{object}", _run, "tasks chains run"),
    *twin_routes("POST", "/tasks/chains/{space}/retry/{object}", _retry, "tasks chains retry"),
    *twin_routes("POST", "/tasks/chains/{space}/cancel/{logId}", _cancel, "tasks chains cancel"),
    *twin_routes("GET", "/tasks/logs/{space}/objects/{objectname}", _history, "tasks logs list"),
    Route("GET", PUBLISHED + "/tasks/logs/{space}/{logId}", _log_by_accept),
    Route("GET", CLI + "/tasks/logs/{space}/{logId}", _log_by_info_level, "tasks logs get"),
    Route("GET", "/dwaas-core/api/v2/tasks/logs/{space}/{logId}", _log_by_accept, "tasks logs get-extended"),
]
