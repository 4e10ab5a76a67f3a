"""Starts each task of a workflow as a run of its own, when its links and the cap allow."""

import time
from collections.abc import Mapping
from functools import partial
from typing import Any

from msgspec import Struct, structs

from dsdesk.diagram.workflow.kinds import WORKFLOW, is_task, label_of
from dsdesk.engine.binding import Binder, Frozen
from dsdesk.engine.context import Context, Look
from dsdesk.engine.process import Done, Failed, Killed, Outcome, Params, Process, Wait
from dsdesk.model.errors import Failure, InvalidInput
from dsdesk.model.message import KILL, RETRY, RETRY_AFRESH, Command
from dsdesk.model.run import Progress, Run, RunStatus, State, usual_in
from dsdesk.model.submission import BoundJob, Draft, draft_of
from dsdesk.model.wording import counted, some_of
from dsdesk.processes.workflow import notices, plan
from dsdesk.processes.workflow.definition import DEFINITION
from dsdesk.processes.workflow.inputs import filled_in
from dsdesk.processes.workflow.picture import log_entry, picture, section_of
from dsdesk.processes.workflow.tasks import Tasks
from dsdesk.store import children, commands, past_runs, runs

# A task's news wakes the workflow at once. This is for its overdue limit.
_REST_SECONDS = 5
# Drawing costs as much as the workflow is large, so it gets only a small share of the time.
_SHORTEST_REDRAW_SECONDS, _REDRAW_SHARE = 0.2, 0.02


class WorkflowState(Struct):
    # Who asked for the kill.
    killed_by: str = ""
    # The failed runs whose tasks a retry has yet to take up, and who asked for that.
    again: list[int] = []
    afresh: bool = False
    retried_by: str = ""


class _Memory:
    def __init__(self, tasks: Tasks) -> None:
        self.tasks = tasks
        self.is_stale = True
        self.redraw_at = 0.0


class RunWorkflow(Process[WorkflowState]):
    definition = DEFINITION
    state_type = WorkflowState
    first_offers = (KILL,)

    def __init__(self, processes: Mapping[str, Process[Any]]) -> None:
        self._processes = processes

    def freeze(self, binder: Binder, job: BoundJob) -> Frozen:
        return plan.freeze(binder, job)

    async def step(self, context: Context, params: Params, state: WorkflowState) -> Outcome:
        # Nothing remote is read, so a step that finds nothing new need not be stored.
        context.look = Look.STATUS
        memory = await self._catch_up(context, state)
        tasks = memory.tasks
        if not tasks.live and (state.killed_by or not tasks.walk.due):
            # A task may have been retried and ended between two looks.
            memory.is_stale = True
            tasks = (await self._catch_up(context, state)).tasks
        if context.run.status is RunStatus.QUEUED:
            usual = usual_in(await context.database.read(past_runs.in_the_profile, context.run))
            context.update(status=RunStatus.RUNNING, started_at=context.clock.now(), usual=usual)
        busy = len(tasks.live)
        if state.killed_by:
            self._stop_tasks(context, tasks, state)
        while tasks.walk.due and busy < tasks.plan.max_parallel and not state.killed_by:
            await self._start_next(context, tasks, state)
            busy += 1
        if not busy:
            await self._draw(context, memory, has_ended=True)
            return self._conclude(context, tasks, state)
        # New tasks are stored first, so that drawing never delays one.
        if busy == len(tasks.live) and (early := memory.redraw_at - time.monotonic()) <= 0:
            await self._draw(context, memory, has_ended=False)
            return Wait(_REST_SECONDS)
        return Wait(early if busy == len(tasks.live) else 0)

    async def act(self, context: Context, params: Params, state: WorkflowState, command: Command) -> Outcome:
        context.memory = None
        tasks = (await self._catch_up(context, state)).tasks
        context.memory.is_stale = True
        if command.choice.key == KILL:
            state.killed_by = command.actor
            context.update(status=RunStatus.CANCELLING)
            return Wait(0)
        state.killed_by, state.retried_by = "", command.actor
        state.again, state.afresh = [run.id for run in tasks.unsuccessful], command.choice.key == RETRY_AFRESH
        context.update(status=RunStatus.RUNNING, failure=None, ended_at=None, offers=(KILL,))
        context.update(started_at=context.run.started_at or context.clock.now())
        context.update_detail(failed_section=None)
        return Wait(0)

    async def _catch_up(self, context: Context, state: WorkflowState) -> _Memory:
        if context.memory is None:
            context.memory = _Memory(
                Tasks(await context.database.read(lambda db: plan.decoded(runs.document(db, context.run.id))))
            )
        memory: _Memory = context.memory
        tasks, after = memory.tasks, 0 if memory.is_stale else memory.tasks.newest
        found, steered = await context.database.read(
            children.changing, context.run.id, after, list(tasks.live)
        )
        for run in found:
            if (known := tasks.attempts[run.node].get(run.id)) is None or known.status is not run.status:
                context.write_log(section_of(run), log_entry(run, label_of(tasks.nodes[run.node])))
        tasks.take_in(found, steered, state.again, anew=memory.is_stale)
        memory.is_stale = False
        return memory

    async def _start_next(self, context: Context, tasks: Tasks, state: WorkflowState) -> None:
        node_id = tasks.walk.due[0]
        earlier = tasks.latest(node_id)
        resume = earlier and self._way_to_resume(earlier, afresh=state.afresh)
        if earlier and resume:
            self._command(context, earlier, resume, state.retried_by)
            tasks.live.add(earlier.id)
        else:
            draft = await self._draft(context, tasks, node_id, is_first=earlier is None)
            how = f"Started by the workflow {context.run.name}, run {context.run.id}"
            context.also(partial(runs.add, draft=draft, how=how))
        tasks.walk.start_next()
        if earlier and earlier.id in state.again:
            state.again.remove(earlier.id)

    def _way_to_resume(self, failed: Run, *, afresh: bool) -> str:
        if afresh:
            return next(
                (key for key in (RETRY_AFRESH, RETRY) if failed.kind == WORKFLOW and key in failed.offers), ""
            )
        return RETRY if RETRY in failed.offers else ""

    async def _draft(self, context: Context, tasks: Tasks, node_id: str, *, is_first: bool) -> Draft:
        """A task whose values do not come out right becomes a failed run that says why."""
        job, now = tasks.plan.jobs[node_id], context.clock.now()
        process, failure = self._processes[job.kind], None
        try:
            job = structs.replace(job, values=await filled_in(context, tasks, job, process.definition))
        except InvalidInput as error:
            failure = error.failure
        job = job if is_first else structs.replace(job, log_id=None)
        draft = draft_of(job, process.definition, process.first_offers, now, context.run.submitted_by)
        run = structs.replace(draft.run, parent=context.run.id, node=node_id)
        if failure:
            run = structs.replace(
                run, status=RunStatus.ERROR, failure=failure, ended_at=now, offers=(), log_id=None
            )
        return Draft(run, draft.document)

    def _stop_tasks(self, context: Context, tasks: Tasks, state: WorkflowState) -> None:
        for run in tasks.live_runs:
            if (
                run.id not in tasks.told_to_stop
                and KILL in run.offers
                and run.status is not RunStatus.CANCELLING
            ):
                tasks.told_to_stop.add(run.id)
                self._command(context, run, KILL, state.killed_by)

    def _command(self, context: Context, run: Run, action: str, actor: str) -> None:
        choice = self._processes[run.kind].definition.action(action)
        note = f"With the workflow {context.run.name}, run {context.run.id}"
        command = Command(id=0, run_id=run.id, choice=choice, actor=actor, note=note)
        context.also(partial(commands.give, command=command, now=context.clock.now()))

    async def _draw(self, context: Context, memory: _Memory, *, has_ended: bool) -> None:
        tasks = memory.tasks
        wanted = [run_id for run_id in tasks.unread if self._has_tasks(tasks.runs[run_id])]
        tasks.inner |= await context.database.read(
            lambda db: {key: runs.detail(db, key).tasks for key in wanted}
        )
        tasks.unread.clear()
        began = time.monotonic()
        rows, states = picture(tasks, has_ended=has_ended)
        if (rows, states) != (context.detail.tasks, context.detail.node_states):
            context.update_detail(tasks=rows, node_states=states)
        own = [state for key, state in states.items() if is_task(tasks.nodes[key])]
        done, failed = own.count(State.COMPLETED), own.count(State.FAILED)
        text = f"{done:,} of {counted(len(own), 'task')}" + (f", {failed:,} failed" if failed else "")
        context.update(
            progress=Progress(text, done, len(own)), notice=notices.waiting_for(context.run.status, tasks)
        )
        now = time.monotonic()
        memory.redraw_at = now + max(_SHORTEST_REDRAW_SECONDS, (now - began) / _REDRAW_SHARE)

    def _has_tasks(self, run: Run) -> bool:
        return self._processes[run.kind].definition.made_of == "tasks"

    def _conclude(self, context: Context, tasks: Tasks, state: WorkflowState) -> Outcome:
        failed = [run for run in tasks.unsuccessful if tasks.walk.is_released(run.node)]
        if not failed and not tasks.walk.due:
            context.update(offers=(), notice=notices.overtaken(tasks))
            return Done()
        resumable = any(
            RETRY_AFRESH in run.offers or (RETRY in run.offers and run.kind != WORKFLOW) for run in failed
        )
        context.update(offers=(RETRY, RETRY_AFRESH) if resumable else (RETRY,))
        if state.killed_by:
            return Killed(Failure(f"Killed by {state.killed_by}.", "Retry goes on from here."))
        first = min(failed, key=lambda run: run.id)
        context.update_detail(failed_section=section_of(first))
        why, names = (
            first.failure or Failure(""),
            [label_of(tasks.nodes[run.node]) for run in failed if run is not first],
        )
        ending = "was killed" if first.status is RunStatus.KILLED else "failed"
        cause = f"{label_of(tasks.nodes[first.node])} (run {first.id}) {ending}: {why.cause}"
        cause += f" {some_of(names)} did not complete either." if names else ""
        return Failed(Failure(cause, why.remedy, why.details), is_told=True)
