"""What an answer of the lookup service says about the fate of its request."""

from dsdesk.connectors.client import retry_after
from dsdesk.connectors.network import host_of
from dsdesk.connectors.transport import Answer
from dsdesk.model.errors import CredentialsRejected, NotDelivered, Refused, Throttled, Uncertain
from dsdesk.model.wording import one_line, sentence

_REMEDIES = {
    403: "Give the client the role that may change this data source.",
    404: "Check the data source's name, and the connection's routes.",
    405: "Check the connection's routes.",
    413: "Lower the batch size.",
}


class Faulted(Uncertain):
    """The service is done with the request, and may have carried out any part of it."""


class Postponed(Throttled):
    def __init__(self, answer: Answer) -> None:
        self.seconds = retry_after(answer)
        cause = f"{host_of(answer.url)} asks to wait {self.seconds:.0f} s."
        super().__init__(cause, "If this recurs, lower the connection's batches at a time.", answer.details)


def require_accepted(answer: Answer, what: str, token: str) -> None:
    status, host = answer.status, host_of(answer.url)
    is_a_page = answer.is_html and answer.body.lstrip().startswith(b"<")
    if 200 <= status < 300 and status != 207 and not is_a_page:
        return
    if status == 429 or (status == 503 and "retry-after" in answer.headers):
        raise Postponed(answer)
    if status == 401:
        remedy = "Check that the service and the Keycloak realm belong together."
        raise CredentialsRejected(f"{host} does not accept Keycloak's token.", remedy, answer.details)
    # Services quote a request's headers in their errors.
    body = answer.body.replace(token.encode(), b"(token)")
    said = "a web page" if is_a_page else one_line(body[:2000].decode(errors="replace"), 200)
    cause = sentence(f"{host} answered {what} with HTTP {status}{f': {said}' if said else ''}")
    if status == 408:
        raise NotDelivered(cause, details=answer.details)
    if 300 <= status < 500:
        remedy = (
            "Check the address: redirects are not followed." if status < 400 else _REMEDIES.get(status, "")
        )
        raise Refused(status, cause, remedy, answer.details)
    # Any other may come from a gateway that has only stopped waiting.
    raise (Faulted if status in (207, 500, 501, 503) else Uncertain)(cause, details=answer.details)
