"""The routes that run, watch and control chains and flows."""

from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import quote

import msgspec
from msgspec import Struct

from dsdesk.connectors.client import BeforeSend, Session
from dsdesk.connectors.datasphere import refusals
from dsdesk.connectors.datasphere.flow_status import FlowStatus, read_flow_status
from dsdesk.connectors.datasphere.logs import Log, LogHeader, moment
from dsdesk.connectors.datasphere.refusals import Target
from dsdesk.model.errors import Refused, Uncertain
from dsdesk.model.wording import plain

if TYPE_CHECKING:
    from dsdesk.connectors.transport import Answer

PUBLISHED = "/api/v1/datasphere"
# What SAP's command-line client calls. Nothing is started or controlled through these.
CLI_FAMILY = "/dwaas-core/api/v1"
_LOG_TYPE = "application/vnd.sap.datasphere.task.log."
_MAX_RAW_CHARACTERS = 200_000

FlowAction = Literal["stop", "pause", "resume"]
ObjectAction = Literal["restart", "pause", "resume"]


def path(*segments: object) -> str:
    # Dots are escaped too, since a segment of dots alone would climb the path.
    return "".join(f"/{quote(str(segment), safe='')}".replace("..", "%2E%2E") for segment in segments)


class History(Struct, frozen=True):
    """The runs of one object, newest first, and SAP's clock when it answered."""

    runs: list[LogHeader]
    now: datetime | None
    # When somebody asked SAP to cancel one of them.
    cancels: tuple[datetime, ...] = ()


class Consent(Struct, frozen=True):
    status: str
    valid_until: datetime | None

    @property
    def has_expired(self) -> bool:
        return self.status == "CONSENT_EXPIRED"

    def require(self) -> None:
        if self.has_expired or self.status == "NO_CONSENT":
            problem = "has expired" if self.has_expired else "has not been given"
            cause = f"Your consent for SAP Datasphere to run tasks on your behalf {problem}."
            raise Refused(403, cause, refusals.CONSENT_REMEDY)


class Datasphere:
    def __init__(self, session: Session) -> None:
        self.session = session
        self._tenant = session.connection.url
        self._flows = (session.connection.flow_url or self._tenant) + PUBLISHED

    async def get(self, url: str, doing: str, space: str = "", **options: Any) -> "Answer":
        answer = await self.session.request("GET", url if "://" in url else self._tenant + url, **options)
        if answer.status >= 300:
            raise refusals.explain(answer, doing, space)
        return answer

    async def history(self, target: Target) -> History:
        route = PUBLISHED + path("tasks", "logs", target.space, "objects", target.name)
        answer = await self.session.request("GET", self._tenant + route)
        # An object that has never run may have no history at all.
        if answer.status in (400, 404):
            return History([], answer.date)
        if answer.status >= 300:
            raise refusals.explain(answer, f"read the runs of {target.name}", target.space)
        rows = await answer.parsed(list[LogHeader])
        runs = [row for row in rows if row.is_run_of(target.application)]
        cancels = tuple(row.start for row in rows if "CANCEL" in (row.activity or "") and row.start)
        return History(sorted(runs, key=lambda row: -(row.log_id or 0)), answer.date, cancels)

    async def log(self, space: str, log_id: int | str, *, extended: bool = False) -> Log:
        return await self._log(space, log_id, "details.extended" if extended else "details")

    async def log_status(self, space: str, log_id: int | str) -> str | None:
        """The small answer, without tasks or messages."""
        return (await self._log(space, log_id, "status.object")).status

    async def _log(self, space: str, log_id: int | str, shape: str) -> Log:
        accept = f"{_LOG_TYPE}{shape}+json"
        route = PUBLISHED + path("tasks", "logs", space, log_id)
        answer = await self.get(route, f"read log {log_id}", space, headers={"Accept": accept})
        log = await answer.parsed(Log)
        if not log.status:
            raise answer.unusable("The log has no status.")
        return log

    async def consent(self) -> Consent:
        answer = await self.get(CLI_FAMILY + "/tasks/consent", "read the consent")
        fields = await answer.parsed(dict[str, Any])
        return Consent(
            str(fields.get("status", "")), moment(fields.get("validUntil") or fields.get("validTo"))
        )

    async def start_chain(
        self, target: Target, inputs: dict[str, str], before_send: BeforeSend
    ) -> str | None:
        body = {"inputParameters": inputs} if inputs else {}
        return await self._start(self._chain_url(target, "run", target.name), target, before_send, json=body)

    async def start_flow(self, target: Target, before_send: BeforeSend) -> str | None:
        return await self._start(self._flow_url(target, "start"), target, before_send)

    async def retry_chain(self, target: Target, before_send: BeforeSend) -> None:
        await self._control(
            self._chain_url(target, "retry", target.name), "retry", target, before_send, json={}
        )

    async def cancel_chain(self, target: Target, log_id: str, before_send: BeforeSend) -> None:
        # The log ID in the answer may be that of the cancelling, so it is not read.
        await self._control(self._chain_url(target, "cancel", log_id), "cancel", target, before_send, json={})

    async def control_flow(
        self, target: Target, action: FlowAction, before_send: BeforeSend | None = None
    ) -> None:
        await self._control(self._flow_url(target, action), action, target, before_send)

    async def control_object(
        self,
        target: Target,
        status: FlowStatus,
        name: str,
        action: ObjectAction,
        before_send: BeforeSend | None = None,
    ) -> None:
        """SAP does not say whether it wants the source's or the target's name, so both may be tried."""

        async def send(wire_name: str) -> None:
            if any(other != name and wire_name in (other, alias) for other, alias in status.targets.items()):
                raise Refused(
                    409,
                    f"{wire_name} names two objects of {target.name}, so SAP could act on the wrong one.",
                    "Use SAP's Data Integration Monitor for this object.",
                )
            url = self._flow_url(target, "objects", wire_name, f"{action}-object")
            await self._control(url, f"{action} {name} in", target, before_send)

        try:
            await send(name)
        except Refused as refusal:
            if refusal.status not in (400, 404) or name not in status.targets:
                raise
            await send(status.targets[name])

    async def flow_status(self, target: Target) -> tuple[FlowStatus, str]:
        """The flow's current state, and the answer as it was sent."""
        fallback = self._tenant + CLI_FAMILY
        bases = [self._flows, fallback]
        if self.session.learned.get("flow status") == fallback:
            bases.reverse()
        for base in bases:
            answer = await self.session.request("GET", self._flow_url(target, "status", base=base))
            if answer.status != 404 and not (answer.is_html and answer.status < 500):
                break
        if answer.status >= 300:
            self.session.learned.pop("flow status", None)
            raise refusals.explain(answer, f"read the status of {target.name}", target.space)
        try:
            status = read_flow_status(await answer.parsed(object))
        except Uncertain:
            return FlowStatus(), _text_of(answer.body)
        self.session.learned["flow status"] = base
        return status, _text_of(msgspec.json.format(answer.body))

    def _chain_url(self, target: Target, action: str, subject: str) -> str:
        return self._tenant + PUBLISHED + path("tasks", "chains", target.space, action, subject)

    def _flow_url(self, target: Target, *rest: str, base: str = "") -> str:
        return (base or self._flows) + path("spaces", target.space, "replication-flows", target.name, *rest)

    async def _start(self, url: str, target: Target, before_send: BeforeSend, **options: Any) -> str | None:
        answer = await self._post(url, before_send, **options)
        if answer.status >= 300:
            raise refusals.explain_start(answer, target)
        fields = await _acceptance(answer)
        log_id = str(fields.get("logId", "")) if isinstance(fields, dict) else ""
        return log_id if log_id.isascii() and log_id.isdigit() else None

    async def _control(
        self, url: str, verb: str, target: Target, before_send: BeforeSend | None, **options: Any
    ) -> None:
        answer = await self._post(url, before_send, **options)
        if answer.status >= 300:
            raise refusals.explain(answer, f"{verb} {target.name}", target.space)
        await _acceptance(answer)

    async def _post(self, url: str, before_send: BeforeSend | None, **options: Any) -> "Answer":
        learned = self.session.learned

        async def post() -> "Answer":
            headers = {"x-csrf-token": learned["csrf"]} if "csrf" in learned else {}
            return await self.session.request("POST", url, before_send, headers=headers, **options)

        answer = await post()
        if answer.status != 403 or answer.headers.get("x-csrf-token", "").lower() != "required":
            return answer
        try:
            origin = url[: url.index(PUBLISHED)]
            fetched = await self.session.request(
                "GET", origin + "/api/v1/csrf", headers={"x-csrf-token": "fetch"}
            )
        except Uncertain as error:
            raise error.before_delivery() from error
        if "x-csrf-token" not in fetched.headers:
            raise fetched.unusable("It names no CSRF token.").before_delivery()
        learned["csrf"] = fetched.headers["x-csrf-token"]
        return await post()


async def _acceptance(answer: "Answer") -> object:
    """The body of a 2xx, if any. A web page or broken JSON is no proof that SAP acted."""
    if answer.is_html:
        raise answer.unusable()
    return await answer.parsed(object) if answer.body.strip() else None


def _text_of(body: bytes) -> str:
    return plain(body[:_MAX_RAW_CHARACTERS].decode(errors="replace"))
