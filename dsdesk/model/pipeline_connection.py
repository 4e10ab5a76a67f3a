"""The connection to the pipeline engine of SAP Data Intelligence or SAP Data Hub."""

import re

from dsdesk.model.connection import Connection
from dsdesk.model.connection_fields import NAMING, over_http, secure_origin
from dsdesk.model.connection_kind import ConnectionKind, Setting


def _tenant(_connection: Connection, text: str) -> str:
    if re.search(r"[\\/:\s]", text):
        raise ValueError("must be the name alone, such as default.")
    return text


def _user(connection: Connection, text: str) -> str:
    # Other tools take the two as one, so people paste them so.
    user = text.removeprefix(f"{TENANT.value_in(connection).strip()}\\")
    if not re.fullmatch(r"[^\\:]+", user):
        raise ValueError("must be the name alone, without another tenant or a colon.")
    return user


def login_name(connection: Connection) -> str:
    return f"{TENANT.value_in(connection)}\\{USER.value_in(connection)}"


TENANT = Setting(
    name="tenant", label="Tenant", help="The tenant on the cluster.", default="default", clean=_tenant
)
USER = Setting(name="user", label="User", help="The user to sign in as.", required=True, clean=_user)
TRUST_COMPLETED = Setting(
    name="trust_completed",
    label="Trust completed",
    help="Count a graph as completed even if the cluster says that it was asked to stop",
    default=False,
    advanced=True,
)

DATA_INTELLIGENCE = ConnectionKind(
    key="data-intelligence",
    label="SAP Data Intelligence",
    leads_to="SAP Data Intelligence or SAP Data Hub",
    fields=(
        *NAMING,
        Setting(
            name="url",
            label="Cluster address",
            help="The address of the cluster's launchpad.",
            placeholder="https://vsystem.ingress.example.com",
            required=True,
            clean=secure_origin,
        ),
        TENANT,
        USER,
        *over_http(),
        TRUST_COMPLETED,
    ),
    secret_label="Password",
    basic_user=login_name,
    diagnosis="dsdesk.connectors.pipeline.diagnosis:diagnose",
    steps={
        "address": "Address",
        "proxy": "Proxy",
        "tls": "TLS",
        "service": "Service",
        "sign-in": "Sign-in",
        "graphs": "Graphs",
    },
    sign_in_step="sign-in",
)

KINDS = (DATA_INTELLIGENCE,)
