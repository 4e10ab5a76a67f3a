"""The connections that a file's tasks describe."""

import re
import uuid
from dataclasses import dataclass, field
from pathlib import PurePath
from urllib.parse import unquote, urlsplit

from msgspec import structs

from dsdesk.connectors.secrets import Secret
from dsdesk.desk.xsuite.names import unique_name
from dsdesk.desk.xsuite.section import ENCRYPTED, Section
from dsdesk.model import connection_string
from dsdesk.model import lookup_connection as lookup
from dsdesk.model.connection import Connection, SecretHome
from dsdesk.model.connection_kinds import SQL, kind_of
from dsdesk.model.errors import InvalidInput

_SIGN_IN = "Enter it with Sign in, or `dsdesk connection login`."
_MAX_SECRET = 20_000


@dataclass(frozen=True)
class NewConnection:
    connection: Connection
    secrets: dict[Secret, str] = field(repr=False)


class Connections:
    """Each method gives the name by which a template refers to the connection."""

    def __init__(self, present: list[Connection], unmapped: list[str]) -> None:
        self.new: list[NewConnection] = []
        self._present, self._unmapped = present, unmapped
        self._taken = {each.name.casefold() for each in present}
        # What cannot be translated gets a name too, so that it can be mapped to a connection of the profile.
        self._lacking: dict[object, str] = {}

    def source(self, database: Section, task: str) -> str:
        text, given = database.text("ConnectionString"), database.text("Password")
        try:
            if not text or text.startswith(ENCRYPTED):
                raise ValueError("is encrypted." if text else "is missing.")
            url, password = connection_string.as_url(text)
            if ENCRYPTED in unquote(url):
                raise ValueError("is encrypted.")
            home = SecretHome.KEYRING if password else SecretHome.NONE
            draft = SQL.cleaned(structs.replace(SQL.blank, name="-", url=url, secret_home=home))
        except (ValueError, InvalidInput) as error:
            return self._lack(text, f"Source of {task}", f"{task}: the connection string {_said(error)}")
        password = re.sub(connection_string.PASSWORD_PLACE, lambda _: given, password, flags=re.IGNORECASE)
        name = PurePath(unquote(urlsplit(url).path).replace("\\", "/")).stem or urlsplit(url).hostname
        return self._named(draft, name or "Source", {Secret.PASSWORD: password})

    def service(self, service: Section, task: str) -> str:
        keycloak = service.section("Keycloak")
        base_path = "auth" if keycloak.get("UrlBasePath") is None else keycloak.text("UrlBasePath")
        proxy, proxy_user, proxy_password = _proxy(service)
        texts = {
            "url": service.text("Url"),
            lookup.KEYCLOAK_URL.name: keycloak.text("Url"),
            lookup.BASE_PATH.name: base_path or lookup.NO_BASE_PATH,
            lookup.REALM.name: keycloak.text("Realm"),
            "client_id": keycloak.text("ClientId"),
            "proxy": proxy,
            "proxy_user": proxy_user,
        }
        secrets = {Secret.CLIENT_SECRET: keycloak.text("ClientSecret"), Secret.PROXY_PASSWORD: proxy_password}
        timeout = service.text("RequestTimeout") or str(lookup.REQUEST_TIMEOUT.default)
        if not re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", timeout):
            raise InvalidInput(f"{service.path_of('RequestTimeout')} must be a number of seconds.")
        try:
            if any(ENCRYPTED in text for text in texts.values()):
                raise ValueError("is encrypted.")
            values = {**texts, "name": "-", lookup.REQUEST_TIMEOUT.name: float(timeout)}
            draft = lookup.LOOKUP.cleaned(lookup.LOOKUP.blank.with_values(values))  # type: ignore[arg-type]
        except (ValueError, InvalidInput) as error:
            return self._lack(
                (*texts.values(),), f"Service of {task}", f"{task}: the lookup service {_said(error)}"
            )
        return self._named(draft, urlsplit(draft.url).hostname or "", secrets)

    def _named(self, draft: Connection, name: str, secrets: dict[Secret, str]) -> str:
        for other in self._present:
            if (other.kind, other.identity) == (draft.kind, draft.identity):
                return other.reference
        for other in (each.connection for each in self.new):
            if structs.replace(other, id=draft.id, name=draft.name) == draft:
                return other.reference
        made = structs.replace(draft, id=uuid.uuid4().hex, name=unique_name(name, self._taken))
        wanted = {
            Secret.CLIENT_SECRET: made.secret_home is SecretHome.KEYRING
            and kind_of(made).secret_label.lower(),
            Secret.PROXY_PASSWORD: made.proxy_user and "proxy password",
        }
        usable = {}
        for secret, label in wanted.items():
            value = secrets.get(secret, "")
            if (
                label
                and value
                and ENCRYPTED not in value
                and value.isprintable()
                and len(value) <= _MAX_SECRET
            ):
                usable[secret] = value
            elif label:
                state = (
                    "encrypted, which only xSuite can read" if ENCRYPTED in value else "missing or unusable"
                )
                how = _SIGN_IN if secret is Secret.CLIENT_SECRET else "Edit the connection to enter it."
                self._unmapped.append(f"The {label} of {made.name} is {state}. {how}")
        self.new.append(NewConnection(made, usable))
        return made.reference

    def _lack(self, described: object, name: str, why: str) -> str:
        self._unmapped.append(f"{why} Its template needs another connection.")
        return self._lacking.setdefault(described, unique_name(name, self._taken))


def _said(error: Exception) -> str:
    return f"cannot be used. {error.failure.cause}" if isinstance(error, InvalidInput) else str(error)


def _proxy(service: Section) -> tuple[str, str, str]:
    """The address, the user and the password."""
    if not isinstance(service.get("ProxyServer"), dict):
        return service.text("ProxyServer"), "", ""
    proxy = service.section("ProxyServer")
    address, port = proxy.text("Url", "Address", "Host", "Server"), proxy.text("Port")
    return f"{address}:{port}" if port else address, proxy.text("User", "UserName"), proxy.text("Password")
