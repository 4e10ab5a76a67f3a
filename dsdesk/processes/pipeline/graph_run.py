"""Starts a graph on a cluster once, follows it to its end, and stops it."""

import secrets
from collections.abc import Hashable
from datetime import datetime

from dsdesk.connectors.client import BeforeSend, Session
from dsdesk.connectors.pipeline.api import Cluster
from dsdesk.connectors.pipeline.executions import Allocation, Execution, moment
from dsdesk.engine import once
from dsdesk.engine.context import Context
from dsdesk.engine.process import Done, Failed, Killed, Outcome, Params, Wait
from dsdesk.model.errors import Failure, Refused, Uncertain
from dsdesk.model.message import Command
from dsdesk.model.pipeline_connection import TRUST_COMPLETED
from dsdesk.model.run import RemoteRun, RunStatus, State
from dsdesk.model.wording import duration, one_line, sentence, some_of
from dsdesk.processes.chain_tree import decisive_failures
from dsdesk.processes.pipeline.definition import GRAPH, SUBSTITUTIONS, GraphState
from dsdesk.processes.pipeline.groups import GRAPH_SECTION, Report
from dsdesk.processes.remote_job import add_notice, ending, note_unknown_status

# A new handle may take a moment to be known, and an engine that has restarted to find its executions.
_MISSING_SECONDS = 120
# Kubernetes waits up to five minutes before it restarts a container.
_RESTART_SECONDS = 360
_UNANSWERED_STOP_SECONDS = 120
_CHECK_THE_DATA = "Check the graph's target data before you run it again."


class GraphRun:
    """One run's graph on the cluster, for the length of one step."""

    def __init__(self, context: Context, session: Session, params: Params, state: GraphState) -> None:
        self._context, self._cluster, self._state = context, Cluster(session), state
        self._graph: str = params[GRAPH.name]
        self._substitutions: dict[str, str] = params[SUBSTITUTIONS.name]
        self._report = Report(context, state)

    @property
    def key(self) -> Hashable:
        # Names tell two runs of one graph apart, so they need not take turns.
        return "cluster-graph", self._context.run.id

    @property
    def _handle(self) -> str:
        return self._context.run.log_id or ""

    async def history(self) -> tuple[list[RemoteRun], datetime | None]:
        """Only what has this start's name, so a colleague's execution is never taken for it."""
        state, executions = self._state, await self._cluster.executions()
        own = [each for each in executions if state.name and each.name == state.name]
        if own and state.start.phase is once.Phase.SENT:
            # The name proves that the start arrived, whatever the clocks say.
            state.start.phase = once.Phase.ACCEPTED
        return [RemoteRun(each.handle, one_line(each.status or "", 60), None) for each in own], None

    async def send(self, before_send: BeforeSend) -> str | None:
        # It is stored with the intent to start.
        name = self._state.name = f"{self._graph} dsdesk-{self._context.run.id}-{secrets.token_hex(6)}"
        self._context.output(executionName=name)
        return await self._cluster.start(self._graph, name, self._substitutions, before_send)

    async def start(self) -> Outcome | None:
        """None once it has started."""
        return None if self._handle else await once.start_once(self._context, self._state.start, self)

    async def follow(self) -> Outcome:
        return await self._judge(await self._cluster.execution(self._handle))

    async def stop(self, command: Command) -> Outcome:
        context, state = self._context, self._state
        # The cluster may discard the record, so what it holds is kept first.
        execution = await self._cluster.execution(self._handle)
        if not isinstance(outcome := await self._judge(execution), Wait):
            return outcome
        if not (state.ending and execution and _is_stopping(execution)):
            if not state.ending or state.stop_unanswered_since:
                state.stopped_by, state.stop_unanswered_since = command.actor, context.clock.now()
            with ending(context, state, command) as before_send:
                await self._cluster.stop(self._handle, before_send)
        state.stop_unanswered_since = None
        context.update(status=RunStatus.CANCELLING)
        return Wait(0)

    async def _judge(self, execution: Execution | None) -> Outcome:
        context, state = self._context, self._state
        context.update(notice="")
        if execution is None:
            return self._missing()
        groups, state.missing_since = execution.groups(), None
        self._report.show(execution, groups or [])
        context.update(started_at=moment(execution.started) or context.run.started_at)
        if execution.state is State.COMPLETED:
            return self._end(self._completed(execution), execution)
        if execution.state is not State.FAILED:
            state.dead_since = None
        elif state.ending:
            # Until the stop is known to have arrived, a group may yet be restarted.
            if not state.stop_unanswered_since or execution.termination_requested:
                return self._end(self._killed(self._death(execution)), execution)
        elif failed := await self._dead(execution, groups or []):
            return self._end(failed, execution)
        self._note_the_stop(execution)
        if execution.state is State.UNKNOWN and execution.word != "unknown":
            note_unknown_status(context, execution.status or "")
        elif execution.state in (State.UNKNOWN, State.PAUSED):
            add_notice(context, sentence(f"The cluster reports the status {execution.status}"))
        if groups is None:
            add_notice(context, "dsdesk cannot read what the cluster says about the graph's groups.")
        return Wait()

    def _note_the_stop(self, execution: Execution) -> None:
        context, state = self._context, self._state
        if not state.ending or not state.stop_unanswered_since:
            return
        if _is_stopping(execution):
            state.stop_unanswered_since = None
            context.update(status=RunStatus.CANCELLING)
        elif context.clock.since(state.stop_unanswered_since) >= _UNANSWERED_STOP_SECONDS:
            state.ending, state.stop_unanswered_since = "", None
            context.record("The cluster shows no sign of the request to stop, so the graph goes on")

    def _missing(self) -> Outcome:
        context, state = self._context, self._state
        if state.ending:
            return self._end(self._killed("The cluster has discarded its record of the execution."))
        state.missing_since = state.missing_since or context.clock.now()
        if context.clock.since(state.missing_since) < _MISSING_SECONDS:
            add_notice(context, "The cluster does not list this execution at present.")
            return Wait()
        cause = f"The cluster no longer has this execution, so it is not known how {self._graph} ended."
        remedy = f"Finished executions are garbage-collected, or it was deleted. {_CHECK_THE_DATA}"
        return self._end(Failed(Failure(cause, remedy, self._details)))

    def _completed(self, execution: Execution) -> Done | Killed:
        """A graph that is stopped by hand is "completed" too."""
        if self._state.ending:
            return self._killed("It may not have done all its work.")
        if execution.termination_requested and not TRUST_COMPLETED.value_in(self._cluster.session.connection):
            cause = f"{self._graph} was asked to stop, but not from here. It may not have done all its work."
            return Killed(Failure(cause, _CHECK_THE_DATA, self._details))
        return Done()

    async def _dead(self, execution: Execution, groups: list[Allocation]) -> Failed | None:
        """A group with the policy "restart" takes its graph from dead back to pending and running."""
        context, state = self._context, self._state
        restarts = sum(group.restart_count or 0 for group in groups)
        if state.dead_since is None or restarts != state.restarts:
            state.dead_since, state.restarts = context.clock.now(), restarts
        may_restart = await self._may_restart(groups)
        if may_restart and context.clock.since(state.dead_since) < _RESTART_SECONDS:
            wait = f"The cluster may restart it, so dsdesk waits up to {duration(_RESTART_SECONDS)}."
            add_notice(context, f"{self._death(execution)} {wait}")
            return None
        failures = decisive_failures(context.detail.tasks)
        context.update_detail(failed_section=failures[0].key if failures else GRAPH_SECTION)
        failure = Failure(
            self._death(execution),
            "Monitoring on the cluster has its traces.",
            f"{self._details}\n{one_line(execution.said, 1000)}".strip(),
        )
        # Two restarts, one by each side, would load the same data twice.
        is_unwanted = state.stopped_by or execution.termination_requested
        return Failed(failure, restartable=not (may_restart or is_unwanted))

    async def _may_restart(self, groups: list[Allocation]) -> bool:
        try:
            restarting = await self._cluster.restarting_groups(self._handle)
        except (Refused, Uncertain):
            return True
        dead = {group.group_name for group in groups if group.state is State.FAILED}
        return bool(restarting & dead if dead else restarting)

    def _death(self, execution: Execution) -> str:
        failures = decisive_failures(self._context.detail.tasks) if execution.groups() else []
        said = (failures and failures[0].note) or one_line(execution.said, 1000) or "no reason is given"
        if not failures:
            return sentence(f"{self._graph} is dead: {said}")
        first = failures[0]
        cause = sentence(
            f"{'Group' if first.is_group else 'Operator'} {first.name} died in {self._graph}: {said}"
        )
        others = list(dict.fromkeys(task.name for task in failures if task.name != first.name))
        return f"{cause} Also dead: {some_of(others)}." if others else cause

    def _killed(self, more: str) -> Killed:
        did = "sent a request to stop" if self._state.stop_unanswered_since else "stopped"
        return Killed(Failure(f"{self._state.stopped_by} {did} {self._graph}. {more}", "", self._details))

    @property
    def _details(self) -> str:
        return f"Handle: {self._handle}\nExecution name: {self._state.name}"

    def _end(self, outcome: Done | Failed | Killed, execution: Execution | None = None) -> Outcome:
        context = self._context
        end = moment(execution.stopped) if execution else None
        context.update(ended_at=end)
        self._report.close(
            end or context.run.checked_at or context.clock.now(), is_whole=isinstance(outcome, Done)
        )
        self._state.journal = {}
        return outcome


def _is_stopping(execution: Execution) -> bool:
    return execution.word == "stopping" or bool(execution.termination_requested)
