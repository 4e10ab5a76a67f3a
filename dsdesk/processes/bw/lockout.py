"""Remembers in the profile that BW has rejected a password.

A session remembers that too, but each command is a process of its own, so that a scheduler which calls
`dsdesk run` every hour would get the user locked.
"""

import contextlib
from collections.abc import AsyncIterator

from dsdesk.engine.context import Context
from dsdesk.model.bw_connection import REJECTION
from dsdesk.store import connections

_STORED = "stored"


@contextlib.asynccontextmanager
async def guarding_the_user(context: Context) -> AsyncIterator[None]:
    # The session is taken first, since whatever clears the mark then replaces it.
    session = await context.session()
    standing = (await context.database.read(connections.standings)).get(session.connection.id)
    if standing and standing.password_rejected:
        session.learned[REJECTION] = _STORED
    try:
        yield
    finally:
        if session.learned.get(REJECTION, _STORED) != _STORED:
            await context.database.write(
                connections.update_standing, session.connection.id, password_rejected=True
            )
            session.learned[REJECTION] = _STORED
