"""Tests a connection of any kind, by the diagnosis that its kind declares."""

import asyncio
import contextlib
import pkgutil
from collections.abc import AsyncGenerator, Awaitable, Callable

from dsdesk.connectors.client import Session
from dsdesk.model.connection import Check, CheckResult, Reach
from dsdesk.model.connection_kinds import kind_of
from dsdesk.model.errors import CredentialsRejected, NotDelivered


async def diagnose(
    session: Session, space: str = "", sign_in: Callable[[], Awaitable[None]] | None = None
) -> AsyncGenerator[Check]:
    kind = kind_of(session.connection)
    # Importing a database's library would be felt in the window.
    own = await asyncio.to_thread(pkgutil.resolve_name, kind.diagnosis)
    async with contextlib.aclosing(
        own(session, space, sign_in) if kind.has_spaces else own(session)
    ) as checks:
        async for check in checks:
            yield check


def reach_after(session: Session, failed_step: str) -> Reach:
    kind = kind_of(session.connection)
    steps = list(kind.steps)
    if failed_step != kind.sign_in_step:
        is_later = steps.index(failed_step) > steps.index(kind.sign_in_step)
        return Reach.ONLINE if is_later else Reach.OFFLINE
    return Reach.SIGN_IN if session.connection.token_url or session.reach is Reach.SIGN_IN else Reach.OFFLINE


async def check_at_hand(session: Session) -> None:
    """Raise SignInNeeded if this process lacks the secret or the sign-in. Nothing is sent."""
    await (session.oauth.check_at_hand() if session.connection.token_url else session.password())


async def prove(session: Session) -> None:
    """Raise unless the other end accepts the secret."""
    if session.connection.token_url:
        await session.oauth.access_token()
        return
    async with contextlib.aclosing(diagnose(session)) as checks:
        async for check in checks:
            is_last = check.step == kind_of(session.connection).sign_in_step
            if check.result is CheckResult.FAILED:
                raise (CredentialsRejected if is_last else NotDelivered)(
                    check.text, check.remedy, check.details
                )
            if is_last:
                return
