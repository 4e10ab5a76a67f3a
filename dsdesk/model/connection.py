"""A connection to a remote system. It holds no secret, only where the secret is kept."""

import ipaddress
import re
from datetime import datetime
from enum import StrEnum
from urllib.parse import urlsplit

from msgspec import Struct, structs

from dsdesk.model.errors import InvalidInput
from dsdesk.model.typed import day_in

REFERENCE_PREFIX = "EXTCONNECTION:"
DEFAULT_PARTITION = "GLOBAL"
SYSTEM_PROXY = "system"
NO_PROXY = "none"
# The remark on a listed job that cannot run.
NOT_DEPLOYED = "not deployed"


class SecretHome(StrEnum):
    KEYRING = "keyring"
    ENVIRONMENT = "environment"
    MEMORY = "memory"


class Connection(Struct, frozen=True, kw_only=True):
    id: str = ""
    kind: str = "datasphere"
    partition: str = DEFAULT_PARTITION
    name: str = ""
    production: bool = False
    url: str = ""
    # The replication flow API may have an origin of its own.
    flow_url: str = ""
    token_url: str = ""
    # With it the operator signs in through a browser; without it, client credentials are used.
    authorize_url: str = ""
    redirect_uri: str = "http://localhost:8080/"
    client_id: str = ""
    secret_home: SecretHome = SecretHome.KEYRING
    secret_env: str = ""
    connect_timeout: float = 30
    socket_timeout: float = 60
    requests_per_minute: int = 240
    proxy: str = SYSTEM_PROXY
    proxy_user: str = ""
    ca_file: str = ""
    # Accept a company CA that breaks the strict X.509 rules. Trust and host name are still checked.
    lenient_ca: bool = False
    allow_http: bool = False
    # SAP's token answer tells neither of these, so they are copied from the OAuth client's settings.
    sign_in_days: int = 30
    client_expires: str = ""

    @property
    def reference(self) -> str:
        return f"{REFERENCE_PREFIX}{self.partition}.{self.name}"

    @property
    def label(self) -> str:
        return self.name if self.partition == DEFAULT_PARTITION else f"{self.partition}.{self.name}"

    @property
    def marked_label(self) -> str:
        return self.label + (" (PROD)" if self.production else "")

    @property
    def uses_browser(self) -> bool:
        return bool(self.authorize_url)

    @property
    def identity(self) -> tuple[str, ...]:
        """What a sign-in belongs to: when any of it changes, stored tokens must not be used."""
        return (self.url, self.flow_url, self.token_url, self.authorize_url, self.client_id)

    def cleaned(self) -> "Connection":
        """This connection as it is stored, or an InvalidInput that names the first bad field."""
        return structs.replace(self, **{name: self.clean_field(name) for name in self.__struct_fields__})

    def clean_field(self, field: str) -> object:
        value = getattr(self, field)
        try:
            return self._clean(field, value.strip() if type(value) is str else value)
        except ValueError as error:
            raise InvalidInput(f"{FIELD_LABELS.get(field, field)} {error}", field=field) from None

    def _clean(self, field: str, value: object) -> object:
        if type(value) is str:
            if not value.isprintable() or len(value) > 2000:
                raise ValueError("must be one line of at most 2,000 characters.")
            if not value and self._is_required(field):
                raise ValueError("is required.")
        match field, value:
            case "partition", str(text):
                return clean_partition(text)
            case "name", str(text) if len(text) > 80:
                raise ValueError("is longer than 80 characters.")
            case "url" | "flow_url", str(text) if text:
                return origin_of(self._address(text))
            case "token_url" | "authorize_url", str(text) if text:
                return self._address(text)
            case "redirect_uri", str(text) if self.uses_browser:
                if not text.startswith("http://") or not is_loopback(urlsplit(_address(text)).hostname or ""):
                    raise ValueError("must be on this computer, such as http://localhost:8080/.")
            case "secret_env", str(text):
                if self.secret_home is not SecretHome.ENVIRONMENT:
                    return ""
                return clean_variable(text)
            case "proxy", str(text):
                if text.lower() in ("", SYSTEM_PROXY, NO_PROXY):
                    return text.lower() or SYSTEM_PROXY
                return origin_of(_address(text, scheme="http"))
            case "connect_timeout" | "socket_timeout", float(seconds) | int(seconds) if (
                not 0 < seconds <= 3600
            ):
                raise ValueError("must be above 0 and at most 3,600 seconds.")
            case "requests_per_minute", int(count) if not 10 <= count <= 100_000:
                raise ValueError("must be between 10 and 100,000.")
            case "sign_in_days", int(days) if not 1 <= days <= 3650:
                raise ValueError("must be between 1 and 3,650 days.")
            case "client_expires", str(text) if text:
                return day_in(text, FIELD_LABELS[field], field=field).isoformat()
        return value

    def _is_required(self, field: str) -> bool:
        if field == "secret_env":
            return self.secret_home is SecretHome.ENVIRONMENT
        return field in ("name", "url", "token_url", "client_id")

    def _address(self, text: str) -> str:
        address = _address(text)
        parts = urlsplit(address)
        if parts.scheme == "http" and not self.allow_http and not is_loopback(parts.hostname or ""):
            raise ValueError(
                "uses plain HTTP, which would send secrets unencrypted. "
                "Use https://, or allow plain HTTP for this connection."
            )
        return address


FIELD_LABELS = {
    "partition": "Partition",
    "name": "Name",
    "url": "Tenant address",
    "flow_url": "Flow API address",
    "token_url": "Token URL",
    "authorize_url": "Authorization URL",
    "redirect_uri": "Redirect URI",
    "client_id": "Client ID",
    "secret_env": "Secret variable",
    "connect_timeout": "Connect timeout",
    "socket_timeout": "Socket timeout",
    "requests_per_minute": "Requests a minute",
    "proxy": "Proxy",
    "proxy_user": "Proxy user",
    "ca_file": "CA file",
    "sign_in_days": "Sign-in lasts",
    "client_expires": "Client expires on",
}


def clean_partition(text: str) -> str:
    if not re.fullmatch(r"[\w-]{0,40}", text.upper()):
        raise ValueError("can hold up to 40 letters, digits, hyphens and underscores.")
    return text.upper() or DEFAULT_PARTITION


def clean_variable(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", text):
        raise ValueError("must be the name of a variable, such as DATASPHERE_SECRET.")
    return text


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def origin_of(address: str) -> str:
    parts = urlsplit(address)
    return f"{parts.scheme}://{parts.netloc.lower()}"


def _address(text: str, scheme: str = "https") -> str:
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


class CheckResult(StrEnum):
    PASSED = "passed"
    WARNING = "warning"
    FAILED = "failed"
    SKIPPED = "skipped"


class Check(Struct, frozen=True):
    """One step of a connection test."""

    step: str
    result: CheckResult
    text: str
    remedy: str = ""
    details: str = ""


CHECK_STEPS = {
    "address": "Address",
    "proxy": "Proxy",
    "tls": "TLS",
    "token": "Token",
    "read": "Read",
    "consent": "Consent",
}


class Reach(StrEnum):
    """How the last request on a connection went."""

    UNTRIED = "untried"
    ONLINE = "online"
    OFFLINE = "offline"
    SIGN_IN = "sign-in"


class Standing(Struct, frozen=True):
    """What is known about a connection's access."""

    signed_in_at: datetime | None = None
    consent_until: datetime | None = None
    consent_checked_at: datetime | None = None
    # Why its watched jobs cannot be read.
    trouble: str = ""
    needs_sign_in: bool = False


class Listed(Struct, frozen=True):
    """A value that a picker offers."""

    name: str
    remark: str = ""
