"""The job kind that runs a graph. The runner is imported when a graph is first submitted or run."""

import asyncio
import importlib
import uuid
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from msgspec import structs

from dsdesk.engine.binding import Binder, Frozen
from dsdesk.engine.context import Context
from dsdesk.engine.local import Job, LocalProcess, LocalState
from dsdesk.engine.process import Failed, Outcome, Params, Process
from dsdesk.engine.work import Intent, Recovery, Work
from dsdesk.model.submission import BoundJob
from dsdesk.processes.graph.definition import RUN_GRAPH

if TYPE_CHECKING:
    from dsdesk.processes.graph.job import GraphJob


class GraphState(LocalState):
    # No one knows what a script does, so a try that has started one is not repeated unasked.
    has_run_scripts: bool = False


class RunGraph(LocalProcess):
    definition = RUN_GRAPH
    state_type = GraphState

    def __init__(self) -> None:
        self._jobs: WeakKeyDictionary[Context, GraphJob] = WeakKeyDictionary()

    def freeze(self, binder: Binder, job: BoundJob) -> Frozen:
        from dsdesk.processes.graph import frozen

        return frozen.freeze(binder.names, job)

    async def prepare(self, context: Context, params: Params) -> Job:
        module = await asyncio.to_thread(importlib.import_module, f"{__package__}.job")
        state = context.state
        assert isinstance(state, GraphState)
        # The same for every try, so that one clears away the partial files of another.
        state.token = state.token or uuid.uuid4().hex
        job: GraphJob = await module.prepared(context, params, state.token)
        if job.has_scripts:
            state.has_run_scripts = True
            await context.commit()
        self._jobs[context] = job
        return job.run

    async def step(self, context: Context, params: Params, state: LocalState) -> Outcome:
        assert isinstance(state, GraphState)
        if context.memory is None and state.has_run_scripts:
            state.has_run_scripts = False
            if state.intent is None:
                state.intent = Intent(Recovery.ASK)
                state.lost = "It was interrupted before its writers kept anything, but its scripts had begun."
        outcome = await super().step(context, params, state)
        if job := self._jobs.get(context):
            job.report(context, outcome)
            if isinstance(outcome, Failed) and job.runner.done:
                return structs.replace(outcome, restartable=False)
        return outcome

    def effect_of(self, context: Context, work: Work) -> str:
        return self._jobs[context].effect


GRAPH_KINDS: tuple[Process[Any], ...] = (RunGraph(),)
