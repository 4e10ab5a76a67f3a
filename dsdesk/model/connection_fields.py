"""The fields that kinds of connection share."""

import ipaddress
import re
from urllib.parse import urlsplit

from dsdesk.model.connection import (
    DEFAULT_PARTITION,
    NO_PROXY,
    SYSTEM_PROXY,
    Connection,
    clean_partition,
    is_loopback,
    origin_of,
)
from dsdesk.model.connection_kind import Setting


def secure_address(connection: Connection, text: str) -> str:
    address = web_address(text)
    parts = urlsplit(address)
    if parts.scheme == "http" and not connection.allow_http and not is_loopback(parts.hostname or ""):
        raise ValueError(
            "uses plain HTTP, which would send secrets unencrypted. "
            "Use https://, or allow plain HTTP for this connection."
        )
    return address


def secure_origin(connection: Connection, text: str) -> str:
    return origin_of(secure_address(connection, text))


def web_address(text: str, scheme: str = "https") -> str:
    """An absolute address from what people paste, which often lacks the scheme."""
    problem = "is not a web address such as https://example.eu10.hcs.cloud.sap."
    try:
        parts = urlsplit(text if "://" in text else f"{scheme}://{text}")
        host, port = parts.hostname or "", parts.port
        host = _host(host)
    except ValueError:
        raise ValueError(problem) from None
    if parts.scheme not in ("http", "https") or port == 0 or " " in text:
        raise ValueError(problem)
    if "@" in parts.netloc:
        raise ValueError("must not hold a user name or password.")
    return parts._replace(netloc=f"{host}:{port}" if port else host, fragment="").geturl()


def _host(host: str) -> str:
    if ":" in host:
        return f"[{ipaddress.IPv6Address(host)}]"
    if re.fullmatch(r"[\d.]+", host):
        return str(ipaddress.IPv4Address(host))
    # A letter that only looks like a Latin one would send the secret to somebody else's host.
    if not re.fullmatch(r"(?:(?!xn--)[a-z0-9_-]{1,63}\.)*(?!xn--)[a-z0-9_-]{1,63}\.?", host):
        raise ValueError(host)
    return host


def _name(_connection: Connection, text: str) -> str:
    if len(text) > 80:
        raise ValueError("is longer than 80 characters.")
    return text


def _proxy(_connection: Connection, text: str) -> str:
    if text.lower() in (SYSTEM_PROXY, NO_PROXY):
        return text.lower()
    return origin_of(web_address(text, scheme="http"))


def timeout(name: str, label: str, seconds: float) -> Setting:
    return Setting(
        name=name, label=label, default=float(seconds), limits=(0.1, 3600), unit=" s", advanced=True
    )


NAME = Setting(name="name", label="Name", required=True, clean=_name)
PARTITION = Setting(
    name="partition",
    label="Partition",
    help="Names are unique within a partition.",
    default=DEFAULT_PARTITION,
    clean=lambda _connection, text: clean_partition(text),
)
PRODUCTION = Setting(
    name="production",
    label="Production",
    help="Production: marked everywhere, and submissions are confirmed",
    default=False,
)
PROXY_USER = Setting(
    name="proxy_user",
    label="Proxy user",
    help="The proxy's Basic user. Its password is asked for.",
    advanced=True,
)
CONNECT_TIMEOUT = timeout("connect_timeout", "Connect timeout", 30)
NAMING = (NAME, PARTITION, PRODUCTION)


def over_http(*, socket_timeout: float = 60, requests_per_minute: int = 240) -> tuple[Setting, ...]:
    return (
        CONNECT_TIMEOUT,
        timeout("socket_timeout", "Socket timeout", socket_timeout),
        Setting(
            name="requests_per_minute",
            label="Requests a minute",
            default=requests_per_minute,
            limits=(10, 100_000),
            advanced=True,
        ),
        Setting(
            name="proxy",
            label="Proxy",
            help="system, none, or an address.",
            note="system, none, or an address such as proxy.example.com:8080.",
            default=SYSTEM_PROXY,
            suggestions=(SYSTEM_PROXY, NO_PROXY),
            clean=_proxy,
            advanced=True,
        ),
        PROXY_USER,
        Setting(
            name="ca_file",
            label="CA file",
            help="A PEM file to trust besides the system's store.",
            placeholder="Only the system's trust store",
            files="Certificates (*.pem *.crt *.cer)",
            advanced=True,
        ),
        Setting(
            name="lenient_ca",
            label="Lenient CA",
            help="Allow a CA that breaks the strict X.509 rules",
            default=False,
            opposite="strict-ca",
            advanced=True,
        ),
        Setting(
            name="allow_http",
            label="Plain HTTP",
            help="Allow plain HTTP, which sends secrets unencrypted",
            default=False,
            advanced=True,
        ),
    )
