"""A job that is to be run, and the same once the names in it have been looked up."""

from datetime import date, datetime
from typing import Any, NamedTuple

from msgspec import Struct

from dsdesk.model.definition import ProcessDefinition
from dsdesk.model.run import Policy, Run, RunStatus


class RemoteJob(NamedTuple):
    connection_id: str
    kind: str
    space: str
    name: str


class Submission(Struct, frozen=True):
    kind: str
    values: dict[str, Any]
    template: str = ""
    policy: Policy = Policy()
    # The run that this one repeats.
    repeats: int | None = None
    # The day that a workflow's dates count from, if it is not today.
    day: date | None = None
    # Jobs that SAP is running already, with the log ID to follow instead of starting them.
    attach: dict[RemoteJob, str] = {}


class BoundJob(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Nothing that is renamed, changed or deleted afterwards alters what it will run."""

    kind: str
    values: dict[str, Any]
    template: str = ""
    policy: Policy = Policy()
    bound: dict[str, str] = {}
    connection_id: str = ""
    connection: str = ""
    also_uses: tuple[str, ...] = ()
    production: bool = False
    log_id: str | None = None
    # What it works from, as JSON.
    document: str = ""

    def remote_job(self, definition: ProcessDefinition) -> RemoteJob:
        space, name = (str(self.values.get(each, "")).strip() for each in ("space", definition.named_by))
        return RemoteJob(self.connection_id, self.kind, space.upper(), name)


class Draft(Struct, frozen=True):
    """A run that is not stored yet."""

    run: Run
    document: str = ""


def draft_of(
    job: BoundJob, definition: ProcessDefinition, offers: tuple[str, ...], now: datetime, actor: str
) -> Draft:
    run = Run(
        id=0,
        kind=job.kind,
        name=definition.name_of(job.values),
        space=job.values.get("space", ""),
        connection_id=job.connection_id,
        connection=job.connection,
        production=job.production,
        params=job.values,
        status=RunStatus.RUNNING if job.log_id else RunStatus.QUEUED,
        log_id=job.log_id,
        submitted_at=now,
        submitted_by=actor,
        offers=offers,
        template=job.template,
        policy=job.policy,
        bound=job.bound,
        also_uses=job.also_uses,
    )
    return Draft(run, job.document)
