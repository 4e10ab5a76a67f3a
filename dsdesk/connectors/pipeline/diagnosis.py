"""Tests a connection to a cluster step by step. Nothing is changed, and a wrong password is sent once."""

from collections.abc import AsyncIterator

from dsdesk.connectors import network
from dsdesk.connectors.client import Session
from dsdesk.connectors.pipeline.api import EXECUTIONS, HEADERS, SERVICE, Cluster
from dsdesk.connectors.way import Verdict, checks_in_turn
from dsdesk.model.connection import Check, CheckResult
from dsdesk.model.errors import Refused, Uncertain
from dsdesk.model.pipeline_connection import DATA_INTELLIGENCE, login_name
from dsdesk.model.wording import counted


def diagnose(session: Session) -> AsyncIterator[Check]:
    connection, cluster = session.connection, Cluster(session)

    async def service() -> Verdict:
        # Without the password, which a wrong address should not get.
        answer = await session.transport.send("GET", connection.url + SERVICE + EXECUTIONS, headers=HEADERS)
        if answer.status == 404:
            cause = f"{network.host_of(connection.url)} has no pipeline engine at {SERVICE}."
            raise Refused(404, cause, "Give the address of the cluster's launchpad.", answer.details)
        if answer.status >= 500:
            raise answer.unusable()
        return CheckResult.PASSED, f"{SERVICE} answers."

    async def sign_in() -> Verdict:
        try:
            kept = await cluster.executions()
        except Uncertain as error:
            remedy = "If this stays, check that the user has a password of its own, without single sign-on."
            raise Uncertain(error.failure.cause, remedy, error.failure.details) from error
        return (
            CheckResult.PASSED,
            f"{login_name(connection)} is accepted, and has {counted(len(kept), 'execution')}.",
        )

    async def graphs() -> Verdict:
        try:
            found = await cluster.graphs()
        except (Refused, Uncertain) as error:
            return CheckResult.WARNING, error.failure.cause, "A graph's name can still be typed."
        return CheckResult.PASSED, f"The repository lists {counted(len(found), 'graph')}."

    own = {"service": service, "sign-in": sign_in, "graphs": graphs}
    return checks_in_turn(session, DATA_INTELLIGENCE.steps, lambda step: own[step]())
