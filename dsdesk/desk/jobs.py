"""Makes runs: by submitting jobs, or by attaching to ones that SAP already has."""

import uuid
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import structs

from dsdesk.desk.parts import Parts, clean_note
from dsdesk.desk.preferences import Preferences
from dsdesk.engine.binding import Binder
from dsdesk.engine.process import Preview
from dsdesk.model.connection import Connection, Listed
from dsdesk.model.definition import Kind, Parameter, ProcessDefinition
from dsdesk.model.errors import InvalidInput, NotFound, Refused
from dsdesk.model.run import Batch, Progress, Run, RunStatus
from dsdesk.model.submission import BoundJob, Draft, Submission, draft_of
from dsdesk.processes.datasphere_job import space_parameter
from dsdesk.processes.registry import PROCESSES, WATCHABLE
from dsdesk.store import connections, listing, runs
from dsdesk.store.database import Transaction
from dsdesk.store.names import Names

DEFINITIONS = {key: process.definition for key, process in PROCESSES.items()}
WATCHED_KINDS = {key: DEFINITIONS[key] for key in WATCHABLE}
# The kinds that can show what a run would produce, with the inputs that this takes.
PREVIEWED = {key: process.previewed_from for key, process in PROCESSES.items() if process.previewed_from}
SPACE = space_parameter("Task Chain or Replication Flow")
MAX_BATCH = 1000


def definition_of(kind: str) -> ProcessDefinition:
    """By its key, or by the name that the specification gives it."""
    for definition in DEFINITIONS.values():
        if kind.strip().casefold() in (definition.key, definition.name.casefold()):
            return definition
    raise InvalidInput(f"There is no job kind {kind[:60]!r}.", f"There are: {', '.join(DEFINITIONS)}.")


class Jobs:
    def __init__(self, parts: Parts, settings: Preferences) -> None:
        self._settings = settings
        self._parts = parts
        self._database = parts.database

    async def offered(
        self, kind: str, parameter: Parameter, connection: Connection, within: str
    ) -> list[Listed]:
        """What a picker offers."""
        return await PROCESSES[kind].listed(
            self._parts.client.session(connection), parameter.listed_in, within
        )

    async def stored(self, listing: str) -> list[Listed]:
        """What a picker offers for a parameter that names something in the profile."""
        return [
            Listed(name)
            for name in (await self._database.read(lambda db: Names(db).listed(listing))).values()
        ]

    async def preview(self, submissions: Sequence[Submission]) -> list[Run]:
        """The runs that `submit` would make, or the error that it would raise."""
        return [draft.run for draft in await self._database.read(self._drafts, submissions)]

    async def previewed_connections(self, kind: str, values: Mapping[str, Any]) -> dict[str, Connection]:
        """Those that `preview_result` uses, by input name."""
        if kind not in PREVIEWED:
            raise InvalidInput(f"A {DEFINITIONS[kind].label.lower()} has no preview.")
        inputs = [each for each in PREVIEWED[kind] if each.kind is Kind.CONNECTION]

        def read(db: Transaction) -> dict[str, Connection]:
            names, typed = Names(db), ((each, each.clean(values.get(each.name))) for each in inputs)
            return {each.name: names.connections[names.id_of(each, name)] for each, name in typed if name}

        return await self._database.read(read)

    async def preview_result(self, kind: str, values: Mapping[str, Any]) -> Preview:
        """The beginning of what the job would produce. Nothing is changed, and no run is made."""
        used = await self.previewed_connections(kind, values)
        params = {each.name: each.clean(values.get(each.name)) for each in PREVIEWED[kind]}
        sessions = {name: self._parts.client.session(connection) for name, connection in used.items()}
        return await PROCESSES[kind].preview(params, sessions, self._parts.profile.folder)

    async def submit(self, submissions: Sequence[Submission], *, cap: int = 0, note: str = "") -> list[Run]:
        """All or none. With a `cap`, only so many are under way at a time, in the order given."""
        return await self._database.write(self.submit_within, submissions, cap=cap, note=clean_note(note))

    def submit_within(
        self,
        db: Transaction,
        submissions: Sequence[Submission],
        *,
        cap: int = 0,
        note: str = "",
        actor: str = "",
    ) -> list[Run]:
        """`submit`, as part of a larger transaction."""
        made, batch = [], Batch(uuid.uuid4().hex, cap) if cap > 0 else None
        drafts = self._drafts(db, submissions, actor)
        for place, (submission, draft) in enumerate(zip(submissions, drafts, strict=True)):
            run = structs.replace(draft.run, batch=batch)
            if batch and place >= cap and not run.log_id:
                waiting = Progress(f"Waits its turn, {cap} at a time")
                run = structs.replace(run, held=True, not_before=run.submitted_at, progress=waiting)
            source = f" from template {run.template}" if run.template else ""
            source += f", to repeat run {submission.repeats}" if submission.repeats else ""
            made.append(runs.add(db, Draft(run, draft.document), f"Submitted{source}", note))
        return made

    async def same_as(self, run: Run) -> Submission:
        """The values of a past run, under the present names of what it used."""
        stored = run.params | ({"connection": run.connection_id} if run.connection_id else {}) | run.bound
        values = await self._database.read(lambda db: Names(db).outward(DEFINITIONS[run.kind].inputs, stored))
        return Submission(run.kind, values, run.template, run.policy, repeats=run.id)

    async def attach(
        self,
        connection: Connection,
        space: str,
        log_id: str,
        values: dict[str, Any],
        instead_of: Run | None = None,
    ) -> Run:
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
                if not follower.status.is_final and not (instead_of and instead_of.parent):
                    return follower
            run = structs.replace(
                self._drafts(db, [submission])[0].run, status=RunStatus.RUNNING, log_id=log_id
            )
            if instead_of:
                run = structs.replace(run, parent=instead_of.parent, node=instead_of.node)
            return runs.add(db, Draft(run), "Attached")

        return await self._database.write(write)

    async def attach_as_offered(self, run: Run) -> Run:
        """Follow the remote run that this run's failure names. In a workflow, it replaces the task."""
        connection = await self._database.read(connections.get, run.connection_id)
        # Input parameters belong to a start, and that run had its own.
        values = {name: value for name, value in run.params.items() if not isinstance(value, dict)}
        return await self.attach(
            connection, run.space, (run.failure and run.failure.attach_to) or "", values, run
        )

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

    def bind(self, names: Names, submission: Submission) -> list[BoundJob]:
        """The job's tasks, if it has any, and lastly the job."""
        binder = Binder(names, PROCESSES, submission.day or self._settings.today, submission.attach)
        binder.bind(structs.replace(submission, values=DEFINITIONS[submission.kind].clean(submission.values)))
        return binder.jobs

    def _drafts(self, db: Transaction, submissions: Sequence[Submission], actor: str = "") -> list[Draft]:
        if len(submissions) > MAX_BATCH:
            raise InvalidInput(f"At most {MAX_BATCH:,} jobs can be submitted at once.")
        names, now, drafts = Names(db), self._parts.clock.now(), []
        for submission in submissions:
            try:
                job = self.bind(names, submission)[-1]
            except InvalidInput as error:
                raise error.about(submission.template if len(submissions) > 1 else "") from None
            process = PROCESSES[job.kind]
            drafts.append(
                draft_of(job, process.definition, process.first_offers, now, actor or self._parts.actor)
            )
        return drafts
