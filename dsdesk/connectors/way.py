"""The steps with which the test of any connection over HTTP begins: address, proxy and TLS."""

import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable

from dsdesk.connectors.client import Session
from dsdesk.model.connection import Check, CheckResult
from dsdesk.model.errors import DeskError, Uncertain, Unreachable

WAY_STEPS = ("address", "proxy", "tls")

# The result, the text, and perhaps a remedy.
Verdict = tuple[CheckResult, str] | tuple[CheckResult, str, str]


async def checks_in_turn(
    session: Session, steps: Iterable[str], own: Callable[[str], Awaitable[Verdict]]
) -> AsyncIterator[Check]:
    """`own` judges the steps beyond the way, or raises. Once a step has failed, no other is tried."""
    way, failed = _Way(session), False
    for step in steps:
        check = Check(step, CheckResult.SKIPPED, "Not tried.")
        if not failed:
            try:
                check = Check(step, *await (way.check if step in WAY_STEPS else own)(step))
            except DeskError as error:
                failure, failed = error.failure, True
                check = Check(step, CheckResult.FAILED, failure.cause, failure.remedy, failure.details)
        yield check


class _Way:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._origins = session.transport.origins
        self._obstacle: Unreachable | None = None

    async def check(self, step: str) -> Verdict:
        if step == "address":
            self._obstacle = await self._probe()
        if self._obstacle and self._obstacle.stage == step:
            raise self._obstacle
        return self._way(step)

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

    def _way(self, step: str) -> Verdict:
        from dsdesk.connectors import network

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
