"""The lookup transfer. The modules that do its work are slow to import, so they wait until it is used."""

import asyncio
from collections.abc import Mapping
from pathlib import Path

from msgspec import structs

from dsdesk.connectors.client import Session
from dsdesk.connectors.control import Control
from dsdesk.connectors.sql.login import login_for
from dsdesk.engine.binding import Binder, Frozen
from dsdesk.engine.context import Context
from dsdesk.engine.local import Job, LocalProcess, LocalState
from dsdesk.engine.process import Failed, Killed, Outcome, Params, Preview
from dsdesk.engine.work import Result, Work
from dsdesk.model.errors import Failure
from dsdesk.model.message import Question
from dsdesk.model.submission import BoundJob
from dsdesk.processes.lookup import definition as defined
from dsdesk.processes.lookup.outcomes import BrokenOff
from dsdesk.processes.sql.definitions import YES


class LookupTransfer(LocalProcess):
    definition = defined.LOOKUP_TRANSFER
    previewed_from = defined.SHAPING
    # It differs from run to run, so `step` adds it.
    left_behind = ""

    def freeze(self, binder: Binder, job: BoundJob) -> Frozen:
        from dsdesk.processes.lookup import plan

        # What a workflow has yet to fill in is checked when the task starts.
        if not any(isinstance(value, str) and "${" in value for value in job.values.values()):
            plan.check(job.values)
        return Frozen()

    async def prepare(self, context: Context, params: Params) -> Job:
        session, profile = await context.session(), context.database.profile
        await session.oauth.check_at_hand()
        login = await login_for(await context.session(defined.SOURCE.name))

        def job(work: Work) -> Result:
            from dsdesk.processes.lookup import plan, reading
            from dsdesk.processes.lookup.transfer import Transfer

            plan.check(params)
            source = reading.Source(params, login, work, profile.folder)
            return Transfer(work, params, profile, session, source).run()

        return job

    async def step(self, context: Context, params: Params, state: LocalState) -> Outcome:
        work = context.memory
        outcome = await super().step(context, params, state)
        if context.question:
            context.question = _about_a_transfer(context.question, params, state)
        if isinstance(outcome, Failed | Killed) and work and work.intent and isinstance(work.end, BrokenOff):
            told, end = outcome.failure, work.end
            failure = Failure(
                f"{told.cause}{end.effect}", f"{told.remedy} {end.advice}".strip(), told.details
            )
            return Killed(failure) if isinstance(outcome, Killed) else Failed(failure, end.is_repeatable)
        return outcome

    async def preview(self, params: Params, sessions: Mapping[str, Session], scratch: Path) -> Preview:
        login, control = await login_for(sessions[defined.SOURCE.name]), Control()

        def read() -> Preview:
            from dsdesk.processes.lookup import reading

            return reading.preview(params, login, control, scratch)

        try:
            return await asyncio.to_thread(read)
        finally:
            control.stop()


def _about_a_transfer(question: Question, params: Params, state: LocalState) -> Question:
    name = params[defined.DATA_SOURCE.name]
    if params[defined.CLEAR.name] == YES:
        again = (
            "Reads the source again, clears and sends. Wait until the service is done with the last batches."
        )
    else:
        again = "Sends every record again. With Clear off, those that did arrive are then there twice."
    # Without the signal it has not finished, whatever the data source holds.
    replies = {each.key: each for each in question.replies}
    return structs.replace(
        question,
        title=f"The transfer to {name} broke off",
        summary=f"{state.lost or 'The dsdesk that was working on it ended unexpectedly.'} "
        "The data source may be incomplete, and no update is known to be signalled",
        replies=(structs.replace(replies["start-again"], consequence=again), replies["error"]),
    )


LOOKUP_KINDS = (LookupTransfer(),)
