"""Tests a connection to BW step by step. Nothing is changed, and a wrong password is sent only once."""

from collections.abc import AsyncIterator

from dsdesk.connectors.bw.hub import OpenHub
from dsdesk.connectors.bw.soap import Bw, address_of, require_service
from dsdesk.connectors.client import Session
from dsdesk.connectors.way import Verdict, checks_in_turn
from dsdesk.model.bw_connection import BW, CLIENT, PATH, USER
from dsdesk.model.connection import Check, CheckResult
from dsdesk.model.errors import Refused
from dsdesk.model.wording import counted


def diagnose(session: Session) -> AsyncIterator[Check]:
    connection, bw = session.connection, Bw(session)

    async def service() -> Verdict:
        # Without a password, so that a service which is switched off costs the user no failed attempt.
        answer = await session.transport.send("POST", address_of(connection))
        require_service(answer, connection)
        if answer.status > 500:
            raise answer.unusable()
        return CheckResult.PASSED, f"{PATH.value_in(connection)} answers."

    async def sign_in() -> Verdict:
        await bw.call("RFC_PING", {})
        return (
            CheckResult.PASSED,
            f"{USER.value_in(connection)} is accepted in client {CLIENT.value_in(connection)}.",
        )

    async def open_hub() -> Verdict:
        try:
            found = await OpenHub(bw).destinations()
        except Refused as refusal:
            remedy = refusal.failure.remedy or "Process chains may work all the same."
            return CheckResult.WARNING, refusal.failure.cause, remedy
        return CheckResult.PASSED, f"BW lists {counted(len(found), 'destination')}."

    async def requests() -> Verdict:
        if await OpenHub(bw).requests_if_readable("DSDESK_TEST") is None:
            remedy = "Use a listener or a typed request ID, or allow RFC_READ_TABLE on it."
            return (
                CheckResult.WARNING,
                "The table RSBKREQUEST cannot be read, so polling will not work.",
                remedy,
            )
        return CheckResult.PASSED, "They can be polled."

    own = {"service": service, "sign-in": sign_in, "open-hub": open_hub, "requests": requests}
    return checks_in_turn(session, BW.steps, lambda step: own[step]())
