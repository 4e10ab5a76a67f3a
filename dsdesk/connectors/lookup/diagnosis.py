"""Tests a lookup connection as far as its token. Each of the service's own routes would change something."""

from collections.abc import AsyncIterator

from dsdesk.connectors.client import Session
from dsdesk.connectors.way import Verdict, checks_in_turn
from dsdesk.model.connection import Check, CheckResult
from dsdesk.model.lookup_connection import LOOKUP


def diagnose(session: Session) -> AsyncIterator[Check]:
    async def token(_step: str) -> Verdict:
        await session.oauth.access_token()
        return (
            CheckResult.PASSED,
            "Keycloak accepts the client. The routes are not tried, since each changes data.",
        )

    return checks_in_turn(session, LOOKUP.steps, token)
