"""Asks in the terminal for what a connection lacks."""

import threading
import webbrowser
from collections.abc import Iterable

from dsdesk.cli.output import remark
from dsdesk.cli.shell import ask_secret, is_interactive
from dsdesk.connectors.secrets import Secret
from dsdesk.desk.desk import Desk
from dsdesk.model.connection import Connection, Reach, SecretHome
from dsdesk.model.connection_kinds import kind_of
from dsdesk.model.errors import SignInNeeded


async def open_browser(address: str) -> None:
    remark(f"Sign in with your browser. If none opens, go to:\n{address}")
    # A text browser does not return until it is closed, so nothing waits for this.
    threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()


async def outlasts_this_command(desk: Desk, connection: Connection) -> bool:
    """Whether a sign-in made now can be kept."""
    if connection.secret_home is SecretHome.MEMORY:
        return False
    return not (connection.uses_browser and await desk.connections.keyring_problem())


async def ask_secrets(desk: Desk, connection: Connection, *, new_secret: bool = False) -> dict[Secret, str]:
    typed = {}
    can_be_typed = connection.secret_home in (SecretHome.KEYRING, SecretHome.MEMORY)
    if can_be_typed and (new_secret or not await desk.connections.has_secret(connection)):
        typed[Secret.CLIENT_SECRET] = ask_secret(f"{kind_of(connection).secret_label} of {connection.label}")
        if connection.proxy_user and connection.secret_home is SecretHome.MEMORY:
            typed[Secret.PROXY_PASSWORD] = ask_secret(f"Proxy password of {connection.proxy_user}")
    return typed


async def sign_in(desk: Desk, connection: Connection, *, new_secret: bool = False) -> None:
    typed = await ask_secrets(desk, connection, new_secret=new_secret)
    await desk.connections.sign_in(connection, typed, open_browser)


async def make_ready(desk: Desk, connection: Connection) -> None:
    """Ask now for what this process would lack, or say so at once when nobody can be asked."""
    try:
        await desk.connections.check_at_hand(connection)
    except SignInNeeded:
        if not is_interactive():
            raise
        await sign_in(desk, connection)


async def make_ready_to_drive(desk: Desk, connection_ids: Iterable[str]) -> None:
    """Another driver may have what this process lacks, so then ask only for what is known to be missed."""
    wanted = list(dict.fromkeys(filter(None, connection_ids)))
    if desk.is_driven_elsewhere:
        statuses = await desk.connections.statuses() if is_interactive() else []
        missed = (each.connection for each in statuses if each.reach is Reach.SIGN_IN)
        wanted = [each.id for each in missed if each.id in wanted and each.secret_home is SecretHome.MEMORY]
    for connection_id in wanted:
        await make_ready(desk, await desk.connections.get(connection_id))
