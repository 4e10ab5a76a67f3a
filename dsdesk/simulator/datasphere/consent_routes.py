"""The route that tells an interactive user whether tasks may run in their name."""

from datetime import timedelta

from dsdesk.simulator.datasphere.gatekeeper import CLI, Call, Route
from dsdesk.simulator.datasphere.timeline import iso_time, milliseconds

_CONSENT_LASTS = timedelta(days=365)


def _consent(call: Call) -> object:
    status, until = call.tenant.consent, call.tenant.consent_valid_until
    if status != "CONSENT_GIVEN":
        return {"status": status}
    return {
        "status": status,
        "createdAt": iso_time(milliseconds((until - _CONSENT_LASTS).timestamp())),
        "validUntil": iso_time(milliseconds(until.timestamp())),
    }


ROUTES = [Route("GET", CLI + "/tasks/consent", _consent, "tasks consent get")]
