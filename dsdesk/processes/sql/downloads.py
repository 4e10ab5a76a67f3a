"""How a load from a URL reaches its server."""

import os
import re

from dsdesk.engine.process import Params
from dsdesk.model.connection import NO_PROXY, SYSTEM_PROXY, Connection, origin_of
from dsdesk.model.connection_fields import web_address
from dsdesk.model.errors import InvalidInput
from dsdesk.model.typed import seconds_in
from dsdesk.processes.sql.definitions import ALLOW_HTTP, CA_FILE, PROXY, SECRET_QUERY, TIMEOUT, URL, YES


def way_for(params: Params) -> Connection:
    """An unsaved connection with the job's settings, or an InvalidInput that names the bad one."""
    allow_http = ALLOW_HTTP.clean(params.get(ALLOW_HTTP.name)) == YES
    from dsdesk.connectors import download

    download.checked(params[URL.name], allow_http=allow_http)
    # Any other name would let an imported job send a connection's secret to its URL.
    if not re.fullmatch(r"(DSDESK_QUERY_\w+)?", params.get(SECRET_QUERY.name) or "", re.ASCII):
        raise InvalidInput(
            "Secret query must name a variable such as DSDESK_QUERY_PRICES.", field=SECRET_QUERY.name
        )
    seconds = seconds_in(TIMEOUT.clean(params.get(TIMEOUT.name)), TIMEOUT.label, TIMEOUT.name)
    if not 0 < seconds <= 86_400:
        raise InvalidInput("Timeout must be above 0 and at most a day.", field=TIMEOUT.name)
    proxy = PROXY.clean(params.get(PROXY.name))
    try:
        is_word = proxy.lower() in (SYSTEM_PROXY, NO_PROXY)
        proxy = proxy.lower() if is_word else origin_of(web_address(proxy, "http"))
    except ValueError as error:
        raise InvalidInput(f"Proxy {error}", field=PROXY.name) from None
    return Connection(
        proxy=proxy, ca_file=params.get(CA_FILE.name) or "", socket_timeout=seconds, allow_http=allow_http
    )


def whole_address(params: Params) -> str:
    url: str = params[URL.name].partition("#")[0]
    if not (variable := params.get(SECRET_QUERY.name)):
        return url
    if not (query := os.environ.get(variable, "").strip().lstrip("?&")):
        raise InvalidInput(f"The variable {variable} is not set for the dsdesk that runs this job.")
    return f"{url}{'&' if '?' in url else '?'}{query}"
