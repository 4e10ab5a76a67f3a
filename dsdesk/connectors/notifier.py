"""Sends e-mail, chat messages and webhooks through apprise. Its calls block, so use a thread."""

import contextlib
import logging
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING

import truststore

from dsdesk.model.alert import Alert, AlertKind
from dsdesk.model.connection import is_loopback
from dsdesk.model.errors import DeskError, InvalidInput, NotDelivered

if TYPE_CHECKING:
    from apprise import NotifyBase

_TYPES = {AlertKind.ERROR: "failure", AlertKind.COMPLETED: "success"}
_trust_lock = threading.Lock()
_trust_users: list[None] = []

# Apprise logs addresses and answers, which hold tokens.
logging.getLogger("apprise").propagate = False


def service_of(address: str, *, allow_unencrypted: bool) -> str:
    """The name of the service behind an address, or an InvalidInput that does not repeat the address."""
    return str(_plugin(address, allow_unencrypted).service_name)


def send(address: str, alert: Alert, *, allow_unencrypted: bool) -> None:
    plugin = _plugin(address, allow_unencrypted)
    from apprise import Apprise, NotifyFormat

    with _system_trust():
        delivered = Apprise(plugin).notify(
            alert.text or alert.title,
            f"dsdesk: {alert.title}",
            notify_type=_TYPES.get(alert.kind, "warning"),
            body_format=NotifyFormat.TEXT,
        )
    if not delivered:
        raise NotDelivered(
            f"{plugin.service_name} could not be reached, or did not accept the notification.",
            "Check the channel's address, and the network or proxy.",
        )


def _plugin(address: str, allow_unencrypted: bool) -> "NotifyBase":
    try:
        from apprise import Apprise, AppriseAsset
    except ImportError:
        raise DeskError(
            "Notifications by e-mail, chat or webhook need the apprise package.",
            'Install dsdesk with its extra: pip install ".[notify]".',
        ) from None
    asset = AppriseAsset(image_url_mask="", image_url_logo="")
    scheme, _, rest = address.strip().partition("://")
    plugin = Apprise.instantiate(address.strip(), asset=asset)
    if plugin is None and scheme in ("http", "https"):
        plugin = Apprise.instantiate(f"{scheme.replace('http', 'json')}://{rest}", asset=asset)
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
