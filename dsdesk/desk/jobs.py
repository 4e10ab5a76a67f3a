"""Makes runs: by submitting jobs, or by attaching to ones that SAP already has."""

import uuid
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from msgspec import Struct, structs

from dsdesk.desk import naming
from dsdesk.desk.parts import Parts, clean_note
from dsdesk.model.connection import Connection, Listed
from dsdesk.model.definition import Parameter, ProcessDefinition
from dsdesk.model.errors import InvalidInput, NotFound, Refused
from dsdesk.model.run import Activity, Batch, Policy, Progress, Run, RunStatus
from dsdesk.processes.datasphere_job import space_parameter
from dsdesk.processes.registry import PROCESSES, WATCHABLE
from dsdesk.store import connections, listing, runs
from dsdesk.store.database import Transaction

DEFINITIONS = {key: process.definition for key, process in PROCESSES.items()}
WATCHED_KINDS = {key: DEFINITIONS[key] for key in WATCHABLE}
SPACE = space_parameter("Task Chain or Replication Flow")
MAX_BATCH = 1000


class Submission(Struct, frozen=True):
    kind: str
    values: dict[str, Any]
    template: str = ""
    policy: Policy = Policy()
    # The run that this one repeats.
    repeats: int | None = None


def definition_of(kind: str) -> ProcessDefinition:
    """By its key, or by the name that the specification gives it."""
    for definition in DEFINITIONS.values():
        if kind.strip().casefold() in (definition.key, definition.name.casefold()):
            return definition
    raise InvalidInput(f"There is no job kind {kind[:60]!r}.", f"There are: {', '.join(DEFINITIONS)}.")


class Jobs:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._database = parts.database

    async def offered(
        self, kind: str, parameter: Parameter, connection: Connection, within: str
    ) -> list[Listed]:
        """What a picker offers."""
        return await PROCESSES[kind].listed(
            self._parts.client.session(connection), parameter.listed_in, within
        )

    async def preview(self, submissions: Sequence[Submission]) -> list[Run]:
        """The runs that `submit` would make, or the error that it would raise."""
        return await self._database.read(self._drafts, submissions)

    async def submit(self, submissions: Sequence[Submission], *, cap: int = 0, note: str = "") -> list[Run]:
        """All or none. With a `cap`, only so many are under way at a time, in the order given."""
        note, batch = clean_note(note), Batch(uuid.uuid4().hex, cap) if cap > 0 else None

        def write(db: Transaction) -> list[Run]:
            made = []
            for place, (submission, run) in enumerate(
                zip(submissions, self._drafts(db, submissions), strict=True)
            ):
                run = structs.replace(run, batch=batch)
                if batch and place >= cap:
                    waiting = Progress(f"Waits its turn, {cap} at a time")
                    run = structs.replace(run, held=True, not_before=run.submitted_at, progress=waiting)
                source = f" from template {run.template}" if run.template else ""
                source += f", to repeat run {submission.repeats}" if submission.repeats else ""
                made.append(_insert(db, run, f"Submitted{source}", note))
            return made

        return await self._database.write(write)

    async def same_as(self, run: Run) -> Submission:
        """The values of a past run, under its connection's present name."""
        values = dict(run.params)
        try:
            values["connection"] = (await self._database.read(connections.get, run.connection_id)).reference
        except NotFound:
            del values["connection"]
        return Submission(run.kind, values, run.template, run.policy, repeats=run.id)

    async def attach(self, connection: Connection, space: str, log_id: str, values: dict[str, Any]) -> Run:
        """Follow a run in SAP, starting nothing. A live run that follows it already is returned."""
        space, log_id = SPACE.clean(space), log_id.strip()
        if not (log_id.isascii() and log_id.isdigit() and len(log_id) < 19):
            raise InvalidInput(f"Log ID cannot be {log_id[:40]!r}.", "It is a number.", field="logId")
        log_id = str(int(log_id))
        kind, named = await self._identify(connection, space, log_id)
        known = {parameter.name for parameter in DEFINITIONS[kind].inputs}
        values = {name: value for name, value in values.items() if name in known}
        submission = Submission(kind, values | named | {"connection": connection.reference, "space": space})

        def write(db: Transaction) -> Run:
            for follower in runs.get_many(db, listing.followers(db, connection.id, [log_id]).values()):
                if not follower.status.is_final:
                    return follower
            run = structs.replace(self._drafts(db, [submission])[0], status=RunStatus.RUNNING, log_id=log_id)
            return _insert(db, run, f"Attached to log ID {log_id}", "")

        return await self._database.write(write)

    async def attach_as_offered(self, run: Run) -> Run:
        """Follow the remote run that this run's failure names."""
        connection = await self._database.read(connections.get, run.connection_id)
        # Input parameters belong to a start, and that run had its own.
        values = {name: value for name, value in run.params.items() if not isinstance(value, dict)}
        return await self.attach(connection, run.space, (run.failure and run.failure.attach_to) or "", values)

    async def _identify(self, connection: Connection, space: str, log_id: str) -> tuple[str, dict[str, Any]]:
        for kind, process in WATCHABLE.items():
            try:
                if named := await process.identify(self._parts.client.session(connection), space, log_id):
                    return kind, named
            except Refused as refusal:
                if refusal.status not in (400, 404):
                    raise
                raise NotFound(
                    f"{connection.label} has no log {log_id} in {space}.", "Check the space and the log ID."
                ) from refusal
        raise InvalidInput(
            f"Log {log_id} is that of a single task.", "Give the log ID of its task chain.", field="logId"
        )

    def _drafts(self, db: Transaction, submissions: Sequence[Submission]) -> list[Run]:
        if len(submissions) > MAX_BATCH:
            raise InvalidInput(f"At most {MAX_BATCH:,} jobs can be submitted at once.")
        known, now, drafts = connections.listed(db), self._parts.clock.now(), []
        for submission in submissions:
            try:
                drafts.append(self._draft(submission, known, now))
            except InvalidInput as error:
                raise error.about(submission.template if len(submissions) > 1 else "") from None
        return drafts

    def _draft(self, submission: Submission, known: list[Connection], now: datetime) -> Run:
        process = PROCESSES[submission.kind]
        params = process.definition.clean(submission.values)
        connection = naming.find_connection(known, params["connection"])
        return Run(
            id=0,
            kind=submission.kind,
            name=params[process.definition.named_by],
            space=params.get("space", ""),
            connection_id=connection.id,
            connection=connection.label,
            production=connection.production,
            params=params | {"connection": connection.reference},
            status=RunStatus.QUEUED,
            submitted_at=now,
            submitted_by=self._parts.actor,
            offers=process.first_offers,
            template=submission.template,
            policy=submission.policy.cleaned(),
        )


def _insert(db: Transaction, run: Run, text: str, note: str) -> Run:
    run = runs.insert(db, run)
    runs.record(db, run.id, Activity(run.submitted_at, run.submitted_by, text, note))
    return run
