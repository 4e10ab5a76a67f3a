"""Routes that start, watch and control replication flows, in both API families."""

from collections.abc import Callable
from functools import partial

from dsdesk.simulator.datasphere.flow_json import SHAPES, FlowStatus
from dsdesk.simulator.datasphere.flows import FLOW_ACTIONS, OBJECT_ACTIONS
from dsdesk.simulator.datasphere.gatekeeper import Call, Route, twin_routes
from dsdesk.simulator.datasphere.refusal import not_found
from dsdesk.simulator.datasphere.tenant import Action, Start

_ACCEPTED = {"message": "The request was accepted."}


def _status(call: Call) -> object:
    tenant = call.tenant
    if call.published and tenant.quirks.published_flow_status_missing:
        raise not_found(f"There is no route {call.request.path}.")
    state, replications = tenant.flows.current(call["space"], call["technicalName"])
    wanted = call.request.query.get("object")
    seen = [each.read() for each in replications if wanted in (None, each.definition.name)]
    status = FlowStatus(call["technicalName"], state, seen, tenant.estate.timeline.now)
    return SHAPES[tenant.quirks.status_shape](status)


def _start(call: Call) -> object:
    log, began = call.tenant.flows.start(call["space"], call["technicalName"], call.user)
    if began:
        call.tenant.starts.append(Start(log.space, log.name, log.id, {}))
    return {"logId": log.id} if call.tenant.quirks.flow_start_returns_log_id else _ACCEPTED


def _control(action: str, call: Call) -> object:
    space, flow, name = call["space"], call["technicalName"], call.request.match_info.get("object")
    run = call.tenant.flows.live_run(space, flow)
    if name is None:
        run.control(action)
    else:
        run.control_object(action, name)
    call.tenant.actions.append(Action(action, space, flow, name))
    return _ACCEPTED


def _routes(method: str, path: str, serve: Callable[[Call], object], command: str) -> list[Route]:
    path = "/spaces/{space}/replication-flows/{technicalName}/" + path
    return twin_routes(method, path, serve, f"tasks replication-flows {command}")


ROUTES = _routes("GET", "status", _status, "status") + _routes("POST", "start", _start, "run")
for _action in FLOW_ACTIONS + OBJECT_ACTIONS:
    _path = _action if _action in FLOW_ACTIONS else "objects/{object}/" + _action
    ROUTES += _routes("POST", _path, partial(_control, _action), _action)
