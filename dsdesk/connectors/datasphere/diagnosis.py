"""Tests a connection step by step, so that a failure names its step and its remedy."""

from collections.abc import AsyncIterator, Awaitable, Callable
from datetime import UTC, datetime

from dsdesk.connectors.client import Session
from dsdesk.connectors.datasphere import catalog
from dsdesk.connectors.datasphere.api import Datasphere
from dsdesk.connectors.datasphere.logs import CHAINS
from dsdesk.connectors.datasphere.refusals import CONSENT_REMEDY, Target
from dsdesk.connectors.way import Verdict, checks_in_turn
from dsdesk.model.connection import Check, CheckResult
from dsdesk.model.connection_kinds import DATASPHERE
from dsdesk.model.errors import DeskError, Refused, RemoteError
from dsdesk.model.wording import counted

EXPIRY_WARNING_DAYS = 14


SignIn = Callable[[], Awaitable[None]]


def diagnose(session: Session, space: str = "", sign_in: SignIn | None = None) -> AsyncIterator[Check]:
    """One check for each step, in order. Nothing is changed in SAP."""
    return checks_in_turn(
        session, DATASPHERE.steps, _Diagnosis(session, space.strip().upper(), sign_in).check
    )


class _Diagnosis:
    def __init__(self, session: Session, space: str, sign_in: SignIn | None) -> None:
        self._sign_in = sign_in
        self._session = session
        self._api = Datasphere(session)
        self._space = space

    async def check(self, step: str) -> Verdict:
        return await {"token": self._token, "read": self._read, "consent": self._consent}[step]()

    async def _token(self) -> Verdict:
        if self._sign_in:
            await self._sign_in()
        await self._session.oauth.access_token()
        way = (
            "Signed in through the browser."
            if self._session.connection.uses_browser
            else "Client credentials work."
        )
        return CheckResult.PASSED, way

    async def _read(self) -> Verdict:
        if self._space:
            # The name need not exist: a missing role is refused before SAP looks for it.
            await self._api.history(Target(CHAINS, self._space, "DSDESK_CONNECTION_TEST"))
            return CheckResult.PASSED, f"SAP does not refuse to read task logs in {self._space}."
        try:
            spaces = await catalog.spaces(self._api)
        except Refused as refusal:
            remedy = (
                "An OAuth client with the purpose API Access gets a token and nothing else: "
                "use Technical User or "
                "Interactive Usage, with a scoped role. If only lists are closed to you, test with a space."
            )
            if refusal.status != 403:
                remedy = "Check that the address is that of a Datasphere tenant."
            raise DeskError(refusal.failure.cause, remedy, refusal.failure.details) from refusal
        if not spaces:
            return (
                CheckResult.WARNING,
                "SAP lists no space for this user.",
                "Give it a scoped role on a space.",
            )
        return CheckResult.PASSED, f"SAP lists {counted(len(spaces), 'space')}."

    async def _consent(self) -> Verdict:
        if not self._session.connection.uses_browser:
            return CheckResult.SKIPPED, "A technical user needs none."
        try:
            consent = await self._api.consent()
        except RemoteError as error:
            return CheckResult.WARNING, f"It cannot be checked. {error.failure.cause}", CONSENT_REMEDY
        consent.require()
        if consent.status != "CONSENT_GIVEN":
            return (
                CheckResult.WARNING,
                f"SAP reports the unknown status {consent.status[:40]!r}.",
                CONSENT_REMEDY,
            )
        if consent.valid_until is None:
            return CheckResult.PASSED, "Given."
        text = f"Given until {consent.valid_until:%Y-%m-%d}."
        if (consent.valid_until - datetime.now(UTC)).days < EXPIRY_WARNING_DAYS:
            return CheckResult.WARNING, f"{text} It expires soon.", CONSENT_REMEDY
        return CheckResult.PASSED, text
