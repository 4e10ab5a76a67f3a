"""One try at a graph's run: what it is given on the loop, and what it reports back."""

import asyncio
from pathlib import Path

from dsdesk.connectors.inline_secrets import revealed
from dsdesk.connectors.sql.login import login_for
from dsdesk.dataflow.instance import Behaviour, Instance, Surroundings
from dsdesk.dataflow.operators.catalogue import behaviours_of
from dsdesk.dataflow.operators.staged_files import Draft, StagedFiles
from dsdesk.dataflow.picture import picture
from dsdesk.dataflow.plan import Plan
from dsdesk.dataflow.restarts import Crash
from dsdesk.dataflow.runner import Runner
from dsdesk.diagram.graph import passwords
from dsdesk.diagram.graph.operators_own import LOOKUP_WRITER, OPEN_HUB_READER
from dsdesk.diagram.graph.operators_sap import PYTHON
from dsdesk.engine.context import Context
from dsdesk.engine.process import Done, Failed, Outcome, Params, Wait
from dsdesk.engine.work import Intent, Recovery, Result, Work
from dsdesk.model.errors import DeskError, NotDelivered, SignInNeeded
from dsdesk.model.run import State
from dsdesk.processes.graph import approval, frozen
from dsdesk.processes.graph.definition import SUBSTITUTIONS
from dsdesk.store import approvals, connections, runs
from dsdesk.store.names import Names


class GraphJob:
    def __init__(self, plan: Plan, surroundings: Surroundings, behaviours: dict[str, Behaviour]) -> None:
        self._kinds = {step.node.kind for step in plan.steps.values()}
        self._behaviours = behaviours
        self.runner = Runner(plan, surroundings, behaviours)
        self.has_scripts = PYTHON.component in self._kinds

    def run(self, work: Work) -> Result:
        self._behaviours |= behaviours_of(self._kinds)
        try:
            # Several stores have no common commit, so after a crash in between only a person can tell.
            self.runner.run(work, lambda: work.intend(Intent(Recovery.ASK, self._result)))
        except DeskError as error:
            cause, failure = error.error if isinstance(error, Crash) else error, error.failure
            if not isinstance(cause, NotDelivered):
                raise
            # The engine tries again for a while, which suits only a run that has left no trace.
            is_repeatable = not (self.has_scripts or self.runner.done or isinstance(cause, SignInNeeded))
            raise (NotDelivered if is_repeatable else DeskError)(
                failure.cause, failure.remedy, failure.details
            ) from error
        return self._result

    @property
    def effect(self) -> str:
        """What a failure or a kill leaves."""
        done = " ".join(self.runner.done)
        if self.has_scripts:
            return f"{done or 'No writer changed anything.'} What scripts have done themselves stays."
        return f"{done} Nothing else was changed." if done else "Nothing was changed."

    def report(self, context: Context, outcome: Outcome) -> None:
        ends = {
            Done: State.COMPLETED,
            Failed: State.FAILED,
            Wait: None if context.memory else State.CANCELLED,
        }
        context.update_detail(**picture(self.runner, ends.get(type(outcome), State.CANCELLED)))
        if warnings := self.runner.restarts.warnings:
            context.update(notice=" ".join(warnings))
        if isinstance(outcome, Done):
            name, now = self.runner.plan.name, context.clock.now()
            claimed = [
                approval.own_file_digest(name, path) for path, each in self._files.items() if each.is_claimed
            ]
            context.also(lambda db: approvals.add(db, claimed, "", now))

    @property
    def _files(self) -> dict[Path, Draft]:
        return next((each.drafts for each in self.runner.outputs if isinstance(each, StagedFiles)), {})

    @property
    def _result(self) -> Result:
        outputs = {
            "rows": sum(each.rows for each in self.runner.outputs),
            "file": next(map(str, self._files), None),
            "messages": self.runner.messages,
        }
        return Result(self.runner.summary, outputs)


async def prepared(context: Context, params: Params, token: str) -> GraphJob:
    database = context.database
    drawing = await database.read(lambda db: frozen.drawing_in(runs.document(db, context.run.id)))
    unallowed = await database.read(lambda db: approval.pending(Names(db), drawing.diagram))
    digests = await database.read(approvals.digests)
    diagram = await revealed(context.client.secrets, drawing.diagram)
    plan = await asyncio.to_thread(Plan, drawing.name, diagram, params.get(SUBSTITUTIONS.name) or {})
    sessions = {
        key: context.client.session(await database.read(connections.get, key))
        for key in frozen.connections_in(diagram)
    }
    surroundings = Surroundings(
        profile=database.profile.folder,
        token=token,
        sessions=sessions,
        logins={
            key: await login_for(each) for key, each in sessions.items() if each.connection.kind == "sql"
        },
        allowed=frozenset(plan.steps) - {each.node for each in unallowed},
        is_own_file=lambda path: approval.own_file_digest(drawing.name, path) in digests,
        passwords=[each.value for each in passwords.found_in(diagram)],
    )
    loop = asyncio.get_running_loop()

    def read_open_hub(instance: Instance) -> None:
        from dsdesk.processes.graph.open_hub import OpenHubReader

        OpenHubReader(instance, loop, database, run_id).read()

    def write_lookup(instance: Instance) -> None:
        from dsdesk.processes.graph import lookup

        lookup.write(instance, database.profile)

    run_id = context.run.id
    return GraphJob(
        plan, surroundings, {OPEN_HUB_READER.component: read_open_hub, LOOKUP_WRITER.component: write_lookup}
    )
