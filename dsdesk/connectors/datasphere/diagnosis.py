"""Tests a connection step by step, so that a failure names its step and its remedy."""

import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from datetime import UTC, datetime

from dsdesk.connectors import network
from dsdesk.connectors.client import Session
from dsdesk.connectors.datasphere import catalog
from dsdesk.connectors.datasphere.api import Datasphere
from dsdesk.connectors.datasphere.logs import CHAINS
from dsdesk.connectors.datasphere.refusals import CONSENT_REMEDY, Target
from dsdesk.model.connection import Check, CheckResult
from dsdesk.model.connection_kinds import DATASPHERE
from dsdesk.model.errors import DeskError, Refused, RemoteError, Uncertain, Unreachable
from dsdesk.model.wording import counted

EXPIRY_WARNING_DAYS = 14


SignIn = Callable[[], Awaitable[None]]


async def diagnose(session: Session, space: str = "", sign_in: SignIn | None = None) -> AsyncIterator[Check]:
    """One check for each step, in order. Nothing is changed in SAP."""
    diagnosis = _Diagnosis(session, space.strip().upper(), sign_in)
    failed = False
    for step in DATASPHERE.steps:
        check = Check(step, CheckResult.SKIPPED, "Not tried.")
        if not failed:
            try:
                check = Check(step, *await diagnosis.check(step))
            except DeskError as error:
                failure, failed = error.failure, True
                check = Check(step, CheckResult.FAILED, failure.cause, failure.remedy, failure.details)
        yield check


_Verdict = tuple[CheckResult, str] | tuple[CheckResult, str, str]


class _Diagnosis:
    def __init__(self, session: Session, space: str, sign_in: SignIn | None) -> None:
        self._sign_in = sign_in
        self._session = session
        self._api = Datasphere(session)
        self._space = space
        self._origins = session.transport.origins
        self._obstacle: Unreachable | None = None

    async def check(self, step: str) -> _Verdict:
        if step == "address":
            self._obstacle = await self._probe()
        if self._obstacle and self._obstacle.stage == step:
            raise self._obstacle
        if step in ("address", "proxy", "tls"):
            return self._way(step)
        return await {"token": self._token, "read": self._read, "consent": self._consent}[step]()

    async def _probe(self) -> Unreachable | None:
        """Knock at every host without credentials. Any answer at all shows that the way is open."""
        transport = self._session.transport
        for origin in self._origins:
            try:
                with contextlib.suppress(Uncertain):
                    await transport.send("HEAD", origin + "/")
            except Unreachable as obstacle:
                failure = obstacle.failure
                if obstacle.stage == "tls" and (issuer := await transport.issuer_of(origin)):
                    return Unreachable(
                        "tls", f"{failure.cause} Issuer: {issuer}.", failure.remedy, failure.details
                    )
                return obstacle
        return None

    def _way(self, step: str) -> _Verdict:
        hosts = ", ".join(map(network.host_of, self._origins))
        if self._obstacle and self._obstacle.stage == "proxy":
            return CheckResult.SKIPPED, f"{hosts}: left to the proxy to find."
        proxies = {network.proxy_for(self._session.connection, origin) for origin in self._origins}
        through = ", ".join(sorted(network.host_of(proxy) for proxy in proxies if proxy))
        if step == "address":
            return CheckResult.PASSED, f"{hosts}: {'left to the proxy to find' if through else 'reached'}."
        if step == "proxy":
            return (
                (CheckResult.PASSED, f"Through {through}.")
                if through
                else (CheckResult.SKIPPED, "None is used.")
            )
        if plain_hosts := [network.host_of(origin) for origin in self._origins if origin.startswith("http:")]:
            result = CheckResult.WARNING if self._session.connection.allow_http else CheckResult.SKIPPED
            return result, f"Plain HTTP is used for {', '.join(plain_hosts)}."
        return CheckResult.PASSED, "The certificates are trusted."

    async def _token(self) -> _Verdict:
        if self._sign_in:
            await self._sign_in()
        await self._session.oauth.access_token()
        way = (
            "Signed in through the browser."
            if self._session.connection.uses_browser
            else "Client credentials work."
        )
        return CheckResult.PASSED, way

    async def _read(self) -> _Verdict:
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

    async def _consent(self) -> _Verdict:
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
