"""Asks SAP, before anything is started, which of the jobs could not start now."""

import asyncio
from collections.abc import Collection, Sequence

from msgspec import Struct, structs

from dsdesk.desk.jobs import DEFINITIONS, Jobs
from dsdesk.desk.parts import Parts
from dsdesk.model.connection import NOT_DEPLOYED, Connection
from dsdesk.model.errors import DeskError
from dsdesk.model.run import State
from dsdesk.model.submission import RemoteJob, Submission
from dsdesk.processes.registry import WATCHABLE
from dsdesk.store.database import Transaction
from dsdesk.store.names import Names


class Finding(Struct, frozen=True):
    job: RemoteJob
    connection: Connection
    text: str
    # The run in SAP that could be followed instead.
    log_id: str | None = None


class Precheck(Struct, frozen=True):
    # How many jobs in SAP were asked about.
    checked: int
    findings: list[Finding]


async def precheck(parts: Parts, jobs: Jobs, submissions: Sequence[Submission]) -> Precheck:
    """Covers a workflow's tasks too, except those whose name comes from an earlier task."""

    def read(db: Transaction) -> dict[RemoteJob, Connection]:
        names = Names(db)
        bound = (job for each in submissions for job in jobs.bind(names, each) if job.kind in WATCHABLE)
        found = (job.remote_job(DEFINITIONS[job.kind]) for job in bound)
        return {
            job: names.connections[job.connection_id] for job in found if "${" not in job.space + job.name
        }

    async def remarks(place: RemoteJob, connection: Connection) -> dict[str, str]:
        try:
            listed = await jobs.offered(place.kind, DEFINITIONS[place.kind].naming, connection, place.space)
        except DeskError:
            # The list is not a published route, and the history tells the rest.
            return {}
        return {entry.name: entry.remark for entry in listed}

    async def look_at(job: RemoteJob, connection: Connection) -> Finding | None:
        listed = lists[job._replace(name="")]
        if listed and job.name not in listed:
            return Finding(job, connection, "Not in SAP's list of this space")
        if listed.get(job.name) == NOT_DEPLOYED:
            return Finding(job, connection, "Not deployed")
        try:
            history = await WATCHABLE[job.kind].history(parts.client.session(connection), job.space, job.name)
        except DeskError as error:
            return Finding(job, connection, error.failure.cause)
        running = next((row.log_id for row in history if row.state is State.RUNNING), None)
        return Finding(job, connection, f"Already running, as log ID {running}", running) if running else None

    wanted = await parts.database.read(read)
    places = {job._replace(name=""): connection for job, connection in wanted.items()}
    lists = dict(zip(places, await asyncio.gather(*map(remarks, places, places.values())), strict=True))
    findings = await asyncio.gather(*map(look_at, wanted, wanted.values()))
    return Precheck(len(wanted), [*filter(None, findings)])


def attaching(submissions: Sequence[Submission], findings: Collection[Finding]) -> list[Submission]:
    """The submissions, following these runs instead of starting their jobs."""
    attach = {each.job: each.log_id for each in findings if each.log_id}
    return [structs.replace(each, attach=attach) for each in submissions]
