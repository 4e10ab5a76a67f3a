"""Every job kind. Adding one is a module and a line here."""

from typing import Any

from dsdesk.engine.process import Process, Watchable
from dsdesk.processes.bw.kinds import BW_KINDS
from dsdesk.processes.clear_log import ClearLog
from dsdesk.processes.graph.kinds import GRAPH_KINDS
from dsdesk.processes.lookup.kinds import LOOKUP_KINDS
from dsdesk.processes.pipeline.kinds import PIPELINE_KINDS
from dsdesk.processes.replication_flow import RunReplicationFlow
from dsdesk.processes.sql.kinds import SQL_KINDS
from dsdesk.processes.task_chain import RunTaskChain
from dsdesk.processes.workflow.process import RunWorkflow

PROCESSES: dict[str, Process[Any]] = {}

_KINDS: tuple[Process[Any], ...] = (
    RunTaskChain(),
    RunReplicationFlow(),
    RunWorkflow(PROCESSES),
    *SQL_KINDS,
    *BW_KINDS,
    *LOOKUP_KINDS,
    *GRAPH_KINDS,
    *PIPELINE_KINDS,
    ClearLog(),
)

PROCESSES.update((process.definition.key, process) for process in _KINDS)
WATCHABLE = {key: process for key, process in PROCESSES.items() if isinstance(process, Watchable)}
