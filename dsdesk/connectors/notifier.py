"""Sends e-mail, chat messages and webhooks through apprise. Its calls block, so use a thread."""

import contextlib
import importlib.util
import logging
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl

from dsdesk.model.alert import Alert, AlertKind
from dsdesk.model.connection import is_loopback
from dsdesk.model.errors import DeskError, InvalidInput, NotDelivered
from dsdesk.model.wording import one_line, plain

if TYPE_CHECKING:
    from apprise import NotifyBase

_TYPES = {AlertKind.ERROR: "failure", AlertKind.COMPLETED: "success"}
# Apprise escapes a body for each service, but hands a title to Teams and Slack workflows as it is.
_NO_MARKUP = str.maketrans("<>[]", "\u2039\u203a()")
_trust_lock = threading.Lock()
_trust_users: list[None] = []

# These log addresses and answers, which hold tokens.
for _name in ("apprise", "urllib3"):
    logging.getLogger(_name).propagate = False


def check_installed() -> None:
    if not importlib.util.find_spec("apprise"):
        raise DeskError(
            "Notifications by e-mail, chat or webhook need the apprise package.",
            'Install dsdesk with its extra: pip install ".[notify]".',
        )


def service_of(address: str, *, allow_unencrypted: bool) -> str:
    """The name of the service behind an address, or an InvalidInput that does not repeat the address."""
    return _service(_plugin(address, allow_unencrypted))


def send(address: str, alert: Alert, *, allow_unencrypted: bool) -> None:
    plugin = _plugin(address, allow_unencrypted)
    from apprise import Apprise, NotifyFormat

    with _system_trust():
        delivered = Apprise(plugin).notify(
            plain(alert.text or alert.title),
            f"dsdesk: {one_line(alert.title).translate(_NO_MARKUP)}",
            notify_type=_TYPES.get(alert.kind, "warning"),
            body_format=NotifyFormat.TEXT,
        )
    if not delivered:
        raise NotDelivered(
            f"{_service(plugin)} could not be reached, or did not accept the notification.",
            "Check the channel's address, and the network or proxy.",
        )


def _service(plugin: "NotifyBase") -> str:
    return "Webhook" if plugin.service_name == "JSON" else str(plugin.service_name)


def _instantiated(address: str) -> "NotifyBase | None":
    from apprise import Apprise, AppriseAsset

    # A redirect turns the POST into a GET, whose success, as at a sign-in page, would pass for delivery.
    asset = AppriseAsset(app_id="dsdesk", image_url_mask="", image_url_logo="", http_redirects=False)
    plugin = Apprise.instantiate(address, asset=asset)
    scheme, _, rest = address.partition("://")
    if plugin is not None or scheme.lower() not in ("http", "https"):
        return plugin
    # Apprise would take the query for options of its own, but it is the webhook's, and often its token.
    place, _, query = rest.partition("#")[0].partition("?")
    plugin = Apprise.instantiate(f"{scheme.lower().replace('http', 'json')}://{place}", asset=asset)
    if plugin is not None:
        plugin.params.update(parse_qsl(query, keep_blank_values=True))  # type: ignore[attr-defined]
    return plugin


def _plugin(address: str, allow_unencrypted: bool) -> "NotifyBase":
    check_installed()
    plugin = _instantiated(address.strip())
    if plugin is None:
        raise InvalidInput(
            "The address is not one that notifications can be sent to.",
            "Paste a Teams, Slack or other webhook URL, or write mailtos://user:password@example.com.",
            field="address",
        )
    # Services with no plain protocol, such as Slack, always use TLS.
    unencrypted = bool(plugin.protocol) and not plugin.secure
    host = getattr(plugin, "smtp_host", "") or plugin.host or ""
    if (unencrypted or not plugin.verify_certificate) and not allow_unencrypted and not is_loopback(host):
        raise InvalidInput(
            "The address sends without verified encryption.",
            "Use https:// or mailtos://, or allow unencrypted delivery for this channel.",
            field="address",
        )
    return plugin


@contextlib.contextmanager
def _system_trust() -> Iterator[None]:
    """Apprise takes no SSL context, and on its own would not trust a company's root certificate."""
    import truststore

    with _trust_lock:
        _trust_users.append(None)
        truststore.inject_into_ssl()
    try:
        yield
    finally:
        with _trust_lock:
            _trust_users.pop()
            if not _trust_users:
                truststore.extract_from_ssl()
