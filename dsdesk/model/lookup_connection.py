"""The connection to a lookup service. Its vendor publishes no routes, so they are settings."""

import re
from urllib.parse import quote

from dsdesk.model.connection import Connection, Value
from dsdesk.model.connection_fields import NAMING, over_http, secure_address, timeout
from dsdesk.model.connection_kind import ConnectionKind, Setting

NAME_PLACE = "{name}"
NO_BASE_PATH = "/"


def _base_address(connection: Connection, text: str) -> str:
    if "?" in (address := secure_address(connection, text)):
        raise ValueError("must not have a query.")
    return address.rstrip("/")


def _base_path(_connection: Connection, text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_/~-]*", text):
        raise ValueError("must be a path such as auth, or / for none.")
    return text.strip("/") or NO_BASE_PATH


def _route(name: str, label: str, default: str) -> Setting:
    def clean(_connection: Connection, text: str) -> str:
        found = re.fullmatch(
            r"(?:((?i:POST|PUT|PATCH|DELETE)) +)?(/(?:[\w./~%?&=:,()'$+-]|\{name\})*)", text, re.ASCII
        )
        if not found:
            raise ValueError(f"must be a method and a path, such as {default}.")
        # Without it, a transfer would clear or fill something other than its own data source.
        if NAME_PLACE in default and NAME_PLACE not in text:
            raise ValueError(f"must have {NAME_PLACE} where the data source's name belongs.")
        return f"{(found[1] or default.split()[0]).upper()} {found[2]}"

    return Setting(name=name, label=label, default=default, clean=clean, advanced=True)


KEYCLOAK_URL = Setting(
    name="keycloak_url",
    label="Keycloak address",
    help="Keycloak's address, without a path.",
    placeholder="https://login.example.com",
    required=True,
    clean=_base_address,
)
BASE_PATH = Setting(
    name="keycloak_base_path",
    label="Keycloak base path",
    help="What stands before /realms, or / for nothing.",
    note="What stands before /realms in Keycloak's addresses. Enter / for nothing.",
    default="auth",
    clean=_base_path,
)
REALM = Setting(name="realm", label="Realm", help="The client's realm in Keycloak.", required=True)
REQUEST_TIMEOUT = timeout("request_timeout", "Request timeout", 100)
PARALLEL = Setting(
    name="parallel_batches",
    label="Batches at a time",
    help="The most batches that are under way at once.",
    default=32,
    limits=(1, 128),
    advanced=True,
)
CLEAR = _route("clear_route", "Clear route", "DELETE /api/datasources/{name}/records")
RECORDS = _route("records_route", "Records route", "POST /api/datasources/{name}/records")
SIGNAL = _route("signal_route", "Signal route", "POST /api/datasources/{name}/signal")
SIGNAL_ALL = _route("signal_all_route", "Signal-all route", "POST /api/signal")


def _derived(connection: Connection) -> dict[str, Value]:
    base = f"/{BASE_PATH.value_in(connection)}".rstrip("/")
    keycloak = KEYCLOAK_URL.value_in(connection).removesuffix(base) + base
    realm = quote(REALM.value_in(connection), safe="")
    return {
        "token_url": f"{keycloak}/realms/{realm}/protocol/openid-connect/token",
        "socket_timeout": REQUEST_TIMEOUT.value_in(connection),
    }


LOOKUP = ConnectionKind(
    key="lookup",
    label="Lookup service",
    leads_to="a lookup service",
    fields=(
        *NAMING,
        Setting(
            name="url",
            label="Service address",
            help="The lookup service's base address.",
            placeholder="https://lookup.example.com:443",
            required=True,
            clean=_base_address,
        ),
        KEYCLOAK_URL,
        BASE_PATH,
        REALM,
        Setting(name="client_id", label="Client ID", help="The OAuth client's ID.", required=True),
        *(
            REQUEST_TIMEOUT if each.name == "socket_timeout" else each
            for each in over_http(requests_per_minute=100_000)
        ),
        PARALLEL,
        CLEAR,
        RECORDS,
        SIGNAL,
        SIGNAL_ALL,
    ),
    derive=_derived,
    secret_label="Client secret",
    token_advice="Check the realm, the base path (Keycloak 17 and later have none: enter /), "
    "the client ID and secret, and that the client has service accounts turned on.",
    posts_credentials=True,
    diagnosis="dsdesk.connectors.lookup.diagnosis:diagnose",
    steps={"address": "Address", "proxy": "Proxy", "tls": "TLS", "token": "Token"},
    sign_in_step="token",
)

KINDS = (LOOKUP,)
