"""The connection to SAP BW, and the listener on which BW's notifications arrive."""

import ipaddress
import re
from urllib.parse import urlsplit

from dsdesk.model.connection import Connection, is_loopback, origin_of
from dsdesk.model.connection_fields import NAME, NAMING, PARTITION, over_http, secure_origin, web_address
from dsdesk.model.connection_kind import ConnectionKind, Setting

RFC_NAMESPACE = "urn:sap-com:document:sap:rfc:functions"
# Among what a session has learned, once BW has rejected its password.
REJECTION = "password-rejected"


def _client(_connection: Connection, text: str) -> str:
    if not re.fullmatch(r"[0-9]{1,3}", text):
        raise ValueError("must be three digits, such as 100.")
    return text.zfill(3)


def _user(_connection: Connection, text: str) -> str:
    if ":" in text:
        raise ValueError("cannot hold a colon.")
    return text


def _path(_connection: Connection, text: str) -> str:
    if not re.fullmatch(r"(?:/[\w.~%-]+)+/?", text, re.ASCII):
        raise ValueError("must be a path such as /sap/bc/soap/rfc, without the host or a query.")
    return text


def _namespace(_connection: Connection, text: str) -> str:
    if not re.fullmatch(r"[A-Za-z]+:[\w.:/-]+", text, re.ASCII):
        raise ValueError(f"must be a URI such as {RFC_NAMESPACE}.")
    return text


def _logical_system(_connection: Connection, text: str) -> str:
    if len(text) > 10:
        raise ValueError("is longer than 10 characters.")
    return text.upper()


def _place_to_listen(connection: Connection, text: str) -> str:
    has_certificate = bool(CERTIFICATE.value_in(connection).strip())
    text = f"127.0.0.1:{text}" if text.isdigit() else text
    try:
        parts = urlsplit(web_address(text, "https" if has_certificate else "http"))
        host = (
            "127.0.0.1" if parts.hostname == "localhost" else str(ipaddress.ip_address(parts.hostname or ""))
        )
    except ValueError:
        raise ValueError(
            "must be an IP address of this computer with a port, such as 127.0.0.1:8470."
        ) from None
    if not parts.port:
        raise ValueError("needs a port, such as 127.0.0.1:8470.")
    if has_certificate != (parts.scheme == "https"):
        raise ValueError(
            "must begin with https:// if there is a certificate, and with http:// if there is none."
        )
    if not (has_certificate or is_loopback(host) or connection.allow_http):
        raise ValueError(
            "is open to the network, where the password would travel unencrypted. "
            "Give a certificate, or allow plain HTTP for this listener."
        )
    return origin_of(parts.geturl()).replace("//localhost:", "//127.0.0.1:")


USER = Setting(name="user", label="User", help="The user to sign in as.", required=True, clean=_user)
CLIENT = Setting(
    name="client", label="Client", help="The SAP client.", placeholder="100", required=True, clean=_client
)
PATH = Setting(
    name="soap_path",
    label="SOAP path",
    help="The service that offers function modules as SOAP.",
    default="/sap/bc/soap/rfc",
    clean=_path,
    advanced=True,
)
NAMESPACE = Setting(
    name="namespace",
    label="Namespace",
    help="The XML namespace of the function modules.",
    default=RFC_NAMESPACE,
    clean=_namespace,
    advanced=True,
)
LOGICAL_SYSTEM = Setting(
    name="logical_system",
    label="Logical system",
    help="The name by which BW knows dsdesk when parameters are set.",
    default="DSDESK",
    clean=_logical_system,
    advanced=True,
)
CERTIFICATE = Setting(
    name="certificate",
    label="Certificate",
    help="A PEM file with the listener's certificate, which switches TLS on.",
    placeholder="Without one, there is no TLS",
    files="Certificates (*.pem *.crt)",
)
PRIVATE_KEY = Setting(
    name="private_key",
    label="Private key",
    help="A PEM file with the certificate's key, if that is a file of its own.",
    placeholder="In the certificate's file",
    files="Keys (*.pem *.key)",
)

BW = ConnectionKind(
    key="bw",
    label="SAP BW",
    leads_to="SAP BW",
    fields=(
        *NAMING,
        Setting(
            name="url",
            label="Server address",
            help="The application server's or web dispatcher's address.",
            placeholder="https://bw.example.com:44300",
            required=True,
            clean=secure_origin,
        ),
        CLIENT,
        USER,
        PATH,
        NAMESPACE,
        LOGICAL_SYSTEM,
        # BW builds a whole packet before it sends the first byte.
        *over_http(socket_timeout=300),
    ),
    secret_label="Password",
    basic_user=USER.value_in,
    diagnosis="dsdesk.connectors.bw.diagnosis:diagnose",
    steps={
        "address": "Address",
        "proxy": "Proxy",
        "tls": "TLS",
        "service": "SOAP",
        "sign-in": "Sign-in",
        "open-hub": "Open Hub",
        "requests": "Requests",
    },
    sign_in_step="sign-in",
)

LISTENER = ConnectionKind(
    key="bw-listener",
    label="BW listener",
    leads_to="a listener for BW's notifications",
    fields=(
        NAME,
        PARTITION,
        Setting(
            name="url",
            label="Listen on",
            help="An IP address of this computer, and a port.",
            note="An IP address of this computer, and a port. Use one listener for each BW system.",
            default="http://127.0.0.1:8470",
            clean=_place_to_listen,
        ),
        Setting(
            name="user",
            label="User",
            help="The user that the sender must give.",
            note="The sender must give this user and the password.",
            default="bw",
            clean=_user,
        ),
        CERTIFICATE,
        PRIVATE_KEY,
        *(each for each in over_http() if each.name == "allow_http"),
    ),
    secret_label="Password",
    diagnosis="dsdesk.connectors.bw.listener:diagnose",
    steps={"password": "Password", "tls": "TLS", "port": "Port"},
    sign_in_step="password",
)

KINDS = (BW, LISTENER)
