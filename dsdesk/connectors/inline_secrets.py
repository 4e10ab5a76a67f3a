"""The passwords of a graph, which the keyring holds in its place."""

import contextlib
import uuid
from collections.abc import Iterable

from dsdesk.connectors.secrets import Inline, Secret, Secrets
from dsdesk.diagram.document import Diagram
from dsdesk.diagram.graph import passwords
from dsdesk.model.errors import DeskError, KeyringUnavailable


async def kept(secrets: Secrets, value: str) -> str:
    """The key under which the keyring now holds it."""
    key = uuid.uuid4().hex
    await secrets.put(Inline(key), Secret.PASSWORD, value)
    return key


async def forget(secrets: Secrets, keys: Iterable[str]) -> None:
    with contextlib.suppress(KeyringUnavailable):
        for key in keys:
            await secrets.forget(Inline(key), Secret.PASSWORD)


async def revealed(secrets: Secrets, diagram: Diagram) -> Diagram:
    """For a run's memory only."""
    values = {}
    for password in passwords.found_in(diagram):
        value = await secrets.get(Inline(password.key), Secret.PASSWORD) if password.key else password.value
        if value is None:
            raise DeskError(
                f"The keyring no longer holds {password.place}.", "Type it into the graph again, and save."
            )
        values[password.value] = value
    return passwords.replaced(diagram, lambda password: values[password.value]) if values else diagram
