"""What a job's earlier runs say about one of its runs."""

import asyncio
from collections.abc import Coroutine, Sequence
from datetime import datetime, timedelta
from typing import Any, TypeVar

from msgspec import structs

from dsdesk.connectors.budget import Urgency, urgency
from dsdesk.connectors.client import Session
from dsdesk.connectors.datasphere.api import Datasphere
from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.desk.parts import Parts
from dsdesk.desk.past_tasks import read_tasks
from dsdesk.model.errors import DeskError, Failure
from dsdesk.model.run import RemoteRun, Run, RunStatus, Task
from dsdesk.model.timings import Explanation, Habits, explain, habits_of
from dsdesk.model.timings_trend import Difference, Trend, as_row, compare, completed_before, trend_of, whole
from dsdesk.model.usual import FEWEST_RUNS
from dsdesk.processes.registry import WATCHABLE
from dsdesk.store import connections, past_runs, runs

T = TypeVar("T")

EARLIER_TREES = 5


def has_tasks(run: Run) -> bool:
    return DEFINITIONS[run.kind].made_of == "tasks"


def is_kept_in_sap(run: Run) -> bool:
    """Whether the job's history is SAP's. Otherwise it is the profile's, and goes by run IDs."""
    return run.kind in WATCHABLE


def _keyed(run: Run) -> Run:
    return run if is_kept_in_sap(run) else structs.replace(run, log_id=str(run.id))


class Timings:
    """Only `read_history`, `read_habits` and `compare` ask SAP. The rest works from what they have stored."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._database = parts.database
        self._ends: dict[int, datetime] = {}

    def expected_end(self, run: Run) -> datetime | None:
        """From the latest forecast, or else from the run's usual duration. Never a time that has passed."""
        if run.status.is_final or run.status is RunStatus.CANCELLING:
            self._ends.pop(run.id, None)
            return None
        usual = (
            run.started_at + timedelta(seconds=run.usual.seconds) if run.started_at and run.usual else None
        )
        now = self._parts.clock.now()
        return next((end for end in (self._ends.get(run.id), usual) if end and end > now), None)

    async def read_history(self, run: Run) -> Failure | None:
        """Store the job's ended runs, or say why they cannot be read."""
        try:
            if is_kept_in_sap(run):
                reading = WATCHABLE[run.kind].history(await self._session(run), run.space, run.name)
                history = await _at(Urgency.ON_SCREEN, reading)
            else:
                history = await self._database.read(past_runs.in_the_profile, run)
            await self._database.write(past_runs.save_rows, _keyed(run), history)
        except DeskError as error:
            return error.failure
        return None

    async def read_habits(self, run: Run) -> Failure | None:
        """Store the history, and the tasks of the last few runs that completed before this one."""
        if (failure := await self.read_history(run)) or not has_tasks(run):
            return failure
        try:
            wanted, stored = await self._examples(run), await self._database.read(past_runs.with_tasks, run)
            for row in wanted if len(wanted) >= FEWEST_RUNS else ():
                if row.log_id not in stored:
                    await self._read_tasks(run, row, Urgency.BACKGROUND)
        except DeskError as error:
            return error.failure
        return None

    async def habits(self, run: Run) -> Habits:
        examples = await self._examples(run)
        if len(examples) < FEWEST_RUNS:
            return Habits(len(examples))
        trees = [await self._database.read(past_runs.tasks, run, row.log_id) for row in examples]
        return await asyncio.to_thread(habits_of, [tree or () for tree in trees])

    async def explain(self, run: Run, tasks: Sequence[Task], habits: Habits, now: datetime) -> Explanation:
        """`now` is the last moment at which the tasks are known to have stood like this."""
        is_going = run.status is RunStatus.RUNNING
        explanation = await asyncio.to_thread(explain, tasks, habits, now if is_going else None)
        self._ends.pop(run.id, None)
        if explanation.end:
            self._ends[run.id] = explanation.end
        return explanation

    async def explained(self, run: Run) -> Explanation:
        """The run as SAP last described it."""
        tasks = (await self._database.read(runs.detail, run.id)).tasks
        return await self.explain(
            run, tasks, await self.habits(run), run.checked_at or self._parts.clock.now()
        )

    async def trend(self, run: Run) -> Trend:
        return trend_of(_keyed(run), await self._database.read(past_runs.rows, run), self._parts.clock.now())

    async def compare(self, run: Run, other: Run | RemoteRun) -> list[Difference]:
        """The whole run, then each task. A row of the history has its tasks read from SAP once."""
        now = self._parts.clock.now()
        theirs: Sequence[Task] | None = ()
        if isinstance(other, Run):
            theirs, other = (
                (await self._database.read(runs.detail, other.id)).tasks,
                as_row(_keyed(other), now),
            )
        elif has_tasks(run):
            theirs = await self._database.read(past_runs.tasks, run, other.log_id)
        if theirs is None:
            theirs = await self._read_tasks(run, other, Urgency.ON_SCREEN)
        ours = (await self._database.read(runs.detail, run.id)).tasks
        return [whole(as_row(run, now), other), *await asyncio.to_thread(compare, ours, theirs, now)]

    async def _examples(self, run: Run) -> list[RemoteRun]:
        return completed_before(_keyed(run), await self._database.read(past_runs.rows, run))[:EARLIER_TREES]

    async def _read_tasks(self, run: Run, row: RemoteRun, level: Urgency) -> tuple[Task, ...]:
        if is_kept_in_sap(run):
            tasks = await _at(level, read_tasks(Datasphere(await self._session(run)), run.space, row.log_id))
        else:
            tasks = (await self._database.read(runs.detail, int(row.log_id))).tasks
        await self._database.write(past_runs.save_tasks, run, row, tasks, self._parts.clock.now())
        return tasks

    async def _session(self, run: Run) -> Session:
        return self._parts.client.session(await self._database.read(connections.get, run.connection_id))


async def _at(level: Urgency, requests: Coroutine[Any, Any, T]) -> T:
    earlier = urgency.set(level)
    try:
        return await requests
    finally:
        urgency.reset(earlier)
