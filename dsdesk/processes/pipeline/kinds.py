"""The job kind for a graph on a cluster. The modules that do its work are imported when first needed."""

from typing import TYPE_CHECKING, Any

from dsdesk.connectors.client import Session
from dsdesk.engine.context import Context
from dsdesk.engine.process import Outcome, Params, Process, Wait
from dsdesk.model.connection import Listed
from dsdesk.model.message import KILL, STOP_WATCHING, Command
from dsdesk.model.run import Progress
from dsdesk.processes.pipeline.definition import CLUSTER_GRAPH, GraphState
from dsdesk.processes.remote_job import act_here

if TYPE_CHECKING:
    from dsdesk.processes.pipeline.graph_run import GraphRun


class RunClusterGraph(Process[GraphState]):
    definition = CLUSTER_GRAPH
    state_type = GraphState
    first_offers = (KILL, STOP_WATCHING)

    async def listed(self, session: Session, listing: str, within: str) -> list[Listed]:
        from dsdesk.connectors.pipeline.api import Cluster

        return await Cluster(session).graphs()

    async def step(self, context: Context, params: Params, state: GraphState) -> Outcome:
        graph = await _graph(context, params, state)
        return _settled(context, await graph.start() or await graph.follow())

    async def act(self, context: Context, params: Params, state: GraphState, command: Command) -> Outcome:
        outcome = await act_here(context, state, command, lambda: _graph(context, params, state))
        return _settled(context, outcome or await (await _graph(context, params, state)).stop(command))


async def _graph(context: Context, params: Params, state: GraphState) -> "GraphRun":
    from dsdesk.processes.pipeline.graph_run import GraphRun

    return GraphRun(context, await context.session(), params, state)


def _settled(context: Context, outcome: Outcome) -> Outcome:
    if not isinstance(outcome, Wait):
        context.update(offers=(), notice="", progress=Progress())
    return outcome


PIPELINE_KINDS: tuple[Process[Any], ...] = (RunClusterGraph(),)
