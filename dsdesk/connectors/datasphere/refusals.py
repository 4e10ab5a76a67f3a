"""Turns SAP's ways of saying no into a cause and a remedy."""

import re
from typing import TYPE_CHECKING

from msgspec import Struct

from dsdesk.connectors.datasphere.logs import CHAINS, Log
from dsdesk.model.errors import Refused, RemoteError
from dsdesk.model.wording import one_line, sentence

if TYPE_CHECKING:
    from dsdesk.connectors.transport import Answer

CONSENT_REMEDY = (
    "In SAP Datasphere, open your profile's Settings and give consent under Authorized Consent Settings."
)
_ROLE_REMEDY = (
    "The user needs a scoped role on the space with Data Integration read and update, such as DW Integrator; "
    "a global administrator role is not enough."
)
_ALREADY_RUNNING = r"already\W*(running|active|in progress|started)"
# Whole words, since SAP's messages quote technical names such as Load_Consent_Data.
_CONSENT = r"\b(consent|NO_CONSENT|CONSENT_EXPIRED|FAIL_CONSENT_\w+)\b"
_DEPLOYMENT = r"\b(un|not)?deploy(ed|ment)?\b"
_PARAMETER = r"\b(input)?parameters?\b"
_SUBSTATUS_REMEDIES = {
    "FAIL_CONSENT_": f"A retry cannot help until its owner's consent is renewed. {CONSENT_REMEDY}",
    "FAIL_OWNER_MISSING": (
        "The user who owned it is gone. Have someone take over its schedule in SAP Datasphere."
    ),
    "RESOURCE_LIMIT_ERROR": "The database ran out of memory or threads. Try again when it is less busy.",
    "UNAUTHORIZED": _ROLE_REMEDY,
    "FORBIDDEN": _ROLE_REMEDY,
}


class Target(Struct, frozen=True):
    """A chain or a flow."""

    application: str
    space: str
    name: str

    @property
    def noun(self) -> str:
        return "task chain" if self.application == CHAINS else "replication flow"


class AlreadyRunning(Refused):
    def __init__(self, target: Target, details: str = "", attach_to: str | None = None) -> None:
        super().__init__(
            409,
            f"The {target.noun} {target.name} is already running in {target.space}, "
            "and SAP runs only one at a time.",
            f"Attach to that run (log ID {attach_to}), or submit again when it has ended."
            if attach_to
            else "Submit it again when that run has ended.",
            details,
            attach_to,
        )


def message_in(answer: "Answer") -> str:
    fields = answer.fields()
    for holder in (fields.get("details"), fields.get("error"), fields):
        if isinstance(holder, dict) and isinstance(holder.get("message"), str):
            return sentence(one_line(holder["message"], 500))
    return ""


def _mentions(text: str, *patterns: str) -> bool:
    return any(re.search(pattern, text, re.IGNORECASE) for pattern in patterns)


def explain(answer: "Answer", doing: str, space: str = "") -> RemoteError:
    """The error for an answer that is no success. `doing` completes "SAP refused to …"."""
    said = message_in(answer)
    if not 400 <= answer.status < 500 or answer.status == 408:
        return answer.unusable(said)
    cause, remedy = f"SAP refused to {doing}: {said or f'HTTP {answer.status}.'}", ""
    if _mentions(said, _CONSENT):
        remedy = CONSENT_REMEDY
    elif b"forbiddenOperationForTup" in answer.body:
        remedy = "This is closed to technical users. Use a connection with browser sign-in."
    elif answer.status == 403:
        where = f"has no role in the space {space} that allows it" if space else "is not allowed to"
        cause = f"SAP refused to {doing}: the connection's user {where}. {said}".strip()
        remedy = f"{_ROLE_REMEDY} With browser sign-in, missing consent can also cause this."
    return Refused(answer.status, cause, remedy, answer.details)


def explain_start(answer: "Answer", target: Target) -> RemoteError:
    said = message_in(answer)
    if _mentions(said, _ALREADY_RUNNING) or (
        answer.status == 409 and not _mentions(said, _DEPLOYMENT, _CONSENT)
    ):
        return AlreadyRunning(target, f"{answer.details}\n{said}".strip())
    if answer.status in (400, 404, 409) and not _mentions(said, _PARAMETER, _CONSENT):
        remedy = (
            "Check the space and the technical name, which is case-sensitive, "
            "and deploy it in the Data Builder."
        )
        if target.application != CHAINS:
            remedy += " If no flow is ever found, check the connection's flow API address."
        cause = f"The {target.noun} {target.name} was not found in {target.space}, or is not deployed."
        return Refused(answer.status, cause, remedy, f"{answer.details}\n{said}".strip())
    return explain(answer, f"start {target.name}", target.space)


def was_locked_out(log: Log) -> bool:
    """SAP may accept a start, and then fail its log because the object is already running."""
    if any(child.log_id for child in log.children or ()):
        return False
    # It must be said of the job, and not of something that one of a flow's objects ran into.
    job = rf"\b(task|chain|flow|{re.escape(log.object_id or 'run')})\b[^:]{{0,200}}"
    return log.sub_status == "LOCKED" or any(
        _mentions(text, job + _ALREADY_RUNNING)
        or re.search(r"[Ss]tatus\W+LOCKED\b|^LOCKED\b|\(LOCKED\)", text)
        for text in log.errors
    )


def remedy_for(text: str) -> str:
    """The remedy for a substatus that a failed log names, if there is a known one."""
    return next((remedy for word, remedy in _SUBSTATUS_REMEDIES.items() if word in text), "")
