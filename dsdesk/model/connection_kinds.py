"""Every kind of connection. Adding one is a declaration here, and its diagnosis."""

from urllib.parse import urlsplit

from dsdesk.model import bw_connection, lookup_connection, pipeline_connection, sql_url
from dsdesk.model.connection import Connection, is_loopback
from dsdesk.model.connection_fields import (
    CONNECT_TIMEOUT,
    NAMING,
    over_http,
    secure_address,
    secure_origin,
    web_address,
)
from dsdesk.model.connection_kind import ConnectionKind, Mode, Setting
from dsdesk.model.typed import day_in


def _on_this_computer(_connection: Connection, text: str) -> str:
    if not text.startswith("http://") or not is_loopback(urlsplit(web_address(text)).hostname or ""):
        raise ValueError("must be on this computer, such as http://localhost:8080/.")
    return text


def _beside_the_token_url(connection: Connection) -> str:
    token_url = connection.token_url.strip()
    return token_url.removesuffix("token") + "authorize" if token_url.endswith("/token") else ""


def _uses_browser(connection: Connection) -> bool:
    return connection.uses_browser


DATASPHERE = ConnectionKind(
    key="datasphere",
    label="SAP Datasphere",
    leads_to="SAP Datasphere",
    fields=(
        *NAMING,
        Setting(
            name="url",
            label="Tenant address",
            help="The tenant's address.",
            placeholder="https://example.eu10.hcs.cloud.sap",
            required=True,
            clean=secure_origin,
        ),
        Setting(
            name="token_url",
            label="Token URL",
            help="The Token URL from App Integration.",
            note="From System, Administration, App Integration in SAP Datasphere.",
            placeholder="https://….hana.ondemand.com/oauth/token",
            required=True,
            clean=secure_address,
        ),
        Setting(
            name="authorize_url",
            label="Authorization URL",
            help="Sign in through a browser, instead of by client credentials.",
            placeholder="https://….hana.ondemand.com/oauth/authorize",
            clean=secure_address,
            mode=Mode(
                "Sign-in",
                "Client credentials (Technical User)",
                "Browser (Interactive Usage)",
                _beside_the_token_url,
            ),
        ),
        Setting(
            name="redirect_uri",
            label="Redirect URI",
            help="As on the OAuth client.",
            default=Connection().redirect_uri,
            applies=_uses_browser,
            clean=_on_this_computer,
        ),
        Setting(
            name="client_id",
            label="Client ID",
            help="The OAuth client's ID.",
            placeholder="sb-…",
            required=True,
        ),
        Setting(
            name="flow_url",
            label="Flow API address",
            help="The replication flow API's origin, if it is not the tenant's.",
            placeholder="The tenant address",
            clean=secure_origin,
            advanced=True,
        ),
        *over_http(),
        Setting(
            name="sign_in_days",
            label="Sign-in lasts",
            help="The refresh token's lifetime.",
            default=Connection().sign_in_days,
            limits=(1, 3650),
            unit=" days",
            applies=_uses_browser,
            advanced=True,
        ),
        Setting(
            name="client_expires",
            label="Client expires on",
            help="The day on which the OAuth client expires, to be warned.",
            placeholder="YYYY-MM-DD, to be warned in time",
            clean=lambda _connection, text: day_in(
                text, "Client expires on", field="client_expires"
            ).isoformat(),
            advanced=True,
        ),
    ),
    secret_label="Client secret",
    diagnosis="dsdesk.connectors.datasphere.diagnosis:diagnose",
    steps={
        "address": "Address",
        "proxy": "Proxy",
        "tls": "TLS",
        "token": "Token",
        "read": "Read",
        "consent": "Consent",
    },
    sign_in_step="token",
    has_spaces=True,
)

SQL = ConnectionKind(
    key="sql",
    label="SQL database",
    leads_to="a SQL database",
    fields=(
        *NAMING,
        Setting(
            name="url",
            label="Database URL",
            help="A SQLAlchemy URL without the password, such as postgresql://user@host/database "
            "or sqlite:///warehouse.db; or an xSuite connection string. %Password% may mark the password.",
            note="A SQLAlchemy URL: sqlite:///warehouse.db, postgresql://…, hana://… or mssql+pyodbc://…",
            placeholder="postgresql://user@host:5432/database",
            required=True,
            clean=lambda _connection, text: sql_url.cleaned(text),
            split_secret=sql_url.split_password,
        ),
        CONNECT_TIMEOUT,
    ),
    secret_label="Password",
    secret_is_optional=True,
    takes_secret=lambda connection: not sql_url.is_sqlite(connection.url),
    expects_secret=lambda connection: sql_url.names_a_user(connection.url),
    diagnosis="dsdesk.connectors.sql.diagnosis:diagnose",
    steps={"driver": "Driver", "connect": "Connect", "read": "Read"},
    sign_in_step="connect",
)

KINDS = {
    kind.key: kind
    for kind in (DATASPHERE, SQL, *bw_connection.KINDS, *lookup_connection.KINDS, *pipeline_connection.KINDS)
}


def kind_of(connection: Connection) -> ConnectionKind:
    return KINDS[connection.kind]


def cleaned(draft: Connection) -> Connection:
    return kind_of(draft).cleaned(draft)
