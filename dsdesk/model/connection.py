"""A connection to a remote system. It holds no secret, only where the secret is kept."""

import ipaddress
import re
from collections.abc import Mapping
from datetime import datetime
from enum import StrEnum
from urllib.parse import urlsplit

from msgspec import Struct, structs

Value = str | bool | int | float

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
    # It has no secret, so no keyring is ever opened for it.
    NONE = "none"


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
    # The fields that only its kind has.
    settings: dict[str, Value] = {}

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

    def with_values(self, values: Mapping[str, Value]) -> "Connection":
        own = {name: value for name, value in values.items() if name in self.__struct_fields__}
        further = {name: value for name, value in values.items() if name not in own}
        return structs.replace(self, **own, settings=self.settings | further)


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
    # Runs do not send it again until it has been proved, or the connection has been changed.
    password_rejected: bool = False


class Listed(Struct, frozen=True):
    """A value that a picker offers."""

    name: str
    remark: str = ""
