"""Notifications through a Linux desktop's own service, which needs no tray. It blocks, so use a thread."""

import sys

_SECONDS = 3


def notify(title: str, text: str) -> bool:
    """False where there is no such service."""
    if sys.platform != "linux":
        return False
    from jeepney import DBusAddress, MessageType, new_method_call
    from jeepney.io.blocking import open_dbus_connection

    service = DBusAddress("/org/freedesktop/Notifications", *["org.freedesktop.Notifications"] * 2)
    call = new_method_call(service, "Notify", "susssasa{sv}i", ("dsdesk", 0, "", title, text, [], {}, -1))
    try:
        with open_dbus_connection("SESSION") as bus:
            answer = bus.send_and_get_reply(call, timeout=_SECONDS)
    except (KeyError, OSError, RuntimeError, ValueError):
        return False
    return answer.header.message_type is MessageType.method_return
